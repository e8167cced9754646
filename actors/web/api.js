// The console's JSON API. Its types are generated from openapi.json, and that from the server's own.

/** @typedef {import("./openapi").components["schemas"]} Schemas */
/** @typedef {import("./openapi").paths} Paths */

/** @typedef {Schemas["Row"]} Row */
/** @typedef {Schemas["ItemDetails"]} Item */
/** @typedef {Schemas["Stats"]} Stats */
/** @typedef {Schemas["LevelStats"]} LevelStats */
/** @typedef {Schemas["RecentResult"]} Recent */
/** @typedef {Schemas["StatusReport"]} Status */
/** @typedef {Schemas["Overview"]} Overview */
/** @typedef {Schemas["InForce"]} Setting */

/**
 * It may come from the page's address, so the server is left to judge it.
 * @typedef {{ kind: string, id: string }} ItemKey
 */

/**
 * What the document says that a route answers.
 * @template {keyof Paths} Path
 * @template {"get" | "post"} Method
 * @typedef {Paths[Path][Method] extends {
 *   responses: { 200: { content: { "application/json": infer Body } } }
 * } ? Body : never} Answer
 */

export class LoginNeeded extends Error {}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Answer<"/api/overview", "get">>}
 */
export function overview(signal) {
  return getJson("overview", signal);
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Answer<"/api/settings", "get">>}
 */
export function settings(signal) {
  return getJson("settings", signal);
}

/**
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 * @returns {Promise<Answer<"/api/items", "get">>}
 */
export function items(query, signal) {
  return getJson(`items?${query}`, signal);
}

/**
 * @param {ItemKey} key
 * @param {AbortSignal} signal
 * @returns {Promise<Answer<"/api/items/{kind}/{id}", "get">>}
 */
export function item(key, signal) {
  return getJson(itemPath(key), signal);
}

/** @param {ItemKey} key */
export function itemPath({ kind, id }) {
  return `items/${encodeURIComponent(kind)}/${encodeURIComponent(id)}`;
}

/** @param {string} key */
export function logIn(key) {
  /** @type {Schemas["Login"]} */
  const body = { key };
  return postJson("login", body);
}

/**
 * Returns a sentence that says how many rows were reset.
 * @param {Schemas["RemakeRequest"]} which
 */
export async function remake(which) {
  const response = await postJson("remake", which);
  /** @type {Answer<"/api/remake", "post">} */
  const { reset } = await response.json();
  const subject = reset === 1 ? "item is" : "items are";
  return `${reset} ${subject} back in the queue.`;
}

/**
 * Throws unless the answer is a success. The error's message is fit to show.
 * @param {string} path Under `/api/`.
 * @param {RequestInit} [options]
 */
export async function request(path, options) {
  let response;
  try {
    response = await fetch(`api/${path}`, options);
  } catch (error) {
    throw options?.signal?.aborted ? error : new Error("The server does not answer.");
  }
  if (response.ok) {
    return response;
  }
  const reason = await reasonFor(response);
  throw response.status === 401 ? new LoginNeeded(reason) : new Error(reason);
}

/** @param {Response} refusal */
async function reasonFor(refusal) {
  if (!refusal.headers.get("content-type")?.includes("json")) {
    return refusal.text();
  }
  /** @type {Schemas["RefusalBody"]} */
  const body = await refusal.json();
  return body.error;
}

/**
 * @param {string} path
 * @param {AbortSignal} signal
 */
async function getJson(path, signal) {
  const response = await request(path, { signal });
  return response.json();
}

/**
 * @param {string} path
 * @param {object} body
 */
function postJson(path, body) {
  return request(path, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  });
}
