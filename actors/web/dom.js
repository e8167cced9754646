// Building the page. Text only ever becomes text nodes, so a player's name cannot become markup.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flatMap((child) => child || []));
  return made;
}

/** @param {string} className @param {...Child} children */
export const box = (className, ...children) => element("div", { className }, ...children);

/** @param {string} title @param {...Child} children */
export const card = (title, ...children) =>
  element("section", { className: "card" }, element("h2", {}, title), ...children);

/** @param {...Child} children */
export const note = (...children) => element("p", { className: "quiet" }, ...children);

/** @param {string} text */
export const problem = (text) => element("p", { className: "problem" }, text);

/** @param {string} state */
export const stateLabel = (state) => element("span", { className: `state ${state}` }, state);

/** @param {string[]} headings @param {Child[][]} rows */
export function table(headings, rows) {
  const head = element(
    "tr",
    {},
    ...headings.map((heading) => element("th", { scope: "col" }, heading)),
  );
  const body = rows.map((cells) =>
    element("tr", {}, ...cells.map((cell) => element("td", {}, cell))),
  );
  return box(
    "scroll",
    element("table", {}, element("thead", {}, head), element("tbody", {}, ...body)),
  );
}

/** @param {string} name @param {[value: string, text: string][]} options @param {string} [chosen] */
export function select(name, options, chosen) {
  const made = options.map(([value, text]) =>
    element("option", { value, selected: value === chosen }, text),
  );
  return element("select", { name }, ...made);
}

let toastTimer = 0;

/** @param {string} text */
export function toast(text) {
  const place = document.getElementById("toast");
  place?.replaceChildren(text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => place?.replaceChildren(), 6000);
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * A button that says how its action went.
 * @param {string} text @param {() => Promise<string | undefined>} action
 */
export function actionButton(text, action) {
  const onclick = () =>
    action().then(
      (result) => result && toast(result),
      (error) => toast(messageOf(error)),
    );
  return element("button", { type: "button", onclick }, text);
}
