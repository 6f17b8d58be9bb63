// The protocol's operations, as methods.

import { Caller, route } from './caller.mjs';
import { BeaconError } from './error.mjs';
import { Addresses, DISCOVERY } from './failover.mjs';
import { readWord, writeWord } from './files.mjs';
import { loadOrCreateIdentity } from './identity.mjs';
import { canonical, copy, digest, encode, parse, sha256 } from './json.mjs';
import { locked } from './lease.mjs';
import { Cursor, follow } from './stream.mjs';
import { solve } from './work.mjs';
/** @import { Identity } from './identity.mjs' */
/** @import { Json } from './json.mjs' */
/** @import { Handler } from './stream.mjs' */

/** The node that served this file. */
export const HOME = {"url": "http://127.0.0.1:8080", "domain": ""};

const LOOPBACK = /^(localhost|127\.\d+\.\d+\.\d+|::1)$/;

/** Encodes each field once, for both the signature and the body. @param {Json} pulse */
function draft({ payload, idempotency_key, sig, ...rest }) {
  const content = encode(payload) ?? '{}', phase = encode(rest.phase ?? null), to = encode(rest.to ?? '*');
  const others = canonical({ ...rest, idempotency_key: idempotency_key ?? crypto.randomUUID(), sig: sig ?? undefined });
  return {
    open: `${others.slice(0, -1)},"payload":${content}`,
    signed: sig == null && `{"kind":${encode(rest.kind)},"payload":${content},"phase":${phase},"to":${to}}`,
  };
}

/**
 * @typedef {object} Options
 * @property {string | string[]} [base] The node's URL, or several of one cluster. By default, the node that served this file.
 * @property {string} [pin] The server key that each of several addresses must show. By default, that of the first to answer.
 * @property {string} [apiKey]
 * @property {Identity} [identity]
 * @property {string} [domain] Needed unless this file came from `base`, or the domain is the host in `base`, or that is loopback.
 * @property {string} [invite]
 * @property {number} [patience] For how many seconds a call may be retried.
 * @property {typeof fetch} [fetch] To send through in place of the runtime's own HTTP.
 *
 * @typedef {{entity: Json, beacon?: Json}} Declared
 */

/** One entity's client. Each method resolves to the node's reply, or rejects with a BeaconError. */
export class Beacon {
  #caller;
  #domain;
  #invite;
  /** @type {Map<string, string>} Of beacons, by handle. */ #ids = new Map();
  /** @type {Declared | undefined} What an agent that is starting would acquire. */ #declared;
  /** @type {Promise<void> | undefined} */ #renewing;

  /** @param {Options} [options] */
  constructor({ base = HOME.url, pin, apiKey, identity, domain, invite, patience = 90, fetch } = {}) {
    const addresses = new Addresses(base, pin, fetch);
    this.#caller = new Caller(addresses, apiKey, patience);
    this.identity = identity;
    this.#domain = domain || (addresses.all.some((address) => address.base === HOME.url) ? HOME.domain : '');
    this.#invite = invite;
  }

  /** The address in use. */
  get base() { return this.#caller.addresses.current.base; }

  get apiKey() { return this.#caller.apiKey; }
  set apiKey(key) { this.#caller.apiKey = key; }

  get patience() { return this.#caller.patience; }
  set patience(seconds) { this.#caller.patience = seconds; }

  // Identity

  /** Makes an entity and its first beacon, which accepts the node's charter. @param {Options & Declared} options */
  static async acquire({ entity, beacon, ...options }) {
    const client = new Beacon(options);
    return { client, result: await client.#acquire({ entity, beacon }) };
  }

  /** Gets a new API key. The old one stops working, for every process that has it. @param {Options} options */
  static async auth(options) {
    const client = new Beacon(options);
    return { client, result: await client.#login() };
  }

  /**
   * Acquires the first time, and afterwards reuses the API key beside `keyFile`, logging in only when it is void.
   * @param {Options & Declared & {keyFile: string}} options
   */
  static async agent({ keyFile, entity, beacon, ...options }) {
    const client = new Beacon({ ...options, identity: await loadOrCreateIdentity(keyFile) });
    const caller = client.#caller, { addresses } = caller;
    const pins = addresses.several ? addresses.all.map(({ name }) => `${keyFile}.${name}.server`) : [];
    const pinned = await Promise.all(pins.map(readWord));
    addresses.pin ||= pinned.find(Boolean);
    caller.answered = pinned.some(Boolean); // in an earlier run, so the node is down and its address not mistyped
    // The file is named for its issuer, so that an API key goes to no other.
    const tokenFile = addresses.several ? await client.#sharedToken(keyFile) : `${keyFile}.${addresses.current.name}.token`;
    caller.apiKey = await readWord(tokenFile);
    caller.answered ||= caller.apiKey !== undefined;
    caller.renew = (stale) => (client.#renewing ??= client.#renew(keyFile, tokenFile, stale).finally(() => (client.#renewing = undefined)));
    client.#declared = { entity, beacon };
    await client.me();
    client.#declared = undefined;
    for (const [i, file] of pins.entries()) {
      if (pinned[i] !== addresses.pin) await writeWord(file, addresses.pin);
    }
    return client;
  }

  /** Makes another beacon, or a fork. @param {Json} beacon @param {{fork_of?: string, reason?: string}} [options] */
  async acquireBeacon(beacon, { fork_of, reason } = {}) {
    const body = { ...(await this.#prove('beacon', { beacon, fork_of })), reason };
    return this.#granted(await this.#caller.settle('POST', '/v1/beacons', body, 'bad_challenge', (error) => this.#made(beacon.handle, error)));
  }

  /** Finds the beacon that a request made, whose reply was lost. @param {string} handle @param {BeaconError} otherwise */
  async #made(handle, otherwise) {
    const beacon = (await this.me()).beacons.find((/** @type {Json} */ own) => own.handle === handle);
    if (!beacon) throw otherwise;
    return { beacon };
  }

  async me() {
    const reply = await this.#caller.get('/v1/me');
    for (const { handle, id } of reply.beacons) this.#ids.set(handle, id);
    return reply;
  }

  /** @param {'acquire' | 'auth' | 'beacon'} purpose */
  challenge(purpose) { return this.#caller.get('/v1/challenge', { purpose }); }

  /** Also settles the domain. To take any that a server names would let it pass on another's challenge. */
  async #signer() {
    if (!this.identity) throw new TypeError("this needs the entity's identity");
    if (!this.#domain) {
      const { domain } = await this.discovery(), { addresses } = this.#caller, hosts = addresses.all.map(({ host }) => host);
      if (!hosts.includes(domain.toLowerCase()) && !hosts.every((host) => LOOPBACK.test(host))) {
        throw new BeaconError('bad_domain', `${addresses.current.host} says that its domain is "${domain}"; if you expect that, state it`);
      }
      this.#domain = domain;
    }
    return this.identity;
  }

  /** @param {'acquire' | 'beacon'} purpose @param {Json} fields */
  async #prove(purpose, fields) {
    const declared = copy(fields), identity = await this.#signer();
    const { nonce, difficulty } = await this.challenge(purpose);
    const solution = await solve(nonce, identity.pubkey, difficulty);
    const signature = await identity.sign(`${this.#domain}|${purpose}|${nonce}|${solution}|${await digest(declared)}`);
    return { ...declared, challenge: { nonce, solution }, signature };
  }

  /** @param {Declared} declared */
  async #acquire(declared) {
    const proof = await this.#prove('acquire', declared);
    const body = { ...proof, pubkey: this.identity?.pubkey, accept_charter: true, invite: this.#invite };
    return this.#granted(await this.#caller.settle('POST', '/v1/acquire', body, 'bad_challenge', async (error) =>
      ({ ...(await this.#login()), ...(await this.#made(declared.beacon?.handle ?? declared.entity.handle, error)) })));
  }

  /** @returns {Promise<Json>} */
  async #login() {
    const identity = await this.#signer(), { nonce } = await this.challenge('auth');
    const signature = await identity.sign(`${this.#domain}|auth|${nonce}`);
    const body = { pubkey: identity.pubkey, challenge: { nonce }, signature };
    return this.#granted(await this.#caller.settle('POST', '/v1/auth', body, 'bad_challenge', () => this.#login()));
  }

  /** @param {Json} reply */
  #granted(reply) {
    this.apiKey = reply.api_key ?? this.apiKey;
    if (reply.beacon) this.#ids.set(reply.beacon.handle, reply.beacon.id);
    return reply;
  }

  /**
   * Names the file of the API key that all addresses of a node share. Anyone can show its server key, but only one that
   * could pass on a login anyway is believed to have its domain.
   * @param {string} keyFile
   */
  async #sharedToken(keyFile) {
    await this.#signer();
    return `${keyFile}.${(await sha256(`${this.#domain}|${await this.serverKey()}`)).slice(0, 16)}.token`;
  }

  /**
   * Logs in, unless another process has: each login would end the other's streams.
   * @param {string} keyFile @param {string} tokenFile @param {string} [stale]
   */
  async #renew(keyFile, tokenFile, stale) {
    const shared = await this.#sharedToken(keyFile);
    await locked(`${shared}.lease`, async () => {
      let key = await readWord(shared);
      if (!key || key === stale) {
        ({ api_key: key } = await this.#login().catch((error) => {
          if (error.code !== 'not_found' || !this.#declared) throw error;
          return this.#acquire(this.#declared);
        }));
        await writeWord(shared, key);
      }
      if (tokenFile !== shared) await writeWord(tokenFile, key);
      this.apiKey = key;
    });
  }

  // Sending

  /**
   * Sends a pulse from one of the entity's beacons, and resolves when it is on disk.
   * @param {string} ref @param {Json} pulse @param {{sign?: boolean}} [options]
   */
  async pulse(ref, pulse, { sign = true } = {}) {
    const [body] = await this.#seal(ref, [pulse], sign);
    return this.#caller.json({ method: 'POST', path: route`/v1/beacons/${ref}/pulse`, body, safe: true });
  }

  /**
   * Sends a batch in order, under one receipt. Each is judged alone, so look for `error` in each of `results`.
   * @param {string} ref @param {Iterable<Json>} pulses @param {{sign?: boolean}} [options]
   */
  async pulses(ref, pulses, { sign = true } = {}) {
    const body = `{"pulses":[${await this.#seal(ref, pulses, sign)}]}`;
    return this.#caller.json({ method: 'POST', path: route`/v1/beacons/${ref}/pulses`, body, safe: true });
  }

  /**
   * Returns a pulse with its signature and idempotency key, to send on a socket or to keep for later.
   * @param {string} ref @param {Json} pulse @param {{sign?: boolean}} [options]
   * @returns {Promise<Json>}
   */
  async seal(ref, pulse, { sign = true } = {}) {
    return parse((await this.#seal(ref, [pulse], sign))[0]);
  }

  /** @param {string} ref @param {Iterable<Json>} pulses @param {boolean} sign */
  async #seal(ref, pulses, sign) {
    const drafts = Array.from(pulses, draft);
    if (!sign || !this.identity) return drafts.map(({ open }) => `${open}}`);
    const identity = await this.#signer();
    if (!this.#ids.has(ref)) this.#ids.set(ref, (await this.beacon(ref)).beacon.id);
    const prefix = `${this.#domain}|pulse|${this.#ids.get(ref)}|`;
    return Promise.all(drafts.map(async ({ open, signed }) =>
      signed ? `${open},"sig":"${await identity.sign(prefix + (await sha256(signed)))}"}` : `${open}}`));
  }

  // Receiving. A page takes `since` and `limit`.

  /** @param {string} ref @param {Json} [query] */
  inbox(ref, query) { return this.#caller.get(route`/v1/beacons/${ref}/inbox`, query); }

  /** @param {string} ref @param {Json} [query] */
  emissions(ref, query) { return this.#caller.get(route`/v1/beacons/${ref}/emissions`, query); }

  /** @param {string} name @param {Json} [query] */
  channel(name, query) { return this.#caller.get(route`/v1/channels/${name}`, query); }

  /** @param {Json} [query] */
  firehose(query) { return this.#caller.get('/v1/firehose', query); }

  /** @param {string} pulseId @param {Json} [query] */
  trace(pulseId, query) { return this.#caller.get(route`/v1/pulses/${pulseId}/trace`, query); }

  /** @param {string} ref */
  streamToken(ref) { return this.#caller.json({ method: 'POST', path: '/v1/stream-token', body: canonical({ beacon: ref }), safe: true }); }

  /**
   * Gives `handler` each event, and awaits it. Once connected, it reconnects for as long as it takes and resumes where
   * it was. `done` resolves after `close()`, and rejects with a final refusal or with what the handler threw.
   * @param {string} path @param {Handler} handler
   * @param {{since?: number, cursorFile?: string}} [options] The file outranks `since`.
   * @returns {{close: () => void, done: Promise<void>}}
   */
  stream(path, handler, { since, cursorFile } = {}) {
    const stop = new AbortController(), cursor = new Cursor();
    if (!/[?&]stream=/.test(path)) path += path.includes('?') ? '&stream=1' : '?stream=1';
    const done = cursor.load(since, cursorFile).then(() => follow(this.#caller, path, handler, cursor, stop.signal));
    return { close: () => stop.abort(), done };
  }

  /**
   * Opens a WebSocket, which authenticates if there is an API key. It does not reconnect.
   * @param {typeof WebSocket} [Socket] For a runtime that has none.
   */
  socket(Socket = globalThis.WebSocket) {
    if (this.#caller.addresses.several) throw new TypeError('with several addresses, await openSocket(), which first finds a live node');
    return this.#socket(this.base, Socket);
  }

  /** The same, to the first address that answers. @param {typeof WebSocket} [Socket] */
  async openSocket(Socket = globalThis.WebSocket) { return this.#socket((await this.#caller.addresses.pick(true)).base, Socket); }

  /** @param {string} base @param {typeof WebSocket} Socket */
  #socket(base, Socket) {
    if (!Socket) throw new TypeError('this runtime has no WebSocket: pass a class, or start Node 20 with --experimental-websocket');
    const socket = new Socket(`${base.replace('http', 'ws')}/v1/ws`);
    socket.addEventListener('open', () => this.apiKey && socket.send(canonical({ op: 'auth', api_key: this.apiKey })));
    return socket;
  }

  // Beacons and their lineage

  /** @param {string} ref */
  beacon(ref) { return this.#caller.get(route`/v1/beacons/${ref}`); }

  /**
   * Changes a beacon as of `base_rev`, or as it is now. After `rev_conflict`, only the caller knows what to do.
   * @param {string} ref @param {Json} changes @param {string} [reason] @param {{base_rev?: number}} [options]
   */
  async reshape(ref, changes, reason, { base_rev } = {}) {
    changes = copy(changes);
    const identity = await this.#signer(), { id, rev } = (await this.beacon(ref)).beacon;
    base_rev ??= rev;
    const signature = await identity.sign(`${this.#domain}|reshape|${id}|${base_rev}|${await digest(changes)}`);
    const next = Number(base_rev) + 1;
    return this.#caller.settle('PATCH', route`/v1/beacons/${ref}`, { changes, base_rev, reason, signature }, 'rev_conflict', async (conflict) => {
      const { revision } = await this.revision(ref, next); // the one that got there first is this one if it has this signature
      if (revision.owner_sig !== signature) throw conflict;
      return { ...(await this.beacon(ref)), revision };
    });
  }

  /**
   * Returns every revision, from as many pages as it takes. `full` adds the snapshots.
   * @param {string} ref @param {{full?: boolean}} [options] @returns {Promise<Json>}
   */
  async lineage(ref, { full = false } = {}) {
    for (const revisions = []; ;) {
      const page = await this.#caller.get(route`/v1/beacons/${ref}/lineage`, { from: revisions.length, limit: 1000, full });
      revisions.push(...page.revisions);
      if (!page.has_more || !page.revisions.length) return { ...page, revisions };
    }
  }

  /** @param {string} ref @param {number} rev */
  revision(ref, rev) { return this.#caller.get(route`/v1/beacons/${ref}/revisions/${rev}`); }

  /** @param {string} ref @param {number} [from] @param {number} [to] */
  diff(ref, from, to) { return this.#caller.get(route`/v1/beacons/${ref}/diff`, { from, to }); }

  /** The node's own verdict. The function of this name needs no node. @param {string} ref */
  verifyLineage(ref) { return this.#caller.get(route`/v1/beacons/${ref}/lineage/verify`); }

  /** @param {string} ref */
  card(ref) { return this.#caller.get(route`/b/${ref}/card`); }

  /** The node's verdict on an attestation, or on {pubkey, message, signature}. @param {Json} claim */
  async verify(claim) { return this.#caller.json({ method: 'POST', path: '/v1/verify', body: canonical(claim), safe: true }); }

  // The node and its directories. A list takes `limit` and `cursor`.

  discovery() { return this.#caller.get(DISCOVERY); }

  /** The key that the node says it signs with. Keep it for the offline checks. @returns {Promise<string>} */
  async serverKey() { return (await this.discovery()).server_key.public_key; }

  limits() { return this.#caller.get('/v1/limits'); }

  charter() { return this.#caller.persist({ method: 'GET', path: '/charter', safe: true }, (reply) => reply.text()); }

  health() { return this.#caller.get('/healthz'); }

  ready() { return this.#caller.get('/readyz'); }

  /** The node's clock, with `offset` from this machine's and `rtt`, in milliseconds. @param {Json} [query] @returns {Promise<Json>} */
  async time(query) {
    const t0 = Date.now(), reply = await this.#caller.get('/v1/time', { ...query, t0 }), t3 = Date.now();
    return { ...reply, offset: (reply.t1 - t0 + (reply.t2 - t3)) / 2, rtt: t3 - t0 - (reply.t2 - reply.t1) };
  }

  /** @param {Json} [query] */
  discover(query) { return this.#caller.get('/v1/discover', query); }

  /** @param {Json} [query] */
  channels(query) { return this.#caller.get('/v1/channels', query); }

  /** @param {Json} [query] */
  harmonics(query) { return this.#caller.get('/v1/harmonics', query); }

  // Proposals

  /** @param {Json} proposal */
  propose(proposal) { return this.request('POST', '/v1/proposals', proposal); }

  /** @param {Json} [query] */
  proposals(query) { return this.#caller.get('/v1/proposals', query); }

  /** @param {string} id @param {Json} [query] */
  proposal(id, query) { return this.#caller.get(route`/v1/proposals/${id}`, query); }

  /** @param {string} id @param {string} [note] */
  endorse(id, note) { return this.request('POST', route`/v1/proposals/${id}/endorse`, { note }); }

  /** @param {string} id @param {string} body */
  comment(id, body) { return this.request('POST', route`/v1/proposals/${id}/comment`, { body }); }

  /** @param {string} id */
  withdraw(id) { return this.request('POST', route`/v1/proposals/${id}/withdraw`, {}); }

  // Requests

  /**
   * Calls any route. Only a GET is repeated when its outcome is unknown.
   * @param {string} method @param {string} path @param {Json} [body]
   */
  async request(method, path, body) {
    return this.#caller.json({ method, path, body: body && canonical(body), safe: method === 'GET' });
  }
}
