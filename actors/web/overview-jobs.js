// The overview's card of the jobs that are running.

import * as api from "./api.js";
import { box, card, element, link, note } from "./dom.js";
import { duration, itemName } from "./format.js";

const STANDSTILLS = {
  memory: "waiting for memory",
  worker: "parked for a job that somebody is waiting for",
};

/** @type {Partial<Record<api.Schemas["JobWork"], string>>} */
const WITHOUT_ITEM = {
  view: "A view for the console or the dashboard, or a step of an export",
  prebuilt: "A prebuilt model",
  picture: "The picture of a property",
};

/** @param {api.Overview} overview */
export function jobsCard({ running }) {
  if (running.length === 0) {
    return card("Running jobs", note("None."));
  }
  return card("Running jobs", ...running.map(jobEntry));
}

/** @param {api.Schemas["Job"]} job */
function jobEntry(job) {
  const facts = [job.owner, `${duration(job.seconds)} so far`];
  if (job.waitsFor) {
    facts.push(STANDSTILLS[job.waitsFor]);
  }
  return box("entry", ...subjectOf(job), note(facts.filter(Boolean).join(", ")));
}

/** @param {api.Schemas["Job"]} job */
function subjectOf({ work, item }) {
  if (!item) {
    return [element("span", {}, WITHOUT_ITEM[work])];
  }
  if (work === "icon" && item.kind !== "model") {
    // Its id is that of a combination, which has no page.
    return [element("span", {}, "The icon of a car or rocket")];
  }
  const toItem = link(`#/${api.itemPath(item)}`, itemName(item));
  return work === "files" ? [toItem] : [toItem, ` (its ${work})`];
}
