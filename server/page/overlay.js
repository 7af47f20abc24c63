// Captions to lay over a video.

import { asked } from "./addresses.js";
import { byId } from "./dom.js";
import { Transcript } from "./transcript.js";
import { Viewer } from "./viewer.js";

function number(name, usual, most) {
  const value = Number(asked.get(name));
  return value > 0 ? Math.min(value, most) : usual;
}

const lines = Math.ceil(number("lines", 2, 20));
const hold = number("hold", 8, 86_400) * 1000;
const [captions, source] = ["captions", "source"].map((id) => new Transcript(byId(id), lines + 1));
let silence;

function show(transcript, update) {
  transcript.show(update);
  holdOn();
}

function holdOn() {
  clearTimeout(silence);
  silence = setTimeout(() => [captions, source].forEach((shown) => shown.clear()), hold);
}

/** Only a wrong link is shown: the audience of a stream has no use for news of the connection. */
function onState(state, explanation) {
  if (state === "refused") Object.assign(byId("problem"), { hidden: false, textContent: explanation });
}

document.body.style.setProperty("--lines", lines);
document.body.style.setProperty("--scale", number("size", 100, 400) / 100);
source.language = "";
new Viewer(asked.get("room"), asked.get("lang"), {
  onState,
  onTranslation(message) {
    captions.language = message.lang;
    show(captions, message);
  },
  onCorrection: (message) => captions.correct(message) && holdOn(),
  onSource: asked.get("source") === "1" ? (update) => show(source, update) : undefined,
});
