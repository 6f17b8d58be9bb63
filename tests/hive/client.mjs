// Uses an open relay as a Nostr application would, with nostr-tools. Run it as: node client.mjs http://127.0.0.1:PORT
import assert from 'node:assert/strict';
import { createRequire } from 'node:module';

const require = createRequire(new URL('../../.ci/', import.meta.url));
const { finalizeEvent, generateSecretKey, getPublicKey, verifyEvent } = require('nostr-tools/pure');
const { Relay, useWebSocketImplementation } = require('nostr-tools/relay');
const { fetchRelayInformation } = require('nostr-tools/nip11');
const { getToken } = require('nostr-tools/nip98');

useWebSocketImplementation(require('ws'));

const base = process.argv[2];
const address = base.replace('http', 'ws');
const secret = generateSecretKey();
const me = getPublicKey(secret);
const now = Math.floor(Date.now() / 1000);

/** @param {object} template */
const sign = async (template) => finalizeEvent({ created_at: now, tags: [], content: '', ...template }, secret);

const relay = await Relay.connect(address);
relay.publishTimeout = relay.baseEoseTimeout = 60_000;

/**
 * nostr-tools drops an event whose signature is wrong, or that does not match.
 * @param {object} filter
 * @returns {Promise<any[]>}
 */
function query(filter) {
  return new Promise((resolve, reject) => {
    /** @type {object[]} */
    const events = [];
    const sub = relay.subscribe([filter], {
      onevent: (/** @type {object} */ event) => events.push(event),
      oneose: () => {
        resolve(events);
        sub.close();
      },
      onclose: (/** @type {string} */ reason) => reject(new Error(reason)),
    });
  });
}

/**
 * @param {string} path
 * @param {object} body
 */
async function post(path, body) {
  const authorization = await getToken(base + path, 'post', sign, true, body);
  const response = await fetch(base + path, { method: 'POST', headers: { authorization }, body: JSON.stringify(body) });
  return { status: response.status, body: await response.json() };
}

const about = await fetchRelayInformation(address);
assert.ok(about.limitation.auth_required && about.supported_nips.includes(42));

await assert.rejects(relay.publish(await sign({ kind: 1 })), /auth-required: /);
await assert.rejects(query({ kinds: [9] }), /auth-required: /);
await relay.auth(sign);

const described = await query({ kinds: [39000], authors: [about.self] });
/** @type {(event: {tags: string[][]}, name: string) => string | undefined} */
const tag = (event, name) => event.tags.find((t) => t[0] === name)?.[1];
const channels = Object.fromEntries(described.map((event) => [tag(event, 'name'), tag(event, 'd')]));
assert.deepEqual(Object.keys(channels).sort(), ['hive-intents', 'hive-logs', 'hive-lounge']);
const h = channels['hive-logs'];
assert.match(h, /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/);

await relay.publish(await sign({ kind: 9021, tags: [['h', h]] }));
await assert.rejects(relay.publish(await sign({ kind: 9021, tags: [['h', h]], content: 'again' })), /duplicate: /);
assert.deepEqual((await query({ kinds: [39002], '#p': [me] })).map((event) => tag(event, 'd')), [h]);

// Every character that two JSON encoders could spell differently.
const awkward = `${String.fromCharCode(...Array(32).keys())}"\\/<>&\u007f\u2028\u2029é\u{1f41d}`;
const asking = JSON.stringify({ type: 'hive-intent', intent: awkward, for: me, by: me });
const intent = await sign({ kind: 9, tags: [['h', h], ['t', awkward]], content: asking });
const live = new Promise((onevent) => relay.subscribe([{ '#h': [h], kinds: [9], limit: 0 }], { onevent }));
assert.equal(await relay.publish(intent), '');
assert.equal((await live).id, intent.id);
assert.match(await relay.publish(intent), /^duplicate: /);
assert.equal((await query({ '#t': [awkward] })).length, 1);
assert.equal((await (await fetch(`${base}/hive/inbox/${me}`)).json()).items[0].payload.intent, awkward);

const half = await sign({ kind: 9, tags: [['h', h]], content: JSON.stringify({ type: 'hive-need', intent: '\u{1f41d}'.slice(0, 1), for: me }) });
await relay.publish(half);
await assert.rejects(relay.publish(await sign({ kind: 9, tags: [['h', h]], content: '{"by":"someone"}' })), /invalid: by /);

const chat = await sign({ kind: 9, tags: [['h', 'hive-lounge']], content: awkward });
assert.deepEqual(await post('/events', chat), { status: 200, body: { event_id: chat.id, accepted: true, message: '' } });
const read = await post('/query', [{ kinds: [9], '#h': [channels['hive-lounge']] }]);
assert.deepEqual(read.body.map((/** @type {any} */ event) => [event.content, verifyEvent(event)]), [[awkward, true]]);

relay.close();
process.exit(0); // nostr-tools leaves the timer of a refused subscription running
