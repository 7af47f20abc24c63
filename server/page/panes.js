// What the speaker has said, and beside it what each language's viewers read.

import { byId } from "./dom.js";
import { follow } from "./following.js";
import { languageName } from "./languages.js";
import { Transcript } from "./transcript.js";

const KEPT = 200; // segments
const panes = new Map();

function createPane(language) {
  const element = byId("pane").content.firstElementChild.cloneNode(true);
  const [title, scroller, text] = element.querySelectorAll("h2, .scroller, .transcript");
  element.ariaLabel = title.textContent = languageName(language);
  follow(scroller, text);
  return { element, transcript: Object.assign(new Transcript(text, KEPT), { language }) };
}

/** A language that is chosen again still has its text. */
export function showPanes(languages) {
  const elements = languages.map((language) => {
    if (!panes.has(language)) panes.set(language, createPane(language));
    return panes.get(language).element;
  });
  byId("panes").replaceChildren(...elements);
}

export const transcriptIn = (language) => panes.get(language)?.transcript;
