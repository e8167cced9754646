// The console's entry point. It picks the page by the fragment of the address, such as #/items.

import { element, link } from "./dom.js";
import { showHeavy } from "./heavy.js";
import { showItem } from "./item.js";
import { showItems } from "./items.js";
import { logOutButton, showLogin } from "./login.js";
import { showOverview } from "./overview.js";
import { Page } from "./page.js";
import { showProperties } from "./properties.js";
import { showProperty } from "./property.js";
import { logInEvents, serverEvents } from "./request.js";
import { showSettings } from "./settings.js";
import { setUpTheme } from "./theme.js";
import { hideToast } from "./toast.js";
import { showZone } from "./zone.js";
import { showZones } from "./zones.js";

/**
 * The parts of `#/<section>/<kind>/<id>?<query>`. A part that the address lacks is empty. A
 * property or a zone has no kind, so its id stands in that place.
 * @typedef {object} Route
 * @property {string} section
 * @property {string} kind
 * @property {string} id
 * @property {URLSearchParams} query
 */

const main = /** @type {HTMLElement} */ (document.querySelector("main"));

let pageLifetime = new AbortController();
let isAskingForKey = false;

// A page has no content yet at the moment when the browser would scroll it.
history.scrollRestoration = "manual";
setUpTheme();
document.getElementById("tools")?.append(logOutButton());
logInEvents.addEventListener("needed", askForKey);
serverEvents.addEventListener("has-zones", () => {
  document.getElementById("zones-link")?.removeAttribute("hidden");
});
addEventListener("hashchange", goToCurrentPage);
showCurrentPage();

function goToCurrentPage() {
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
  showCurrentPage();
}

/** The address stays, so that logging in leads back to it. */
function askForKey() {
  if (!isAskingForKey) {
    isAskingForKey = true;
    showLogin(newPage(), goToCurrentPage);
  }
}

function newPage() {
  pageLifetime.abort();
  hideToast();
  pageLifetime = new AbortController();
  return new Page(main, pageLifetime.signal);
}

function showCurrentPage() {
  isAskingForKey = false;
  const page = newPage();
  const { section, kind, id, query } = parseRoute(location.hash);
  markCurrentLink(section);
  if (section === "") {
    showOverview(page);
  } else if (section === "items" && kind && id) {
    showItem(page, { kind, id });
  } else if (section === "items" && !kind) {
    showItems(page, query);
  } else if (section === "properties" && !kind) {
    showProperties(page, query);
  } else if (section === "properties" && !id) {
    showProperty(page, kind);
  } else if (section === "heavy") {
    showHeavy(page, query);
  } else if (section === "zones" && !kind) {
    showZones(page);
  } else if (section === "zones" && !id) {
    showZone(page, kind);
  } else if (section === "settings") {
    showSettings(page);
  } else {
    const way = element(
      "p",
      {},
      "The console has no page at this address. ",
      link("#/", "Overview"),
    );
    page.show("No such page", way);
  }
}

/**
 * @param {string} fragment
 * @returns {Route}
 */
function parseRoute(fragment) {
  const [path = "", query] = fragment.replace(/^#\/?/, "").split("?");
  const [section = "", kind = "", id = ""] = path.split("/");
  return { section, kind, id, query: new URLSearchParams(query) };
}

/** @param {string} section */
function markCurrentLink(section) {
  for (const link of document.querySelectorAll("nav a")) {
    const isCurrent = link.getAttribute("href") === `#/${section}`;
    link.ariaCurrent = isCurrent ? "page" : null;
  }
}
