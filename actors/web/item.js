// The page of one item: its mesh in 3D, its icons, its stats and its downloads.

import * as api from "./api.js";
import { box, card, element, note, problem, stateLabel } from "./dom.js";
import { itemName, moment, ownerName } from "./format.js";
import { itemIcon } from "./item-icon.js";
import { meshCard } from "./item-mesh.js";
import { statsCard } from "./item-stats.js";
import { actionButton } from "./toast.js";

const PENDING_REFRESH_MS = 1000;

/**
 * @param {HTMLElement} main
 * @param {api.ItemKey} key
 * @param {AbortSignal} signal
 */
export async function showItem(main, key, signal) {
  const item = await api.item(key, signal);
  if (item.state === "pending") {
    showAgainWhenSettled(key, signal);
  }

  const heading = element("h1", {}, itemName(item));
  const remakeButton = actionButton("Make again", () => remake(item, signal));
  const summary = box("bar", stateLabel(item.state), ownerAndAttempts(item), remakeButton);
  const sideCards = box("stack", iconCard(item), statsCard(item), downloadCard(item));
  const columns = box("columns", meshCard(item, signal), sideCards);
  main.replaceChildren(heading, summary, box("stack", ...notices(item), columns));
}

/**
 * @param {api.Item} item
 * @param {AbortSignal} signal
 */
async function remake(item, signal) {
  try {
    return await api.remake({ scope: "one", kind: item.kind, id: item.id });
  } finally {
    showAgainWhenSettled(item, signal);
  }
}

/**
 * Asks for the item until it is no longer pending, and then has the page built anew. It gives up
 * when a request fails, as every request does once the page is left.
 * @param {api.ItemKey} key
 * @param {AbortSignal} signal
 */
function showAgainWhenSettled(key, signal) {
  setTimeout(async () => {
    const item = await api.item(key, signal).catch(() => null);
    if (!item) {
      return;
    }
    if (item.state === "pending") {
      showAgainWhenSettled(key, signal);
    } else {
      dispatchEvent(new HashChangeEvent("hashchange"));
    }
  }, PENDING_REFRESH_MS);
}

/** @param {api.Item} item */
function ownerAndAttempts(item) {
  const attempts = `Attempts: ${item.attempts}, the last: ${moment(item.processedAt)}`;
  return element("span", {}, `${ownerName(item)}. ${attempts}.`);
}

/** @param {api.Item} item */
function notices(item) {
  const paragraphs = [];
  if (item.error) {
    paragraphs.push(problem(item.error));
  }
  if (item.state === "done" && !item.stored) {
    paragraphs.push(note("Its files were evicted. They are made again when a player needs them."));
  }
  return paragraphs;
}

/** @param {api.Item} item */
function iconCard(item) {
  const figures = [captioned(itemIcon(item), "Now")];
  if (item.hasPrevious) {
    figures.push(captioned(itemIcon(item, "previous.icon.png"), "Before"));
  }
  return card("Icon", box("bar", ...figures));
}

/**
 * @param {HTMLElement} picture
 * @param {string} caption
 */
function captioned(picture, caption) {
  return element("figure", {}, picture, element("figcaption", { className: "quiet" }, caption));
}

/** @param {api.Item} item */
function downloadCard(item) {
  const links = downloadExtensions(item).map((extension) => downloadLink(item, extension));
  return card("Download", box("bar", ...links));
}

/** @param {api.Item} item */
function downloadExtensions(item) {
  if (item.kind !== "model") {
    return ["glb"];
  }
  return item.stored ? ["lxfml", "nif", "glb"] : ["lxfml"];
}

/**
 * @param {api.Item} item
 * @param {string} extension
 */
function downloadLink(item, extension) {
  const href = `api/${api.itemPath(item)}/model.${extension}`;
  const download = `${item.id}.${extension}`;
  return element("a", { className: "button", href, download }, extension.toUpperCase());
}
