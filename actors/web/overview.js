// The overview page: the queue, the machine against its limits, and what needs attention.

import * as api from "./api.js";
import { box, card, element, link, note, problem, stateLabel, table } from "./dom.js";
import { count, counted, kindName, sentence } from "./format.js";
import { failuresCard } from "./overview-failures.js";
import { gauges } from "./overview-gauges.js";
import { jobsCard } from "./overview-jobs.js";
import { machinesCard } from "./overview-machines.js";
import { outdatedCard } from "./overview-outdated.js";
import { throughputCard } from "./overview-throughput.js";
import { patch } from "./patch.js";

/** @import { Page } from "./page.js" */

const REFRESH_MS = 2000;
/** @type {api.Schemas["State"][]} */
const STATES = ["pending", "done", "failed", "empty"];

/** @param {Page} page */
export function showOverview(page) {
  const figures = box("stack");
  const loader = page.keepLoading({
    region: figures,
    load: api.overview,
    show: (overview) => patch(figures, ...report(overview)),
    refreshMs: () => REFRESH_MS,
  });
  const onQueued = () => loader.refresh();
  const chores = box("pair", failuresCard(page, onQueued), outdatedCard(page, onQueued));
  page.show("Overview", box("stack", figures, chores));
}

/** @param {api.Overview} overview */
function report(overview) {
  return [
    ...overview.problems.map((text) => problem(sentence(text))),
    ...reasonsToWait(overview).map((text) => element("p", { className: "notice" }, text)),
    gauges(overview),
    ...(overview.machines.length > 0 ? [machinesCard(overview)] : []),
    box(
      "pair",
      box("stack", jobsCard(overview), throughputCard(overview.history)),
      databaseCard(overview),
    ),
  ];
}

/** @param {api.Overview} overview */
function reasonsToWait({ hold, justSaved, notQueued, status }) {
  // That is among the problems, and without it the other figures are stale.
  if (!status.databaseUp) {
    return [];
  }
  const reasons = hold ? [hold] : [];
  if (notQueued > 0) {
    reasons.push(
      `${counted(notQueued, "pending model is", "pending models are")} not queued. With ` +
        "queue_on_property_save, a model is made when a world queues it or a player asks for it.",
    );
  }
  if (justSaved > 0) {
    reasons.push(
      `${counted(justSaved, "pending model was", "pending models were")} saved a moment ago, ` +
        "and will be made once the wait for further changes is over.",
    );
  }
  return reasons;
}

/** @param {api.Overview} overview */
function databaseCard({ counts, status }) {
  const linkState = status.masterLinked ? "linked to the master" : "not linked to a master";
  return card(
    "In the database",
    counts
      ? box(status.databaseUp ? "" : "stale", countTable(counts))
      : note("The rows have not been counted yet."),
    counts && !status.databaseUp ? note("As last counted, before it stopped answering.") : null,
    note(`Version ${status.version}, ${linkState}.`),
  );
}

/** @param {api.Schemas["RowCounts"]} counts */
function countTable({ model, modular }) {
  const rows = STATES.map((state) => [
    stateLabel(state),
    countLink(model[state], "model", state),
    countLink(modular[state], "modular", state),
  ]);
  return table(["State", "Models", "Cars and rockets"], rows);
}

/**
 * @param {number} rows
 * @param {string} kind
 * @param {string} state
 */
function countLink(rows, kind, state) {
  const toList = link(`#/items?kind=${kind}&state=${state}`, count(rows));
  toList.ariaLabel = `${kindName(kind)}: ${count(rows)} ${state}`;
  return toList;
}
