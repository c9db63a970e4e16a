// Light or dark: the system's choice, until the reader makes one.

const THEME_KEY = "llheat-theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

/** @type {string | null} */
let chosenTheme = null;

function applyTheme() {
  document.documentElement.dataset.theme = chosenTheme ?? (systemIsDark.matches ? "dark" : "light");
}

export function startTheme() {
  try {
    chosenTheme = localStorage.getItem(THEME_KEY);
  } catch {
    // A sandboxed page has no storage.
  }
  systemIsDark.addEventListener("change", applyTheme);
  applyTheme();
}

export function switchTheme() {
  chosenTheme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  applyTheme();
  try {
    localStorage.setItem(THEME_KEY, chosenTheme);
  } catch {
    // Then the choice lasts as long as the page.
  }
}
