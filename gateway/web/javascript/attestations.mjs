// Offline checks of cards, certificates and receipts. `serverKey` is the node's public key in base64url. Each takes a
// value or its JSON text.

import { verifySignature } from './identity.mjs';
import { canonical, digest, parse } from './json.mjs';
/** @import { Json } from './json.mjs' */

/** @typedef {{valid: boolean, type?: string, reason?: string}} Validity */

/** @param {Json | string} document @returns {Json} */
export const read = (document) => (typeof document === 'string' ? parse(document) : document) ?? {};

export const ROUNDED = 'it holds a number beyond 2^53 that JSON.parse may have rounded: check its text, or what parse() makes of that';

/** @param {unknown} value @returns {boolean} */
export const mayBeRounded = (value) =>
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
