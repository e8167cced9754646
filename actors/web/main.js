// Picks the page by the address's fragment.

import { LoginNeeded, logIn } from "./api.js";
import { box, element, messageOf, note, problem, toast } from "./dom.js";
import { showItem } from "./item.js";
import { showItems } from "./items.js";
import { showOverview } from "./overview.js";
import { showSettings } from "./settings.js";

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
let leaving = new AbortController();

async function route() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const [path = "", query] = location.hash.replace(/^#\/?/, "").split("?");
  const [page = "", kind, id] = path.split("/");
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.getAttribute("href") === `#/${page}` ? "page" : null;
  }
  try {
    if (page === "items" && kind && id) await showItem(main, { kind, id }, signal);
    else if (page === "items") await showItems(main, new URLSearchParams(query), signal);
    else if (page === "settings") await showSettings(main, signal);
    else await showOverview(main, signal);
  } catch (error) {
    if (signal.aborted) return;
    if (error instanceof LoginNeeded) showLogin();
    else
      main.replaceChildren(
        element("h1", {}, "This page cannot be shown"),
        problem(messageOf(error)),
      );
  }
}

function showLogin() {
  const key = element("input", {
    type: "password",
    name: "key",
    autocomplete: "current-password",
    required: true,
  });
  const form = element(
    "form",
    {},
    box("bar", element("label", {}, "Key", key), element("button", {}, "Log in")),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    logIn(key.value).then(route, (error) => toast(messageOf(error)));
  };
  main.replaceChildren(
    element("h1", {}, "Log in"),
    note("The key is the setting console_key."),
    form,
  );
  key.focus();
}

function setUpTheme() {
  const root = document.documentElement.dataset;
  root.theme = localStorage.getItem("theme") ?? "";
  document.getElementById("theme")?.addEventListener("click", () => {
    const isDark = root.theme
      ? root.theme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;
    root.theme = isDark ? "light" : "dark";
    localStorage.setItem("theme", root.theme);
  });
}

setUpTheme();
addEventListener("hashchange", () => {
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
  route();
});
route();
