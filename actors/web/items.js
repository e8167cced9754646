// The page of all models, cars and rockets, and the form that filters them.

import { box, element, label, messageOf, problem, select } from "./dom.js";
import { fetchResults } from "./items-results.js";

const TYPING_PAUSE_MS = 250;

const KIND_CHOICES = [
  { value: "", text: "All" },
  { value: "model", text: "Models" },
  { value: "modular", text: "Cars and rockets" },
];
const STATE_CHOICES = [
  { value: "", text: "All" },
  { value: "pending", text: "Pending" },
  { value: "done", text: "Done" },
  { value: "failed", text: "Failed" },
  { value: "empty", text: "Empty" },
];
const VIEW_CHOICES = [
  { value: "", text: "Gallery" },
  { value: "list", text: "List" },
];

/**
 * @param {HTMLElement} main
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 */
export async function showItems(main, query, signal) {
  const form = filterForm(query);
  const results = box("results", ...(await fetchResults(query, signal)));
  main.replaceChildren(element("h1", {}, "Items"), form, results);

  let latestQuery = query;
  onFilterChange(form, async () => {
    const newQuery = queryOf(form);
    if (signal.aborted || String(newQuery) === String(latestQuery)) {
      return;
    }
    latestQuery = newQuery;
    // Unlike a navigation, this leaves the form as it is, with the keyboard's focus.
    history.replaceState(null, "", `#/items?${newQuery}`);
    const content = await fetchResultsOrProblem(newQuery, signal);
    if (latestQuery === newQuery) {
      results.replaceChildren(...content);
    }
  });
}

/** @param {URLSearchParams} query */
function filterForm(query) {
  const search = element("input", {
    type: "search",
    name: "search",
    value: query.get("search") ?? "",
    placeholder: "Id or owner",
  });
  const form = element(
    "form",
    { className: "bar", role: "search" },
    label("Search", search),
    label("Kind", select("kind", KIND_CHOICES, query.get("kind") ?? "")),
    label("State", select("state", STATE_CHOICES, query.get("state") ?? "")),
    label("View", select("view", VIEW_CHOICES, query.get("view") ?? "")),
  );
  form.onsubmit = (event) => event.preventDefault();
  return form;
}

/**
 * Calls `listener` at once after a choice from a list, and after a pause in typing.
 * @param {HTMLFormElement} form
 * @param {() => void} listener
 */
function onFilterChange(form, listener) {
  let timer = 0;
  /** @param {Event} event */
  const schedule = (event) => {
    const isTyping = event.target instanceof HTMLInputElement;
    clearTimeout(timer);
    timer = setTimeout(listener, isTyping ? TYPING_PAUSE_MS : 0);
  };
  form.oninput = schedule;
  form.onchange = schedule;
}

/**
 * The form's fields that are not empty.
 * @param {HTMLFormElement} form
 */
function queryOf(form) {
  const query = new URLSearchParams();
  for (const [name, value] of new FormData(form)) {
    if (value) {
      query.append(name, String(value));
    }
  }
  return query;
}

/**
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 */
async function fetchResultsOrProblem(query, signal) {
  try {
    return await fetchResults(query, signal);
  } catch (error) {
    return [problem(messageOf(error))];
  }
}
