// The page of one item: its mesh in 3D, its icons, its stats and its downloads.

import * as api from "./api.js";
import { box, card, element, link, note, problem, stateLabel } from "./dom.js";
import { itemName, moment } from "./format.js";
import { downloadCard } from "./item-downloads.js";
import { IconTrial } from "./item-icon-trial.js";
import { itemIcon } from "./item-icon.js";
import { MeshCard } from "./item-mesh.js";
import { noticesOf } from "./item-notices.js";
import { PlaceCard } from "./item-place.js";
import { statsCard } from "./item-stats.js";
import { patch } from "./patch.js";
import { NOT_FOUND, RequestFailure } from "./request.js";
import { actionButton } from "./toast.js";

/** @import { Page } from "./page.js" */

const PENDING_REFRESH_MS = 1000;
const REFRESH_MS = 3000;

/**
 * @param {Page} page
 * @param {api.ItemKey} key
 */
export function showItem(page, key) {
  const isKnownKind = key.kind === "model" || key.kind === "modular";
  page.show(isKnownKind ? itemName(key) : "No such item", new ItemView(page, key).root);
}

class ItemView {
  #summary = element("p", {});
  #remakeButton = actionButton("Make again", () => this.#remake());
  #blockButton = actionButton("Block", () => this.#switchBlock());
  #notices = box("", note("Loading…"));
  #sideCards = box("stack");
  /** @type {api.Item | null} */
  #item = null;
  /** Whether the item is pending at this page's request. */
  #hasAsked = false;
  /** Until that request is answered, the server may still give the item as it was. */
  #isAsking = false;
  #key;
  #mesh;
  #iconTrial;
  #place;
  #bar;
  #details;
  #loader;

  /**
   * @param {Page} page
   * @param {api.ItemKey} key
   */
  constructor(page, key) {
    this.#key = key;
    this.#mesh = new MeshCard(page, key);
    this.#iconTrial = new IconTrial(page, key);
    this.#remakeButton.name = "remake";
    this.#blockButton.name = "block";
    const isModel = key.kind === "model";
    this.#place = isModel ? new PlaceCard(page, key) : null;
    this.#bar = box("bar", this.#summary, this.#remakeButton, isModel ? this.#blockButton : null);
    this.#details = box(
      "columns",
      box("stack", this.#mesh.root, this.#iconTrial.root),
      box("stack", this.#place?.root, this.#sideCards),
    );
    this.root = box("", this.#bar, this.#notices, this.#details);
    this.#setHasItem(false);

    this.#loader = page.loaderFor({
      region: this.root,
      load: (signal) => api.item(key, signal),
      show: (item) => {
        if (!this.#isAsking) {
          this.#show(item);
        }
      },
      showFailure: (message, error) => this.#showFailure(message, error),
      refreshMs: () => (this.#item?.state === "pending" ? PENDING_REFRESH_MS : REFRESH_MS),
    });
    this.#loader.loadAnew();
  }

  /** @param {api.Item} item */
  #show(item) {
    this.#item = item;
    this.#setHasItem(true);
    const isPending = item.state === "pending";
    this.#hasAsked &&= isPending;
    patch(this.#remakeButton, isPending ? "Make now" : "Make again");
    this.#remakeButton.ariaDisabled = this.#hasAsked || item.isBeingMade ? "true" : null;

    patch(this.#summary, stateLabel(item.state), ` ${ownerAndAttempts(item)}`);
    patch(this.#notices, ...noticesOf(item));
    patch(this.#sideCards, iconCard(item), statsCard(item), downloadCard(item));
    patch(this.#blockButton, item.isBlocked ? "Unblock" : "Block");
    this.#place?.update(item);
    this.#mesh.update(item);
    this.#iconTrial.update(item);
  }

  /**
   * @param {string} message
   * @param {unknown} error
   */
  #showFailure(message, error) {
    this.#item = null;
    this.#setHasItem(false);
    const isUnknown = error instanceof RequestFailure && error.status === NOT_FOUND;
    patch(this.#notices, ...(isUnknown ? unknownItemNotice(this.#key) : [note(message)]));
  }

  /** @param {boolean} hasItem */
  #setHasItem(hasItem) {
    this.#bar.hidden = !hasItem;
    this.#details.hidden = !hasItem;
  }

  async #switchBlock() {
    const blocks = !this.#item?.isBlocked;
    await api.setBlocked(this.#key, blocks);
    await this.#loader.refresh();
    return blocks ? "The model is blocked." : "The model is served again.";
  }

  async #remake() {
    const before = this.#item;
    if (!before) {
      return undefined;
    }
    this.#isAsking = true;
    this.#hasAsked = true;
    this.#show({ ...before, state: "pending", error: "", outlook: "It is being queued." });
    try {
      await api.remake({ scope: "one", kind: before.kind, id: before.id });
      return undefined;
    } catch (error) {
      this.#hasAsked = false;
      this.#show(before);
      throw error;
    } finally {
      this.#isAsking = false;
      this.#loader.refresh();
    }
  }
}

/** @param {api.Item} item */
function ownerAndAttempts(item) {
  const attempts = `Attempts: ${item.attempts}, the last: ${moment(item.processedAt)}.`;
  return `Owner: ${item.owner || "unknown"}. ${attempts}`;
}

/** @param {api.ItemKey} key */
function unknownItemNotice({ id }) {
  const search = link(`#/items?${new URLSearchParams({ search: id })}`, "Search all items");
  return [
    problem("The game database has no such item. It was deleted, or its address is mistyped."),
    element("p", {}, search, " for this id, or for its owner's name."),
  ];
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
