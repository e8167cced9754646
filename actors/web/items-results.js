// One page of the items that match a filter, as a gallery or as a list.

import * as api from "./api.js";
import { box, element, link, note, problem, stateLabel, table } from "./dom.js";
import { count, kindName, moment, ownerName, sentence } from "./format.js";
import { itemIcon } from "./item-icon.js";

const HEADINGS = ["Icon", "Id", "Kind", "Owner", "State", "Attempts", "Last attempt", "Reason"];
const TOO_MANY_OWNERS =
  "More than 2,000 owners have that in their names, and the others' items are left out. Type " +
  "more of the name.";

/**
 * @param {api.RowPage} page
 * @param {URLSearchParams} query
 */
export function resultsOf(page, query) {
  const { items } = page;
  let content = null;
  if (items.length > 0 && query.get("view") === "list") {
    content = box("card list", table(HEADINGS, items.map(listCells), items.map(elementId)));
  } else if (items.length > 0) {
    content = box("gallery", ...items.map(galleryTile));
  }
  return [
    page.hasMoreOwners ? problem(TOO_MANY_OWNERS) : null,
    note(placeInList(page)),
    page.total === 0 && isNumber(query.get("search")) ? note("An id must be given whole.") : null,
    content,
    pageLinks(page, query),
  ];
}

/** @param {string | null} text */
function isNumber(text) {
  return /^\s*\d+\s*$/.test(text ?? "");
}

/** @param {api.RowPage} page */
function placeInList({ items, offset, total }) {
  if (total === 0) {
    return "Nothing matches.";
  }
  if (items.length === 0) {
    return `All ${count(total)} that match are on the pages before this one.`;
  }
  return `${count(offset + 1)} to ${count(offset + items.length)} of ${count(total)}`;
}

/**
 * @param {api.RowPage} page
 * @param {URLSearchParams} query
 */
function pageLinks({ offset, previous, next }, query) {
  /**
   * @param {string} text
   * @param {string | null} before
   */
  const pageLink = (text, before) => {
    const pageQuery = new URLSearchParams(query);
    pageQuery.delete("before");
    if (before) {
      pageQuery.set("before", before);
    }
    const id = `${text.toLowerCase()}-page`;
    return element("a", { className: "button", id, href: `#/items?${pageQuery}` }, text);
  };
  return box(
    "bar",
    previous ? pageLink("First", null) : null,
    offset > 0 ? pageLink("Previous", previous) : null,
    next ? pageLink("Next", next) : null,
  );
}

/** @param {api.Row} row */
function elementId(row) {
  return `${row.kind}-${row.id}`;
}

/** @param {api.Row} row */
function galleryTile(row) {
  const reason = reasonOf(row);
  return element(
    "a",
    { className: "card tile", id: elementId(row), href: `#/${api.itemPath(row)}` },
    itemIcon(row),
    element("span", {}, ownerName(row)),
    element("span", { className: "quiet" }, stateLabel(row.state), ` ${kindName(row.kind)}`),
    element("span", { className: "quiet id" }, row.id),
    reason ? element("span", { className: "reason" }, reason) : null,
  );
}

/** @param {api.Row} row */
function listCells(row) {
  return [
    itemIcon(row),
    link(`#/${api.itemPath(row)}`, row.id),
    kindName(row.kind),
    ownerName(row),
    stateLabel(row.state),
    String(row.attempts),
    moment(row.processedAt),
    element("span", { className: "reason" }, reasonOf(row)),
  ];
}

/** @param {api.Row} row */
function reasonOf({ state, error, stored }) {
  if (state === "empty" || !error) {
    return "";
  }
  const ofPicture = state === "failed" && stored ? " The picture is of an earlier success." : "";
  return sentence(error) + ofPicture;
}
