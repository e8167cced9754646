// Models, cars and rockets as a gallery or a list, a page at a time.

import * as api from "./api.js";
import { box, element, messageOf, note, problem, select, stateLabel, table } from "./dom.js";
import { kindName, moment } from "./format.js";

const TYPING_PAUSE_MS = 250;

/** @param {api.Row} row @param {string} [name] */
export function icon(row, name = "icon.png") {
  if (!row.stored) return box("icon", row.state === "done" ? "evicted" : "no icon");
  const src = `api/${api.itemPath(row)}/${name}?made=${row.processedAt}`;
  return element("img", { className: "icon", src, alt: "", loading: "lazy" });
}

/** @param {HTMLElement} main @param {URLSearchParams} query @param {AbortSignal} signal */
export async function showItems(main, query, signal) {
  /** @param {string} label @param {string} name @param {[string, string][]} options */
  const choice = (label, name, options) =>
    element("label", {}, label, select(name, options, query.get(name) ?? ""));
  const search = element("input", {
    type: "search",
    name: "search",
    value: query.get("search") ?? "",
    placeholder: "Id or owner",
  });
  const form = element(
    "form",
    { className: "bar", role: "search", onsubmit: (event) => event.preventDefault() },
    element("label", {}, "Search", search),
    choice("Kind", "kind", [
      ["", "All"],
      ["model", "Models"],
      ["modular", "Cars and rockets"],
    ]),
    choice("State", "state", [
      ["", "All"],
      ["pending", "Pending"],
      ["done", "Done"],
      ["failed", "Failed"],
      ["empty", "Empty"],
    ]),
    choice("View", "view", [
      ["", "Gallery"],
      ["list", "List"],
    ]),
  );
  const results = box("results");
  results.replaceChildren(...(await page(query, signal)));
  main.replaceChildren(element("h1", {}, "Items"), form, results);

  let [timer, latest] = [0, query];
  const filter = async () => {
    const fields = [...new FormData(form)].map(([name, value]) => [name, String(value)]);
    const own = new URLSearchParams(fields.filter(([, value]) => value));
    if (String(own) === String(latest)) return;
    latest = own;
    // The form stays as it is, and keeps the keyboard's focus.
    history.replaceState(null, "", `#/items?${own}`);
    const content = await page(own, signal).catch((error) => [problem(messageOf(error))]);
    if (latest === own) results.replaceChildren(...content);
  };
  form.oninput = form.onchange = (event) => {
    clearTimeout(timer);
    timer = setTimeout(
      () => signal.aborted || filter(),
      event.target === search ? TYPING_PAUSE_MS : 0,
    );
  };
}

/** @param {URLSearchParams} query @param {AbortSignal} signal */
async function page(query, signal) {
  const { items, next } = await api.items(query, signal);
  /** @param {string} text @param {string} before */
  const pageLink = (text, before) => {
    const target = new URLSearchParams([...query].filter(([name]) => name !== "before"));
    if (before) target.set("before", before);
    return element("a", { className: "button", href: `#/items?${target}` }, text);
  };
  const pages = box(
    "bar",
    query.has("before") && pageLink("First page", ""),
    next && pageLink("Next page", next),
  );
  if (!items.length) return [note("Nothing matches."), pages];
  return [query.get("view") === "list" ? list(items) : box("gallery", ...items.map(tile)), pages];
}

/** @param {api.Row} row */
function tile(row) {
  return element(
    "a",
    { className: "card tile", href: `#/${api.itemPath(row)}`, title: row.error },
    icon(row),
    element("span", {}, row.owner || "Unknown owner"),
    element("span", { className: "quiet" }, stateLabel(row.state), ` ${kindName(row.kind)}`),
    element("span", { className: "quiet id" }, row.id),
    row.error && element("span", { className: "quiet" }, `Attempt ${row.attempts}: ${row.error}`),
  );
}

/** @param {api.Row[]} rows */
function list(rows) {
  const cells = (/** @type {api.Row} */ row) => [
    icon(row),
    element("a", { href: `#/${api.itemPath(row)}` }, row.id),
    kindName(row.kind),
    row.owner,
    stateLabel(row.state),
    String(row.attempts),
    moment(row.processedAt),
    row.error,
  ];
  return box(
    "card",
    table(
      ["Icon", "Id", "Kind", "Owner", "State", "Attempts", "Last attempt", "Reason"],
      rows.map(cells),
    ),
  );
}
