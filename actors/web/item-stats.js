// The card with an item's figures, and how they changed when it was last made again.

import * as api from "./api.js";
import { card, element, note, table } from "./dom.js";
import { count } from "./format.js";

/**
 * A car or rocket has no stats, so its card lists its modules. Null if there is nothing to show.
 * @param {api.Item} item
 */
export function statsCard({ stats, previousStats, modules }) {
  if (stats) {
    const figures = previousStats ? changeTable(stats, previousStats) : figureTable(stats);
    return card("Stats", figures, ...notesOf(stats));
  }
  if (modules) {
    return card("Modules", element("p", {}, modules));
  }
  return null;
}

/** @param {api.Stats} stats */
function figureTable(stats) {
  const rows = [];
  for (const [name, value] of figuresOf(stats)) {
    rows.push([name, count(value)]);
  }
  return table(["Figure", "Now"], rows);
}

/**
 * @param {api.Stats} stats
 * @param {api.Stats} previousStats
 */
function changeTable(stats, previousStats) {
  const previousFigures = figuresOf(previousStats);
  const rows = [];
  for (const [name, value] of figuresOf(stats)) {
    const previousValue = previousFigures.get(name) ?? value;
    rows.push([name, count(value), signedCount(value - previousValue)]);
  }
  return table(["Figure", "Now", "Change"], rows);
}

/** @param {number} value */
function signedCount(value) {
  return value > 0 ? `+${count(value)}` : count(value);
}

/**
 * Each figure by its name, in the order of the table. The stats may have been written by DLU's own
 * server, so a figure that they lack is left out.
 * @param {api.Stats} stats
 */
function figuresOf(stats) {
  /** @type {Map<string, number>} */
  const figures = new Map();
  /** @type {(name: string, value: number | undefined) => void} */
  const add = (name, value) => {
    if (value !== undefined) {
      figures.set(name, value);
    }
  };

  add("Bricks", stats.bricks);
  for (const level of stats.lods) {
    add(`Level ${level.lod} triangles as built`, level.opaqueBefore + level.transparent);
    // Stats from other versions have no count of their own for it, as they never simplify glass.
    const transparentAfter = level.transparentAfter ?? level.transparent;
    add(`Level ${level.lod} triangles`, level.opaqueAfter + transparentAfter);
    add(`Level ${level.lod} vertices`, level.vertices);
    add(`Level ${level.lod} shapes`, level.shapes);
  }
  add("Collision boxes", stats.physics?.boxes);
  add("Milliseconds", stats.ms.total);
  return figures;
}

/** @param {api.Stats} stats */
function notesOf(stats) {
  const notes = [];
  if (stats.missingDesigns) {
    notes.push(note(`Designs that the client lacks: ${stats.missingDesigns.join(", ")}`));
  }
  for (const text of stats.notes ?? []) {
    notes.push(note(text));
  }
  return notes;
}
