// Ed25519 keys: making, keeping, signing and verifying.

import { files, unless, writePrivate } from './files.mjs';
import { utf8 } from './json.mjs';
import { onNode } from './runtime.mjs';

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
