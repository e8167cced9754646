// The form that asks for the console's key, and the button that logs out.

import * as api from "./api.js";
import { box, element, label, note } from "./dom.js";
import { logInEvents, messageOf } from "./request.js";
import { actionButton } from "./toast.js";

/** @import { Page } from "./page.js" */

/**
 * @param {Page} page
 * @param {() => void} onLoggedIn
 */
export function showLogin(page, onLoggedIn) {
  const key = element("input", {
    type: "password",
    name: "key",
    autocomplete: "current-password",
    required: true,
  });
  const complaint = element("p", { className: "problem", role: "alert" });
  const form = element("form", {}, box("bar", label("Key", key), element("button", {}, "Log in")));
  form.onsubmit = async (event) => {
    event.preventDefault();
    complaint.replaceChildren();
    try {
      // The server takes the blanks off a setting's value too.
      await api.logIn(key.value.trim());
      onLoggedIn();
    } catch (error) {
      complaint.replaceChildren(messageOf(error));
      key.select();
    }
  };

  const hint = "The key is the setting console_key. A restart or a new key ends every log-in.";
  page.show("Log in", note(hint), form, complaint);
  key.focus();
}

/** It is shown while the browser is logged in. */
export function logOutButton() {
  const button = actionButton("Log out", async () => {
    await api.logOut();
    logInEvents.dispatchEvent(new Event("needed"));
    return undefined;
  });
  button.id = "log-out";
  button.hidden = true;
  for (const type of ["present", "absent", "needed"]) {
    logInEvents.addEventListener(type, () => {
      button.hidden = type !== "present";
    });
  }
  return button;
}
