// Going back from an item leads to its place in the list. That place is kept in the list's entry in
// the browser's history.

/**
 * @typedef {object} Place
 * @property {string} href Of the link to the item.
 * @property {number} top How far below the window's top that link was.
 */

/** @param {HTMLElement} results */
export function rememberOpenedItems(results) {
  // The Enter key on a link makes a click too.
  results.addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    if (link) {
      /** @type {Place} */
      const place = { href: link.href, top: link.getBoundingClientRect().top };
      history.replaceState(place, "");
    }
  });
}

export function returnToOpenedItem() {
  /** @type {Place | null} */
  const place = history.state;
  const links = [...document.links].filter((link) => link.closest(".results"));
  const link = links.findLast((link) => link.href === place?.href);
  if (place && link) {
    link.focus({ preventScroll: true });
    scrollBy(0, link.getBoundingClientRect().top - place.top);
  }
}
