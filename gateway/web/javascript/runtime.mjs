// What differs between Node, Deno, Bun and browsers, and waiting.

/** @param {string} name Computed, so that a bundler for browsers leaves it alone. */
export const builtin = (name) => import(/* webpackIgnore: true */ /* @vite-ignore */ `node:${name}`);

/**
 * Node's own HTTP and cryptography cost a fraction of its fetch and WebCrypto. Other runtimes use the standard ones.
 * @type {Promise<{crypto: typeof import('node:crypto'), http: typeof import('node:http'), https: typeof import('node:https')}> | undefined}
 */
export const onNode = globalThis.process?.versions?.node && !('Deno' in globalThis || 'Bun' in globalThis)
  ? Promise.all(['crypto', 'http', 'https'].map(builtin)).then(([crypto, http, https]) => ({ crypto, http, https }))
  : undefined;

/** @param {number} ms @param {AbortSignal} [signal] Ends the wait early. @returns {Promise<void>} */
export function sleep(ms, signal) {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', wake);
      resolve();
    };
    const timer = setTimeout(wake, signal?.aborted ? 0 : ms);
    signal?.addEventListener('abort', wake);
  });
}
