// The settings in force, and where each came from.

import * as api from "./api.js";
import { box, card, element, note, table } from "./dom.js";

/** @param {HTMLElement} main @param {AbortSignal} signal */
export async function showSettings(main, signal) {
  const { settings } = await api.settings(signal);
  const search = element("input", { type: "search", name: "search", placeholder: "Key" });
  const onlySet = element("input", { type: "checkbox", name: "only-set" });
  const sections = box("stack settings");
  const show = () => {
    const wanted = search.value.trim().toLowerCase();
    const shown = settings.filter(
      ({ key, source }) => key.includes(wanted) && !(onlySet.checked && source === "default"),
    );
    const titles = [...new Set(shown.map((setting) => setting.section))];
    sections.replaceChildren(
      ...titles.map((title) =>
        section(
          title,
          shown.filter((setting) => setting.section === title),
        ),
      ),
    );
  };
  search.oninput = onlySet.onchange = show;
  show();
  main.replaceChildren(
    element("h1", {}, "Settings"),
    note("They are changed in ugcconfig.ini, in the environment or on DLU's dashboard."),
    box(
      "bar",
      element("label", {}, "Search", search),
      element("label", {}, onlySet, "Only those that are set"),
    ),
    sections,
  );
}

/** @param {string} title @param {api.Setting[]} settings */
function section(title, settings) {
  const cells = (/** @type {api.Setting} */ setting) => [
    box("", element("code", {}, setting.key), note(setting.help)),
    element(setting.value === setting.default ? "span" : "strong", {}, setting.value || "(empty)"),
    note(setting.source),
  ];
  const when = settings[0]?.live ? "A change follows a reload." : "A change needs a restart.";
  return card(title, note(when), table(["Key", "Value", "From"], settings.map(cells)));
}
