// Which of an item's meshes there are to show, and what can be done with each.

import * as api from "./api.js";
import { hasMesh } from "./item-downloads.js";

/** @import { Choice } from "./dom.js" */

/** Stands first where there is no stored mesh, so that no job starts unasked. */
export const NO_VERSION = "none";
/** The API takes a level's place in the file, while people know it by its number in `lods`. */
const NEAREST_LEVEL = "0";

/**
 * @param {api.Item} item
 * @returns {Choice[]}
 */
export function versionChoices(item) {
  const choices = [
    hasMesh(item) ? { value: "now", text: "Now" } : { value: NO_VERSION, text: "None" },
  ];
  if (item.files.includes("previous.model.nif")) {
    choices.push({ value: "before", text: "Before" });
  }
  if (item.kind === "model" && item.state !== "empty") {
    choices.push({ value: "built", text: "As built" });
  }
  return choices;
}

/**
 * Empty for a mesh that has no levels, or whose levels are not known.
 * @param {api.Item} item
 * @param {string} version
 * @returns {Choice[]}
 */
export function levelChoices(item, version) {
  const levels = statsOf(item, version)?.lods ?? [];
  return levels.map((level, index) => ({ value: String(index), text: String(level.lod) }));
}

/**
 * Whether the mesh has no baked light, has it for good, or is also stored without it.
 * @param {api.Item} item
 * @param {string} version
 * @param {string} level Empty where there is no choice.
 * @returns {"none" | "fixed" | "optional"}
 */
export function bakedLight(item, version, level) {
  if (!isStoredMesh(item, version) || statsOf(item, version)?.settings?.ao === false) {
    return "none";
  }
  const unlitFile = version === "before" ? "previous.model.noao.nif" : "model.noao.nif";
  const isNearest = level === "" || level === NEAREST_LEVEL;
  return isNearest && item.files.includes(unlitFile) ? "optional" : "fixed";
}

/**
 * @param {api.Item} item
 * @param {string} version
 */
export function isStoredMesh(item, version) {
  return item.kind === "model" && (version === "now" || version === "before");
}

/**
 * @param {api.Item} item
 * @param {string} version
 */
function statsOf(item, version) {
  if (!isStoredMesh(item, version)) {
    return null;
  }
  return version === "before" ? item.previousStats : item.stats;
}
