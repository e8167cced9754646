// What the list of properties and a property's own page both show.

import * as api from "./api.js";
import { element, stateLabel } from "./dom.js";

const VERDICTS = {
  approved: { state: "done", text: "approved" },
  rejected: { state: "failed", text: "rejected" },
  awaiting: { state: "pending", text: "awaiting review" },
  unreviewed: { state: "empty", text: "not reviewed" },
};
const PRIVACIES = { private: "Private", friends: "Friends only", public: "Public" };

/** @param {api.PropertyRow} property */
export function verdictLabel({ verdict, isRenamed }) {
  if (isRenamed) {
    return stateLabel("pending", "renamed since approval");
  }
  return stateLabel(VERDICTS[verdict].state, VERDICTS[verdict].text);
}

/** @param {api.PropertyRow} property */
export function privacyName({ privacy }) {
  return PRIVACIES[privacy];
}

/** @param {api.PropertyRow} property */
export function pictureOf({ id, pictureVersion }) {
  if (!pictureVersion) {
    return element("span", { className: "picture" }, "No picture yet");
  }
  const src = `api/${api.propertyPath(id)}/picture.png?version=${pictureVersion}`;
  return element("img", { className: "picture", src, alt: "", loading: "lazy" });
}

/** @param {string} ownerId */
export function addressOfOwner(ownerId) {
  return `#/properties?${new URLSearchParams({ owner: ownerId })}`;
}

/**
 * @param {string} ownerId
 * @param {string} text
 */
export function ownersExportLink(ownerId, text) {
  return exportLink(`players/${encodeURIComponent(ownerId)}`, text, "export-player");
}

/**
 * The server names the file.
 * @param {string} path Under `/api/`.
 * @param {string} text
 * @param {string} id
 */
export function exportLink(path, text, id) {
  const href = `api/${path}/export.zip`;
  return element("a", { className: "button", id, href, download: "" }, text);
}
