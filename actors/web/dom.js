// The pieces that pages are built of. Text only ever becomes text nodes, so a player's name cannot
// become markup.

/**
 * A child that is null or empty is left out.
 * @typedef {Node | string | null | undefined} Child
 */

/**
 * One option of a drop-down list.
 * @typedef {{ value: string, text: string }} Choice
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties = {}, ...children) {
  const created = document.createElement(tag);
  Object.assign(created, properties);
  for (const child of children) {
    if (child) {
      created.append(child);
    }
  }
  return created;
}

/**
 * @param {string} className
 * @param {...Child} children
 */
export function box(className, ...children) {
  return element("div", { className }, ...children);
}

/**
 * @param {string} title
 * @param {...Child} children
 */
export function card(title, ...children) {
  return element("section", { className: "card" }, element("h2", {}, title), ...children);
}

/** @param {...Child} children A control and its text, in the order in which they are shown. */
export function label(...children) {
  return element("label", {}, ...children);
}

/** @param {string} text */
export function note(text) {
  return element("p", { className: "quiet" }, text);
}

/** @param {string} text */
export function problem(text) {
  return element("p", { className: "problem" }, text);
}

/** @param {string} text */
export function notice(text) {
  return element("p", { className: "notice" }, text);
}

/**
 * @param {string} state
 * @param {string} [text]
 */
export function stateLabel(state, text = state) {
  return element("span", { className: `state ${state}` }, text);
}

/**
 * @param {string} href
 * @param {string} text
 */
export function link(href, text) {
  return element("a", { href }, text);
}

/**
 * @param {Child[]} headings
 * @param {Child[][]} rows
 * @param {string[]} [rowIds] With them, a refresh knows a row that has moved.
 */
export function table(headings, rows, rowIds = []) {
  const headingCells = headings.map((heading) => element("th", { scope: "col" }, heading));
  const head = element("thead", {}, element("tr", {}, ...headingCells));
  const body = element("tbody");
  for (const [index, contents] of rows.entries()) {
    body.append(tableRow(contents, rowIds[index]));
  }
  return box("scroll", element("table", {}, head, body));
}

/**
 * @param {Child[]} contents
 * @param {string | undefined} id
 */
function tableRow(contents, id) {
  const cells = contents.map((content) => element("td", {}, content));
  return element("tr", id ? { id } : {}, ...cells);
}

/**
 * @param {string} name
 * @param {Choice[]} choices
 * @param {string} [chosenValue] Without it, the first choice is selected.
 */
export function select(name, choices, chosenValue) {
  const list = element("select", { name });
  setChoices(list, choices, chosenValue);
  return list;
}

/**
 * A list whose choices stay the same is left alone, since it may be open.
 * @param {HTMLSelectElement} list
 * @param {Choice[]} choices
 * @param {string} [chosenValue] If it is not among them, the first choice is selected.
 */
export function setChoices(list, choices, chosenValue) {
  const present = [...list.options].map(({ value, text }) => ({ value, text }));
  if (JSON.stringify(present) !== JSON.stringify(choices)) {
    list.replaceChildren(...choices.map(({ value, text }) => element("option", { value }, text)));
  }
  const index = Math.max(
    0,
    choices.findIndex((choice) => choice.value === chosenValue),
  );
  if (list.selectedIndex !== index) {
    list.selectedIndex = index;
  }
}
