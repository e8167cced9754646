// The page of the settings in force, and where each came from.

import * as api from "./api.js";
import { box, card, element, label, note, table } from "./dom.js";

/**
 * @param {HTMLElement} main
 * @param {AbortSignal} signal
 */
export async function showSettings(main, signal) {
  const { settings } = await api.settings(signal);
  const search = element("input", { type: "search", name: "search", placeholder: "Key" });
  const onlySet = element("input", { type: "checkbox", name: "only-set" });
  const sections = box("stack settings");

  const showMatches = () => {
    const keyPart = search.value.trim().toLowerCase();
    let matches = settings.filter((setting) => setting.key.includes(keyPart));
    if (onlySet.checked) {
      matches = matches.filter((setting) => setting.source !== "default");
    }
    sections.replaceChildren(...sectionCards(matches));
  };
  search.oninput = showMatches;
  onlySet.onchange = showMatches;
  showMatches();

  main.replaceChildren(
    element("h1", {}, "Settings"),
    note("They are changed in ugcconfig.ini, in the environment or on DLU's dashboard."),
    box("bar", label("Search", search), label(onlySet, "Only those that are set")),
    sections,
  );
}

/** @param {api.Setting[]} settings */
function sectionCards(settings) {
  const titles = new Set(settings.map((setting) => setting.section));
  const cards = [];
  for (const title of titles) {
    const members = settings.filter((setting) => setting.section === title);
    cards.push(sectionCard(title, members));
  }
  return cards;
}

/**
 * @param {string} title
 * @param {api.Setting[]} settings Either all of them follow a reload, or none does.
 */
function sectionCard(title, settings) {
  const when = settings[0]?.live ? "A change follows a reload." : "A change needs a restart.";
  return card(title, note(when), table(["Key", "Value", "From"], settings.map(settingCells)));
}

/** @param {api.Setting} setting */
function settingCells(setting) {
  const valueTag = setting.value === setting.default ? "span" : "strong";
  return [
    box("", element("code", {}, setting.key), note(setting.help)),
    element(valueTag, {}, setting.value || "(empty)"),
    note(setting.source),
  ];
}
