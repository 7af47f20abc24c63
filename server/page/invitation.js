// What the speaker hands out: the QR code, the links, and the transcripts.

import { address } from "./addresses.js";
import { byId, create } from "./dom.js";
import { languageName } from "./languages.js";

const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;
const FORMATS = { text: "Text", srt: "SRT", vtt: "WebVTT" };
const CONFIRMATION = 1500; // milliseconds

export function invite({ public_url, transcripts }, room, languages) {
  const base = public_url?.replace(/\/*$/, "/") ?? location.href;
  byId("code").src = byId("poster").href = address("qr.svg", { room });
  byId("phone-link").href = address("watch", { room }, base);
  byId("local").hidden = !LOOPBACK.test(new URL(base).hostname);
  offerOverlay(base, room, languages);
  byId("transcripts").hidden = !transcripts;
  byId("downloads").replaceChildren(...languages.map((lang) => downloads(room, lang)));
}

function offerOverlay(base, room, languages) {
  const [menu, original] = [byId("overlay-language"), byId("overlay-source")];
  const chosen = menu.value;
  menu.replaceChildren(...languages.map((lang) => new Option(languageName(lang), lang, false, lang === chosen)));
  menu.onchange = original.onchange = () => {
    const source = original.checked ? 1 : null;
    byId("overlay-link").href = address("overlay", { room, lang: menu.value, source }, base);
  };
  menu.onchange();
}

function downloads(room, lang) {
  const name = languageName(lang);
  const links = Object.entries(FORMATS).map(([format, label]) => {
    const href = address("v1/transcript", { room, lang, format });
    return create("a", { href, download: "", ariaLabel: `${name} as ${label}` }, label);
  });
  return create("p", { className: "spread" }, name, create("span", { className: "choices" }, ...links));
}

/** `navigator.clipboard` is missing over plain http, which is what a hall's network has. */
function copy(text) {
  function fill(event) {
    event.preventDefault();
    event.clipboardData.setData("text/plain", text);
  }
  document.addEventListener("copy", fill);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  return isCopied;
}

export function offerCopying() {
  for (const button of document.querySelectorAll("[data-copy]")) {
    button.onclick = () => {
      const { href } = byId(button.dataset.copy);
      if (!copy(href)) return void prompt("Copy this link", href);
      button.textContent = "Copied";
      setTimeout(() => (button.textContent = "Copy"), CONFIRMATION);
    };
  }
}
