// Following a stream of events across connections, from a cursor.

import { mayPass } from './caller.mjs';
import { files, readWord, writePrivate } from './files.mjs';
import { parse } from './json.mjs';
import { sleep } from './runtime.mjs';
/** @import { Caller } from './caller.mjs' */
/** @import { Reply } from './transport.mjs' */

/** @typedef {(event: string, data: any) => unknown} Handler */

/** How far a stream has got. Its file changes by one write of a fixed width, which a kill cannot tear. */
export class Cursor {
  /** @type {string | undefined} */ at;
  /** @type {string | undefined} */ #path;
  /** @type {typeof import('node:fs') | undefined} Set once the file exists. */ #fs;

  /** @param {number | undefined} since @param {string | undefined} path */
  async load(since, path) {
    const saved = path && (await readWord(path));
    if (saved && !/^\d+$/.test(saved)) throw new Error(`${path} is not a cursor file`);
    if (saved) this.#fs = await files();
    this.at = saved || since?.toString();
    this.#path = path;
  }

  /** @param {string | undefined} seq */
  async advance(seq) {
    this.at = seq ?? this.at;
    if (!seq || !this.#path) return;
    const line = `${seq.padEnd(20)}\n`;
    if (this.#fs) return this.#fs.writeFileSync(this.#path, line, { flag: 'r+' });
    this.#fs = await files();
    await writePrivate(this.#path, line, this.#fs.promises.rename); // to lose the first would skip pulses; a later one, only repeat them
  }
}

/** @typedef {{event: string, id?: string, data: string}} ServerEvent */

/** Reads Server-Sent Events, as many at a time as have come, until the connection ends in whatever way. @param {Reply} reply */
async function* events(reply) {
  /** @type {ServerEvent} */
  let next = { event: 'message', data: '' };
  let rest = '', skip = '\uFEFF'; // a byte-order mark at first, and later the LF of a CRLF that two chunks share
  try {
    for await (const chunk of reply.chunks()) {
      if (!chunk) continue;
      const lines = (rest + chunk.slice(chunk[0] === skip ? 1 : 0).replace(/\r\n?/g, '\n')).split('\n'), whole = [];
      skip = chunk.endsWith('\r') ? '\n' : '';
      rest = lines.pop() ?? '';
      for (const line of lines) {
        if (line.startsWith('data:')) next.data += line.slice(5);
        else if (line.startsWith('event:')) next.event = line.slice(6).trim();
        else if (line.startsWith('id:')) next.id = line.slice(3).trim();
        else if (!line) {
          if (next.data) whole.push(next);
          next = { event: 'message', data: '' };
        }
      }
      yield whole;
    }
  } catch {
    // The caller resumes from its cursor.
  }
}

/** @param {Caller} caller @param {string} path @param {Handler} handler @param {Cursor} cursor @param {AbortSignal} signal */
export async function follow(caller, path, handler, cursor, signal) {
  for (let tries = 0, connected = false; !signal.aborted; tries++) {
    let reply;
    try {
      reply = await caller.persist({ method: 'GET', path, safe: true, stream: true, cursor: cursor.at, signal }, async (opened) => opened);
    } catch (error) {
      if (signal.aborted) return;
      if (!connected || !mayPass(error, true)) throw error;
      await sleep(caller.pause(tries, error), signal);
      continue;
    }
    connected = true;
    for await (const arrived of events(reply)) {
      for (const { event, id, data } of arrived) {
        if (signal.aborted) return;
        const marker = event === 'ready' || event === 'heartbeat'; // nothing to handle, and the caller may act on being ready
        if (marker) await cursor.advance(id);
        await handler(event, parse(data));
        if (!marker) await cursor.advance(id);
        if (event !== 'ready') tries = 0;
      }
    }
    await sleep(caller.pause(tries), signal);
  }
}
