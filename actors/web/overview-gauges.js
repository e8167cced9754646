// The overview's row of cards, each with one figure and its limit. A limit of 0 means none.

import * as api from "./api.js";
import { box, card, element, note } from "./dom.js";
import { bytes, count, counted, duration } from "./format.js";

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
    workerGauge(overview),
    cpuGauge(overview),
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
  const { counts, status } = overview;
  if (!counts || !status.databaseUp) {
    return gaugeCard({ title: "Queue", figure: "?", detail: "not known without the database" });
  }
  const pending = counts.model.pending + counts.modular.pending;
  if (pending === 0) {
    return gaugeCard({ title: "Queue", ...workWithoutRows(overview) });
  }
  return gaugeCard({
    title: "Queue",
    figure: count(pending),
    detail: queueOutlook(overview, pending),
  });
}

/** @param {api.Overview} overview */
function workWithoutRows({ iconsWaiting, status, hold }) {
  const onHold = hold ? ", on hold" : "";
  if (iconsWaiting > 0) {
    return { figure: count(iconsWaiting), detail: `icons to be drawn again${onHold}` };
  }
  if (status.queued > 0) {
    return { figure: count(status.queued), detail: `icons, physics files or views${onHold}` };
  }
  return { figure: "0", detail: "nothing is waiting" };
}

/**
 * @param {api.Overview} overview
 * @param {number} pending
 */
function queueOutlook({ hold, secondsLeft, justSaved, notQueued }, pending) {
  const due = pending - justSaved - notQueued;
  if (hold) {
    return "on hold";
  }
  if (due <= 0) {
    return "none of them is due";
  }
  if (secondsLeft === null) {
    return "no pace to go by";
  }
  const which = due < pending ? `${count(due)} are due, and ` : "";
  return `${which}done in about ${duration(secondsLeft)}`;
}

/** @param {api.Overview} overview */
function workerGauge({ status, iconsRedrawn }) {
  const { active, workers, made } = status;
  let detail = `${count(made)} made since the start`;
  if (iconsRedrawn > 0) {
    detail += `, and ${counted(iconsRedrawn, "icon", "icons")} drawn again`;
  }
  return gaugeCard({
    title: "Workers",
    figure: `${active} of ${workers}`,
    detail,
    used: active,
    limit: workers,
  });
}

/**
 * All cores together are 100%, as in `max_cpu_percent`.
 * @param {api.Overview} overview
 */
function cpuGauge({ cpuPercentOfMachine, maxCpuPercent, status }) {
  const limitText = maxCpuPercent ? `${maxCpuPercent}% allowed` : "no limit";
  let detail = `of ${counted(status.usage.cores, "core", "cores")}; ${limitText}`;
  if (status.usage.throttled) {
    detail += "; slowed by that";
  }
  return gaugeCard({
    title: "CPU",
    figure: `${Math.round(cpuPercentOfMachine)}%`,
    detail,
    used: cpuPercentOfMachine,
    limit: maxCpuPercent || 100,
  });
}

/** @param {api.Status} status */
function memoryGauge({ usage, limits, jobMemoryBytes }) {
  const limitText = limits.maxMemoryBytes ? ` of ${bytes(limits.maxMemoryBytes)}` : ", no limit";
  return gaugeCard({
    title: "Memory",
    figure: bytes(usage.residentBytes),
    detail: `reserved for jobs: ${bytes(jobMemoryBytes)}${limitText}`,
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
