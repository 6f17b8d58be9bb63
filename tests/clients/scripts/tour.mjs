// A first program, by the names that the protocol's guide promises, and what only JavaScript can get wrong.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { Beacon, canonical, generateIdentity, loadIdentity, parse, solve, verifyLineage } from './beacon.mjs';

const identity = await generateIdentity();
const { client, result } = await Beacon.acquire({ identity, entity: { handle: 'heron', kind: 'agent' }, beacon: { channels: ['marsh'] } });
assert.match(result.api_key, /^bk_/);
assert.match(result.beacon.url, /\/b\/heron$/);
await client.acquireBeacon({ handle: 'egret', purpose: 'wading' });
await client.acquireBeacon({ handle: 'bittern' }, { fork_of: 'heron', reason: 'a quieter life' });

const heard = [];
const stream = client.stream('/v1/beacons/heron/inbox', async (event, data) => {
  if (event === 'ready') await client.pulse('egret', { to: 'channel:marsh', kind: 'call', phase: 0.5, payload: { at: new Date(0), no: undefined } });
  if (event === 'pulse' && heard.push([data.from_handle, data.payload, data.sig_verified])) stream.close();
});
await stream.done;
assert.deepEqual(heard, [['egret', { at: '1970-01-01T00:00:00.000Z' }, true]]);
await assert.rejects(client.stream('/v1/firehose', () => assert.fail('in the handler')).done, /in the handler/);

const socket = client.socket();
const delivery = await new Promise((resolve) => socket.addEventListener('message', ({ data }) => {
  const message = JSON.parse(data);
  if (message.type === 'auth') socket.send(JSON.stringify({ op: 'subscribe', beacon: 'bittern', inbox: true, since: 0 }));
  if (message.type === 'pulse') resolve(message.pulse);
}));
socket.close();
assert.equal(delivery.kind, 'call');

const changing = { kind: 'note', payload: { n: 1 } }, sending = client.pulse('heron', changing);
changing.payload.n = 2;
assert.deepEqual((await sending).pulse.payload, { n: 1 });

const { revision } = await client.reshape('heron', { meta: { ns: 1700000000000000001n } }, 'keeping time');
assert.deepEqual([revision.rev, revision.reason], [1, 'keeping time']);
const saved = canonical(await client.lineage('heron')), key = await client.serverKey();
assert.equal((await verifyLineage(saved, key)).valid, true);
assert.equal((await verifyLineage(JSON.parse(saved), key)).problems[0].check, 'precision');

const again = await Beacon.auth({ identity: await loadIdentity(JSON.parse(JSON.stringify(identity.privateJwk))) });
assert.equal(again.result.entity.id, result.entity.id);
await assert.rejects(client.me(), { code: 'unauthorized', status: 401 });

assert.equal(canonical({ b: [undefined, -0], 10: 1, 9: 2, a: undefined }), '{"10":1,"9":2,"b":[null,0]}');
for (const lossy of [NaN, Infinity, new Map(), new Uint8Array(1), undefined]) assert.throws(() => canonical(lossy));
assert.deepEqual(parse('[9007199254740991,-9007199254740993,"a\\",99999999999999999",1.00000000000000000001]'),
  [9007199254740991, -9007199254740993n, 'a",99999999999999999', 1]);

for (let length = 0; length < 130; length++) { // every place in a block where the solution can begin
  const nonce = 'n'.repeat(length), solution = await solve(nonce, 'k', 9);
  assert.ok(solution.length <= 64 && createHash('sha256').update(`${nonce}:k:${solution}`).digest().readUInt16BE() < 128, `length ${length}`);
}
console.log('"done"');
