// The four figures of a weight, as the columns of a table.

import { table } from "./dom.js";
import { bytes, count } from "./format.js";

/** @import { Weight } from "./api.js" */
/** @import { Child } from "./dom.js" */

/** @type {{ key: keyof Weight, title: string, format: (value: number) => string }[]} */
export const MEASURES = [
  { key: "bricks", title: "Bricks", format: count },
  { key: "triangles", title: "Triangles", format: count },
  { key: "drawCalls", title: "Draw calls", format: count },
  { key: "downloadBytes", title: "Download", format: bytes },
];

export const WEIGHT_HEADINGS = MEASURES.map((measure) => measure.title);

/** @param {Weight | null} weight */
export function weightCells(weight) {
  return MEASURES.map(({ key, format }) => (weight ? format(weight[key]) : "–"));
}

/**
 * On a phone each row becomes a few lines, so each cell carries its heading.
 * @param {Child[]} headings
 * @param {Child[][]} rows
 * @param {string[]} [rowIds]
 */
export function figureTable(headings, rows, rowIds) {
  const figures = table(headings, rows, rowIds);
  figures.classList.add("figures");
  const titles = [...figures.querySelectorAll("th")].map((heading) => heading.textContent);
  for (const cell of figures.querySelectorAll("td")) {
    cell.dataset.heading = titles[cell.cellIndex];
  }
  return figures;
}

/** @param {Weight | null} weight */
export function weightTable(weight) {
  return figureTable(WEIGHT_HEADINGS, [weightCells(weight)]);
}
