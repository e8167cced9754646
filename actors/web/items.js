// The page of all models, cars and rockets, and the form that filters them.

import * as api from "./api.js";
import { box, label, select } from "./dom.js";
import { filledFields, onFilterChange, searchForm } from "./filter-form.js";
import { rememberOpenedItems, returnToOpenedItem } from "./items-place.js";
import { resultsOf } from "./items-results.js";
import { patch } from "./patch.js";

/** @import { Page } from "./page.js" */

const REFRESH_MS = 4000;

const KIND_CHOICES = [
  { value: "", text: "All" },
  { value: "model", text: "Models" },
  { value: "modular", text: "Cars and rockets" },
];
const STATE_CHOICES = [
  { value: "", text: "All" },
  { value: "pending", text: "Pending" },
  { value: "done", text: "Done" },
  { value: "failed", text: "Failed" },
  { value: "empty", text: "Empty" },
];
const VIEW_CHOICES = [
  { value: "", text: "Gallery" },
  { value: "list", text: "List" },
];

/**
 * @param {Page} page
 * @param {URLSearchParams} address
 */
export function showItems(page, address) {
  const form = filterForm(address);
  const results = box("results");
  page.show("Items", form, results);
  rememberOpenedItems(results);

  let query = queryOf(form, address.get("before"));
  let isFirstShowing = true;
  const loader = page.keepLoading({
    region: results,
    load: (signal) => api.items(query, signal),
    show: (rowPage) => {
      patch(results, ...resultsOf(rowPage, query));
      if (isFirstShowing) {
        returnToOpenedItem();
      }
      isFirstShowing = false;
    },
    refreshMs: () => REFRESH_MS,
  });

  onFilterChange(form, () => {
    let newQuery = queryOf(form, query.get("before"));
    if (page.lifetime.aborted || String(newQuery) === String(query)) {
      return;
    }
    if (!selectsSameRows(newQuery, query)) {
      newQuery = queryOf(form, null);
    }
    query = newQuery;
    // Unlike a navigation, this leaves the form as it is, with the keyboard's focus.
    history.replaceState(null, "", `#/items?${query}`);
    loader.loadAnew();
  });
}

/**
 * @param {URLSearchParams} one
 * @param {URLSearchParams} other
 */
function selectsSameRows(one, other) {
  return ["search", "kind", "state"].every((name) => one.get(name) === other.get(name));
}

/** @param {URLSearchParams} query */
function filterForm(query) {
  return searchForm(
    query,
    "Id or owner",
    label("Kind", select("kind", KIND_CHOICES, query.get("kind") ?? "")),
    label("State", select("state", STATE_CHOICES, query.get("state") ?? "")),
    label("View", select("view", VIEW_CHOICES, query.get("view") ?? "")),
  );
}

/**
 * The form's fields that are not empty, and the place in the list.
 * @param {HTMLFormElement} form
 * @param {string | null} before
 */
function queryOf(form, before) {
  const query = filledFields(form);
  if (before) {
    query.append("before", before);
  }
  return query;
}
