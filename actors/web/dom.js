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

/** @param {string} state */
export function stateLabel(state) {
  return element("span", { className: `state ${state}` }, state);
}

/**
 * @param {string[]} headings
 * @param {Child[][]} rows
 */
export function table(headings, rows) {
  const headingCells = headings.map((heading) => element("th", { scope: "col" }, heading));
  const head = element("thead", {}, element("tr", {}, ...headingCells));
  const body = element("tbody", {}, ...rows.map(tableRow));
  return box("scroll", element("table", {}, head, body));
}

/** @param {Child[]} contents */
function tableRow(contents) {
  const cells = contents.map((content) => element("td", {}, content));
  return element("tr", {}, ...cells);
}

/**
 * @param {string} name
 * @param {Choice[]} choices
 * @param {string} [chosenValue] Without it, the first choice is selected.
 */
export function select(name, choices, chosenValue) {
  const options = choices.map(({ value, text }) =>
    element("option", { value, selected: value === chosenValue }, text),
  );
  return element("select", { name }, ...options);
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
