// The one kind of error that a call rejects with.

/** @import { Json } from './json.mjs' */

/** A refusal, with the node's code. The client's own codes are `unreachable`, `bad_reply` and `bad_domain`. */
export class BeaconError extends Error {
  /** Whether the request reached no node. */ unsent = false;
  /** Whether an earlier try of the same request had an unknown outcome. */ repeated = false;

  /**
   * @param {string} code
   * @param {string} message
   * @param {{status?: number, detail?: Json, hint?: string, retryAfter?: number, cause?: unknown}} [more]
   */
  constructor(code, message, { status = 0, detail = {}, hint = '', retryAfter = 0, ...options } = {}) {
    super(`${code}: ${message}`, options);
    this.name = 'BeaconError';
    this.code = code;
    this.status = status;
    this.detail = detail;
    this.hint = hint;
    /** In seconds. */
    this.retryAfter = retryAfter;
  }

  /** Whether the request may have taken effect all the same. */
  get outcomeUnknown() {
    return (this.code === 'unreachable' && !this.unsent) || [502, 503, 504].includes(this.status);
  }
}
