// Brings a part of the page up to date by changing only what differs, so that a refresh keeps the
// selected text, the keyboard's focus and the loaded pictures.
//
// Only attributes and text are compared. Controls with listeners or a state of their own belong
// outside what is patched.

/** @import { Child } from "./dom.js" */

/**
 * An element with an `id` is matched by that, wherever it has moved to among its siblings.
 * @param {Element} parent
 * @param {...Child} children What it should contain.
 */
export function patch(parent, ...children) {
  const wanted = [];
  for (const child of children) {
    if (child) {
      wanted.push(typeof child === "string" ? new Text(child) : child);
    }
  }

  const unmatched = new Set(parent.childNodes);
  const result = wanted.map((node) => reuse(node, unmatched) ?? node);
  for (const node of unmatched) {
    node.remove();
  }
  for (const [index, node] of result.entries()) {
    const present = parent.childNodes[index] ?? null;
    if (present !== node) {
      parent.insertBefore(node, present);
    }
  }
}

/**
 * The first of `candidates` that can be made to equal `wanted`, made so and taken out of them.
 * @param {Node} wanted
 * @param {Set<ChildNode>} candidates
 */
function reuse(wanted, candidates) {
  for (const candidate of candidates) {
    if (identityOf(candidate) === identityOf(wanted)) {
      candidates.delete(candidate);
      update(candidate, wanted);
      return candidate;
    }
  }
  return null;
}

/** @param {Node} node */
function identityOf(node) {
  if (node instanceof Element) {
    return node.id || `${node.nodeName}.${node.className}`;
  }
  return node.nodeName;
}

/**
 * @param {Node} present
 * @param {Node} wanted
 */
function update(present, wanted) {
  if (present instanceof HTMLElement && wanted instanceof HTMLElement) {
    if (present instanceof HTMLImageElement && present.complete && present.naturalWidth === 0) {
      // It has failed to load, and getting its address again makes it try once more.
      present.removeAttribute("src");
    }
    copyAttributes(wanted, present);
    patch(present, ...wanted.childNodes);
  } else if (present.nodeValue !== wanted.nodeValue) {
    present.nodeValue = wanted.nodeValue;
  }
}

/**
 * @param {HTMLElement} from
 * @param {HTMLElement} to
 */
function copyAttributes(from, to) {
  for (const name of to.getAttributeNames()) {
    if (!from.hasAttribute(name)) {
      to.removeAttribute(name);
    }
  }
  for (const { name, value } of from.attributes) {
    if (name === "style") {
      // The content security policy forbids setting this attribute, but not its properties.
      to.style.cssText = value;
    } else if (to.getAttribute(name) !== value) {
      to.setAttribute(name, value);
    }
  }
}
