// The reader's text size and dark mode, which the browser remembers.

import { byId } from "./dom.js";
import { browserMemory } from "./memory.js";

const SIZES = [1, 1.25, 1.5, 1.875, 2.25, 3, 4]; // rem
const root = document.documentElement;

export function offerTextSize() {
  let step;
  function resize(wanted) {
    step = Math.min(Math.max(wanted, 0), SIZES.length - 1);
    root.style.setProperty("--size", `${SIZES[step]}rem`);
    browserMemory.set("size", step);
  }
  resize(browserMemory.get("size") ?? 2);
  byId("smaller").onclick = () => resize(step - 1);
  byId("larger").onclick = () => resize(step + 1);
}

/** It follows the device until the reader chooses. */
export function offerDarkMode() {
  const device = matchMedia("(prefers-color-scheme: dark)");
  let chosen = browserMemory.get("dark");
  const isDark = () => chosen ?? device.matches;
  function show() {
    root.classList.toggle("dark", isDark());
    byId("dark")?.setAttribute("aria-pressed", isDark());
  }
  show();
  device.onchange = show;
  byId("dark")?.addEventListener("click", () => {
    browserMemory.set("dark", (chosen = !isDark()));
    show();
  });
}
