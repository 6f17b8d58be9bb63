// Squares the numbers that the coordinator sends, and keeps telling it that it is alive.

import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Beacon } from './beacon.mjs';

const { values } = parseArgs({ options: { name: { type: 'string', default: 'worker' }, seconds: { type: 'string', default: '2' } } });
const name = String(values.name), to = 'beacon:coordinator';
const client = await Beacon.agent({ keyFile: `state/${name}.key`, entity: { handle: name } });

/** The first of these is also how a worker asks for work. */
async function beat() {
  for (;;) {
    await client.pulse(name, { to, kind: 'alive' }).catch((error) => {
      if (error.code !== 'not_found') throw error; // the coordinator has yet to start for the first time
    });
    await sleep(250);
  }
}

/**
 * The cursor moves only when this returns. So a worker that is killed here gets the task again when it restarts, and
 * the key keeps it from answering twice.
 * @param {string} event @param {Record<string, any>} pulse
 */
async function work(event, pulse) {
  if (event !== 'pulse' || pulse.from_handle !== 'coordinator') return;
  const { task } = pulse.payload;
  await sleep(1000 * Number(values.seconds)); // real work goes here, and must let beat() run
  await client.pulse(name, { to, kind: 'result', payload: { task, square: task * task }, idempotency_key: pulse.id });
}

await Promise.all([beat(), client.stream(`/v1/beacons/${name}/inbox`, work, { since: 0, cursorFile: `state/${name}.cursor` }).done]);
