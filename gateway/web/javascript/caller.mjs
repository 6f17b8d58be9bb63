// Calls that outlast a failure: when to repeat one, where, and with which API key.

import { BeaconError } from './error.mjs';
import { canonical, parse } from './json.mjs';
import { sleep } from './runtime.mjs';
import { refusal } from './transport.mjs';
/** @import { Addresses } from './failover.mjs' */
/** @import { Json } from './json.mjs' */
/** @import { Call, Reply } from './transport.mjs' */

/** Getting a new API key takes these, so a refusal from one of them must not start that again. */
const KEYLESS = /^\/(\.well-known\/|v1\/(challenge|auth|acquire))/;

/** A tag that escapes the names in a path. @param {TemplateStringsArray} parts @param {(string | number)[]} names */
export const route = (parts, ...names) => parts.reduce((path, part, i) => path + encodeURIComponent(names[i - 1]) + part);

/** @param {number} tries */
const backoff = (tries) => Math.min(25 * 2 ** tries, 4000) * (0.5 + Math.random() / 2);

/** @param {unknown} error @param {boolean} safe @returns {error is BeaconError} */
export const mayPass = (error, safe) => error instanceof BeaconError && (error.status === 429 || error.unsent || (safe && error.outcomeUnknown));

/**
 * Passes on a stream's chunks, and then says whether it was the node that ended it, and not the reader.
 * @param {AsyncIterable<string>} chunks @param {(failed: boolean) => void} end
 */
async function* until(chunks, end) {
  let reading = true;
  try {
    for await (const chunk of chunks) {
      reading = false;
      yield chunk;
      reading = true;
    }
  } finally {
    end(reading);
  }
}

export class Caller {
  /** Whether an address has ever answered. One that has not may be mistyped, and is not waited for. */ answered = false;
  /** @type {((stale?: string) => Promise<void>) | undefined} Replaces an API key that the node refuses. */ renew;

  /** @param {Addresses} addresses @param {string | undefined} apiKey @param {number} patience */
  constructor(addresses, apiKey, patience) {
    this.addresses = addresses;
    this.apiKey = apiKey;
    this.patience = patience;
  }

  /**
   * Sends a signed change that a cluster takes at most once, since it spends a challenge or a revision. The same bytes
   * go to each node, so a copy that a frozen one passes on later is refused too.
   * @param {string} method @param {string} path @param {Json} body
   * @param {string} spent The refusal that a repeat gets. @param {(error: BeaconError) => Promise<Json>} recover What to do then.
   * @returns {Promise<Json>}
   */
  settle(method, path, body, spent, recover) {
    return this.json({ method, path, body: canonical(body), safe: false, once: this.addresses.several }).catch((error) => {
      if (error.code !== spent || !error.repeated) throw error;
      return recover(error);
    });
  }

  /** @param {string} path @param {Json} [query] */
  get(path, query = {}) {
    const given = Object.entries(query).filter(([, value]) => value != null);
    const text = given.map(([name, value]) => route`${name}=${typeof value === 'boolean' ? Number(value) : value}`).join('&');
    return this.json({ method: 'GET', path: text ? `${path}?${text}` : path, safe: true });
  }

  /** @param {Call} call @returns {Promise<Json>} */
  async json(call) {
    const text = await this.persist(call, (reply) => reply.text());
    try {
      return parse(text);
    } catch (cause) {
      throw new BeaconError('bad_reply', `${this.addresses.current.base} does not answer as a Beacon node`, { cause });
    }
  }

  /**
   * Repeats a call after a refusal that will pass, and, if it is safe to repeat, after an unknown outcome.
   * @template T @param {Call} call @param {(reply: Reply) => Promise<T>} take @returns {Promise<T>}
   */
  async persist(call, take) {
    if (!/^\/\S*$/.test(call.path)) throw new TypeError('a path must begin with a slash, and hold no space');
    const deadline = performance.now() + this.patience * 1000;
    for (let tries = 0, renewals = 0, stale = false, lost = false, key; ; tries++) {
      try {
        if (stale) await this.renew?.(key);
        [key, stale] = [this.apiKey, false];
        return await this.#attempt(call, take);
      } catch (error) {
        if (!(error instanceof BeaconError)) throw error;
        error.repeated = lost;
        lost ||= error.outcomeUnknown;
        if (error.code === 'unauthorized' && this.renew && !KEYLESS.test(call.path) && renewals++ < 3) {
          stale = true;
          continue;
        }
        const mistyped = !this.answered && tries >= 2;
        if (!mayPass(error, call.safe || !!call.once) || mistyped || call.signal?.aborted) throw error;
        const wait = this.pause(tries, error);
        if (performance.now() + wait > deadline) throw error;
        await sleep(wait, call.signal);
      }
    }
  }

  /** One node's wish for a pause does not bind the others. @param {number} tries @param {BeaconError} [error] */
  pause(tries, error) {
    if (this.addresses.several && error?.status !== 429) return Math.min(backoff(tries), 1000);
    return (error?.retryAfter ?? 0) * 1000 || backoff(tries);
  }

  /** @template T @param {Call} call @param {(reply: Reply) => Promise<T>} take */
  async #attempt(call, take) {
    const addresses = this.addresses, address = await addresses.pick(!call.safe);
    this.answered ||= address.vetted;
    /** @type {Record<string, string>} */
    const headers = {};
    if (this.apiKey) headers.authorization = `Bearer ${this.apiKey}`;
    if (call.body) headers['content-type'] = 'application/json';
    if (call.cursor) headers['last-event-id'] = call.cursor;
    const watch = addresses.several ? address.watch(call.signal) : undefined;
    const end = (/** @type {boolean} */ failed) => {
      watch?.stop();
      if (failed && !call.signal?.aborted) addresses.leave(address);
    };
    try {
      const reply = await address.ask(watch ? { ...call, signal: watch.signal } : call, headers);
      this.answered = true;
      const expected = !call.stream || String(reply.header('content-type')).includes('event-stream');
      if (reply.status < 200 || reply.status >= 300 || !expected) throw refusal(reply, await reply.text());
      if (call.stream) return await take({ ...reply, chunks: () => until(reply.chunks(), end) });
      const taken = await take(reply);
      end(false);
      return taken;
    } catch (cause) {
      const why = watch?.signal.aborted ? 'it has gone silent' : /** @type {Error} */ (cause).message;
      const error = cause instanceof BeaconError ? cause : new BeaconError('unreachable', `no answer from ${address.base}: ${why}`, { cause });
      end(error.outcomeUnknown);
      throw error;
    }
  }
}
