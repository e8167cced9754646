// The entry point of a property's page in the public gallery. It puts the 3D view in the place of
// the picture.

import { note } from "./dom.js";
import { RequestFailure } from "./request.js";
import { SceneView } from "./scene-view.js";

const REQUEST_TIMEOUT = 408;
const TOO_MANY_REQUESTS = 429;

const exhibit = /** @type {HTMLElement} */ (document.getElementById("exhibit"));
const lifetime = new AbortController().signal;

const view = new SceneView(fetchFile, lifetime);
if (view.canDraw) {
  await showScene();
} else {
  exhibit.append(note("There is no 3D view, as the browser gives this page no WebGL 2."));
}

async function showScene() {
  try {
    const file = await fetchFile(exhibit.dataset.scene ?? "", lifetime);
    exhibit.replaceChildren(view.root);
    view.show(JSON.parse(new TextDecoder().decode(file)));
  } catch {
    exhibit.append(note("The 3D view cannot be loaded now. Try again in a minute."));
  }
}

/** @type {import("./scene-loader.js").FetchFile} */
async function fetchFile(url, signal) {
  let status;
  try {
    const response = await fetch(url, { signal });
    if (response.ok) {
      return await response.arrayBuffer();
    }
    // These two pass, so they count as no answer.
    if (![REQUEST_TIMEOUT, TOO_MANY_REQUESTS].includes(response.status)) {
      status = response.status;
    }
  } catch {
    // There was no answer.
  }
  throw new RequestFailure("The gallery has not sent the file.", status);
}
