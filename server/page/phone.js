// The audience's view.

import { asked, lookUp } from "./addresses.js";
import { announcer } from "./announcer.js";
import { offerDarkMode, offerTextSize } from "./appearance.js";
import { keepScreenAwake } from "./awake.js";
import { byId, showStatus } from "./dom.js";
import { follow } from "./following.js";
import { languageName } from "./languages.js";
import { browserMemory } from "./memory.js";
import { jitter } from "./socket.js";
import { Transcript } from "./transcript.js";
import { Viewer } from "./viewer.js";

const KEPT = { following: 200, scrolledBack: 1000 }; // segments; removing one moves the text under a reader's eyes
const ASK_AGAIN = 1000; // milliseconds

const name = asked.get("room");
const announce = announcer(byId("announcements"));
const transcript = new Transcript(byId("captions"), KEPT.following, ({ text }) => announce(text, language));
let room = null; // the server's last word on it
let preferred = asked.get("lang") ?? browserMemory.get("language");
let language = null; // null until the room's languages are known
let viewer = null;
let connected = false;
let question = null; // the timer of the next one

function chooseLanguage() {
  if (!room) return null;
  if (preferred === room.source) return preferred;
  const spoken = navigator.languages.map((tag) => tag.split("-")[0]);
  return [preferred, ...spoken, room.languages[0]].find((code) => room.languages.includes(code));
}

function offerLanguages() {
  const menu = byId("language");
  const options = room.languages.map((code) => new Option(languageName(code, code), code));
  options.push(new Option(`${languageName(room.source, room.source)} (original)`, room.source));
  for (const option of options) option.lang = option.value;
  const codes = (list) => Array.from(list, (option) => option.value).join();
  if (codes(options) !== codes(menu.options)) menu.replaceChildren(...options); // it may be open
  menu.value = language;
  menu.hidden = false;
}

function watch() {
  const chosen = chooseLanguage();
  if (viewer && chosen === language) return;
  language = chosen;
  transcript.clear();
  transcript.language = language ?? "";
  viewer?.close();
  const listener =
    language === room?.source ? { onSource: show, onTranslation() {} } : { onTranslation: show, onCorrection };
  viewer = new Viewer(name, listener.onSource ? null : language, { ...listener, onState });
}

function show(update) {
  if (!room?.live) question ??= setTimeout(askAboutRoom, jitter(ASK_AGAIN));
  if (language) transcript.show(update); // else it comes again, once the language is chosen
}

function onCorrection(message) {
  if (!transcript.correct(message) || !message.text) return;
  announce("Corrected:", "en");
  announce(message.text, language);
}

function onState(state, explanation) {
  connected = state === "connected";
  if (connected) askAboutRoom();
  else showStatus(state, explanation ?? "Reconnecting");
}

/** A viewer is not told when a speaker comes, or which languages there are. */
async function askAboutRoom() {
  question = null;
  room = (await lookUp("v1/room", { room: name })) ?? room;
  watch();
  if (room) offerLanguages();
  if (connected) showStatus(...(room?.live ? ["live", "Live"] : ["waiting", "Waiting for the speaker"]));
}

byId("language").onchange = ({ target }) => {
  browserMemory.set("language", (preferred = target.value));
  const url = new URL(location);
  url.searchParams.set("lang", preferred);
  history.replaceState(null, "", url);
  watch();
};
byId("latest").onclick = follow(byId("scroller"), byId("captions"), (following) => {
  byId("latest").hidden = following;
  transcript.limit = following ? KEPT.following : KEPT.scrolledBack;
});
offerTextSize();
offerDarkMode();
keepScreenAwake();
if (name) askAboutRoom();
else showStatus("refused", "This link names no room. Scan the speaker's code.");
