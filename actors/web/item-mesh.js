// The card that shows an item's mesh in 3D, with the controls that choose what is shown.

import * as api from "./api.js";
import { box, card, element, label, note, select, setChoices } from "./dom.js";
import { count } from "./format.js";
import { readGlb, trianglesOf } from "./glb.js";
import {
  bakedLight,
  isStoredMesh,
  levelChoices,
  NO_VERSION,
  versionChoices,
} from "./item-mesh-choices.js";
import { patch } from "./patch.js";
import { HOW_TO_ORBIT, Viewer } from "./viewer.js";

/** @import { Mesh } from "./glb.js" */
/** @import { Page } from "./page.js" */

/**
 * All that decides which files are needed.
 * @typedef {object} MeshRequest
 * @property {string} version
 * @property {string} level
 * @property {boolean} isUnlit
 * @property {boolean} needsUnlitTwin Showing the light without the colours takes both meshes.
 * @property {number} madeAt
 */

export class MeshCard {
  #caption = element("p", { id: "caption", role: "status" });
  #version = select("version", []);
  #level = select("level", []);
  #levelLabel = label("Level", this.#level);
  #wireframe = element("input", { type: "checkbox", name: "wireframe" });
  #color = element("input", { type: "checkbox", name: "color", checked: true });
  #light = element("input", { type: "checkbox", name: "light" });
  /** What the operator has asked for. The switch itself shows what is drawn. */
  #wantsLight = true;
  /** @type {api.Item | null} */
  #item = null;
  /** @type {MeshRequest | null} */
  #request = null;
  #key;
  #viewer;
  #whileShown;
  #loader;

  /**
   * @param {Page} page
   * @param {api.ItemKey} key
   */
  constructor(page, key) {
    this.#key = key;
    this.#viewer = new Viewer(page.lifetime);
    this.#loader = page.loaderFor({
      region: this.#viewer.stage,
      load: (signal) => this.#fetch(signal),
      show: ({ mesh, unlitTwin }) => this.#show(mesh, unlitTwin),
      showFailure: (message) => this.#showNothing(message),
      waitsForWorker: true,
    });

    for (const control of [this.#version, this.#level, this.#wireframe, this.#color]) {
      control.onchange = () => this.#followControls();
    }
    this.#light.onchange = () => {
      this.#wantsLight = this.#light.checked;
      this.#followControls();
    };
    const reset = element("button", { type: "button", name: "reset-view" }, "Reset view");
    reset.onclick = () => this.#viewer.resetCamera();

    const switches = box(
      "bar",
      label(this.#wireframe, "Wireframe"),
      label(this.#color, "Colour"),
      label(this.#light, "Baked light"),
      reset,
    );
    this.#whileShown = box("", this.#viewer.stage, switches, note(HOW_TO_ORBIT));
    const lists = box("bar", label("Version", this.#version), this.#levelLabel, this.#caption);
    this.root = card("Mesh", lists, this.#whileShown);
  }

  /** @param {api.Item} item */
  update(item) {
    this.#item = item;
    this.#followControls();
  }

  #followControls() {
    const item = this.#item;
    if (!item) {
      return;
    }
    this.#offerChoices(item);
    const light = this.#setLightSwitch(item);
    this.#viewer.setStyle({ wireframe: this.#wireframe.checked, color: this.#color.checked });

    const version = this.#version.value;
    const request = {
      version,
      level: this.#level.value || "0",
      isUnlit: light === "optional" && !this.#wantsLight,
      needsUnlitTwin: light === "optional" && this.#wantsLight && !this.#color.checked,
      madeAt: isStoredMesh(item, version) ? item.meshMadeAt : 0,
    };
    if (version === NO_VERSION) {
      this.#request = null;
      this.#loader.stop();
      this.#showNothing(whyNothing(this.#version));
    } else if (JSON.stringify(request) !== JSON.stringify(this.#request)) {
      this.#request = request;
      this.#whileShown.hidden = false;
      patch(this.#caption, isStoredMesh(item, version) ? "Loading…" : "Waiting for a worker…");
      this.#loader.loadAnew();
    }
  }

  /** @param {api.Item} item */
  #offerChoices(item) {
    setChoices(this.#version, versionChoices(item), this.#version.value);
    // The same level may have another place in another version.
    const levelNumber = this.#level.selectedOptions[0]?.text;
    const levels = levelChoices(item, this.#version.value);
    setChoices(this.#level, levels, levels.find((level) => level.text === levelNumber)?.value);
    this.#levelLabel.hidden = levels.length === 0;
  }

  /** @param {api.Item} item */
  #setLightSwitch(item) {
    const light = bakedLight(item, this.#version.value, this.#level.value);
    this.#light.disabled = light !== "optional";
    // Light that cannot be told from the colours goes with them.
    const isDrawn = { none: false, fixed: this.#color.checked, optional: this.#wantsLight };
    this.#light.checked = isDrawn[light];
    return light;
  }

  /** @param {AbortSignal} signal */
  async #fetch(signal) {
    const { version, level, isUnlit, needsUnlitTwin } = /** @type {MeshRequest} */ (this.#request);
    /** @param {boolean} unlit */
    const fetchMesh = async (unlit) => {
      const file = `model.glb?version=${version}&level=${level}&unlit=${unlit}`;
      return readGlb(await api.itemFile(this.#key, file, signal));
    };
    const mesh = await fetchMesh(isUnlit);
    return { mesh, unlitTwin: needsUnlitTwin ? await fetchMesh(true) : null };
  }

  /**
   * @param {Mesh} mesh
   * @param {Mesh | null} unlitTwin
   */
  #show(mesh, unlitTwin) {
    this.#whileShown.hidden = false;
    this.#viewer.show(mesh, unlitTwin);
    patch(this.#caption, captionOf(mesh));
  }

  /** @param {string} reason */
  #showNothing(reason) {
    this.#whileShown.hidden = true;
    this.#viewer.clear();
    patch(this.#caption, reason);
  }
}

/** @param {HTMLSelectElement} versions */
function whyNothing(versions) {
  const hasAsBuilt = [...versions.options].some((option) => option.value === "built");
  const offer = hasAsBuilt ? " “As built” shows its bricks, and takes a worker for that." : "";
  return `There is no mesh to show.${offer}`;
}

/** @param {Mesh} mesh */
function captionOf(mesh) {
  const { trianglesAsBuilt } = mesh;
  const drawn = trianglesOf(mesh);
  if (trianglesAsBuilt === undefined) {
    return `${count(drawn)} triangles.`;
  }
  const withoutArea = trianglesAsBuilt - drawn;
  const aside = withoutArea > 0 ? `, of which ${count(withoutArea)} have no area` : "";
  return `${count(trianglesAsBuilt)} triangles as built${aside}.`;
}
