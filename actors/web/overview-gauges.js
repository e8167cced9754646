// The overview's row of cards, each with one figure and its limit. A limit of 0 means none.

import * as api from "./api.js";
import { box, card, element, note } from "./dom.js";
import { bytes, count, duration } from "./format.js";

/**
 * @typedef {object} Gauge
 * @property {string} title
 * @property {string} figure
 * @property {string} detail
 * @property {number} [used] In the unit of `limit`.
 * @property {number} [limit] With one, the card has a bar that shows how much of it is used.
 */

/** @param {api.Overview} overview */
export function gauges(overview) {
  return box(
    "cards",
    queueGauge(overview),
    workerGauge(overview.status),
    cpuGauge(overview.status),
    memoryGauge(overview.status),
    storageGauge(overview.status),
  );
}

/** @param {Gauge} gauge */
function gaugeCard({ title, figure, detail, used = 0, limit = 0 }) {
  const gauge = card(title, box("figure", figure));
  if (limit > 0) {
    const ariaLabel = `${title} against its limit`;
    gauge.append(element("progress", { value: used, max: limit, ariaLabel }));
  }
  gauge.append(note(detail));
  return gauge;
}

/** @param {api.Overview} overview */
function queueGauge(overview) {
  let pending = 0;
  for (const countByState of Object.values(overview.counts ?? {})) {
    pending += countByState.pending ?? 0;
  }
  return gaugeCard({
    title: "Queue",
    // There are no counts until the database has answered.
    figure: overview.counts ? count(pending) : "?",
    detail: queueOutlook(overview, pending),
  });
}

/**
 * @param {api.Overview} overview
 * @param {number} pending
 */
function queueOutlook({ status, secondsLeft }, pending) {
  if (status.usage.paused) {
    return `paused for the hours ${status.limits.pauseHours}`;
  }
  if (pending === 0) {
    return "nothing is waiting";
  }
  if (secondsLeft === null) {
    return "measuring the pace";
  }
  return `done in about ${duration(secondsLeft)}`;
}

/** @param {api.Status} status */
function workerGauge({ active, workers, made }) {
  return gaugeCard({
    title: "Workers",
    figure: `${active} of ${workers}`,
    detail: `${count(made)} made since the start`,
    used: active,
    limit: workers,
  });
}

/** @param {api.Status} status */
function cpuGauge({ usage, limits }) {
  // Each core counts as 100%.
  const limitPercent = 100 * (limits.maxCpus || usage.cores);
  const limitSource = limits.maxCpus ? "allowed" : `on ${usage.cores} cores, no limit`;
  let detail = `of ${Math.round(limitPercent)}% ${limitSource}`;
  if (usage.throttled) {
    detail += "; slowed by it";
  }
  return gaugeCard({
    title: "CPU",
    figure: `${usage.cpuPercent}%`,
    detail,
    used: usage.cpuPercent,
    limit: limitPercent,
  });
}

/** @param {api.Status} status */
function memoryGauge({ usage, limits, jobMemoryBytes }) {
  const limitText = limits.maxMemoryBytes ? ` of ${bytes(limits.maxMemoryBytes)}` : ", no limit";
  return gaugeCard({
    title: "Memory",
    figure: bytes(usage.residentBytes),
    detail: `jobs: ${bytes(jobMemoryBytes)}${limitText}`,
    used: jobMemoryBytes,
    limit: limits.maxMemoryBytes,
  });
}

/** @param {api.Status} status */
function storageGauge({ storedBytes, maxStorageBytes, evicted }) {
  const limitText = maxStorageBytes ? `of ${bytes(maxStorageBytes)}` : "no limit";
  return gaugeCard({
    title: "Storage",
    figure: bytes(storedBytes),
    detail: `${limitText}; ${count(evicted)} evicted`,
    used: storedBytes,
    limit: maxStorageBytes,
  });
}
