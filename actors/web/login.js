// The form that asks for the console's key.

import { logIn } from "./api.js";
import { box, element, label, messageOf, note } from "./dom.js";
import { toast } from "./toast.js";

/**
 * @param {HTMLElement} main
 * @param {() => void} onLoggedIn
 */
export function showLogin(main, onLoggedIn) {
  const key = element("input", {
    type: "password",
    name: "key",
    autocomplete: "current-password",
    required: true,
  });
  const form = element("form", {}, box("bar", label("Key", key), element("button", {}, "Log in")));
  form.onsubmit = async (event) => {
    event.preventDefault();
    try {
      await logIn(key.value);
      onLoggedIn();
    } catch (error) {
      toast(messageOf(error));
    }
  };

  const heading = element("h1", {}, "Log in");
  main.replaceChildren(heading, note("The key is the setting console_key."), form);
  key.focus();
}
