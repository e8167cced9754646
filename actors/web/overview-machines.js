// The overview's card of the machines that share the object store.

import * as api from "./api.js";
import { box, card, element, note } from "./dom.js";
import { counted, duration, sentence } from "./format.js";

/** @typedef {api.Schemas["ListedMachine"]} Machine */

const ROLES = { all: "serves and bakes", serve: "serves", bake: "bakes" };

/** @param {api.Overview} overview */
export function machinesCard({ machines }) {
  return card("Machines", ...machines.map(machineEntry));
}

/** @param {Machine} machine */
function machineEntry(machine) {
  return box(
    "entry",
    element("strong", {}, machine.name || "Without a name"),
    ` ${ROLES[machine.role]}. `,
    element("span", {}, activity(machine)),
    note(facts(machine).join(", ")),
  );
}

/** @param {Machine} machine */
function activity({ isAlive, silentSeconds, jobs, hold, role }) {
  if (!isAlive) {
    return `Gone: silent for ${duration(silentSeconds)}.`;
  }
  if (jobs.length > 0) {
    return `Making ${jobs.join(", ")}.`;
  }
  if (hold) {
    return sentence(hold);
  }
  return role === "serve" ? "" : "Idle.";
}

/** @param {Machine} machine */
function facts({ role, stepsIn, version, workers, made }) {
  const found = [`Version ${version}`];
  if (role !== "serve" || stepsIn) {
    found.push(counted(workers, "worker", "workers"));
    found.push(`${counted(made, "item", "items")} made since its start`);
  }
  if (role === "serve" && stepsIn) {
    found.push("steps in while no baker is alive");
  }
  return found;
}
