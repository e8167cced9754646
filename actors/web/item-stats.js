// The card with an item's figures, and how they differ from those of the version before.

import * as api from "./api.js";
import { card, element, table } from "./dom.js";
import { count } from "./format.js";

const ABSENT = "–";

/**
 * A car or rocket has no stats, so its card lists its modules. Null if there is nothing to show.
 * @param {api.Item} item
 */
export function statsCard({ stats, previousStats, modules }) {
  if (stats) {
    return card("Stats", previousStats ? changeTable(stats, previousStats) : figureTable(stats));
  }
  if (modules) {
    return card("Modules", element("p", {}, listOfModules(modules)));
  }
  return null;
}

/** @param {string} modules As the game stores them: `1:8129+1:8130`. */
function listOfModules(modules) {
  const entries = modules.split(/[+;]/).filter(Boolean);
  return entries.map((entry) => entry.replace(/^1:/, "LOT\u00a0")).join(", ");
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
  const figures = figuresOf(stats);
  const previousFigures = figuresOf(previousStats);
  const rows = [];
  for (const name of new Set([...figures.keys(), ...previousFigures.keys()])) {
    const now = figures.get(name);
    const shown = now === undefined ? ABSENT : count(now);
    rows.push([name, shown, change(now, previousFigures.get(name))]);
  }
  return table(["Figure", "Now", "Change"], rows);
}

/**
 * @param {number | undefined} now
 * @param {number | undefined} before
 */
function change(now, before) {
  if (before === undefined) {
    return "new";
  }
  if (now === undefined) {
    return `dropped; was ${count(before)}`;
  }
  return now > before ? `+${count(now - before)}` : count(now - before);
}

/**
 * Each figure by its name, in the order of the table. The stats may have been written by another
 * version or by DLU's own server, so a figure that they lack is left out.
 * @param {api.Stats} stats
 */
function figuresOf(stats) {
  /** @type {Map<string, number>} */
  const figures = new Map();
  /** @type {(name: string, value: number | undefined) => void} */
  const add = (name, value) => {
    if (Number.isFinite(value)) {
      figures.set(name, Number(value));
    }
  };

  add("Bricks", stats.wholeBricks);
  add("Parts", stats.bricks);
  const levels = stats.lods ?? [];
  const nearest = levels[0];
  if (nearest) {
    // The view as built always has the bricks of level 0.
    const which = nearest.lod === 0 ? "" : `, with the bricks of level ${nearest.lod}`;
    add(`Triangles as built${which}`, nearest.opaqueBefore + nearest.transparent);
  }
  for (const level of levels) {
    // Stats from other versions have no count of their own for it, as they never simplify glass.
    const transparentAfter = level.transparentAfter ?? level.transparent;
    add(`Level ${level.lod} triangles`, level.opaqueAfter + transparentAfter);
    add(`Level ${level.lod} vertices`, level.vertices);
    add(`Level ${level.lod} shapes`, level.shapes);
  }
  add("Collision boxes", stats.physics?.boxes);
  add("Milliseconds", stats.ms?.total);
  return figures;
}
