// The page of one zone: its map, its set, how that differs from the client's, its backups and its lock.

import * as api from "./api.js";
import { box, card, element, label, note, notice, problem } from "./dom.js";
import { sentence, zoneName } from "./format.js";
import { patch } from "./patch.js";
import { messageOf } from "./request.js";
import { toast } from "./toast.js";
import { backupsCard, changeNotice, differenceParts, lockCard, setCard } from "./zone-cards.js";
import { UploadCard } from "./zone-upload.js";

/** @import { Page } from "./page.js" */

const REFRESH_MS = 2000;

/** What the operator is asked first, for the actions that change what worlds load. */
const QUESTIONS = new Map([
  [
    "restore",
    "Put this backup in the place of the zone's files? The present set becomes a backup.",
  ],
  ["clear", "Give the zone the client's files again? The present set becomes a backup."],
  ["goOn", "Change the files now, while players are in the zone?"],
]);

/**
 * @param {Page} page
 * @param {string} id
 */
export function showZone(page, id) {
  page.show("Zone", new ZoneView(page, id).root);
}

class ZoneView {
  #summary = box("", note("Loading…"));
  #map = box("card");
  #difference = box("");
  #sideCards = box("stack");
  #despiteLock = element("input", { type: "checkbox", name: "despite-lock" });
  #despiteLockLabel = label(this.#despiteLock, "Change it whoever holds the lock");
  #despitePlayers = element("input", { type: "checkbox", name: "despite-players" });
  /**
   * The id of the set that the map and the difference are of; empty for none.
   * @type {string | null}
   */
  #shownSet = null;
  #isActing = false;
  #id;
  #page;
  #upload;
  #details;
  #loader;
  #differenceLoader;

  /**
   * @param {Page} page
   * @param {string} id
   */
  constructor(page, id) {
    this.#id = id;
    this.#page = page;
    this.#upload = new UploadCard(id, {
      insistence: () => this.#insistence(),
      onPublished: () => this.#loader.refresh(),
    });
    const despitePlayersLabel = label(this.#despitePlayers, "Do not wait for players to leave");
    this.#details = box(
      "",
      box("bar", despitePlayersLabel, this.#despiteLockLabel),
      box(
        "columns",
        box("stack", this.#map, card("Difference from the client's", this.#difference)),
        box("stack", this.#upload.root, this.#sideCards),
      ),
    );
    this.#details.hidden = true;
    this.root = box("zones", this.#summary, this.#details);
    // The buttons are in parts that are patched, and so have no listeners of their own.
    this.root.onclick = ({ target }) => {
      if (target instanceof HTMLButtonElement && target.classList.contains("zone-action")) {
        this.#act(target.name, target.value);
      }
    };

    this.#differenceLoader = page.loaderFor({
      region: this.#difference,
      load: (signal) => api.zoneDifference(id, signal),
      show: (difference) => patch(this.#difference, ...differenceParts(difference)),
      waitsForWorker: true,
    });
    this.#loader = page.loaderFor({
      region: this.root,
      load: (signal) => api.zone(id, signal),
      show: (details) => this.#show(details),
      showFailure: (message) => {
        this.#details.hidden = true;
        patch(this.#summary, problem(message));
      },
      refreshMs: () => REFRESH_MS,
    });
    this.#loader.loadAnew();
  }

  /** @param {api.ZoneDetails} details */
  #show({ zone, backups, mapLegend }) {
    const twins = zone.zoneIds.filter((id) => id !== zone.id);
    this.#page.setTitle(zoneName(zone));
    this.#details.hidden = false;
    const twinsText = `These zones load the same files, and change with it: ${twins.join(", ")}.`;
    patch(
      this.#summary,
      note(zone.path),
      zone.problem && problem(sentence(zone.problem)),
      twins.length > 0 ? notice(twinsText) : null,
      zone.latestChange && changeNotice(zone.latestChange),
    );
    patch(this.#sideCards, setCard(zone), backupsCard(backups), lockCard(zone.lock));
    this.#upload.setFolder(zone.path.slice(0, zone.path.lastIndexOf("/")));
    this.#despiteLockLabel.hidden = zone.lock !== null && zone.lock.holder === null;

    const setId = zone.set?.id ?? "";
    if (setId !== this.#shownSet) {
      this.#shownSet = setId;
      const src = `api/zones/${zone.id}/map.png?set=${encodeURIComponent(setId)}`;
      const picture = element("img", { src, className: "map", alt: "The zone from above" });
      const fullSize = element("a", { href: src, target: "_blank" }, picture);
      this.#map.replaceChildren(fullSize, note(mapLegend));
      this.#differenceLoader.loadAnew();
    }
  }

  #insistence() {
    return new URLSearchParams({
      despiteLock: String(this.#despiteLock.checked && !this.#despiteLockLabel.hidden),
      ifPlayersPresent: this.#despitePlayers.checked ? "move" : "hold",
    });
  }

  /**
   * @param {string} action
   * @param {string} id Of a backup or a held change.
   */
  async #act(action, id) {
    const question = QUESTIONS.get(action);
    if (this.#isActing || (question && !confirm(question))) {
      return;
    }
    this.#isActing = true;
    const outcome = await this.#send(action, id);
    await this.#loader.refresh();
    // Only now, so that a click which follows it is not taken for a second one.
    toast(outcome);
    this.#isActing = false;
  }

  /**
   * @param {string} action
   * @param {string} id
   * @returns {Promise<string>} What has come of it.
   */
  async #send(action, id) {
    try {
      const command = /** @type {api.Schemas["ZoneCommand"]} */ ({ action, id });
      const status = await api.changeZone(this.#id, command, this.#insistence());
      return status?.state === "held" ? "It waits for the players to leave." : "Done.";
    } catch (error) {
      return messageOf(error);
    }
  }
}
