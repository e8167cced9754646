// The console's entry point. It picks the page by the fragment of the address, such as #/items.

import { LoginNeeded } from "./api.js";
import { element, messageOf, problem } from "./dom.js";
import { showItem } from "./item.js";
import { showItems } from "./items.js";
import { showLogin } from "./login.js";
import { showOverview } from "./overview.js";
import { showSettings } from "./settings.js";
import { setUpTheme } from "./theme.js";

/**
 * The parts of `#/<page>/<kind>/<id>?<query>`. A part that the address lacks is empty.
 * @typedef {object} Route
 * @property {string} page
 * @property {string} kind
 * @property {string} id
 * @property {URLSearchParams} query
 */

const main = /** @type {HTMLElement} */ (document.querySelector("main"));

/** Aborted when the page is left, which ends its requests and timers. */
let pageLifetime = new AbortController();

setUpTheme();
addEventListener("hashchange", () => {
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
  showCurrentPage();
});
showCurrentPage();

async function showCurrentPage() {
  pageLifetime.abort();
  pageLifetime = new AbortController();
  const signal = pageLifetime.signal;

  const route = parseRoute(location.hash);
  markCurrentLink(route.page);
  try {
    await showPage(route, signal);
  } catch (error) {
    if (!signal.aborted) {
      showError(error);
    }
  }
}

/**
 * @param {string} fragment
 * @returns {Route}
 */
function parseRoute(fragment) {
  const [path = "", query] = fragment.replace(/^#\/?/, "").split("?");
  const [page = "", kind = "", id = ""] = path.split("/");
  return { page, kind, id, query: new URLSearchParams(query) };
}

/** @param {string} page */
function markCurrentLink(page) {
  for (const link of document.querySelectorAll("nav a")) {
    const isCurrent = link.getAttribute("href") === `#/${page}`;
    link.ariaCurrent = isCurrent ? "page" : null;
  }
}

/**
 * @param {Route} route
 * @param {AbortSignal} signal
 */
function showPage({ page, kind, id, query }, signal) {
  if (page === "items" && kind && id) {
    return showItem(main, { kind, id }, signal);
  }
  if (page === "items") {
    return showItems(main, query, signal);
  }
  if (page === "settings") {
    return showSettings(main, signal);
  }
  return showOverview(main, signal);
}

/** @param {unknown} error */
function showError(error) {
  if (error instanceof LoginNeeded) {
    showLogin(main, showCurrentPage);
    return;
  }
  const heading = element("h1", {}, "This page cannot be shown");
  main.replaceChildren(heading, problem(messageOf(error)));
}
