// The form above a list: a search field, and whatever else narrows the list down.

import { element, label } from "./dom.js";

const TYPING_PAUSE_MS = 250;

/**
 * @param {URLSearchParams} query
 * @param {string} placeholder
 * @param {...HTMLElement} controls
 */
export function searchForm(query, placeholder, ...controls) {
  const value = query.get("search") ?? "";
  const search = element("input", { type: "search", name: "search", value, placeholder });
  const form = element(
    "form",
    { className: "bar", role: "search" },
    label("Search", search),
    ...controls,
  );
  form.onsubmit = (event) => event.preventDefault();
  return form;
}

/**
 * Calls `listener` at once after a choice from a list, and after a pause in typing.
 * @param {HTMLFormElement} form
 * @param {() => void} listener
 */
export function onFilterChange(form, listener) {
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

/** @param {HTMLFormElement} form */
export function filledFields(form) {
  const query = new URLSearchParams();
  for (const [name, value] of new FormData(form)) {
    if (value) {
      query.append(name, String(value));
    }
  }
  return query;
}
