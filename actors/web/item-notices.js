// What is the matter with an item, and what to do about it.

import * as api from "./api.js";
import { notice, problem } from "./dom.js";
import { moment, sentence } from "./format.js";

const EMPTY =
  "This model has no bricks, so there is nothing to make. Nothing need be done: the game saves " +
  "such a model when a player takes all of its bricks away.";
const FILES_GONE =
  "Its files are gone: they were evicted to keep within ugc_max_storage_mb, or deleted. They are " +
  "made when a player needs them, or now with “Make again”.";
const BLOCKED =
  "It is blocked: this server gives none of its files to the game, the dashboard or the gallery. " +
  "A stock DLU's world still sends the model to the game by itself, so players see it until it " +
  "is taken off its property.";
const CHECK_CLIENT =
  "See that the server reads the same game client as the players have, and press “Make again”.";
const OUTDATED = {
  icon: "Its icon is outdated: the present settings would draw another. “Make again” does that.",
  all: "It was made with other settings, or by another version. “Make again” brings it up to date.",
};

/** @param {api.Item} item */
export function noticesOf(item) {
  return [
    item.isBlocked ? problem(BLOCKED) : null,
    ...stateNotices(item),
    ...flawsOf(item).map(notice),
  ];
}

/** @param {api.Item} item */
function stateNotices(item) {
  switch (item.state) {
    case "pending":
      return pendingNotices(item);
    case "failed":
      return failureNotices(item);
    case "empty":
      return [notice(EMPTY)];
    case "done":
      if (!item.stored) {
        return [notice(FILES_GONE)];
      }
      return item.outdated ? [notice(OUTDATED[item.outdated])] : [];
  }
}

/** @param {api.Item} item */
function pendingNotices({ outlook, stored, error }) {
  const meanwhile = stored ? " Meanwhile its earlier files are shown and served." : "";
  const notices = [notice(`${outlook ?? ""}${meanwhile}`)];
  if (error) {
    notices.push(problem(`The last attempt failed, and it is tried again. ${sentence(error)}`));
  }
  return notices;
}

/** @param {api.Item} item */
function failureNotices({ error, stored, meshMadeAt, iconMadeAt }) {
  const reason = sentence(error || "no reason was recorded");
  const remedy = "It is not tried again by itself: mend the cause, and press “Make again”.";
  const notices = [problem(`It could not be made. ${reason} ${remedy}`)];
  if (stored) {
    const time = moment((meshMadeAt || iconMadeAt) / 1000);
    notices.push(notice(`Its picture and its figures are of the earlier success, on ${time}.`));
  }
  return notices;
}

/**
 * What its files leave out, or had to change.
 * @param {api.Item} item
 */
function flawsOf({ stats, moduleNotes }) {
  const flaws = moduleNotes.map((text) => `Not all of it is shown: ${text}. ${CHECK_CLIENT}`);
  if (stats?.missingDesigns) {
    const designs = stats.missingDesigns.join(", ");
    flaws.push(`Bricks are left out, since the game client lacks these designs: ${designs}.`);
  }
  if (stats?.unknownColors) {
    const colors = stats.unknownColors.join(", ");
    flaws.push(`Bricks are black, since the game client lacks these colours: ${colors}.`);
  }
  return [...flaws, ...(stats?.notes ?? []).map(sentence)];
}
