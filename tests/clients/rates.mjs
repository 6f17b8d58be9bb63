// Prints beacon.mjs's pulses a second. Usage: node tests/clients/rates.mjs URL [SECONDS for each figure]
// The node needs --profile swarm.
import process from 'node:process';
import { Beacon, generateIdentity } from '../../gateway/web/javascript/beacon.mjs';

const [base, seconds = 2] = process.argv.slice(2);
const MOST_BYTES = 128 << 20; // for one figure, so that large pulses do not fill the disk

/** Keeps `lanes` calls of `send` in flight, and returns how many pulses went, and at what rate. */
async function timed(lanes, each, size, send) {
  const start = performance.now();
  let count = 0;
  await Promise.all(Array.from({ length: lanes }, async () => {
    while (performance.now() - start < seconds * 1000 && count * size < MOST_BYTES) {
      await send();
      count += each;
    }
  }));
  return { count, rate: count / (performance.now() - start) * 1000 };
}

async function receive(client, handle, count) {
  const start = performance.now();
  let left = count;
  const stream = client.stream(`/v1/beacons/${handle}/emissions`, (event) => event === 'pulse' && --left === 0 && stream.close(), { since: 0 });
  await stream.done;
  return count / (performance.now() - start) * 1000;
}

const row = (...cells) => console.log(cells.map((cell) => String(typeof cell === 'number' ? Math.round(cell) : cell).padStart(18)).join(''));

row('payload bytes', 'one at a time', '32 in flight', 'batches', 'unsigned batches', 'received');
for (const size of [16, 256, 48 << 10]) {
  const handle = `rates-${crypto.randomUUID()}`;
  const { client } = await Beacon.acquire({ base, identity: await generateIdentity(), entity: { handle } });
  const pulse = { kind: 'load', payload: { d: 'x'.repeat(size - 8) } }, batch = Array(size > 1024 ? 16 : 250).fill(pulse);
  const sendBatch = async (sign) => {
    const refused = (await client.pulses(handle, batch, { sign })).results.find((result) => result.error);
    if (refused) throw new Error(refused.error.message);
  };
  const runs = [
    await timed(1, 1, size, () => client.pulse(handle, pulse)),
    await timed(32, 1, size, () => client.pulse(handle, pulse)),
    await timed(4, batch.length, size, () => sendBatch(true)),
    await timed(4, batch.length, size, () => sendBatch(false)),
  ];
  row(size, ...runs.map((run) => run.rate), await receive(client, handle, runs.reduce((sum, run) => sum + run.count, 0)));
}
