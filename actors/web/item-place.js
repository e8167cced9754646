// The card that says where a brick-built model stands, and what it weighs there.

import * as api from "./api.js";
import { box, card, element, link, note } from "./dom.js";
import { ownerName, propertyName } from "./format.js";
import { patch } from "./patch.js";
import { weightTable } from "./weight.js";

/** @import { Page } from "./page.js" */

const REFRESH_MS = 30_000;
const NOT_PLACED = "It is not placed. It was taken off or rebuilt, or its owner carries it.";

export class PlaceCard {
  #places = box("");
  #weight = box("");
  root = card("Where it stands", this.#places, this.#weight);

  /**
   * @param {Page} page
   * @param {api.ItemKey} key
   */
  constructor(page, key) {
    page.keepLoading({
      region: this.#places,
      load: (signal) => api.placements(key, signal),
      show: (placements) => {
        patch(
          this.#places,
          ...(placements.length > 0 ? placements.map(entry) : [note(NOT_PLACED)]),
        );
      },
      refreshMs: () => REFRESH_MS,
    });
  }

  /** @param {api.Item} item */
  update({ weight }) {
    patch(this.#weight, weight && weightTable(weight));
  }
}

/** @param {api.Schemas["ModelPlacement"]} placement */
function entry({ property, position }) {
  if (!property) {
    return note("It was saved where there is no property, or its property is gone.");
  }
  const place = position ? `, at ${position.map((number) => number.toFixed(1)).join(", ")}` : "";
  return box(
    "entry",
    element("p", {}, link(`#/${api.propertyPath(property.id)}`, propertyName(property))),
    note(`${ownerName(property)}, ${property.world}${place}`),
  );
}
