// Uses a node's own client from a page of another origin. The test puts this file inside a template literal.

/**
 * @param {string} base
 * @returns {Promise<string>} what it saw, as JSON
 */
export async function tour(base) {
  /** @type {typeof import('../../gateway/web/javascript/beacon.mjs')} */
  const { Beacon, generateIdentity, loadIdentity, verifyLineage, verifyReceipt } = await import(base + '/client/beacon.mjs');
  const identity = await generateIdentity();
  const { client } = await Beacon.acquire({ identity, entity: { handle: 'in-a-tab' }, beacon: {} });
  const key = await client.serverKey();

  const ack = await client.pulse('in-a-tab', { to: 'beacon:in-a-tab', kind: 'note', payload: { n: 9007199254740993n } });
  const streamed = await new Promise((resolve) => {
    const stream = client.stream('/v1/beacons/in-a-tab/inbox', (event, data) => {
      if (event !== 'pulse') return;
      resolve(String(data.payload.n));
      stream.close();
    }, { since: 0 });
  });

  const sealed = await client.seal('in-a-tab', { kind: 'by-socket' });
  const socket = client.socket();
  const answer = await new Promise((resolve) => {
    socket.addEventListener('message', (/** @type {MessageEvent} */ message) => {
      const { type } = JSON.parse(message.data);
      if (type === 'auth') socket.send(JSON.stringify({ op: 'pulse', beacon: 'in-a-tab', pulse: sealed }));
      else resolve(type);
    });
  });
  socket.close();

  await client.reshape('in-a-tab', { purpose: 'lives in a browser' }, 'a test');
  const again = await Beacon.auth({ identity: await loadIdentity(identity.privateJwk) });
  return JSON.stringify({
    signed: ack.pulse.sig_verified,
    receipt: (await verifyReceipt(ack, key)).valid,
    lineage: (await verifyLineage(await again.client.lineage('in-a-tab'), key)).valid,
    streamed,
    socket: answer,
    refusal: await again.client.beacon('nobody').catch((error) => error.code),
    me: (await again.client.me()).entity.handle,
  });
}
