// One page of the items that match a filter, as a gallery or as a list.

import * as api from "./api.js";
import { box, element, note, stateLabel, table } from "./dom.js";
import { kindName, moment, ownerName } from "./format.js";
import { itemIcon } from "./item-icon.js";

const HEADINGS = ["Icon", "Id", "Kind", "Owner", "State", "Attempts", "Last attempt", "Reason"];

/**
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 * @returns {Promise<HTMLElement[]>} The items, and the links to other pages.
 */
export async function fetchResults(query, signal) {
  const { items, next } = await api.items(query, signal);
  const links = pageLinks(query, next);
  if (items.length === 0) {
    return [note("Nothing matches."), links];
  }
  if (query.get("view") === "list") {
    return [box("card", table(HEADINGS, items.map(listCells))), links];
  }
  return [box("gallery", ...items.map(galleryTile)), links];
}

/**
 * @param {URLSearchParams} query
 * @param {string | null} next The value of `before` that gives the next page, if there is one.
 */
function pageLinks(query, next) {
  const pageQuery = new URLSearchParams(query);
  pageQuery.delete("before");

  const links = [];
  if (query.has("before")) {
    links.push(pageLink("First page", pageQuery));
  }
  if (next) {
    pageQuery.set("before", next);
    links.push(pageLink("Next page", pageQuery));
  }
  return box("bar", ...links);
}

/**
 * @param {string} text
 * @param {URLSearchParams} query
 */
function pageLink(text, query) {
  return element("a", { className: "button", href: `#/items?${query}` }, text);
}

/** @param {api.Row} row */
function galleryTile(row) {
  const tile = element(
    "a",
    { className: "card tile", href: `#/${api.itemPath(row)}`, title: row.error },
    itemIcon(row),
    element("span", {}, ownerName(row)),
    element("span", { className: "quiet" }, stateLabel(row.state), ` ${kindName(row.kind)}`),
    element("span", { className: "quiet id" }, row.id),
  );
  if (row.error) {
    tile.append(element("span", { className: "quiet" }, `Attempt ${row.attempts}: ${row.error}`));
  }
  return tile;
}

/** @param {api.Row} row */
function listCells(row) {
  return [
    itemIcon(row),
    element("a", { href: `#/${api.itemPath(row)}` }, row.id),
    kindName(row.kind),
    row.owner,
    stateLabel(row.state),
    String(row.attempts),
    moment(row.processedAt),
    row.error,
  ];
}
