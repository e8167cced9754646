// The button that switches between the light and the dark theme. Until it is pressed, the console
// follows the system's theme.

const STORAGE_KEY = "theme";

export function setUpTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(STORAGE_KEY) ?? "";
  document.getElementById("theme")?.addEventListener("click", switchTheme);
}

function switchTheme() {
  const theme = isDark() ? "light" : "dark";
  document.documentElement.dataset.theme = theme;
  localStorage.setItem(STORAGE_KEY, theme);
}

function isDark() {
  const chosen = document.documentElement.dataset.theme;
  if (chosen) {
    return chosen === "dark";
  }
  return matchMedia("(prefers-color-scheme: dark)").matches;
}
