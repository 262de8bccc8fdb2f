/* Light or dark: the system's theme, unless the switch has chosen the other. The choice is kept in the browser, and
 * "themechange" is sent to the document whenever the theme changes. */
import {part} from "./dom.js";

const KEY = "kuntur-theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => systemIsDark.matches ? "dark" : "light";

function apply() {
  const theme = localStorage.getItem(KEY) ?? systemTheme();
  document.documentElement.dataset.theme = theme;
  part("theme").setAttribute("aria-pressed", String(theme === "dark"));
  document.dispatchEvent(new Event("themechange"));
}

/** Switching back to the system's theme forgets the choice, so that the page follows the system again. */
function toggle() {
  const theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  if (theme === systemTheme())
    localStorage.removeItem(KEY);
  else
    localStorage.setItem(KEY, theme);
  apply();
}

export function startTheme() {
  part("theme").addEventListener("click", toggle);
  systemIsDark.addEventListener("change", apply);
  apply();
}
