// The page of all properties, and the form that filters them.

import * as api from "./api.js";
import { box, element, label, link, note, notice, select } from "./dom.js";
import { filledFields, onFilterChange, searchForm } from "./filter-form.js";
import { count, counted, moment, ownerName, propertyName } from "./format.js";
import { rememberOpenedItems, returnToOpenedItem } from "./items-place.js";
import { patch } from "./patch.js";
import { ownersExportLink, pictureOf, privacyName, verdictLabel } from "./property-labels.js";

/** @import { Page } from "./page.js" */

/** @typedef {api.Schemas["PropertyPage"]} PropertyPage */

const REFRESH_MS = 4000;
const REVIEW_CHOICES = [
  { value: "", text: "All" },
  { value: "awaiting", text: "Awaiting review" },
  { value: "renamed", text: "Renamed since approval" },
  { value: "approved", text: "Approved" },
  { value: "rejected", text: "Rejected" },
];

/**
 * @param {Page} page
 * @param {URLSearchParams} address
 */
export function showProperties(page, address) {
  const form = searchForm(
    address,
    "Property, character or account",
    label("Show", select("review", REVIEW_CHOICES, address.get("review") ?? "")),
    element("input", { type: "hidden", name: "owner", value: address.get("owner") ?? "" }),
  );
  const results = box("results");
  const blocked = box("");
  page.show("Properties", form, results, blocked);
  rememberOpenedItems(results);

  let filter = filledFields(form);
  let offset = address.get("offset") ?? "0";
  let isFirstShowing = true;
  const loader = page.keepLoading({
    region: results,
    load: (signal) => api.properties(withOffset(filter, offset), signal),
    show: (propertyPage) => {
      patch(results, ...resultsOf(propertyPage, filter));
      if (isFirstShowing) {
        returnToOpenedItem();
      }
      isFirstShowing = false;
    },
    refreshMs: () => REFRESH_MS,
  });
  page
    .loaderFor({
      region: blocked,
      load: api.blocks,
      show: (models) => patch(blocked, blockedList(models)),
      showFailure: () => {},
    })
    .loadAnew();

  onFilterChange(form, () => {
    const newFilter = filledFields(form);
    if (page.lifetime.aborted || String(newFilter) === String(filter)) {
      return;
    }
    filter = newFilter;
    offset = "0";
    // Unlike a navigation, this leaves the form as it is, with the keyboard's focus.
    history.replaceState(null, "", `#/properties?${filter}`);
    loader.loadAnew();
  });
}

/**
 * @param {URLSearchParams} filter
 * @param {number | string} offset
 */
function withOffset(filter, offset) {
  return new URLSearchParams([...filter, ["offset", String(offset)]]);
}

/**
 * @param {PropertyPage} page
 * @param {URLSearchParams} filter
 */
function resultsOf(page, filter) {
  return [
    ...page.notes.map(notice),
    box("bar", note(placeInList(page)), reviewLink(page), ...ownersLinks(page, filter)),
    box("properties", ...page.properties.map(tile)),
    pageLinks(page, filter),
  ];
}

/** @param {PropertyPage} page */
function placeInList({ properties, offset, total }) {
  if (properties.length > 0) {
    return `${count(offset + 1)} to ${count(offset + properties.length)} of ${count(total)}`;
  }
  return total === 0 ? "No property matches." : "Those that match are on the pages before.";
}

/** @param {PropertyPage} page */
function reviewLink({ toReview, firstToReview }) {
  if (!firstToReview) {
    return null;
  }
  const href = `#/${api.propertyPath(firstToReview)}`;
  const text = `Review ${counted(toReview, "property", "properties")}`;
  return element("a", { className: "button", id: "start-review", href }, text);
}

/**
 * @param {PropertyPage} page
 * @param {URLSearchParams} filter
 */
function ownersLinks({ properties: [first] }, filter) {
  if (!filter.has("owner")) {
    return [];
  }
  const exportAll = first && ownersExportLink(first.ownerId, `Export all of ${ownerName(first)}'s`);
  return [exportAll, link("#/properties", "Show every owner's")];
}

/** @param {api.PropertyRow} property */
function tile(property) {
  const models = property.models === null ? "" : `, ${counted(property.models, "model", "models")}`;
  return element(
    "a",
    {
      className: "card tile",
      id: `property-${property.id}`,
      href: `#/${api.propertyPath(property.id)}`,
    },
    pictureOf(property),
    element("strong", {}, propertyName(property)),
    element("span", {}, `${ownerName(property)}, ${property.world}`),
    element(
      "span",
      { className: "quiet" },
      verdictLabel(property),
      ` ${privacyName(property)}${models}`,
    ),
  );
}

/**
 * @param {PropertyPage} page
 * @param {URLSearchParams} filter
 */
function pageLinks({ offset, pageSize, total }, filter) {
  /**
   * @param {string} text
   * @param {number} start
   */
  const pageLink = (text, start) => {
    const href = `#/properties?${withOffset(filter, Math.max(0, start))}`;
    return element("a", { className: "button", id: `${text.toLowerCase()}-page`, href }, text);
  };
  return box(
    "bar",
    offset > 0 ? pageLink("Previous", Math.min(offset, total) - pageSize) : null,
    offset + pageSize < total ? pageLink("Next", offset + pageSize) : null,
  );
}

/** @param {api.Schemas["BlockedModel"][]} models */
function blockedList(models) {
  if (models.length === 0) {
    return null;
  }
  const entries = models.map(({ id, blockedAt }) =>
    element("p", {}, link(`#/items/model/${id}`, id), ` since ${moment(blockedAt)}`),
  );
  const summary = element("summary", {}, counted(models.length, "blocked model", "blocked models"));
  return element("details", { className: "card" }, summary, ...entries);
}
