// The card with those of an item's files that can be downloaded now.

import * as api from "./api.js";
import { box, card, element, note } from "./dom.js";

/** @typedef {{ format: string, path: string }} Download */

/**
 * Null if there are none.
 * @param {api.Item} item
 */
export function downloadCard(item) {
  const now = downloadsOfNow(item).map((download) => downloadLink(item, download, item.id));
  const before = downloadsOfBefore(item).map((download) =>
    downloadLink(item, download, `${item.id}-before`),
  );
  if (now.length === 0) {
    return null;
  }
  if (before.length === 0) {
    return card("Download", box("bar", ...now));
  }
  return card("Download", note("Now"), box("bar", ...now), note("Before"), box("bar", ...before));
}

/**
 * @param {api.Item} item
 * @returns {Download[]}
 */
function downloadsOfNow(item) {
  const downloads = [];
  if (item.kind === "model" && item.sourceBytes > 0) {
    downloads.push({ format: "lxfml", path: "model.lxfml" });
  }
  if (item.files.includes("model.nif")) {
    downloads.push({ format: "nif", path: "model.nif" });
  }
  if (hasMesh(item)) {
    downloads.push({ format: "glb", path: "model.glb" });
  }
  if (item.files.includes("icon.png")) {
    downloads.push({ format: "png", path: "icon.png" });
  }
  return downloads;
}

/**
 * @param {api.Item} item
 * @returns {Download[]}
 */
function downloadsOfBefore({ files }) {
  const downloads = [];
  if (files.includes("previous.model.nif")) {
    downloads.push({ format: "nif", path: "previous.model.nif" });
    downloads.push({ format: "glb", path: "model.glb?version=before" });
  }
  if (files.includes("previous.icon.png")) {
    downloads.push({ format: "png", path: "previous.icon.png" });
  }
  return downloads;
}

/**
 * A car or rocket is put together on request, which works if it worked for its icon.
 * @param {api.Item} item
 */
export function hasMesh({ kind, state, stored, files }) {
  if (kind === "model") {
    return files.includes("model.nif");
  }
  return state === "done" || (state === "pending" && stored);
}

/**
 * @param {api.Item} item
 * @param {Download} download
 * @param {string} name Without its extension.
 */
function downloadLink(item, { format, path }, name) {
  const href = `api/${api.itemPath(item)}/${path}`;
  const download = `${name}.${format}`;
  return element("a", { className: "button", href, download }, format.toUpperCase());
}
