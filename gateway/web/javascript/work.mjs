// Proof of work. WebCrypto takes a promise for each hash, which is a hundred times too slow, so here is SHA-256.

import { BeaconError } from './error.mjs';
import { utf8 } from './json.mjs';
import { sleep } from './runtime.mjs';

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
