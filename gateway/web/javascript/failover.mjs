// Which of several addresses to use, and when to leave it.

import { BeaconError } from './error.mjs';
import { parse } from './json.mjs';
import { onNode } from './runtime.mjs';
import { askByFetch, askByNode, refusal } from './transport.mjs';
/** @import { Call } from './transport.mjs' */

const PROBE_MS = 1000; // of waiting, before a client with other addresses asks its node for a sign of life
const PROBE_PATIENCE_MS = 2000;

export const DISCOVERY = '/.well-known/beacon.json';

/** @type {Map<string, Promise<boolean>>} The latest probe of each address, which all clients share. */
const probes = new Map();

/** One way to the cluster. */
class Address {
  /** Whether it showed the cluster's server key, and has not failed since: what comes back may be another node. */
  vetted = false;
  #fetch;

  /** @param {string} base @param {typeof fetch} [send] */
  constructor(base, send) {
    this.base = base.trim().replace(/\/+$/, '');
    if (!/^https?:\/\//.test(this.base)) throw new TypeError(`${base} is not an http or https URL`);
    this.url = new URL(this.base);
    this.host = this.url.hostname.replace(/^\[|\]$/g, '');
    this.#fetch = send;
  }

  /** Its part in the name of a file. */
  get name() {
    const { port, protocol, pathname } = this.url;
    return encodeURIComponent(`${this.host}_${port || (protocol === 'https:' ? 443 : 80)}${pathname.replace(/\/$/, '')}`);
  }

  /** @param {Call} call @param {Record<string, string>} headers */
  async ask(call, headers) {
    return onNode && !this.#fetch ? askByNode(await onNode, this.url, call, headers) : askByFetch(this.#fetch ?? fetch, this.base, call, headers);
  }

  /** Asks as a stranger, on a new connection, and waits only briefly. @param {string} path */
  async glance(path) {
    const reply = await this.ask({ method: 'GET', path, safe: false, signal: AbortSignal.timeout(PROBE_PATIENCE_MS) }, {});
    return { reply, text: await reply.text() };
  }

  #alive() {
    const probe = probes.get(this.base) ?? this.glance('/healthz').then(() => true, () => false).finally(() => {
      /** @type {any} */ (setTimeout(() => probes.delete(this.base), PROBE_MS / 2)).unref?.();
    });
    probes.set(this.base, probe);
    return probe;
  }

  /**
   * A frozen node keeps its connections open, and its heartbeat is rare. So until `stop`, this asks for signs of life.
   * @param {AbortSignal} [outer] @returns {{signal: AbortSignal, stop: () => void}} The signal ends with `outer`, or at silence.
   */
  watch(outer) {
    const cut = new AbortController(), abort = () => cut.abort();
    const timer = setInterval(async () => (await this.#alive()) || stopped || abort(), PROBE_MS);
    let stopped = false;
    outer?.addEventListener('abort', abort);
    if (outer?.aborted) abort();
    const stop = () => {
      stopped = true;
      clearInterval(timer);
      outer?.removeEventListener('abort', abort);
    };
    return { signal: cut.signal, stop };
  }
}

/** A client's addresses, and which is in use. With one, there is nothing to check and nowhere to go. */
export class Addresses {
  /** @type {Promise<Address> | undefined} */ #searching;

  /** @param {string | string[]} bases @param {string} [pin] @param {typeof fetch} [send] */
  constructor(bases, pin, send) {
    this.all = [bases].flat().flatMap((text) => text.split(',')).filter((base) => base.trim()).map((base) => new Address(base, send));
    if (!this.all.length) throw new TypeError('there must be at least one http or https URL');
    this.several = this.all.length > 1;
    this.current = this.all[0];
    this.pin = pin;
  }

  /** Moves on from an address that failed. Calls that fail together move on once. @param {Address} address */
  leave(address) {
    address.vetted = false;
    if (this.current === address) this.current = this.all[(this.all.indexOf(address) + 1) % this.all.length];
  }

  /** Returns an address that may be given the API key. @param {boolean} afresh For a request that gets one try. */
  pick(afresh) {
    if (!this.several || (this.current.vetted && !afresh)) return this.current;
    return (this.#searching ??= this.#search().finally(() => (this.#searching = undefined)));
  }

  async #search() {
    const causes = [];
    while (causes.length < this.all.length) {
      const address = this.current;
      try {
        return await this.#vet(address);
      } catch (error) {
        causes.push(`${address.base}: ${/** @type {Error} */ (error).message}`);
        this.leave(address);
      }
    }
    throw Object.assign(new BeaconError('unreachable', causes.join('; ')), { unsent: true });
  }

  /** @param {Address} address */
  async #vet(address) {
    const { reply, text } = await address.glance(DISCOVERY);
    if (reply.status !== 200) throw refusal(reply, text);
    const key = parse(text)?.server_key?.public_key;
    if (!key) throw new Error('it does not answer as a Beacon node');
    if (key !== (this.pin ||= key)) throw new Error('it has another server key, so it is not a node of this cluster');
    address.vetted = true;
    return address;
  }
}
