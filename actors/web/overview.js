// The overview page: the queue, the machine against its limits, and what went wrong lately.

import * as api from "./api.js";
import { box, card, element, messageOf, note, problem, table } from "./dom.js";
import { count, itemName, kindName, moment } from "./format.js";
import { gauges } from "./overview-gauges.js";
import { throughputCard } from "./overview-throughput.js";
import { actionButton } from "./toast.js";

const REFRESH_MS = 2000;
const MAX_FAILURES_SHOWN = 10;
/** @type {api.Schemas["State"][]} */
const STATES = ["pending", "done", "failed", "empty"];

/**
 * @param {HTMLElement} main
 * @param {AbortSignal} signal
 */
export async function showOverview(main, signal) {
  const report = new Report();
  report.show(await api.overview(signal));
  const actions = box(
    "bar",
    actionButton("Make the failed again", () => api.remake({ scope: "failed" })),
    actionButton("Make all again", remakeAllIfConfirmed),
  );
  main.replaceChildren(element("h1", {}, "Overview"), report.root, actions);

  const timer = setInterval(() => refresh(report, signal), REFRESH_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
}

/**
 * @param {Report} report
 * @param {AbortSignal} signal
 */
async function refresh(report, signal) {
  if (document.hidden) {
    return;
  }
  try {
    report.show(await api.overview(signal));
  } catch (error) {
    report.showError(error);
  }
}

async function remakeAllIfConfirmed() {
  if (!confirm("Make every model, car and rocket again? The old files stay served meanwhile.")) {
    return undefined;
  }
  return api.remake({ scope: "all" });
}

/** The part of the page that is refreshed. */
class Report {
  #figures = box("stack");
  #failures = box("stack");
  #shownFailuresJson = "";
  root = box("stack", this.#figures, this.#failures);

  /** @param {api.Overview} overview */
  show(overview) {
    this.#figures.replaceChildren(
      ...overview.problems.map(problem),
      gauges(overview),
      throughputCard(overview.history),
      databaseCard(overview),
    );
    this.#showFailures(overview.status.recent);
  }

  /** @param {unknown} error */
  showError(error) {
    this.#figures.replaceChildren(problem(messageOf(error)));
  }

  /** @param {api.Recent[]} results */
  #showFailures(results) {
    const failures = results.filter((result) => !result.ok).slice(0, MAX_FAILURES_SHOWN);
    const failuresJson = JSON.stringify(failures);
    // The links would lose the keyboard's focus if they were made anew at every refresh.
    if (failuresJson !== this.#shownFailuresJson) {
      this.#failures.replaceChildren(failuresCard(failures));
      this.#shownFailuresJson = failuresJson;
    }
  }
}

/** @param {api.Overview} overview */
function databaseCard({ counts, status }) {
  const rows = [];
  for (const [kind, countByState] of Object.entries(counts ?? {})) {
    const cells = STATES.map((state) => count(countByState[state]));
    rows.push([kindName(kind), ...cells]);
  }
  const link = status.masterLinked ? "linked to the master" : "not linked to a master";
  return card(
    "In the database",
    table(["Kind", "Pending", "Done", "Failed", "Empty"], rows),
    note(`Version ${status.version}, ${link}.`),
  );
}

/** @param {api.Recent[]} failures */
function failuresCard(failures) {
  const entries = failures.map(failureEntry);
  if (entries.length === 0) {
    entries.push(note("None among the last 50 results."));
  }
  return card("Recent failures", ...entries);
}

/**
 * @param {api.Recent} failure
 * @returns {HTMLElement}
 */
function failureEntry(failure) {
  const link = element("a", { href: `#/${api.itemPath(failure)}` }, itemName(failure));
  return box("", link, note(`${moment(failure.time)}: ${failure.message}`));
}
