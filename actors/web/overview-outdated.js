// The overview's card that rolls a new look out: what is outdated or gone, and the buttons that have
// it made again.

import * as api from "./api.js";
import { box, card, element, link, note } from "./dom.js";
import { counted } from "./format.js";
import { patch } from "./patch.js";
import { actionButton } from "./toast.js";

/** @import { Page } from "./page.js" */
/** @typedef {api.Schemas["OutdatedCounts"]} Counts */

const REFRESH_MS = 2000;
const EDITS_REFRESH_MS = 5000;
const ALL_QUESTION = "Make every model, car and rocket again? The old files stay served meanwhile.";

/**
 * @param {Page} page
 * @param {() => void} onQueued
 */
export function outdatedCard(page, onQueued) {
  /**
   * @param {string} text
   * @param {"outdated" | "missing" | "all"} scope
   */
  const remakeButton = (text, scope) => {
    const button = actionButton(text, async () => {
      if (scope === "all" && !confirm(ALL_QUESTION)) {
        return undefined;
      }
      const result = await api.remake({ scope });
      loader.refresh();
      onQueued();
      return result;
    });
    button.name = `remake-${scope}`;
    button.hidden = scope !== "all";
    return button;
  };
  const update = remakeButton("Update the outdated", "outdated");
  const restore = remakeButton("Make the missing again", "missing");

  const findings = box("");
  const loader = page.keepLoading({
    region: findings,
    load: api.outdated,
    show: ({ counts }) => {
      patch(findings, ...(counts ? describe(counts) : [note("Counting…")]));
      update.hidden = !counts || counts.whole + counts.iconOnly === 0;
      restore.hidden = !counts || counts.missing === 0;
    },
    refreshMs: () => REFRESH_MS,
  });
  const buttons = box("bar", update, restore, remakeButton("Make all again", "all"));
  return card("Outdated or missing", editsNotice(page), findings, buttons);
}

/**
 * What is outdated goes by the settings in force, which may not be those in the files.
 * @param {Page} page
 */
function editsNotice(page) {
  const region = box("");
  const loader = page.loaderFor({
    region,
    load: api.settings,
    show: ({ edits }) => patch(region, describeEdits(edits)),
    showFailure: () => patch(region),
    refreshMs: () => EDITS_REFRESH_MS,
  });
  loader.loadAnew();
  return region;
}

/** @param {api.SettingList["edits"]} edits */
function describeEdits(edits) {
  const keys = edits.filter((edit) => edit.live).map((edit) => edit.key);
  if (keys.length === 0) {
    return null;
  }
  return element(
    "p",
    { className: "notice" },
    `These edits are not in force, and outdate nothing yet: ${keys.join(", ")}. `,
    link("#/settings", "Reload the settings"),
    " first.",
  );
}

/** @param {Counts} counts */
function describe({ whole, iconOnly, iconsWaiting, missing, countedAt }) {
  /** @param {string} text */
  const finding = (text) => element("p", {}, text);
  const parts = [];
  if (whole > 0) {
    parts.push(finding(`${counted(whole, "item is", "items are")} outdated as a whole.`));
  }
  if (iconOnly > 0) {
    parts.push(finding(`${counted(iconOnly, "item has", "items have")} only an outdated icon.`));
  }
  if (whole + iconOnly > 0) {
    parts.push(note("That means made with other settings, or by another version."));
  }
  if (iconsWaiting > 0) {
    parts.push(finding(`${counted(iconsWaiting, "icon waits", "icons wait")} to be drawn again.`));
  }
  if (missing > 0) {
    parts.push(
      finding(`${counted(missing, "item has", "items have")} no files.`),
      note(
        "Evicted and deleted files are made again when a player asks for them. If the storage is " +
          "full, making them now evicts others.",
      ),
    );
  }
  if (parts.length === 0) {
    parts.push(finding("Every item that is done is stored and up to date."));
  }
  return [...parts, note(`Counted at ${new Date(countedAt * 1000).toLocaleTimeString()}.`)];
}
