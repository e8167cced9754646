// The page of the settings in force, where each came from, and the edits that are not in force yet.

import * as api from "./api.js";
import { box, card, element, label, note, problem, table } from "./dom.js";
import { moment } from "./format.js";
import { patch } from "./patch.js";
import { actionButton } from "./toast.js";

/** @import { Page } from "./page.js" */

const REFRESH_MS = 2000;

/** @param {Page} page */
export function showSettings(page) {
  const search = element("input", { type: "search", name: "search", placeholder: "Key" });
  const onlyChanged = element("input", { type: "checkbox", name: "only-changed" });
  const content = box("stack settings");
  /** @type {api.SettingList | null} */
  let latest = null;

  const showMatches = () => {
    if (latest) {
      const keyPart = search.value.trim().toLowerCase();
      let matches = latest.settings.filter((setting) => setting.key.includes(keyPart));
      if (onlyChanged.checked) {
        matches = matches.filter((setting) => setting.value !== setting.default);
      }
      patch(content, ...problemsOf(latest), editsCard(latest), ...sectionCards(matches, latest));
    }
  };
  search.oninput = showMatches;
  onlyChanged.onchange = showMatches;

  const loader = page.keepLoading({
    region: content,
    load: api.settings,
    show: (list) => {
      latest = list;
      showMatches();
    },
    refreshMs: () => REFRESH_MS,
  });
  const reload = actionButton("Reload the settings", async () => {
    const { refusal } = await api.reloadSettings();
    loader.refresh();
    return refusal
      ? "The reload was refused, and nothing has changed."
      : "The settings are reloaded.";
  });
  reload.name = "reload";

  page.show(
    "Settings",
    note("They are changed in ugcconfig.ini, in the environment or on DLU's dashboard."),
    box("bar", label("Search", search), label(onlyChanged, "Only those that are changed"), reload),
    content,
  );
}

/** @param {api.SettingList} list */
function problemsOf({ refusedReload, obstacle, remarks, settings }) {
  const problems = [];
  if (refusedReload) {
    const { time, reason } = refusedReload;
    problems.push(problem(`The reload at ${moment(time)} was refused: ${reason}`));
  }
  if (obstacle && obstacle !== refusedReload?.reason) {
    problems.push(problem(`A reload would be refused: ${obstacle}`));
  }
  // The others stand beside their settings.
  for (const remark of remarks) {
    if (!settings.some((setting) => setting.key === remark.key)) {
      problems.push(element("p", { className: "notice" }, remark.text));
    }
  }
  return problems;
}

/** @param {api.SettingList} list */
function editsCard({ edits }) {
  if (edits.length === 0) {
    return null;
  }
  const rows = edits.map((edit) => [
    box("", element("code", {}, edit.key), note(edit.source)),
    edit.value || "(empty)",
    edit.live ? "a reload" : "a restart",
  ]);
  const edited = card("Edits that are not in force", table(["Key", "Value", "Waits for"], rows));
  edited.id = "edits";
  return edited;
}

/**
 * @param {api.Setting[]} settings
 * @param {api.SettingList} list
 */
function sectionCards(settings, list) {
  if (settings.length === 0) {
    return [note("No setting matches.")];
  }
  const titles = new Set(settings.map((setting) => setting.section));
  const cards = [];
  for (const title of titles) {
    const members = settings.filter((setting) => setting.section === title);
    cards.push(sectionCard(title, members, list));
  }
  return cards;
}

/**
 * @param {string} title
 * @param {api.Setting[]} settings Either all of them follow a reload, or none does.
 * @param {api.SettingList} list
 */
function sectionCard(title, settings, list) {
  const when = settings[0]?.live ? "A change follows a reload." : "A change needs a restart.";
  const rows = settings.map((setting) => settingCells(setting, list));
  const rowIds = settings.map((setting) => `setting-${setting.key}`);
  return card(title, note(when), table(["Key", "In force", "From"], rows, rowIds));
}

/**
 * @param {api.Setting} setting
 * @param {api.SettingList} list
 */
function settingCells(setting, { remarks }) {
  const own = remarks.filter((remark) => remark.key === setting.key);
  const notices = own.map((remark) => element("p", { className: "notice" }, remark.text));
  const valueTag = setting.value === setting.default ? "span" : "strong";
  return [
    box("", element("code", {}, setting.key), note(setting.help), ...notices),
    element(valueTag, {}, setting.value || "(empty)"),
    note(setting.source),
  ];
}
