// The page of what is heavy: the players, properties and models that cost a visitor's machine most.

import * as api from "./api.js";
import { box, card, element, link, note, notice } from "./dom.js";
import { count, counted, ownerName, propertyName } from "./format.js";
import { patch } from "./patch.js";
import { addressOfOwner } from "./property-labels.js";
import { figureTable, MEASURES, weightCells } from "./weight.js";

/** @import { Child } from "./dom.js" */
/** @import { Page } from "./page.js" */

/** @typedef {api.Schemas["Heaviest"]} Heaviest */

const REFRESH_MS = 10_000;
const USUAL_LIMIT = 15;
const LONG_LIMIT = 200;
const EXPLANATION =
  "What a visitor's machine must draw and download, by the meshes that this server makes. Players " +
  "are ranked by all that stands on their properties. A click on a column sorts by it.";

/**
 * @param {Page} page
 * @param {URLSearchParams} address
 */
export function showHeavy(page, address) {
  const query = new URLSearchParams({
    by: address.get("by") ?? "triangles",
    limit: address.get("limit") ?? String(USUAL_LIMIT),
  });
  const lists = box("stack heavy");
  page.show("What is heavy", note(EXPLANATION), lists);
  page.keepLoading({
    region: lists,
    load: (signal) => api.weights(query, signal),
    show: (heaviest) => patch(lists, ...listsOf(heaviest, query)),
    refreshMs: () => REFRESH_MS,
  });
}

/**
 * @param {Heaviest} heaviest
 * @param {URLSearchParams} query
 */
function listsOf({ players, properties, models, unweighed }, query) {
  const playerRows = players.map((player) => [
    named(
      addressOfOwner(player.id),
      ownerName({ owner: player.name }),
      player.account && `Account ${player.account}`,
    ),
    ...weightCells(player.weight),
    count(player.models),
    count(player.properties),
  ]);
  const propertyRows = properties.map((property) => [
    named(
      `#/${api.propertyPath(property.id)}`,
      propertyName(property),
      `${ownerName(property)}, ${property.world}`,
    ),
    ...weightCells(property.weight),
    count(property.models),
  ]);
  const modelRows = models.map((model) => [
    named(`#/items/model/${model.id}`, model.id, ownerName(model)),
    ...weightCells(model.weight),
    model.propertyId ? link(`#/${api.propertyPath(model.propertyId)}`, "Placed") : "Not placed",
  ]);

  const isCut = Math.max(players.length, properties.length, models.length) === USUAL_LIMIT;
  const without = `${counted(unweighed, "placed model is", "placed models are")} in no figure, for lack of a mesh.`;
  return [
    unweighed > 0 ? notice(without) : null,
    list("Players", playerRows, ["Models", "Properties"], query),
    list("Properties", propertyRows, ["Models"], query),
    list("Brick-built models", modelRows, ["Where"], query),
    isCut
      ? box(
          "bar",
          link(addressWith(query, "limit", String(LONG_LIMIT)), `Show up to ${LONG_LIMIT} of each`),
        )
      : null,
  ];
}

/**
 * @param {string} href
 * @param {string} name
 * @param {string} aside
 */
function named(href, name, aside) {
  return box("", link(href, name), aside ? box("quiet", aside) : null);
}

/**
 * @param {string} title
 * @param {Child[][]} rows
 * @param {string[]} lastHeadings
 * @param {URLSearchParams} query
 */
function list(title, rows, lastHeadings, query) {
  if (rows.length === 0) {
    return card(title, note("There is nothing to weigh yet."));
  }
  const sorters = MEASURES.map(({ key, title }) => {
    const isSorted = query.get("by") === key;
    const properties = {
      href: addressWith(query, "by", key),
      ariaCurrent: isSorted ? "true" : null,
    };
    return element("a", properties, isSorted ? `${title} ↓` : title);
  });
  return card(title, figureTable(["Name", ...sorters, ...lastHeadings], rows));
}

/**
 * @param {URLSearchParams} query
 * @param {string} name
 * @param {string} value
 */
function addressWith(query, name, value) {
  const changed = new URLSearchParams(query);
  changed.set(name, value);
  return `#/heavy?${changed}`;
}
