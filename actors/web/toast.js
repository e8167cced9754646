// Short messages at the foot of the window, which say how an action went.

import { element } from "./dom.js";
import { messageOf } from "./request.js";

const SHOWN_MS = 6000;

let hideTimer = 0;

/** @param {string} text */
export function toast(text) {
  document.getElementById("toast")?.replaceChildren(text);
  clearTimeout(hideTimer);
  hideTimer = setTimeout(hideToast, SHOWN_MS);
}

export function hideToast() {
  document.getElementById("toast")?.replaceChildren();
}

/**
 * A button that shows the text that its action returns, or the error that it throws. It takes no
 * second click meanwhile. It is not `disabled` for that, which would cost it the keyboard's focus.
 * @param {string} text
 * @param {() => Promise<string | undefined>} action
 */
export function actionButton(text, action) {
  const button = element("button", { type: "button" }, text);
  button.onclick = async () => {
    if (button.ariaBusy || button.ariaDisabled) {
      return;
    }
    button.ariaBusy = "true";
    try {
      const result = await action();
      if (result) {
        toast(result);
      }
    } catch (error) {
      toast(messageOf(error));
    } finally {
      button.ariaBusy = null;
    }
  };
  return button;
}
