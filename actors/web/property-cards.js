// The cards of a property's page that only show something.

import * as api from "./api.js";
import { box, card, element, link, note, stateLabel } from "./dom.js";
import { count, moment, ownerName, sentence } from "./format.js";
import { exportLink, ownersExportLink, pictureOf } from "./property-labels.js";
import { figureTable, WEIGHT_HEADINGS, weightCells, weightTable } from "./weight.js";

const BRICK_BUILT_LOT = 14;

/** @param {api.Property} property */
export function pictureCard(property) {
  return card("Picture and weight", pictureOf(property), weightTable(property.weight));
}

/** @param {api.Property} property */
export function exportCard(property) {
  return card(
    "Export",
    note("A zip file with the bricks as LXFML, the whole as GLB, and the picture."),
    box(
      "bar",
      exportLink(api.propertyPath(property.id), "This property", "export-property"),
      ownersExportLink(property.ownerId, `All of ${ownerName(property)}'s`),
    ),
  );
}

/**
 * Null if no verdict has been given here.
 * @param {api.Property} property
 */
export function logCard({ verdicts }) {
  if (verdicts.length === 0) {
    return null;
  }
  const entries = verdicts.map(({ approved, reason, name, decidedAt, address }) =>
    box(
      "entry",
      element(
        "p",
        {},
        approved ? stateLabel("done", "approved") : stateLabel("failed", "rejected"),
        ` ${reason}`,
      ),
      note(`${moment(decidedAt)}, from ${address}, as “${name}”`),
    ),
  );
  return card("Verdicts", ...entries);
}

/** @param {api.Property} property */
export function modelsCard({ listedModels, unlistedModels }) {
  if (listedModels.length === 0) {
    return card("Models", note("Nothing stands on it."));
  }
  const rows = listedModels.map((model) => [
    nameCell(model),
    count(model.copies),
    ...weightCells(model.weight),
  ]);
  const ids = listedModels.map((model) => `row-${model.row}`);
  const more = unlistedModels > 0 ? ` ${count(unlistedModels)} lighter ones are not listed.` : "";
  return card(
    "Models",
    figureTable(["Model", "Copies", ...WEIGHT_HEADINGS], rows, ids),
    note(`The figures are those of one copy.${more}`),
  );
}

/** @param {api.Schemas["ListedModel"]} listed */
function nameCell({ model, lot, row, isBlocked, note: remark }) {
  const withoutPage = lot === BRICK_BUILT_LOT ? `Row ${row}` : `Prebuilt, LOT ${lot}`;
  return box(
    "",
    model ? link(`#/items/model/${model}`, model) : withoutPage,
    " ",
    isBlocked ? stateLabel("failed", "blocked") : null,
    remark ? note(sentence(remark)) : null,
  );
}
