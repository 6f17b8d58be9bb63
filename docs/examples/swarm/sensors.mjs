// Sensors that send readings to a channel, and keep a journal of all that they hear there. sensors.py is its twin.

import { randomInt } from 'node:crypto';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Beacon } from './beacon.mjs';

/**
 * Sends numbered readings. The node knows how far an earlier run got.
 * @param {Beacon} client @param {string} name @param {number} seconds
 */
async function speak(client, name, seconds) {
  const [last] = (await client.emissions(name, { limit: 1 })).pulses;
  for (let n = last ? last.payload.n + 1 : 0; ; n++) {
    await sleep(Math.random() * 2000 * seconds);
    const payload = { n, celsius: randomInt(15, 31) };
    await client.pulse(name, { to: 'channel:readings', kind: 'reading', payload, idempotency_key: `reading-${n}` }).catch((error) => {
      if (error.code !== 'idempotency_conflict') throw error; // the earlier run's last reading was still on its way
    });
  }
}

/**
 * Notes each pulse once. The journal is both the work and the cursor, so no kill can come between the two.
 * @param {Beacon} client @param {string} journal
 */
function listen(client, journal) {
  const file = fs.openSync(journal, 'a'), text = fs.readFileSync(journal, 'ascii');
  fs.truncateSync(journal, text.lastIndexOf('\n') + 1); // a kill may have cut the last line short
  const since = Number(text.split('\n').at(-2) ?? 0);
  return client.stream('/v1/channels/readings', (event, pulse) => {
    if (event === 'pulse') fs.writeSync(file, `${pulse.seq}\n`);
  }, { since }).done;
}

/** @param {string} name @param {number} seconds */
async function sensor(name, seconds) {
  const client = await Beacon.agent({ keyFile: `state/${name}.key`, entity: { handle: name } });
  await Promise.all([speak(client, name, seconds), listen(client, `state/${name}.journal`)]);
}

const { values } = parseArgs({ options: { count: { type: 'string', default: '100' }, seconds: { type: 'string', default: '5' } } });
await Promise.all(Array.from({ length: Number(values.count) }, (_, i) => sensor(`js-${i}`, Number(values.seconds))));
