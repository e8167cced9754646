// The console's JSON API. Its types are generated from openapi.json, and that from the server's own.

import { counted } from "./format.js";
import { LONG_TIMEOUT_MS, request } from "./request.js";

/** @typedef {import("./openapi").components["schemas"]} Schemas */
/** @typedef {import("./openapi").paths} Paths */

/** @typedef {Schemas["Row"]} Row */
/** @typedef {Schemas["Page"]} RowPage */
/** @typedef {Schemas["ItemDetails"]} Item */
/** @typedef {Schemas["Stats"]} Stats */
/** @typedef {Schemas["StatusReport"]} Status */
/** @typedef {Schemas["Overview"]} Overview */
/** @typedef {Schemas["InForce"]} Setting */
/** @typedef {Schemas["SettingList"]} SettingList */
/** @typedef {Schemas["IconParameter"]} IconParameter */

/** @typedef {Schemas["PropertyRow"]} PropertyRow */
/** @typedef {Schemas["PropertyDetails"]} Property */
/** @typedef {Schemas["Weight"]} Weight */

/** @typedef {Schemas["ZoneRow"]} ZoneRow */
/** @typedef {Schemas["ZoneDetails"]} ZoneDetails */

/** The largest set, over a line of about 1 Mbit/s. */
const UPLOAD_TIMEOUT_MS = 3_600_000;

/**
 * It may come from the page's address, so the server is left to judge it.
 * @typedef {{ kind: string, id: string }} ItemKey
 */

/**
 * What the document says that a route answers.
 * @template {keyof Paths} Path
 * @template {"get" | "post" | "put"} Method
 * @typedef {Paths[Path][Method] extends {
 *   responses: { 200: { content: { "application/json": infer Body } } }
 * } ? Body : never} Answer
 */

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Answer<"/api/overview", "get">>}
 */
export function overview(signal) {
  return request("overview", { signal }, asJson);
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Answer<"/api/outdated", "get">>}
 */
export function outdated(signal) {
  return request("outdated", { signal }, asJson);
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Answer<"/api/settings", "get">>}
 */
export function settings(signal) {
  return request("settings", { signal }, asJson);
}

/** @returns {Promise<Answer<"/api/reload", "post">>} */
export function reloadSettings() {
  return request("reload", { body: {} }, asJson);
}

/**
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 * @returns {Promise<Answer<"/api/items", "get">>}
 */
export function items(query, signal) {
  return request(`items?${query}`, { signal }, asJson);
}

/**
 * @param {ItemKey} key
 * @param {AbortSignal} signal
 * @returns {Promise<Answer<"/api/items/{kind}/{id}", "get">>}
 */
export function item(key, signal) {
  return request(itemPath(key), { signal }, asJson);
}

/**
 * @param {ItemKey} key
 * @param {AbortSignal} signal
 * @returns {Promise<Answer<"/api/items/{kind}/{id}/icon-parameters", "get">>}
 */
export function iconParameters(key, signal) {
  return request(`${itemPath(key)}/icon-parameters`, { signal }, asJson);
}

/**
 * A file that a worker may have to make first.
 * @param {ItemKey} key
 * @param {string} nameAndQuery
 * @param {AbortSignal} signal
 */
export function itemFile(key, nameAndQuery, signal) {
  return file(`${itemPath(key)}/${nameAndQuery}`, signal);
}

/**
 * @param {string} path Under `/api/`.
 * @param {AbortSignal} signal
 */
export function file(path, signal) {
  const options = { signal, timeoutMs: LONG_TIMEOUT_MS };
  return request(path, options, (response) => response.arrayBuffer());
}

/**
 * @param {ItemKey} key
 * @param {AbortSignal} signal
 * @returns {Promise<Answer<"/api/items/{kind}/{id}/placements", "get">>}
 */
export function placements(key, signal) {
  return request(`${itemPath(key)}/placements`, { signal }, asJson);
}

/**
 * @param {ItemKey} key
 * @param {boolean} blocked
 */
export function setBlocked(key, blocked) {
  /** @type {Schemas["Blocking"]} */
  const body = { blocked };
  return request(`${itemPath(key)}/block`, { body }, asText);
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Answer<"/api/blocks", "get">>}
 */
export function blocks(signal) {
  return request("blocks", { signal }, asJson);
}

/**
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 * @returns {Promise<Answer<"/api/properties", "get">>}
 */
export function properties(query, signal) {
  return request(`properties?${query}`, { signal }, asJson);
}

/**
 * @param {string} id
 * @param {AbortSignal} signal
 * @returns {Promise<Answer<"/api/properties/{id}", "get">>}
 */
export function property(id, signal) {
  return request(propertyPath(id), { signal }, asJson);
}

/**
 * @param {string} id
 * @param {Schemas["VerdictRequest"]} body
 * @returns {Promise<Answer<"/api/properties/{id}/verdict", "post">>}
 */
export function giveVerdict(id, body) {
  return request(`${propertyPath(id)}/verdict`, { body, timeoutMs: LONG_TIMEOUT_MS }, asJson);
}

/**
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 * @returns {Promise<Answer<"/api/weights", "get">>}
 */
export function weights(query, signal) {
  return request(`weights?${query}`, { signal }, asJson);
}

/** @param {string} id */
export function propertyPath(id) {
  return `properties/${encodeURIComponent(id)}`;
}

/** @param {ItemKey} key */
export function itemPath({ kind, id }) {
  return `items/${encodeURIComponent(kind)}/${encodeURIComponent(id)}`;
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Answer<"/api/zones", "get">>}
 */
export function zones(signal) {
  return request("zones", { signal }, asJson);
}

/**
 * @param {string} id
 * @param {AbortSignal} signal
 * @returns {Promise<Answer<"/api/zones/{id}", "get">>}
 */
export function zone(id, signal) {
  return request(zonePath(id), { signal }, asJson);
}

/**
 * @param {string} id
 * @param {AbortSignal} signal
 * @returns {Promise<Answer<"/api/zones/{id}/difference", "get">>}
 */
export function zoneDifference(id, signal) {
  return request(`${zonePath(id)}/difference`, { signal, timeoutMs: LONG_TIMEOUT_MS }, asJson);
}

/**
 * @param {string} id
 * @param {FormData} body
 * @param {URLSearchParams} query
 * @returns {Promise<Answer<"/api/zones/{id}/files", "put">>}
 */
export function uploadZone(id, body, query) {
  return request(`${zonePath(id)}/files?${query}`, { body, timeoutMs: UPLOAD_TIMEOUT_MS }, asJson);
}

/**
 * @param {string} id
 * @param {Schemas["ZoneCommand"]} body
 * @param {URLSearchParams} query
 * @returns {Promise<Answer<"/api/zones/{id}/change", "post">>}
 */
export function changeZone(id, body, query) {
  return request(`${zonePath(id)}/change?${query}`, { body, timeoutMs: LONG_TIMEOUT_MS }, asJson);
}

/** @param {string} id */
function zonePath(id) {
  return `zones/${encodeURIComponent(id)}`;
}

/** @param {string} key */
export function logIn(key) {
  /** @type {Schemas["Login"]} */
  const body = { key };
  return request("login", { body }, asText);
}

export function logOut() {
  return request("logout", { body: {} }, asText);
}

/**
 * Returns a sentence that says what was put in the queue.
 * @param {Schemas["RemakeRequest"]} which
 */
export async function remake(which) {
  const timeoutMs = which.scope === "one" ? undefined : LONG_TIMEOUT_MS;
  /** @type {Answer<"/api/remake", "post">} */
  const { reset, icons } = await request("remake", { body: which, timeoutMs }, asJson);
  const sentences = [];
  if (reset > 0 || icons === 0) {
    sentences.push(`${counted(reset, "item is", "items are")} back in the queue.`);
  }
  if (icons > 0) {
    sentences.push(`${counted(icons, "icon", "icons")} will be drawn again.`);
  }
  return sentences.join(" ");
}

/** @param {Response} response */
function asJson(response) {
  return response.json();
}

/** @param {Response} response */
function asText(response) {
  return response.text();
}
