// The list of the client's zones.

import * as api from "./api.js";
import { box, element, link, note, problem, stateLabel } from "./dom.js";
import { counted, moment, sentence, zoneName } from "./format.js";
import { patch } from "./patch.js";

/** @import { Page } from "./page.js" */

const REFRESH_MS = 5000;

/** @param {Page} page */
export function showZones(page) {
  const content = box("card");
  page.keepLoading({
    region: content,
    load: api.zones,
    show: (zones) => patch(content, ...zoneEntries(zones)),
    refreshMs: () => REFRESH_MS,
  });
  const introduction = "An edited zone is kept apart from the client's files, which never change.";
  page.show("Zones", note(introduction), content);
}

/** @param {api.ZoneRow[]} zones */
function zoneEntries(zones) {
  if (zones.length === 0) {
    return [
      note("The game client has none of its zones' files. Give the server a complete client."),
    ];
  }
  return zones.map((zone) =>
    element(
      "div",
      { className: "entry", id: `zone-${zone.id}` },
      link(`#/zones/${zone.id}`, zoneName(zone)),
      ...labelsOf(zone).flatMap((label) => [" ", label]),
      note(factsOf(zone).join(". ")),
      zone.problem && problem(sentence(zone.problem)),
    ),
  );
}

/** @param {api.ZoneRow} zone */
function labelsOf({ set, latestChange }) {
  const labels = set ? [stateLabel("done", "Edited files")] : [];
  if (latestChange?.state === "held") {
    labels.push(stateLabel("pending", "A change is held"));
  }
  return labels;
}

/** @param {api.ZoneRow} zone */
function factsOf({ path, set, lock }) {
  const facts = [path];
  if (set) {
    facts.push(`${counted(set.files.length, "file", "files")} by ${set.who}, ${moment(set.time)}`);
  }
  if (lock?.holder) {
    facts.push(`Locked by ${lock.holder}`);
  }
  return facts;
}
