// One request and its reply, by Node's HTTP or by fetch. Neither follows a redirect: a signed request is for the node
// that was named.

import { BeaconError } from './error.mjs';
import { parse } from './json.mjs';
/** @import { onNode } from './runtime.mjs' */

const SILENCE_MS = 65_000; // without a byte, before a connection counts as lost: three heartbeats
const CONNECTIONS = 128; // requests in flight to one node, on Node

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
export function askByNode(node, url, { method, path, body, safe, stream, signal }, headers) {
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
export async function askByFetch(send, base, { method, path, body, safe, signal }, headers) {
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
export function refusal({ status, header }, text) {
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
