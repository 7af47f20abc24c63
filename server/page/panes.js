// What the speaker has said, and beside it what each language's viewers read.

import { byId } from "./dom.js";
import { follow } from "./following.js";
import { languageName } from "./languages.js";
import { Transcript } from "./transcript.js";

const KEPT = 200; // segments
const panes = new Map();

function createPane(language, onFinish) {
  const element = byId("pane").content.firstElementChild.cloneNode(true);
  const [title, scroller, text] = element.querySelectorAll("h2, .scroller, .transcript");
  element.ariaLabel = title.textContent = languageName(language);
  follow(scroller, text);
  const transcript = new Transcript(text, KEPT, (segment) => onFinish(segment, language));
  return { element, transcript: Object.assign(transcript, { language }) };
}

/** A language that is chosen again still has its text. `onFinish(segment, language)` is called for each segment. */
export function showPanes(languages, onFinish) {
  const elements = languages.map((language) => {
    if (!panes.has(language)) panes.set(language, createPane(language, onFinish));
    return panes.get(language).element;
  });
  byId("panes").replaceChildren(...elements);
}

export const retirePanes = () => panes.forEach(({ transcript }) => transcript.retire());
export const transcriptIn = (language) => panes.get(language)?.transcript;
