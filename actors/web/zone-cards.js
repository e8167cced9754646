// The parts of a zone's page that only show what the server says.

import * as api from "./api.js";
import { box, card, element, note, notice, problem, stateLabel, table } from "./dom.js";
import { count, counted, moment, sentence } from "./format.js";

/** @typedef {api.Schemas["ZoneChange"]} Change */

/** The classes that give each kind of change its colour. */
const CHANGE_STATES = { added: "done", moved: "moved", changed: "pending", removed: "failed" };
const ACTIONS = { publish: "publish", restore: "restore", clear: "return to the client's files" };

/**
 * The page handles its clicks.
 * @param {string} text
 * @param {api.Schemas["ZoneCommand"]["action"]} name
 * @param {string} [value]
 */
function button(text, name, value = "") {
  return element("button", { type: "button", className: "zone-action", name, value }, text);
}

/** @param {api.Schemas["ZoneChangeStatus"]} status */
export function changeNotice(status) {
  const action = ACTIONS[status.action];
  if (status.state === "failed") {
    return problem(`The last ${action} did not happen. ${sentence(status.message ?? "")}`);
  }
  const warnings = status.warnings.map((warning) => notice(sentence(warning)));
  if (status.state === "done") {
    const done = `The last ${action} was done at ${moment(status.finishedAt ?? 0)}.`;
    return box("", element("p", {}, `${done} ${status.reload.message}`), ...warnings);
  }
  const players = counted(status.players, "player is", "players are");
  return box(
    "notice",
    element("p", {}, `A ${action} is held, since ${players} in the zone. ${status.reload.message}`),
    ...warnings,
    box(
      "bar",
      button("Go on now", "goOn", status.publishId),
      button("Cancel", "cancel", status.publishId),
    ),
  );
}

/** @param {api.ZoneRow} zone */
export function setCard({ id, set }) {
  if (!set) {
    return card("Current set", note("None. The zone has the client's files."));
  }
  const forTwin = set.zoneId === id ? "" : `, for zone ${set.zoneId}`;
  const rows = set.files.map((file) => [fileName(file.path), `${count(file.bytes)} B`]);
  return card(
    "Current set",
    element("p", {}, `By ${set.who}, ${moment(set.time)}${forTwin}`),
    set.note && element("blockquote", {}, set.note),
    table(["File", "Size"], rows),
    box("bar", button("Use the client's files", "clear")),
  );
}

/** @param {api.ZoneDetails["backups"]} backups */
export function backupsCard(backups) {
  const entries = backups.map((backup) => {
    const entry = box(
      "entry backup",
      box(
        "",
        element("p", {}, backup.note || "Without a note"),
        note(`By ${backup.createdBy}, replaced ${moment(backup.createdAt)}`),
      ),
      button("Restore", "restore", backup.backupId),
    );
    entry.id = `backup-${backup.backupId}`;
    return entry;
  });
  return card("Backups", ...(entries.length > 0 ? entries : [note("None yet.")]));
}

/** @param {api.ZoneRow["lock"]} lock */
export function lockCard(lock) {
  if (!lock) {
    return card("Lock", note("Not known, since the game database does not answer."));
  }
  const holder = lock.holder && `${lock.holder} holds it, since ${moment(lock.since)}.`;
  return card(
    "Lock",
    element("p", {}, holder ?? "Nobody holds it."),
    note(`Editors: ${lock.editors.join(", ") || "none"}. UgcServer zone editor assigns them.`),
    holder && box("bar", button("Release it", "unlock")),
  );
}

/** @param {api.Schemas["ZoneDifference"]} difference */
export function differenceParts({ changes, unlistedChanges, playersNeed, advice }) {
  if (changes.length === 0) {
    return [note("Nothing differs.")];
  }
  const verdicts = { nothing: note, files_to_see_it: notice, files_to_enter: problem };
  return [
    verdicts[playersNeed](advice),
    ...changes.map(changeEntry),
    unlistedChanges > 0 ? note(`And ${count(unlistedChanges)} more.`) : null,
  ];
}

/** @param {Change} change */
function changeEntry({ kind, subject, name, details, needsPlayerFiles }) {
  const facts = needsPlayerFiles ? [...details, "players need the files for it"] : details;
  return box(
    "entry",
    stateLabel(CHANGE_STATES[kind], kind),
    ` ${subject} ${name}`,
    facts.length > 0 ? note(facts.join("; ")) : null,
  );
}

/** @param {string} path */
export function fileName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}
