// The overview's card of the rows that are failed now.

import * as api from "./api.js";
import { box, card, element, link, note } from "./dom.js";
import { count, itemName, moment, ownerName, sentence } from "./format.js";
import { patch } from "./patch.js";
import { actionButton } from "./toast.js";

/** @import { Page } from "./page.js" */

const REFRESH_MS = 2000;
const MAX_SHOWN = 5;
const FAILED = new URLSearchParams({ state: "failed" });

/**
 * @param {Page} page
 * @param {() => void} onQueued
 */
export function failuresCard(page, onQueued) {
  const list = box("");
  const retry = actionButton("Make the failed again", async () => {
    const result = await api.remake({ scope: "failed" });
    loader.refresh();
    onQueued();
    return result;
  });
  retry.name = "remake-failed";
  retry.hidden = true;
  const loader = page.keepLoading({
    region: list,
    load: (signal) => api.items(FAILED, signal),
    show: (failures) => {
      patch(list, ...entries(failures));
      retry.hidden = failures.total === 0;
    },
    refreshMs: () => REFRESH_MS,
  });
  return card("Failed now", list, box("bar", retry));
}

/** @param {api.RowPage} failures */
function entries({ items, total }) {
  if (total === 0) {
    return [note("None.")];
  }
  const shown = items.slice(0, MAX_SHOWN).map(failureEntry);
  if (total <= shown.length) {
    return shown;
  }
  return [...shown, element("p", {}, link(`#/items?${FAILED}`, `See all ${count(total)}`))];
}

/** @param {api.Row} row */
function failureEntry(row) {
  return element(
    "div",
    { className: "entry", id: `failure-${row.kind}-${row.id}` },
    link(`#/${api.itemPath(row)}`, itemName(row)),
    note(`${ownerName(row)}, ${moment(row.processedAt)}`),
    element("p", {}, sentence(row.error || "no reason was recorded")),
  );
}
