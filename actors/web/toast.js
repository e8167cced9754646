// Short messages at the foot of the window, which say how an action went.

import { element, messageOf } from "./dom.js";

const SHOWN_MS = 6000;

let hideTimer = 0;

/** @param {string} text */
export function toast(text) {
  const place = document.getElementById("toast");
  place?.replaceChildren(text);
  clearTimeout(hideTimer);
  hideTimer = setTimeout(() => place?.replaceChildren(), SHOWN_MS);
}

/**
 * A button that shows the text that its action returns, or the error that it throws.
 * @param {string} text
 * @param {() => Promise<string | undefined>} action
 */
export function actionButton(text, action) {
  const button = element("button", { type: "button" }, text);
  button.onclick = async () => {
    try {
      const result = await action();
      if (result) {
        toast(result);
      }
    } catch (error) {
      toast(messageOf(error));
    }
  };
  return button;
}
