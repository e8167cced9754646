// The overview: the queue, the machine against its limits, and what went wrong lately.

import * as api from "./api.js";
import { actionButton, box, card, element, messageOf, note, problem, table } from "./dom.js";
import { bytes, count, duration, kindName, moment } from "./format.js";

const REFRESH_MS = 2000;
const BARS = 60;

/** @param {HTMLElement} main @param {AbortSignal} signal */
export async function showOverview(main, signal) {
  const [figures, failures] = [box("stack"), box("stack")];
  let shownFailures = "";
  /** @param {api.Overview} overview */
  const show = (overview) => {
    figures.replaceChildren(
      ...overview.problems.map(problem),
      gauges(overview),
      throughput(overview),
      rows(overview),
    );
    // The links there would lose the keyboard's focus if they were made anew at every refresh.
    const failed = overview.status.recent.filter((result) => !result.ok).slice(0, 10);
    if (JSON.stringify(failed) !== shownFailures) failures.replaceChildren(recentFailures(failed));
    shownFailures = JSON.stringify(failed);
  };
  show(await api.overview(signal));
  const remakeAll = async () =>
    confirm("Make every model, car and rocket again? The old files stay served meanwhile.")
      ? api.remake({ scope: "all" })
      : undefined;
  const actions = box(
    "bar",
    actionButton("Make the failed again", () => api.remake({ scope: "failed" })),
    actionButton("Make all again", remakeAll),
  );
  main.replaceChildren(element("h1", {}, "Overview"), box("stack", figures, failures), actions);

  const refresh = () =>
    api.overview(signal).then(show, (error) => figures.replaceChildren(problem(messageOf(error))));
  const timer = setInterval(() => document.hidden || refresh(), REFRESH_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
}

/** @param {string} title @param {string} figure @param {string} detail @param {number} [value] @param {number} [max] */
function gauge(title, figure, detail, value = 0, max = 0) {
  const bar =
    max > 0 && element("progress", { value, max, ariaLabel: `${title} against its limit` });
  return card(title, box("figure", figure), bar, note(detail));
}

/** @param {api.Overview} overview */
function gauges({ status, counts, secondsLeft }) {
  const { usage, limits } = status;
  const pending = Object.values(counts ?? {}).reduce(
    (sum, states) => sum + (states.pending ?? 0),
    0,
  );
  const outlook =
    secondsLeft === null ? "measuring the pace" : `done in about ${duration(secondsLeft)}`;
  const queue = usage.paused
    ? `paused for the hours ${limits.pauseHours}`
    : pending
      ? outlook
      : "nothing is waiting";
  const cpuLimit = 100 * (limits.maxCpus || usage.cores);
  const cpu = `of ${Math.round(cpuLimit)}% ${limits.maxCpus ? "allowed" : `on ${usage.cores} cores, no limit`}`;
  const jobLimit = limits.maxMemoryBytes ? ` of ${bytes(limits.maxMemoryBytes)}` : ", no limit";
  const cap = status.maxStorageBytes ? `of ${bytes(status.maxStorageBytes)}` : "no limit";
  return box(
    "cards",
    gauge("Queue", counts ? count(pending) : "?", queue),
    gauge(
      "Workers",
      `${status.active} of ${status.workers}`,
      `${count(status.made)} made since the start`,
      status.active,
      status.workers,
    ),
    gauge(
      "CPU",
      `${usage.cpuPercent}%`,
      usage.throttled ? `${cpu}; slowed by it` : cpu,
      usage.cpuPercent,
      cpuLimit,
    ),
    gauge(
      "Memory",
      bytes(usage.residentBytes),
      `jobs: ${bytes(status.jobMemoryBytes)}${jobLimit}`,
      status.jobMemoryBytes,
      limits.maxMemoryBytes,
    ),
    gauge(
      "Storage",
      bytes(status.storedBytes),
      `${cap}; ${count(status.evicted)} evicted`,
      status.storedBytes,
      status.maxStorageBytes,
    ),
  );
}

/** @param {api.Overview} overview */
function throughput({ history }) {
  const [firstTime = 0] = history[0] ?? [];
  const [lastTime = 0] = history.at(-1) ?? [];
  const step = 5 * Math.max(1, Math.ceil((lastTime - firstTime) / 5 / BARS));
  /** @type {number[]} */
  const bars = Array(BARS).fill(0);
  history.forEach(([time, settled], index) => {
    const bar = BARS - 1 - Math.floor((lastTime - time) / step);
    if (bar >= 0) bars[bar] = (bars[bar] ?? 0) + settled - (history[index - 1]?.[1] ?? settled);
  });
  const peak = Math.max(...bars);
  const summary = peak
    ? `At most ${count(peak)} items in ${duration(step)}`
    : "Nothing was made in this time";
  const chart = element("div", { className: "chart", role: "img", ariaLabel: summary });
  for (const items of bars) {
    chart.appendChild(element("span", { title: `${items} items` })).style.height =
      `${(100 * items) / (peak || 1)}%`;
  }
  return card(
    "Throughput",
    chart,
    box("ends", note(`${duration(BARS * step)} ago`), note(summary), note("now")),
  );
}

/** @param {api.Overview} overview */
function rows({ counts, status }) {
  const states = ["pending", "done", "failed", "empty"];
  const lines = Object.entries(counts ?? {}).map(([kind, byState]) => [
    kindName(kind),
    ...states.map((state) => count(byState[state] ?? 0)),
  ]);
  const link = status.masterLinked ? "linked to the master" : "not linked to a master";
  return card(
    "In the database",
    table(["Kind", "Pending", "Done", "Failed", "Empty"], lines),
    note(`Version ${status.version}, ${link}.`),
  );
}

/** @param {api.Recent[]} failed */
function recentFailures(failed) {
  const entry = (/** @type {api.Recent} */ result) =>
    box(
      "",
      element("a", { href: `#/${api.itemPath(result)}` }, `${kindName(result.kind)} ${result.id}`),
      note(`${moment(result.time)}: ${result.message}`),
    );
  return card(
    "Recent failures",
    ...(failed.length ? failed.map(entry) : [note("None among the last 50 results.")]),
  );
}
