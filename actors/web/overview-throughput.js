// The overview's bar chart of how many items were finished over time.

import * as api from "./api.js";
import { box, card, element, note } from "./dom.js";
import { count, duration } from "./format.js";

/**
 * Samples, oldest first. Each is a time in seconds and the number of items finished until then.
 * @typedef {api.Overview["history"]} History
 */

const BAR_COUNT = 60;

/** The server takes a sample this often. A bar spans whole samples, or the chart would ripple. */
const SAMPLE_SECONDS = 5;

/** @param {History} history */
export function throughputCard(history) {
  const barSeconds = secondsPerBar(history);
  const bars = itemsPerBar(history, barSeconds);
  const peak = Math.max(...bars);
  const summary = peak
    ? `At most ${count(peak)} items in ${duration(barSeconds)}`
    : "Nothing was made in this time";

  const chart = element("div", { className: "chart", role: "img", ariaLabel: summary });
  for (const items of bars) {
    const bar = element("span", { title: `${items} items` });
    bar.style.height = `${(100 * items) / (peak || 1)}%`;
    chart.append(bar);
  }

  const start = `${duration(BAR_COUNT * barSeconds)} ago`;
  return card("Throughput", chart, box("ends", note(start), note(summary), note("now")));
}

/** @param {History} history */
function secondsPerBar(history) {
  const [firstTime = 0] = history.at(0) ?? [];
  const sampleCount = (latestTime(history) - firstTime) / SAMPLE_SECONDS;
  const samplesPerBar = Math.max(1, Math.ceil(sampleCount / BAR_COUNT));
  return samplesPerBar * SAMPLE_SECONDS;
}

/**
 * @param {History} history
 * @param {number} barSeconds
 * @returns {number[]} The last bar ends at the latest sample.
 */
function itemsPerBar(history, barSeconds) {
  const endTime = latestTime(history);
  const bars = Array(BAR_COUNT).fill(0);
  let previousTotal;
  for (const [time = 0, total = 0] of history) {
    const barsBeforeLast = Math.floor((endTime - time) / barSeconds);
    const index = BAR_COUNT - 1 - barsBeforeLast;
    if (index >= 0 && previousTotal !== undefined) {
      bars[index] += total - previousTotal;
    }
    previousTotal = total;
  }
  return bars;
}

/** @param {History} history */
function latestTime(history) {
  const [time = 0] = history.at(-1) ?? [];
  return time;
}
