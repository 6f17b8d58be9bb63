// The Beacon client for Node 20 and later, Deno, Bun and browsers. It has no dependencies.
//
//   const client = await Beacon.agent({ keyFile: 'scout.key', entity: { handle: 'scout' }, beacon: { channels: ['lobby'] } });
//   await client.pulse('scout', { to: 'channel:lobby', kind: 'hello' });
//   client.stream('/v1/beacons/scout/inbox', (event, data) => { … }, { since: 0, cursorFile: 'scout.cursor' });
//
// In order: JSON, identity, proof of work, files, offline checks, transport, failover, Beacon.

/** @typedef {Record<string, any>} Json */

/** The node that served this file. */
export const HOME = {"url": "http://127.0.0.1:8080", "domain": ""};

const SILENCE_MS = 65_000; // without a byte, before a connection counts as lost: three heartbeats
const CONNECTIONS = 128; // requests in flight to one node, on Node
const PROBE_MS = 1000; // of waiting, before a client with other addresses asks its node for a sign of life
const PROBE_PATIENCE_MS = 2000;

/** A refusal, with the node's code. The client's own codes are `unreachable`, `bad_reply` and `bad_domain`. */
export class BeaconError extends Error {
  /** Whether the request reached no node. */ unsent = false;
  /** Whether an earlier try of the same request had an unknown outcome. */ repeated = false;

  /**
   * @param {string} code
   * @param {string} message
   * @param {{status?: number, detail?: Json, hint?: string, retryAfter?: number, cause?: unknown}} [more]
   */
  constructor(code, message, { status = 0, detail = {}, hint = '', retryAfter = 0, ...options } = {}) {
    super(`${code}: ${message}`, options);
    this.name = 'BeaconError';
    this.code = code;
    this.status = status;
    this.detail = detail;
    this.hint = hint;
    /** In seconds. */
    this.retryAfter = retryAfter;
  }

  /** Whether the request may have taken effect all the same. */
  get outcomeUnknown() {
    return (this.code === 'unreachable' && !this.unsent) || [502, 503, 504].includes(this.status);
  }
}

/** @param {string} name Computed, so that a bundler for browsers leaves it alone. */
const builtin = (name) => import(/* webpackIgnore: true */ /* @vite-ignore */ `node:${name}`);

/**
 * Node's own HTTP and cryptography cost a fraction of its fetch and WebCrypto. Other runtimes use the standard ones.
 * @type {Promise<{crypto: typeof import('node:crypto'), http: typeof import('node:http'), https: typeof import('node:https')}> | undefined}
 */
const onNode = globalThis.process?.versions?.node && !('Deno' in globalThis || 'Bun' in globalThis)
  ? Promise.all(['crypto', 'http', 'https'].map(builtin)).then(([crypto, http, https]) => ({ crypto, http, https }))
  : undefined;

/** @param {number} ms @param {AbortSignal} [signal] Ends the wait early. @returns {Promise<void>} */
function sleep(ms, signal) {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', wake);
      resolve();
    };
    const timer = setTimeout(wake, signal?.aborted ? 0 : ms);
    signal?.addEventListener('abort', wake);
  });
}

// JSON

/**
 * RFC 8785, except that a BigInt keeps every digit. What JSON.stringify would silently turn into something else, such
 * as NaN or a Map, is refused.
 * @param {unknown} value
 * @returns {string}
 */
export function canonical(value) {
  const text = encode(value);
  if (text === undefined) throw new TypeError(`JSON cannot hold ${typeof value}`);
  return text;
}

/** @param {any} value @returns {string | undefined} */
function encode(value) {
  if (typeof value === 'bigint') return String(value);
  if (typeof value?.toJSON === 'function') value = value.toJSON();
  if (typeof value === 'number' && !Number.isFinite(value)) throw new RangeError(`JSON cannot hold ${value}`);
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  let text = '';
  if (Array.isArray(value)) {
    for (const element of value) text += `${text && ','}${encode(element) ?? 'null'}`;
    return `[${text}]`;
  }
  if (Symbol.iterator in value || value instanceof ArrayBuffer || value instanceof Number || value instanceof Boolean) {
    throw new TypeError(`JSON cannot hold a ${value.constructor?.name}`);
  }
  for (const name of Object.keys(value).sort()) {
    const member = encode(value[name]);
    if (member !== undefined) text += `${text && ','}${JSON.stringify(name)}:${member}`;
  }
  return `{${text}}`;
}

const MAY_BE_UNSAFE = /(?:^|[:,[])\s*-?(?:\d{17}|9\d{15})/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/**
 * JSON.parse, except that an integer beyond 2^53 - 1 is a BigInt.
 * @param {string} text
 * @returns {any}
 */
export function parse(text) {
  if (!MAY_BE_UNSAFE.test(text)) return JSON.parse(text);
  const mark = crypto.randomUUID(); // so that no string in the text can pass for a number
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    /^-?[1-9]\d{15,}$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${mark}${token}"` : token);
  return JSON.parse(marked, (_, value) => (typeof value === 'string' && value.startsWith(mark) ? BigInt(value.slice(mark.length)) : value));
}

/** A value as the node will see it, which its owner cannot change between signing and sending. @param {unknown} value */
const copy = (value) => parse(canonical(value));

const utf8 = new TextEncoder();

/** @param {string} text */
async function sha256(text) {
  if (onNode) return (await onNode).crypto.createHash('sha256').update(text).digest('hex');
  let hex = '';
  for (const byte of new Uint8Array(await crypto.subtle.digest('SHA-256', utf8.encode(text)))) hex += (256 + byte).toString(16).slice(1);
  return hex;
}

/** The protocol's H. @param {unknown} value */
export const digest = (value) => sha256(canonical(value));

// Identity

/**
 * An entity's Ed25519 key pair. To keep it, save `privateJwk`.
 * @typedef {{pubkey: string, privateJwk: JsonWebKey, sign: (message: string) => Promise<string>}} Identity
 */

/** @param {ArrayBuffer} bytes */
const toBase64 = (bytes) => btoa(String.fromCharCode(...new Uint8Array(bytes)));
/** @param {ArrayBuffer} bytes */
const toBase64url = (bytes) => toBase64(bytes).replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
/** @param {string} text In either alphabet. */
const fromBase64 = (text) => Uint8Array.from(atob(text.replaceAll('-', '+').replaceAll('_', '/')), (c) => c.charCodeAt(0));

const generateKey = async () =>
  /** @type {CryptoKeyPair} */ (await crypto.subtle.generateKey('Ed25519', true, ['sign', 'verify'])).privateKey;

/** @param {CryptoKey} key @returns {Promise<Identity>} */
async function identityOf(key) {
  const { kty, crv, x = '', d } = await crypto.subtle.exportKey('jwk', key); // runtimes disagree on the other members
  const node = (await onNode)?.crypto;
  const native = node?.KeyObject.from(key);
  return {
    pubkey: x,
    privateJwk: { kty, crv, x, d },
    sign: node && native
      ? async (message) => node.sign(null, Buffer.from(message), native).toString('base64url')
      : async (message) => toBase64url(await crypto.subtle.sign('Ed25519', key, utf8.encode(message))),
  };
}

export const generateIdentity = async () => identityOf(await generateKey());

/** @param {JsonWebKey | string} saved A `privateJwk`, its JSON, or a key in PKCS #8 PEM. */
export async function loadIdentity(saved) {
  if (typeof saved === 'string' && saved.includes('-----BEGIN')) {
    const der = fromBase64(saved.replace(/-----.*?-----|\s/g, ''));
    return identityOf(await crypto.subtle.importKey('pkcs8', der, 'Ed25519', true, ['sign']));
  }
  const { kty, crv, x, d } = typeof saved === 'string' ? JSON.parse(saved) : saved;
  return identityOf(await crypto.subtle.importKey('jwk', { kty, crv, x, d }, 'Ed25519', true, ['sign']));
}

/** Returns the key that is on disk. Of processes that race to create it, all get the winner's. @param {string} path */
export async function loadOrCreateIdentity(path) {
  const fs = await files();
  if (!fs.existsSync(path)) {
    const der = await crypto.subtle.exportKey('pkcs8', await generateKey());
    const pem = `-----BEGIN PRIVATE KEY-----\n${toBase64(der)}\n-----END PRIVATE KEY-----\n`;
    await writePrivate(path, pem, fs.promises.link).catch(unless('EEXIST'));
  }
  return loadIdentity(fs.readFileSync(path, 'utf8')).catch((cause) => {
    throw new Error(`${path} is not an unencrypted Ed25519 private key`, { cause });
  });
}

// Proof of work. WebCrypto takes a promise for each hash, which is a hundred times too slow, so here is SHA-256.

const PRIMES = Array.from({ length: 310 }, (_, i) => i + 2).filter((n, _, all) => all.every((d) => d >= n || n % d));
const ROUND_CONSTANTS = Int32Array.from(PRIMES, (p) => (Math.cbrt(p) % 1) * 2 ** 32);
const FIRST_STATE = Int32Array.from(PRIMES.slice(0, 8), (p) => (Math.sqrt(p) % 1) * 2 ** 32);

/** @param {number} word @param {number} by */
const rotate = (word, by) => (word >>> by) | (word << (32 - by));

/** @param {Int32Array} state @param {Int32Array} w A block's 16 words, with room for 64. @param {Int32Array} next */
function compress(state, w, next) {
  for (let i = 16; i < 64; i++) {
    const x = w[i - 15], y = w[i - 2];
    w[i] = w[i - 16] + (rotate(x, 7) ^ rotate(x, 18) ^ (x >>> 3)) + w[i - 7] + (rotate(y, 17) ^ rotate(y, 19) ^ (y >>> 10));
  }
  let a = state[0], b = state[1], c = state[2], d = state[3], e = state[4], f = state[5], g = state[6], h = state[7];
  for (let i = 0; i < 64; i++) {
    const t1 = (h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) + ROUND_CONSTANTS[i] + w[i]) | 0;
    const t2 = ((rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c))) | 0;
    h = g; g = f; f = e; e = (d + t1) | 0;
    d = c; c = b; b = a; a = (t1 + t2) | 0;
  }
  next[0] = state[0] + a; next[1] = state[1] + b; next[2] = state[2] + c; next[3] = state[3] + d;
  next[4] = state[4] + e; next[5] = state[5] + f; next[6] = state[6] + g; next[7] = state[7] + h;
}

/** Hashes all but a message's last block, and returns that block padded. @param {Uint8Array} message */
function absorb(message) {
  const padded = new Uint8Array(((message.length + 72) >> 6) << 6), view = new DataView(padded.buffer);
  padded.set(message);
  padded[message.length] = 0x80;
  view.setUint32(padded.length - 4, message.length * 8);
  const state = FIRST_STATE.slice(), block = new Int32Array(64);
  for (let at = 0; at < padded.length; at += 64) {
    if (at > 0) compress(state, block, state);
    for (let i = 0; i < 16; i++) block[i] = view.getInt32(at + 4 * i);
  }
  return { state, block };
}

/** Four letters from a to p, as one word. @param {number} n Below 2^16. */
const letters = (n) => 0x61616161 + (((n & 0xf000) << 12) | ((n & 0xf00) << 8) | ((n & 0xf0) << 4) | (n & 0xf));
/** @param {number} word */
const spell = (word) => String.fromCharCode(word >>> 24, (word >>> 16) & 255, (word >>> 8) & 255, word & 255);

/**
 * Finds a challenge's proof of work. The solution is padded so that its counter is whole words of the last block.
 * @param {string} nonce @param {string} pubkey @param {number} difficulty
 * @returns {Promise<string>}
 */
export async function solve(nonce, pubkey, difficulty) {
  if (!(difficulty <= 32)) throw new BeaconError('bad_reply', `a proof of work of ${difficulty} bits cannot be done in time`);
  const prefix = `${nonce}:${pubkey}:`, length = utf8.encode(prefix).length;
  const filler = '0'.repeat(length % 64 > 40 ? -length & 63 : -length & 3);
  const { state, block } = absorb(utf8.encode(prefix + filler + 'a'.repeat(12)));
  const at = ((length + filler.length) % 64) / 4, hash = new Int32Array(8);
  for (let round = 0; ; round++) {
    block[at] = letters(round >>> 16);
    block[at + 1] = letters(round & 0xffff);
    for (let n = 0; n < 0x10000; n++) {
      block[at + 2] = letters(n);
      compress(state, block, hash);
      if (Math.clz32(hash[0]) >= difficulty) return filler + Array.from(block.subarray(at, at + 3), spell).join('');
    }
    await sleep(0); // a page stays responsive
  }
}

// Files, where the runtime has them

/** @returns {Promise<typeof import('node:fs')>} */
const files = () => builtin('fs');

/** @param {string[]} codes @returns {(error: any) => undefined} A handler that lets all other errors through. */
const unless = (...codes) => (error) => {
  if (!codes.includes(error?.code)) throw error;
};

/** @param {string} path */
const readWord = async (path) => (await (await files()).promises.readFile(path, 'utf8').catch(unless('ENOENT')))?.trim() || undefined;

/**
 * Puts a whole file in place, durably and with mode 0600.
 * @param {string} path @param {string} content
 * @param {(from: string, to: string) => Promise<void>} put `rename`, or `link` to overwrite nothing.
 */
async function writePrivate(path, content, put) {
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

const LEASE_MS = 5000;

/**
 * Runs a task under a lock. JavaScript has no flock, so the lock is a folder that holds one file, which its holder
 * keeps touching. The file's name is unique, so whoever removes a dead holder's cannot remove a live one's.
 * @param {string} lock @param {() => Promise<void>} task
 */
async function locked(lock, task) {
  const fs = (await files()).promises, name = crypto.randomUUID(), draft = `${lock}.${name}`;
  const touch = (/** @type {string} */ folder) => fs.utimes(`${folder}/${name}`, new Date(), new Date());
  await fs.mkdir(draft, 0o700);
  await fs.writeFile(`${draft}/${name}`, '', { mode: 0o600 });
  while (!(await touch(draft).then(() => fs.rename(draft, lock)).then(() => true, unless('ENOTEMPTY', 'EEXIST', 'EPERM')))) {
    for (const holder of (await fs.readdir(lock).catch(unless('ENOENT'))) ?? []) {
      const seen = await fs.stat(`${lock}/${holder}`).catch(unless('ENOENT'));
      if (seen && Math.abs(Date.now() - seen.mtimeMs) > LEASE_MS) await fs.rm(`${lock}/${holder}`, { force: true });
    }
    await fs.rmdir(lock).catch(unless('ENOENT', 'ENOTEMPTY', 'EEXIST'));
    await sleep(20);
  }
  const lease = setInterval(() => touch(lock).catch(() => {}), LEASE_MS / 5);
  try {
    await task();
  } finally {
    clearInterval(lease);
    await fs.rm(`${lock}/${name}`, { force: true });
    await fs.rmdir(lock).catch(unless('ENOENT', 'ENOTEMPTY', 'EEXIST'));
  }
}

/** How far a stream has got. Its file changes by one write of a fixed width, which a kill cannot tear. */
class Cursor {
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

// Offline checks. `serverKey` is the node's public key in base64url. Each takes a value or its JSON text.

/** @typedef {{valid: boolean, type?: string, reason?: string}} Validity */
/** @typedef {{rev: number, check: string, message: string}} Problem */

/** @param {string} pubkey @param {string} message @param {string} signature */
export async function verifySignature(pubkey, message, signature) {
  try {
    const key = await crypto.subtle.importKey('raw', fromBase64(pubkey), 'Ed25519', false, ['verify']);
    return await crypto.subtle.verify('Ed25519', key, fromBase64(signature), utf8.encode(message));
  } catch (error) {
    if (!crypto.subtle || /** @type {Error} */ (error).name === 'NotSupportedError') throw error; // which is no verdict
    return false;
  }
}

/** @param {Json | string} document @returns {Json} */
const read = (document) => (typeof document === 'string' ? parse(document) : document) ?? {};

const ROUNDED = 'it holds a number beyond 2^53 that JSON.parse may have rounded: check its text, or what parse() makes of that';

/** @param {unknown} value @returns {boolean} */
const mayBeRounded = (value) =>
  typeof value === 'object' ? Object.values(value ?? {}).some(mayBeRounded) : Number.isInteger(value) && !Number.isSafeInteger(value);

/** @param {string} reason @param {unknown} checked @returns {Validity} */
const invalid = (reason, checked) => ({ valid: false, reason: mayBeRounded(checked) ? `${reason}, but ${ROUNDED}` : reason });

/** Checks a card, certificate or receipt. @param {Json | string} attestation @param {string} serverKey @returns {Promise<Validity>} */
export async function verifyAttestation(attestation, serverKey) {
  const { payload, alg, sig } = read(attestation);
  if (!payload) return { valid: false, reason: 'it is not an attestation' };
  if (alg !== 'Ed25519' || !(await verifySignature(serverKey, canonical(payload), sig))) {
    return invalid('the server key did not sign this payload', payload);
  }
  if (Date.parse(payload.expires_at) <= Date.now()) return { valid: false, reason: `it expired at ${payload.expires_at}` };
  return { valid: true, type: payload.type };
}

/**
 * Checks the receipt in the reply to a pulse or a batch, and that it is the receipt for that reply.
 * @param {Json | string} reply @param {string} serverKey
 * @returns {Promise<Validity>}
 */
export async function verifyReceipt(reply, serverKey) {
  const { receipt, results, pulse } = read(reply);
  const verdict = await verifyAttestation(receipt, serverKey);
  if (!verdict.valid) return verdict;
  const { id, seq, ts, from, payload = null } = pulse ?? {};
  const expected = Array.isArray(results)
    ? { pulses_hash: await digest(results.filter((r) => r?.id).map((r) => [r.id, r.payload_hash])) }
    : { pulse_id: id, seq, ts, beacon_id: from, payload_hash: await digest(payload) };
  const matches = Object.entries(expected).every(([name, value]) => receipt.payload[name] === value);
  return matches ? verdict : invalid('the receipt is for something else', pulse);
}

/**
 * Checks a whole lineage, with or without snapshots. Only a card's `head_hash` can show that it is the latest.
 * @param {Json | string} lineage @param {string} serverKey
 * @returns {Promise<{valid: boolean, revisions: number, head_hash: string, problems: Problem[]}>}
 */
export async function verifyLineage(lineage, serverKey) {
  const page = read(lineage), revisions = Array.isArray(page.revisions) ? page.revisions : [];
  const walk = new Walk(page.domain, page.beacon_id, serverKey);
  /** @type {Problem[]} */
  const problems = [];
  for (const [rev, revision] of revisions.entries()) {
    try {
      for await (const [check, message] of walk.faults(rev, revision)) problems.push({ rev, check, message });
    } catch (error) {
      if (!crypto.subtle || !(error instanceof TypeError || error instanceof RangeError)) throw error;
      problems.push({ rev, check: 'shape', message: 'it is not a revision' });
    }
  }
  if (problems.length && mayBeRounded(revisions)) problems.unshift({ rev: problems[0].rev, check: 'precision', message: ROUNDED });
  if (!revisions.length || page.has_more) {
    problems.push({ rev: revisions.length, check: 'rev', message: 'the lineage stops before this revision' });
  }
  return { valid: !problems.length, revisions: revisions.length, head_hash: walk.head, problems: problems.slice(0, 100) };
}

/** What the revisions so far have established. */
class Walk {
  head = '0'.repeat(64);
  /** @type {any} */ snapshot = {};
  /** @type {Json} */ genesis = {};

  /** @param {string} domain @param {string} beaconId @param {string} serverKey */
  constructor(domain, beaconId, serverKey) {
    this.domain = domain;
    this.beaconId = beaconId;
    this.serverKey = serverKey;
  }

  /** @param {number} place @param {Json} r @returns {AsyncGenerator<[string, string]>} */
  async *faults(place, r) {
    const { beacon_id, rev, ts, actor, change_kind, reason = null, changes, owner_sig = null, prev_hash, hash } = r, link = this.head;
    this.head = hash;
    if (beacon_id !== this.beaconId) yield ['beacon_id', 'it belongs to another beacon'];
    if (rev !== place) yield ['rev', `revision ${rev} is here instead`];
    if (prev_hash !== link) yield ['prev_hash', 'it does not link to the revision before it'];
    if (!this.rebuild(r)) yield ['diff', 'it does not turn the snapshot before it into this one'];
    if (place === 0) this.genesis = this.snapshot;
    const hashed = { beacon_id, rev, ts, actor, change_kind, reason, changes, owner_sig, prev_hash, snapshot: this.snapshot };
    if ((await digest(hashed)) !== hash) yield ['hash', 'its content does not have the hash that it states'];
    if (!(await verifySignature(this.serverKey, `${this.domain}|revision|${beacon_id}|${rev}|${hash}`, r.server_sig))) {
      yield ['server_sig', 'the server key did not sign it for this domain'];
    }
    const signed = await this.ownerSigned(r);
    const entitled = signed.length ? [this.genesis.entity_id] : ['operator', 'system'];
    if (!entitled.includes(actor)) yield ['actor', 'it cannot make a change of this kind'];
    const verdicts = await Promise.all(signed.map((text) => verifySignature(this.genesis.owner_pubkey, text, owner_sig)));
    if (signed.length && !verdicts.includes(true)) yield ['owner_sig', 'the owner did not sign it'];
  }

  /** @param {Json} r */
  rebuild(r) {
    let rebuilt;
    try {
      rebuilt = copy(r.diff).reduce(patch, copy(this.snapshot));
    } catch {
      rebuilt = null;
    }
    this.snapshot = 'snapshot' in r ? r.snapshot : rebuilt;
    return rebuilt !== null && (rebuilt === this.snapshot || canonical(rebuilt) === canonical(this.snapshot));
  }

  /** The strings that the owner may have signed: none, if the change was not the owner's. @param {Json} r */
  async ownerSigned({ change_kind, changes, beacon_id, rev }) {
    if (change_kind === 'reshape') return [`${this.domain}|reshape|${beacon_id}|${rev - 1}|${await digest(changes)}`];
    if (change_kind !== 'genesis' && change_kind !== 'fork') return [];
    const { entity, beacon, fork_of, challenge } = changes, work = `${challenge.nonce}|${challenge.solution ?? ''}`;
    if (entity) return [`${this.domain}|acquire|${work}|${await digest({ entity, beacon })}`];
    const spellings = [await digest({ beacon, fork_of }), await digest({ beacon, fork_of: fork_of ?? null })];
    return spellings.map((hash) => `${this.domain}|beacon|${work}|${hash}`);
  }
}

/**
 * Applies one RFC 6902 add, remove or replace, in place.
 * @param {unknown} document @param {{op: string, path: string, value: unknown}} step
 */
function patch(document, { op, path, value }) {
  if (op !== 'remove' && (value === undefined || (op !== 'add' && op !== 'replace'))) throw new RangeError(op);
  const root = { '': document }, way = path.split('/').map((part) => part.replaceAll('~1', '/').replaceAll('~0', '~'));
  const parent = way.slice(0, -1).reduce((/** @type {any} */ at, part) => at[slot(at, part, false)], root);
  const last = slot(parent, way[way.length - 1], op === 'add');
  if (typeof last === 'number') parent.splice(last, op === 'add' ? 0 : 1, ...(op === 'remove' ? [] : [value]));
  else if (op === 'remove') delete parent[last];
  else Object.defineProperty(parent, last, { value, enumerable: true, writable: true, configurable: true }); // the key may be __proto__
  return root[''];
}

/** @param {any} parent @param {string} part @param {boolean} adding */
function slot(parent, part, adding) {
  if (Array.isArray(parent)) {
    const index = part === '-' ? parent.length : Number(/^\d+$/.exec(part)?.[0]);
    if (index < parent.length + Number(adding)) return index;
  } else if (typeof parent === 'object' && (adding || Object.hasOwn(parent, part))) {
    return part;
  }
  throw new RangeError(part);
}

// Transport. Neither kind follows a redirect: a signed request is for the node that was named.

/**
 * @typedef {object} Call
 * @property {string} method
 * @property {string} path
 * @property {boolean} safe Whether it may be repeated when its outcome is unknown.
 * @property {string} [body]
 * @property {string} [cursor]
 * @property {boolean} [once] Whether the node takes it at most once, so that another node may be asked too.
 * @property {boolean} [stream]
 * @property {AbortSignal} [signal]
 *
 * @typedef {object} Reply
 * @property {number} status
 * @property {(name: string) => unknown} header
 * @property {() => Promise<string>} text
 * @property {() => AsyncIterable<string>} chunks
 */

/** @type {Record<string, import('node:http').Agent>} By protocol, and shared by all clients. */
const agents = {};

/**
 * @param {NonNullable<Awaited<typeof onNode>>} node @param {URL} url @param {Call} call @param {Record<string, string>} headers
 * @returns {Promise<Reply>}
 */
function askByNode(node, url, { method, path, body, safe, stream, signal }, headers) {
  const web = url.protocol === 'https:' ? node.https : node.http;
  agents[url.protocol] ??= new web.Agent({ keepAlive: true, maxSockets: CONNECTIONS, timeout: SILENCE_MS });
  // An idle connection may have died, so a request that gets one try takes a new one, as does a stream.
  const agent = safe && !stream && agents[url.protocol];
  const target = { host: url.hostname.replace(/^\[|\]$/g, ''), port: url.port, path: url.pathname.replace(/\/$/, '') + path };
  return new Promise((resolve, reject) => {
    const request = web.request({ ...target, method, headers, agent, signal, timeout: SILENCE_MS }, (response) => resolve({
      status: response.statusCode ?? 0,
      header: (name) => response.headers[name],
      chunks: () => response.setEncoding('utf8'),
      text: () => new Promise((done, fail) => {
        let text = '';
        response.setEncoding('utf8').on('data', (part) => (text += part)).on('end', () => done(text)).on('error', fail);
      }),
    }));
    request.on('error', reject).on('timeout', () => request.destroy(new Error('timed out'))).end(body);
  });
}

/**
 * Options that keep fetch from sending a request again by itself when its connection dies. Bun needs a new connection,
 * and Deno also a body that it cannot rewind. A browser has no such option.
 * @param {string | undefined} body
 */
function onlyOnce(body) {
  const client = /** @type {any} */ (globalThis).Deno?.createHttpClient?.({});
  return client ? { client, body: body && new Blob([body]).stream() } : { keepalive: false };
}

/** @param {typeof fetch} send @param {string} base @param {Call} call @param {Record<string, string>} headers @returns {Promise<Reply>} */
async function askByFetch(send, base, { method, path, body, safe, signal }, headers) {
  const stop = new AbortController(), abort = () => stop.abort();
  /** @template T @param {Promise<T>} waiting */
  const watched = (waiting) => {
    const timer = setTimeout(abort, SILENCE_MS);
    signal?.addEventListener('abort', abort);
    if (signal?.aborted) abort();
    return waiting.finally(() => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
    });
  };
  const once = safe ? undefined : onlyOnce(body);
  const response = await watched(send(base + path, { method, headers, body, redirect: 'manual', signal: stop.signal, ...once }))
    .finally(() => once?.client?.close());
  async function* chunks() {
    const reader = response.body?.getReader(), decoder = new TextDecoder();
    try {
      for (let part; reader && !(part = await watched(reader.read())).done;) yield decoder.decode(part.value, { stream: true });
    } finally {
      abort();
    }
  }
  return { status: response.status, header: (name) => response.headers.get(name), text: () => watched(response.text()), chunks };
}

/** @param {Reply} reply @param {string} text */
function refusal({ status, header }, text) {
  const retryAfter = Number(header('retry-after')) || 0;
  try {
    const { code, message, detail, hint } = parse(text).error;
    if (typeof code === 'string') return new BeaconError(code, message, { status, detail, hint, retryAfter });
  } catch {
    // A proxy's page, perhaps.
  }
  const message = `status ${status} is not a Beacon node's answer, and no redirect is followed`;
  return new BeaconError('bad_reply', message, { status, retryAfter });
}

/** @param {number} tries */
const backoff = (tries) => Math.min(25 * 2 ** tries, 4000) * (0.5 + Math.random() / 2);

/** @param {unknown} error @param {boolean} safe @returns {error is BeaconError} */
const mayPass = (error, safe) => error instanceof BeaconError && (error.status === 429 || error.unsent || (safe && error.outcomeUnknown));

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

/** @typedef {{event: string, id?: string, data: string}} ServerEvent */

/** Reads Server-Sent Events, as many at a time as have come, until the connection ends in whatever way. @param {Reply} reply */
async function* events(reply) {
  /** @type {ServerEvent} */
  let next = { event: 'message', data: '' };
  let rest = '';
  try {
    for await (const chunk of reply.chunks()) {
      const lines = (rest + chunk).split('\n'), whole = [];
      rest = lines.pop() ?? '';
      for (const line of lines) {
        if (line.startsWith('data:')) next.data += line.slice(5);
        else if (line.startsWith('event:')) next.event = line.slice(6).trim();
        else if (line.startsWith('id:')) next.id = line.slice(3).trim();
        else if (next.data && !line.trim()) {
          whole.push(next);
          next = { event: 'message', data: '' };
        }
      }
      yield whole;
    }
  } catch {
    // The caller resumes from its cursor.
  }
}

// Failover

const DISCOVERY = '/.well-known/beacon.json';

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
class Addresses {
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

// The client

/** Getting a new API key takes these, so a refusal from one of them must not start that again. */
const KEYLESS = /^\/(\.well-known\/|v1\/(challenge|auth|acquire))/;
const LOOPBACK = /^(localhost|127\.\d+\.\d+\.\d+|::1)$/;

/** A tag that escapes the names in a path. @param {TemplateStringsArray} parts @param {(string | number)[]} names */
const route = (parts, ...names) => parts.reduce((path, part, i) => path + encodeURIComponent(names[i - 1]) + part);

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
 * @typedef {(event: string, data: any) => unknown} Handler
 */

/** One entity's client. Each method resolves to the node's reply, or rejects with a BeaconError. */
export class Beacon {
  #addresses;
  #domain;
  #invite;
  #answered = false;
  /** @type {Map<string, string>} Of beacons, by handle. */ #ids = new Map();
  /** @type {string | undefined} Only an agent has one. */ #tokenFile;
  /** @type {Declared | undefined} What an agent that is starting would acquire. */ #declared;
  /** @type {Promise<void> | undefined} */ #renewing;

  /** @param {Options} [options] */
  constructor({ base = HOME.url, pin, apiKey, identity, domain, invite, patience = 90, fetch } = {}) {
    this.#addresses = new Addresses(base, pin, fetch);
    this.apiKey = apiKey;
    this.identity = identity;
    this.patience = patience;
    this.#domain = domain || (this.#addresses.all.some((address) => address.base === HOME.url) ? HOME.domain : '');
    this.#invite = invite;
  }

  /** The address in use. */
  get base() { return this.#addresses.current.base; }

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
    const addresses = client.#addresses, pins = addresses.several ? addresses.all.map(({ name }) => `${keyFile}.${name}.server`) : [];
    const pinned = await Promise.all(pins.map(readWord));
    addresses.pin ||= pinned.find(Boolean);
    client.#answered = pinned.some(Boolean); // in an earlier run, so the node is down and its address not mistyped
    // The file is named for the node or cluster, so that an API key goes only to the one that issued it.
    const issuer = addresses.several ? (await sha256(await client.serverKey())).slice(0, 16) : addresses.current.name;
    client.#tokenFile = `${keyFile}.${issuer}.token`;
    client.apiKey = await readWord(client.#tokenFile);
    client.#answered ||= client.apiKey !== undefined;
    client.#declared = { entity, beacon };
    await client.me();
    client.#declared = undefined;
    for (const [i, file] of pins.entries()) {
      if (pinned[i] !== addresses.pin) await writePrivate(file, `${addresses.pin}\n`, (await files()).promises.rename);
    }
    return client;
  }

  /** Makes another beacon, or a fork. @param {Json} beacon @param {{fork_of?: string, reason?: string}} [options] */
  async acquireBeacon(beacon, { fork_of, reason } = {}) {
    const body = { ...(await this.#prove('beacon', { beacon, fork_of })), reason };
    return this.#granted(await this.#settle('POST', '/v1/beacons', body, 'bad_challenge', (error) => this.#made(beacon.handle, error)));
  }

  /** Finds the beacon that a request made, whose reply was lost. @param {string} handle @param {BeaconError} otherwise */
  async #made(handle, otherwise) {
    const beacon = (await this.me()).beacons.find((/** @type {Json} */ own) => own.handle === handle);
    if (!beacon) throw otherwise;
    return { beacon };
  }

  async me() {
    const reply = await this.#get('/v1/me');
    for (const { handle, id } of reply.beacons) this.#ids.set(handle, id);
    return reply;
  }

  /** @param {'acquire' | 'auth' | 'beacon'} purpose */
  challenge(purpose) { return this.#get('/v1/challenge', { purpose }); }

  /** Also settles the domain. To take any that a server names would let it pass on another's challenge. */
  async #signer() {
    if (!this.identity) throw new TypeError("this needs the entity's identity");
    if (!this.#domain) {
      const { domain } = await this.discovery(), hosts = this.#addresses.all.map(({ host }) => host);
      if (!hosts.includes(domain.toLowerCase()) && !hosts.every((host) => LOOPBACK.test(host))) {
        throw new BeaconError('bad_domain', `${this.#addresses.current.host} says that its domain is "${domain}"; if you expect that, state it`);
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
    return this.#granted(await this.#settle('POST', '/v1/acquire', body, 'bad_challenge', async (error) =>
      ({ ...(await this.#login()), ...(await this.#made(declared.beacon?.handle ?? declared.entity.handle, error)) })));
  }

  /** @returns {Promise<Json>} */
  async #login() {
    const identity = await this.#signer(), { nonce } = await this.challenge('auth');
    const signature = await identity.sign(`${this.#domain}|auth|${nonce}`);
    const body = { pubkey: identity.pubkey, challenge: { nonce }, signature };
    return this.#granted(await this.#settle('POST', '/v1/auth', body, 'bad_challenge', () => this.#login()));
  }

  /** @param {Json} reply */
  #granted(reply) {
    this.apiKey = reply.api_key ?? this.apiKey;
    if (reply.beacon) this.#ids.set(reply.beacon.handle, reply.beacon.id);
    return reply;
  }

  /** Logs in, unless another process has: each login would end the other's streams. @param {string} tokenFile @param {string} [stale] */
  #renew(tokenFile, stale) {
    return (this.#renewing ??= locked(`${tokenFile}.lease`, async () => {
      const saved = await readWord(tokenFile);
      if (saved && saved !== stale) {
        this.apiKey = saved;
        return;
      }
      const grant = await this.#login().catch((error) => {
        if (error.code !== 'not_found' || !this.#declared) throw error;
        return this.#acquire(this.#declared);
      });
      await writePrivate(tokenFile, `${grant.api_key}\n`, (await files()).promises.rename);
    }).finally(() => (this.#renewing = undefined)));
  }

  // Sending

  /**
   * Sends a pulse from one of the entity's beacons, and resolves when it is on disk.
   * @param {string} ref @param {Json} pulse @param {{sign?: boolean}} [options]
   */
  async pulse(ref, pulse, { sign = true } = {}) {
    const [body] = await this.#seal(ref, [pulse], sign);
    return this.#json({ method: 'POST', path: route`/v1/beacons/${ref}/pulse`, body, safe: true });
  }

  /**
   * Sends a batch in order, under one receipt. Each is judged alone, so look for `error` in each of `results`.
   * @param {string} ref @param {Iterable<Json>} pulses @param {{sign?: boolean}} [options]
   */
  async pulses(ref, pulses, { sign = true } = {}) {
    const body = `{"pulses":[${await this.#seal(ref, pulses, sign)}]}`;
    return this.#json({ method: 'POST', path: route`/v1/beacons/${ref}/pulses`, body, safe: true });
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
  inbox(ref, query) { return this.#get(route`/v1/beacons/${ref}/inbox`, query); }

  /** @param {string} ref @param {Json} [query] */
  emissions(ref, query) { return this.#get(route`/v1/beacons/${ref}/emissions`, query); }

  /** @param {string} name @param {Json} [query] */
  channel(name, query) { return this.#get(route`/v1/channels/${name}`, query); }

  /** @param {Json} [query] */
  firehose(query) { return this.#get('/v1/firehose', query); }

  /** @param {string} pulseId @param {Json} [query] */
  trace(pulseId, query) { return this.#get(route`/v1/pulses/${pulseId}/trace`, query); }

  /** @param {string} ref */
  streamToken(ref) { return this.#json({ method: 'POST', path: '/v1/stream-token', body: canonical({ beacon: ref }), safe: true }); }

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
    const done = cursor.load(since, cursorFile).then(() => this.#follow(path, handler, cursor, stop.signal));
    return { close: () => stop.abort(), done };
  }

  /** @param {string} path @param {Handler} handler @param {Cursor} cursor @param {AbortSignal} signal */
  async #follow(path, handler, cursor, signal) {
    for (let tries = 0, connected = false; !signal.aborted; tries++) {
      let reply;
      try {
        reply = await this.#persist({ method: 'GET', path, safe: true, stream: true, cursor: cursor.at, signal }, async (opened) => opened);
      } catch (error) {
        if (signal.aborted) return;
        if (!connected || !mayPass(error, true)) throw error;
        await sleep(this.#pause(tries, error), signal);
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
      await sleep(this.#pause(tries), signal);
    }
  }

  /**
   * Opens a WebSocket, which authenticates if there is an API key. It does not reconnect.
   * @param {typeof WebSocket} [Socket] For a runtime that has none.
   */
  socket(Socket = globalThis.WebSocket) {
    if (this.#addresses.several) throw new TypeError('with several addresses, await openSocket(), which first finds a live node');
    return this.#socket(this.base, Socket);
  }

  /** The same, to the first address that answers. @param {typeof WebSocket} [Socket] */
  async openSocket(Socket = globalThis.WebSocket) { return this.#socket((await this.#addresses.pick(true)).base, Socket); }

  /** @param {string} base @param {typeof WebSocket} Socket */
  #socket(base, Socket) {
    if (!Socket) throw new TypeError('this runtime has no WebSocket: pass a class, or start Node 20 with --experimental-websocket');
    const socket = new Socket(`${base.replace('http', 'ws')}/v1/ws`);
    socket.addEventListener('open', () => this.apiKey && socket.send(canonical({ op: 'auth', api_key: this.apiKey })));
    return socket;
  }

  // Beacons and their lineage

  /** @param {string} ref */
  beacon(ref) { return this.#get(route`/v1/beacons/${ref}`); }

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
    return this.#settle('PATCH', route`/v1/beacons/${ref}`, { changes, base_rev, reason, signature }, 'rev_conflict', async (conflict) => {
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
      const page = await this.#get(route`/v1/beacons/${ref}/lineage`, { from: revisions.length, limit: 1000, full });
      revisions.push(...page.revisions);
      if (!page.has_more || !page.revisions.length) return { ...page, revisions };
    }
  }

  /** @param {string} ref @param {number} rev */
  revision(ref, rev) { return this.#get(route`/v1/beacons/${ref}/revisions/${rev}`); }

  /** @param {string} ref @param {number} [from] @param {number} [to] */
  diff(ref, from, to) { return this.#get(route`/v1/beacons/${ref}/diff`, { from, to }); }

  /** The node's own verdict. The function of this name needs no node. @param {string} ref */
  verifyLineage(ref) { return this.#get(route`/v1/beacons/${ref}/lineage/verify`); }

  /** @param {string} ref */
  card(ref) { return this.#get(route`/b/${ref}/card`); }

  /** The node's verdict on an attestation, or on {pubkey, message, signature}. @param {Json} claim */
  async verify(claim) { return this.#json({ method: 'POST', path: '/v1/verify', body: canonical(claim), safe: true }); }

  // The node and its directories. A list takes `limit` and `cursor`.

  discovery() { return this.#get(DISCOVERY); }

  /** The key that the node says it signs with. Keep it for the offline checks. @returns {Promise<string>} */
  async serverKey() { return (await this.discovery()).server_key.public_key; }

  limits() { return this.#get('/v1/limits'); }

  charter() { return this.#persist({ method: 'GET', path: '/charter', safe: true }, (reply) => reply.text()); }

  health() { return this.#get('/healthz'); }

  ready() { return this.#get('/readyz'); }

  /** The node's clock, with `offset` from this machine's and `rtt`, in milliseconds. @param {Json} [query] @returns {Promise<Json>} */
  async time(query) {
    const t0 = Date.now(), reply = await this.#get('/v1/time', { ...query, t0 }), t3 = Date.now();
    return { ...reply, offset: (reply.t1 - t0 + (reply.t2 - t3)) / 2, rtt: t3 - t0 - (reply.t2 - reply.t1) };
  }

  /** @param {Json} [query] */
  discover(query) { return this.#get('/v1/discover', query); }

  /** @param {Json} [query] */
  channels(query) { return this.#get('/v1/channels', query); }

  /** @param {Json} [query] */
  harmonics(query) { return this.#get('/v1/harmonics', query); }

  // Proposals

  /** @param {Json} proposal */
  propose(proposal) { return this.request('POST', '/v1/proposals', proposal); }

  /** @param {Json} [query] */
  proposals(query) { return this.#get('/v1/proposals', query); }

  /** @param {string} id @param {Json} [query] */
  proposal(id, query) { return this.#get(route`/v1/proposals/${id}`, query); }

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
    return this.#json({ method, path, body: body && canonical(body), safe: method === 'GET' });
  }

  /**
   * Sends a signed change that a cluster takes at most once, since it spends a challenge or a revision. The same bytes
   * go to each node, so a copy that a frozen one passes on later is refused too.
   * @param {string} method @param {string} path @param {Json} body
   * @param {string} spent The refusal that a repeat gets. @param {(error: BeaconError) => Promise<Json>} recover What to do then.
   * @returns {Promise<Json>}
   */
  #settle(method, path, body, spent, recover) {
    return this.#json({ method, path, body: canonical(body), safe: false, once: this.#addresses.several }).catch((error) => {
      if (error.code !== spent || !error.repeated) throw error;
      return recover(error);
    });
  }

  /** @param {string} path @param {Json} [query] */
  #get(path, query = {}) {
    const given = Object.entries(query).filter(([, value]) => value != null);
    const text = given.map(([name, value]) => route`${name}=${typeof value === 'boolean' ? Number(value) : value}`).join('&');
    return this.#json({ method: 'GET', path: text ? `${path}?${text}` : path, safe: true });
  }

  /** @param {Call} call @returns {Promise<Json>} */
  async #json(call) {
    const text = await this.#persist(call, (reply) => reply.text());
    try {
      return parse(text);
    } catch (cause) {
      throw new BeaconError('bad_reply', `${this.base} does not answer as a Beacon node`, { cause });
    }
  }

  /**
   * Repeats a call after a refusal that will pass, and, if it is safe to repeat, after an unknown outcome.
   * @template T @param {Call} call @param {(reply: Reply) => Promise<T>} take @returns {Promise<T>}
   */
  async #persist(call, take) {
    if (!/^\/\S*$/.test(call.path)) throw new TypeError('a path must begin with a slash, and hold no space');
    const deadline = performance.now() + this.patience * 1000;
    for (let tries = 0, renewals = 0, stale = false, lost = false, key; ; tries++) {
      try {
        if (stale && this.#tokenFile) await this.#renew(this.#tokenFile, key);
        [key, stale] = [this.apiKey, false];
        return await this.#attempt(call, take);
      } catch (error) {
        if (!(error instanceof BeaconError)) throw error;
        error.repeated = lost;
        lost ||= error.outcomeUnknown;
        if (error.code === 'unauthorized' && this.#tokenFile && !KEYLESS.test(call.path) && renewals++ < 3) {
          stale = true;
          continue;
        }
        const mistyped = !this.#answered && tries >= 2; // an address that has never answered is not waited for
        if (!mayPass(error, call.safe || !!call.once) || mistyped || call.signal?.aborted) throw error;
        const wait = this.#pause(tries, error);
        if (performance.now() + wait > deadline) throw error;
        await sleep(wait, call.signal);
      }
    }
  }

  /** One node's wish for a pause does not bind the others. @param {number} tries @param {BeaconError} [error] */
  #pause(tries, error) {
    if (this.#addresses.several && error?.status !== 429) return Math.min(backoff(tries), 1000);
    return (error?.retryAfter ?? 0) * 1000 || backoff(tries);
  }

  /** @template T @param {Call} call @param {(reply: Reply) => Promise<T>} take */
  async #attempt(call, take) {
    const addresses = this.#addresses, address = await addresses.pick(!call.safe);
    this.#answered ||= address.vetted;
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
      this.#answered = true;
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
