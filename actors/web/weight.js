// The four figures of a weight, as the columns of a table.

import { bytes, count } from "./format.js";

/** @import { Weight } from "./api.js" */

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
