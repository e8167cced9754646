// The overview's bar chart of how many items were finished over time.

import * as api from "./api.js";
import { box, card, element, note } from "./dom.js";
import { counted, duration } from "./format.js";

const BAR_COUNT = 60;
/** The server takes a sample this often. */
const SAMPLE_SECONDS = 5;

/** @param {api.Overview["history"]} history */
export function throughputCard(history) {
  // The last point is of this moment. With it, the newest bar would span more than the others.
  const totals = history.slice(0, -1).map(([, total = 0]) => total);
  const samplesPerBar = Math.max(1, Math.ceil((totals.length - 1) / BAR_COUNT));
  const barSeconds = samplesPerBar * SAMPLE_SECONDS;
  const bars = itemsPerBar(totals, samplesPerBar);
  const peak = Math.max(...bars);
  let summary = "No item was made in this time";
  if (peak > 0) {
    summary = `At most ${counted(peak, "item", "items")} in ${duration(barSeconds)}`;
  } else if ((history.at(-1)?.[1] ?? 0) > (totals.at(-1) ?? 0)) {
    summary = "The first bar is being counted";
  }

  const chart = element("div", { className: "chart", role: "img", ariaLabel: summary });
  for (const items of bars) {
    const bar = element("span", { title: counted(items, "item", "items") });
    bar.style.height = `${(100 * items) / (peak || 1)}%`;
    chart.append(bar);
  }

  const start = `${duration(BAR_COUNT * barSeconds)} ago`;
  return card("Throughput", chart, box("ends", note(start), note(summary), note("now")));
}

/**
 * @param {number[]} totals The items finished until each sample, oldest first.
 * @param {number} samplesPerBar
 * @returns {number[]} The last bar ends at the latest sample.
 */
function itemsPerBar(totals, samplesPerBar) {
  /** @param {number} barsAgo */
  const totalAt = (barsAgo) =>
    totals[Math.max(0, totals.length - 1 - barsAgo * samplesPerBar)] ?? 0;
  const bars = [];
  for (let barsAgo = BAR_COUNT - 1; barsAgo >= 0; barsAgo -= 1) {
    bars.push(totalAt(barsAgo) - totalAt(barsAgo + 1));
  }
  return bars;
}
