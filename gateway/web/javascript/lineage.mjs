// The offline check of a beacon's history.

import { ROUNDED, mayBeRounded, read } from './attestations.mjs';
import { verifySignature } from './identity.mjs';
import { canonical, copy, digest } from './json.mjs';
/** @import { Json } from './json.mjs' */

/** @typedef {{rev: number, check: string, message: string}} Problem */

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
