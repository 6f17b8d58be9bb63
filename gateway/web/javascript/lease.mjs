// A lock between processes, which the Python client takes in the same way.

import { files, unless } from './files.mjs';
import { sleep } from './runtime.mjs';

const LEASE_MS = 5000; // for which a dead holder keeps it

/**
 * JavaScript has no flock, so the lock is a folder that holds one file, which its holder keeps touching. The file's
 * name is unique, so whoever removes a dead holder's cannot remove a live one's.
 * @param {string} lock @param {string} name
 */
async function take(lock, name) {
  const fs = (await files()).promises, draft = `${lock}.${name}`;
  await fs.mkdir(draft, 0o700);
  await fs.writeFile(`${draft}/${name}`, '', { mode: 0o600 });
  if (await fs.rename(draft, lock).then(() => true, unless('ENOTEMPTY', 'EEXIST', 'EPERM'))) return true;
  await fs.rm(draft, { recursive: true });
  for (const holder of (await fs.readdir(lock).catch(unless('ENOENT'))) ?? []) {
    const seen = await fs.stat(`${lock}/${holder}`).catch(unless('ENOENT'));
    if (seen && Math.abs(Date.now() - seen.mtimeMs) > LEASE_MS) await fs.rm(`${lock}/${holder}`, { force: true });
  }
  await fs.rmdir(lock).catch(unless('ENOENT', 'ENOTEMPTY', 'EEXIST'));
  return false;
}

/** @param {string} lock @param {() => Promise<void>} task */
export async function locked(lock, task) {
  const fs = (await files()).promises, name = crypto.randomUUID();
  while (!(await take(lock, name))) await sleep(20);
  const lease = setInterval(() => fs.utimes(`${lock}/${name}`, new Date(), new Date()).catch(() => {}), LEASE_MS / 5);
  try {
    await task();
  } finally {
    clearInterval(lease);
    await fs.rm(`${lock}/${name}`, { force: true });
    await fs.rmdir(lock).catch(unless('ENOENT', 'ENOTEMPTY', 'EEXIST'));
  }
}
