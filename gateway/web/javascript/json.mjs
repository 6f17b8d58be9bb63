// Canonical JSON and its hash, with every digit of an integer kept.

import { onNode } from './runtime.mjs';

/** @typedef {Record<string, any>} Json */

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
export function encode(value) {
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
export const copy = (value) => parse(canonical(value));

export const utf8 = new TextEncoder();

/** @param {string} text */
export async function sha256(text) {
  if (onNode) return (await onNode).crypto.createHash('sha256').update(text).digest('hex');
  let hex = '';
  for (const byte of new Uint8Array(await crypto.subtle.digest('SHA-256', utf8.encode(text)))) hex += (256 + byte).toString(16).slice(1);
  return hex;
}

/** The protocol's H. @param {unknown} value */
export const digest = (value) => sha256(canonical(value));
