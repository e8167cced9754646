// An item's icon, as the gallery, the list and the item's own page show it.

import * as api from "./api.js";
import { box, element } from "./dom.js";

/**
 * The picture, or a box of the same size that says why there is none.
 * @param {api.Row} row
 * @param {string} [fileName]
 */
export function itemIcon(row, fileName = "icon.png") {
  if (!row.stored) {
    return box("icon", row.state === "done" ? "files gone" : "no icon");
  }
  // The time gives a remade icon a new address, so that the browser does not show the old one.
  const src = `api/${api.itemPath(row)}/${fileName}?made=${row.iconMadeAt}`;
  return element("img", { className: "icon", src, alt: "", loading: "lazy" });
}
