// Every request to the server goes through here. Each ends in time, and fails with words that are
// fit to show.

import { sentence } from "./format.js";

/** For figures, which a server that works gives in a moment. */
const QUICK_TIMEOUT_MS = 10_000;
/** For what waits for a worker or goes through all rows. The server gives up a little sooner. */
export const LONG_TIMEOUT_MS = 210_000;

const BAD_REQUEST = 400;
const UNAUTHORIZED = 401;
export const NOT_FOUND = 404;
export const CONFLICT = 409;
const FIRST_SERVER_ERROR = 500;
const UNAVAILABLE = 503;

const NO_ANSWER = "The server does not answer.";

/** It sends `needed` when the server asks for a log-in, and `present` or `absent` at other times. */
export const logInEvents = new EventTarget();

/** It sends `has-zones` with each answer of a server that publishes zones. */
export const serverEvents = new EventTarget();

export class RequestFailure extends Error {
  /**
   * @param {string} message
   * @param {number} [status] None if there was no answer.
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }

  /** Whether the same request would only get the same answer. */
  get isLasting() {
    return this.status !== undefined && this.status < FIRST_SERVER_ERROR;
  }
}

/**
 * @typedef {object} RequestOptions
 * @property {AbortSignal} [signal]
 * @property {object} [body] With one, the request is a POST, or a PUT if that is a `FormData`.
 * @property {number} [timeoutMs] For the whole answer.
 */

/**
 * @template Result
 * @param {string} path Under `/api/`.
 * @param {RequestOptions} options
 * @param {(response: Response) => Promise<Result>} read Takes the body of a success.
 * @returns {Promise<Result>}
 */
export async function request(path, options, read) {
  try {
    const response = await fetch(`api/${path}`, fetchOptions(options));
    if (!response.ok) {
      throw await failureOf(response, options);
    }
    logInEvents.dispatchEvent(
      new Event(response.headers.has("x-logged-in") ? "present" : "absent"),
    );
    if (response.headers.has("x-has-zones")) {
      serverEvents.dispatchEvent(new Event("has-zones"));
    }
    return await read(response);
  } catch (error) {
    throw error instanceof RequestFailure ? error : new RequestFailure(NO_ANSWER);
  }
}

/**
 * @param {RequestOptions} options
 * @returns {RequestInit}
 */
function fetchOptions({ signal, body, timeoutMs = QUICK_TIMEOUT_MS }) {
  const timeout = AbortSignal.timeout(timeoutMs);
  /** @type {RequestInit} */
  const options = {
    signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
    // Through the cache, a request would wait for an earlier one with the same address.
    cache: "no-store",
  };
  if (body instanceof FormData) {
    options.method = "PUT";
    options.body = body;
  } else if (body) {
    options.method = "POST";
    options.headers = { "content-type": "application/json" };
    options.body = JSON.stringify(body);
  }
  return options;
}

/**
 * @param {Response} response
 * @param {RequestOptions} options
 */
async function failureOf(response, { body }) {
  if (response.status === BAD_REQUEST && !body) {
    // The details are a parser's, for those who write scripts.
    const reason = "The server does not accept a value in this page's address.";
    return new RequestFailure(reason, response.status);
  }
  if (response.status === UNAUTHORIZED) {
    logInEvents.dispatchEvent(new Event("needed"));
  }
  return new RequestFailure(await reasonFor(response), response.status);
}

/** @param {Response} response */
async function reasonFor(response) {
  const { status, headers } = response;
  const type = headers.get("content-type") ?? "";
  if (type.startsWith("application/json")) {
    /** @type {import("./openapi").components["schemas"]["RefusalBody"]} */
    const body = await response.json();
    return sentence(body.error);
  }
  if (type.startsWith("text/plain") && (status < FIRST_SERVER_ERROR || status === UNAVAILABLE)) {
    return sentence(await response.text());
  }
  // Anything else is a proxy's.
  return NO_ANSWER;
}

/**
 * What to tell the operator of anything that was thrown.
 * @param {unknown} error
 */
export function messageOf(error) {
  if (error instanceof RequestFailure) {
    return error.message;
  }
  console.error(error);
  return "The console has met a fault of its own. Try loading the page again.";
}
