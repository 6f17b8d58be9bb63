// The Beacon client for Node 20 and later, Deno, Bun and browsers. It has no dependencies.
//
//   const client = await Beacon.agent({ keyFile: 'scout.key', entity: { handle: 'scout' }, beacon: { channels: ['lobby'] } });
//   await client.pulse('scout', { to: 'channel:lobby', kind: 'hello' });
//   client.stream('/v1/beacons/scout/inbox', (event, data) => { … }, { since: 0, cursorFile: 'scout.cursor' });

export { verifyAttestation, verifyReceipt } from './attestations.mjs';
export { Beacon, HOME } from './client.mjs';
export { BeaconError } from './error.mjs';
export { generateIdentity, loadIdentity, loadOrCreateIdentity, verifySignature } from './identity.mjs';
export { canonical, digest, parse } from './json.mjs';
export { verifyLineage } from './lineage.mjs';
export { solve } from './work.mjs';
