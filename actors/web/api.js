// The console's JSON API, as openapi.json describes it.

/**
 * @typedef {{ kind: string, id: string, owner: string, state: string, attempts: number, processedAt: number,
 *   error: string, modules: string, stored: boolean }} Row
 * @typedef {{ lod: number, opaqueBefore: number, opaqueAfter: number, transparent: number, vertices: number,
 *   shapes: number }} LevelStats
 * @typedef {{ bricks: number, lods: LevelStats[], ms: Record<string, number>, missingDesigns?: number[],
 *   notes?: string[], physics?: { bodies: number, boxes: number } }} Stats
 * @typedef {Row & { stats: Stats | null, previousStats: Stats | null, hasPrevious: boolean }} Item
 * @typedef {{ kind: string, id: string, ok: boolean, ms: number, message: string, time: number }} Recent
 * @typedef {{ version: string, workers: number, active: number, made: number, evicted: number, storedBytes: number,
 *   maxStorageBytes: number, jobMemoryBytes: number, masterLinked: boolean, recent: Recent[],
 *   usage: { cpuPercent: number, cores: number, residentBytes: number, throttled: boolean, paused: boolean },
 *   limits: { maxCpus: number, maxMemoryBytes: number, pauseHours: string } }} Status
 * @typedef {{ status: Status, counts: Record<string, Record<string, number>> | null, secondsLeft: number | null,
 *   history: [time: number, settled: number][], problems: string[] }} Overview
 * @typedef {{ key: string, value: string, source: string, default: string, live: boolean, section: string,
 *   help: string }} Setting
 */

export class LoginNeeded extends Error {}

/** @param {string} path @param {RequestInit} [options] */
export async function request(path, options) {
  const response = await fetch(`api/${path}`, options).catch((error) => {
    throw options?.signal?.aborted ? error : new Error("The server does not answer.");
  });
  if (response.ok) return response;
  const isJson = response.headers.get("content-type")?.includes("json");
  const reason = isJson ? (await response.json()).error : await response.text();
  throw response.status === 401 ? new LoginNeeded(reason) : new Error(reason);
}

/** @param {string} path @param {AbortSignal} signal */
const get = async (path, signal) => (await request(path, { signal })).json();

/** @param {string} path @param {object} body */
const post = (path, body) =>
  request(path, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) });

/** @param {{ kind: string, id: string }} item */
export const itemPath = ({ kind, id }) => `items/${encodeURIComponent(kind)}/${encodeURIComponent(id)}`;

/** @type {(signal: AbortSignal) => Promise<Overview>} */
export const overview = (signal) => get("overview", signal);

/** @type {(signal: AbortSignal) => Promise<{ settings: Setting[] }>} */
export const settings = (signal) => get("settings", signal);

/** @type {(query: URLSearchParams, signal: AbortSignal) => Promise<{ items: Row[], next: string | null }>} */
export const items = (query, signal) => get(`items?${query}`, signal);

/** @type {(item: { kind: string, id: string }, signal: AbortSignal) => Promise<Item>} */
export const item = (which, signal) => get(itemPath(which), signal);

/** @param {string} key */
export const logIn = (key) => post("login", { key });

/** @param {{ scope: string, kind?: string, id?: string }} which */
export async function remake(which) {
  const { reset } = await (await post("remake", which)).json();
  return `${reset} ${reset === 1 ? "item is" : "items are"} back in the queue.`;
}
