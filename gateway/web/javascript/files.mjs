// Private files, where the runtime has any.

import { builtin } from './runtime.mjs';

/** @returns {Promise<typeof import('node:fs')>} */
export const files = () => builtin('fs');

/** @param {string[]} codes @returns {(error: any) => undefined} A handler that lets all other errors through. */
export const unless = (...codes) => (error) => {
  if (!codes.includes(error?.code)) throw error;
};

/** @param {string} path */
export const readWord = async (path) => (await (await files()).promises.readFile(path, 'utf8').catch(unless('ENOENT')))?.trim() || undefined;

/**
 * Puts a whole file in place, durably and with mode 0600.
 * @param {string} path @param {string} content
 * @param {(from: string, to: string) => Promise<void>} put `rename`, or `link` to overwrite nothing.
 */
export async function writePrivate(path, content, put) {
  const fs = (await files()).promises, folder = (await builtin('path')).dirname(path), draft = `${folder}/.beacon-${crypto.randomUUID()}`;
  await fs.mkdir(folder, { recursive: true, mode: 0o700 });
  const file = await fs.open(draft, 'wx', 0o600);
  try {
    await file.writeFile(content).then(() => file.sync()).finally(() => file.close());
    await put(draft, path);
  } finally {
    await fs.rm(draft, { force: true });
  }
  if (globalThis.process?.platform === 'win32') return;
  const entries = await fs.open(folder, 'r');
  await entries.sync().finally(() => entries.close());
}

/** @param {string} path @param {string | undefined} word */
export const writeWord = async (path, word) => writePrivate(path, `${word}\n`, (await files()).promises.rename);
