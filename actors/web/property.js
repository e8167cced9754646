// The page of one property: the whole in 3D, its review, its models and its export.
//
// A verdict must be of what the moderator has seen. So when the property changes, the page says so
// and keeps showing it as it was, until it is told to show the change.

import * as api from "./api.js";
import { box, element, link, note, notice, problem } from "./dom.js";
import { ownerName, propertyName } from "./format.js";
import { patch } from "./patch.js";
import { exportCard, logCard, modelsCard, pictureCard } from "./property-cards.js";
import { addressOfOwner, privacyName, verdictLabel } from "./property-labels.js";
import { ReviewCard } from "./property-review.js";
import { NOT_FOUND, RequestFailure } from "./request.js";
import { SceneView } from "./scene-view.js";
import { toast } from "./toast.js";

/** @import { Page } from "./page.js" */

const REFRESH_MS = 3000;
/** The answer for a large property is large too, so it is asked for less often. */
const REFRESH_MS_PER_MODEL = 5;
const CHANGED =
  "This property has changed since it was drawn here, or has had a verdict. No verdict is taken " +
  "until you have seen it as it is now. ";

/**
 * @param {Page} page
 * @param {string} id
 */
export function showProperty(page, id) {
  page.show("Property", new PropertyView(page, id).root);
}

class PropertyView {
  #summary = box("", note("Loading…"));
  #changed = element(
    "p",
    { className: "problem", id: "changed", role: "alert", hidden: true },
    CHANGED,
  );
  #models = box("");
  #sideCards = box("stack");
  /** @type {api.Property | null} */
  #shown = null;
  #takesNextAnswer = true;
  #page;
  #scene;
  #review;
  #details;
  #loader;

  /**
   * @param {Page} page
   * @param {string} id
   */
  constructor(page, id) {
    this.#page = page;
    this.#scene = new SceneView(api.file, page.lifetime, openModel);
    this.#review = new ReviewCard(page.lifetime, {
      isLoaded: () => this.#scene.isComplete,
      hidesModels: () => this.#scene.hidesModels,
      onRecorded: () => this.#showAsItIsNow(),
      onRefused: () => this.#loader.refresh(),
    });
    const showChange = element(
      "button",
      { type: "button", name: "show-change" },
      "Show it as it is now",
    );
    showChange.onclick = () => this.#showAsItIsNow();
    this.#changed.append(showChange);

    this.#details = box(
      "columns property",
      box("card", this.#scene.root),
      box("stack", this.#review.root, this.#sideCards),
      this.#models,
    );
    this.#details.hidden = true;
    this.root = box("", this.#summary, this.#changed, this.#details);
    this.#loader = page.loaderFor({
      region: this.root,
      load: (signal) => api.property(id, signal),
      show: (property) => this.#receive(property),
      showFailure: (message, error) => this.#showFailure(message, error),
      refreshMs: () => REFRESH_MS + REFRESH_MS_PER_MODEL * (this.#shown?.models ?? 0),
    });
    this.#loader.loadAnew();
  }

  #showAsItIsNow() {
    this.#takesNextAnswer = true;
    this.#loader.refresh();
  }

  /** @param {api.Property} property */
  #receive(property) {
    const isAsShown = this.#takesNextAnswer || property.token === this.#shown?.token;
    this.#changed.hidden = isAsShown;
    if (!isAsShown) {
      return;
    }
    this.#takesNextAnswer = false;
    this.#shown = property;
    this.#details.hidden = false;
    this.#page.setTitle(propertyName(property));
    patch(this.#summary, ...summaryOf(property));
    patch(this.#models, modelsCard(property));
    patch(this.#sideCards, pictureCard(property), exportCard(property), logCard(property));
    this.#review.show(property);
    this.#scene.show(property.scene);
  }

  /**
   * @param {string} message
   * @param {unknown} error
   */
  #showFailure(message, error) {
    this.#takesNextAnswer = true;
    this.#changed.hidden = true;
    this.#details.hidden = true;
    this.#review.show(null);
    const isUnknown = error instanceof RequestFailure && error.status === NOT_FOUND;
    const unknown =
      "The game database has no such property. It was deleted, or its address is mistyped.";
    patch(this.#summary, isUnknown ? problem(unknown) : note(message));
  }
}

/** @param {api.Property} property */
function summaryOf(property) {
  const account = property.account ? ` (account ${property.account})` : "";
  const facts = element(
    "p",
    {},
    verdictLabel(property),
    ` ${privacyName(property)}, on ${property.world}. Owner: `,
    link(addressOfOwner(property.ownerId), ownerName(property)),
    `${account}. Id: ${property.id}.`,
  );
  const description = property.description ? element("blockquote", {}, property.description) : null;
  return [facts, description, renamingNotice(property), ...property.notes.map(notice)];
}

/** @param {api.Property} property */
function renamingNotice({ isRenamed, approvedAs }) {
  if (!isRenamed || !approvedAs) {
    return null;
  }
  const description = approvedAs.description
    ? `the description “${approvedAs.description}”`
    : "no description";
  return notice(
    `It was approved as “${approvedAs.name}”, with ${description}. The game keeps an approval ` +
      "through a renaming. The gallery shows the approved name until you approve the new one.",
  );
}

/**
 * @param {string | undefined} modelId
 * @param {MouseEvent} event
 */
function openModel(modelId, event) {
  if (!modelId) {
    toast("That is a prebuilt model, or one whose bricks are lost, so it has no page.");
  } else if (event.ctrlKey || event.metaKey) {
    open(`#/items/model/${modelId}`);
  } else {
    location.hash = `#/items/model/${modelId}`;
  }
}
