// The card with which a zone's files are tried and published.

import * as api from "./api.js";
import { box, card, element, label, note, notice, problem } from "./dom.js";
import { counted, sentence } from "./format.js";
import { messageOf } from "./request.js";
import { differenceParts, fileName } from "./zone-cards.js";

/**
 * @typedef {object} Host
 * @property {() => URLSearchParams} insistence
 * @property {() => void} onPublished
 */

export class UploadCard {
  #files = element("input", {
    type: "file",
    name: "files",
    multiple: true,
    accept: ".luz,.lvl,.lutriggers,.raw",
    ariaLabel: "The zone's files",
  });
  #note = element("input", { type: "text", name: "note", maxLength: 500 });
  #result = element("div", { id: "upload-result", role: "status" });
  #folder = "";
  #isSending = false;
  #id;
  #host;

  /**
   * @param {string} id
   * @param {Host} host
   */
  constructor(id, host) {
    this.#id = id;
    this.#host = host;
    const tryOut = element("button", { type: "button", name: "dry-run" }, "Dry run");
    const publish = element("button", { type: "button", name: "publish" }, "Publish");
    tryOut.onclick = () => this.#send(true);
    publish.onclick = () => this.#send(false);
    this.#files.onchange = () => this.#result.replaceChildren();
    this.root = card(
      "Upload",
      note("Choose the .luz and every edited file. They replace the current set as a whole."),
      this.#files,
      box("bar", label("Note", this.#note)),
      box("bar", tryOut, publish),
      this.#result,
    );
  }

  /** @param {string} folder The zone's, from `res/maps`. */
  setFolder(folder) {
    this.#folder = folder;
  }

  /** @param {boolean} isDryRun */
  async #send(isDryRun) {
    if (this.#isSending) {
      return;
    }
    const files = [...(this.#files.files ?? [])];
    if (files.length === 0) {
      // After a publish, this is a second click, and its result stays.
      if (!this.#result.hasChildNodes()) {
        this.#result.replaceChildren(problem("Choose the files first."));
      }
      return;
    }
    const form = new FormData();
    form.append("dryRun", String(isDryRun));
    form.append("note", this.#note.value);
    for (const file of files) {
      form.append("file", file, `${this.#folder}/${file.name}`);
    }

    this.#isSending = true;
    this.#result.replaceChildren(note("Sending and checking…"));
    try {
      const outcome = await api.uploadZone(this.#id, form, this.#host.insistence());
      this.#result.replaceChildren(box("", ...outcomeParts(outcome)));
      if (outcome.status) {
        this.#files.value = "";
        this.#note.value = "";
        this.#host.onPublished();
      }
    } catch (error) {
      const hint = "If a file was saved again after you chose it, choose it anew.";
      this.#result.replaceChildren(problem(messageOf(error)), note(hint));
    }
    this.#isSending = false;
  }
}

/** @param {api.Schemas["ZoneUploadOutcome"]} outcome */
function outcomeParts({ report, difference, warnings, status }) {
  const files = counted(report.files.length, "file", "files");
  let verdict = `The set of ${files} passes. Nothing was changed.`;
  if (!report.ok) {
    verdict = "The set is refused, and nothing was changed.";
  } else if (status) {
    verdict = status.state === "held" ? "It passes, and is held." : `Published ${files}.`;
  }
  return [
    element("p", {}, element("strong", {}, verdict)),
    ...report.files.flatMap(findingsOf),
    ...warnings.map((warning) => notice(sentence(warning))),
    ...(difference ? differenceParts(difference) : []),
  ];
}

/** @param {api.Schemas["ZoneFileReport"]} file */
function findingsOf({ path, errors, unlistedErrors, warnings }) {
  /** @param {api.Schemas["ZoneProblem"]} finding */
  const describe = ({ offset, message }) => {
    const place = typeof offset === "number" ? `, byte ${offset}` : "";
    return `${fileName(path)}${place}: ${sentence(message)}`;
  };
  return [
    ...errors.map((error) => problem(describe(error))),
    unlistedErrors > 0 ? note(`It has ${unlistedErrors} more errors.`) : null,
    ...warnings.map((warning) => notice(describe(warning))),
  ];
}
