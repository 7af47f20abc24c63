// The speaker's view.

import { lookUp } from "./addresses.js";
import { offerDarkMode } from "./appearance.js";
import { keepScreenAwake } from "./awake.js";
import { offerCorrecting } from "./correcting.js";
import { byId } from "./dom.js";
import { offerEdits } from "./edits.js";
import { invite, offerCopying } from "./invitation.js";
import { tabMemory } from "./memory.js";
import { Microphone, canRecognise } from "./microphone.js";
import { isStopped, showState } from "./notices.js";
import { operator } from "./operator.js";
import { Original } from "./original.js";
import { retirePanes, showPanes, transcriptIn } from "./panes.js";
import { offerLag, offerSettings, sourceOf, targetOf } from "./settings.js";
import { Stream } from "./stream.js";
import { Typing } from "./typing.js";

const ASK_AGAIN = 2000; // milliseconds

let info; // the server's description of itself
let choice; // the `pairs` and `room`
let spoken; // the choice that the translations on the screen belong to
let state;

const sourceLanguage = () => sourceOf(choice.pairs[0]);
const original = new Original((update) => transcriptIn(sourceLanguage()).show(update));
const stream = new Stream({
  onState,
  onBegin,
  onTranslation: (message) => transcriptIn(message.lang)?.show(message),
});
const input = { say, onProblem: (explanation) => (byId("problem").textContent = explanation) };
const typing = new Typing(byId("words"), byId("sent"), input);
const microphone = new Microphone({ ...input, onListening });

function say(stable, tentative, end) {
  if (stable.length || tentative.length) input.onProblem("");
  original.hear(stable, tentative, end);
  stream.say(stable, tentative, end);
}

function onBegin() {
  for (const pair of choice.pairs) transcriptIn(targetOf(pair)).finish();
  if (choice.room !== spoken.room) retirePanes();
  spoken = choice;
}

function onFinish(segment, language) {
  const pair = spoken.pairs.find((each) => targetOf(each) === language);
  if (pair && language !== sourceLanguage()) offerCorrecting(segment, spoken.room, pair);
}

function onListed(room, pair, corrections) {
  if (room === spoken.room) transcriptIn(targetOf(pair)).correctAll(corrections);
}

function fallSilent() {
  microphone.stop();
  typing.endLine();
}

/** One input at a time, since each has tentative words of its own. */
function onListening(isOn) {
  byId("microphone").ariaPressed = byId("words").disabled = isOn;
  byId("words").placeholder = isOn ? "Listening…" : "Type or paste here";
}

function onState(newState, message) {
  state = newState;
  byId("end").disabled = state !== "live";
  byId("composer").inert = isStopped(state);
  if (isStopped(state)) fallSilent();
  showState(state, message, ({ takeover, token }) => {
    if (token) useToken(token);
    stream.moveTo(choice, { takeover });
    byId("words").focus();
  });
}

function useToken(token) {
  tabMemory.set("token", (stream.token = operator.token = token));
}

/** The token leaves the address bar, since this page may be on the hall's screen. */
function takeTokenFromLink() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  useToken(token ?? tabMemory.get("token"));
  if (token) history.replaceState(null, "", location.pathname + location.search);
}

function showChoice(newChoice) {
  choice = newChoice;
  spoken ??= choice;
  const targets = choice.pairs.map(targetOf);
  showPanes([sourceLanguage(), ...targets], onFinish);
  byId("line").lang = sourceLanguage();
  invite(info, choice.room, targets);
  offerEdits(choice, onListed);
}

/** Tentative words are finished first: the old stream would translate them, and the new one would again. */
function onChoice(newChoice) {
  const wasListening = microphone.isOn;
  fallSilent();
  showChoice(newChoice);
  if (state !== "ended") stream.moveTo(choice);
  if (wasListening) microphone.start(sourceLanguage());
}

function offerControls() {
  byId("words").disabled = false;
  byId("words").focus();
  byId("line").onclick = () => byId("words").focus();
  byId("microphone").disabled = !canRecognise;
  if (!canRecognise) byId("privacy").textContent = "This browser has no speech recognition.";
  byId("microphone").onclick = () => {
    if (microphone.isOn) return microphone.stop();
    typing.endLine();
    microphone.start(sourceLanguage());
  };
  byId("end").onclick = () => {
    fallSilent();
    stream.moveTo(null);
  };
}

async function start() {
  info = await lookUp("v1/info");
  if (!info) return void setTimeout(start, ASK_AGAIN);
  // It is kept only between one page and the next, so that a duplicated tab does not inherit the stream.
  const left = tabMemory.get("speaker");
  tabMemory.set("speaker", null);
  onpagehide = () => {
    fallSilent();
    tabMemory.set("speaker", { choice, lag: byId("lag").valueAsNumber, stream: stream.suspend() });
  };
  showChoice(offerSettings(info.pairs, left?.choice, onChoice));
  offerLag(left?.lag ?? info.lag, (lag) => (stream.lag = lag));
  offerControls();
  if (left?.stream.current && JSON.stringify(left.choice) === JSON.stringify(choice)) stream.resume(left.stream);
  else stream.moveTo(choice);
}

onhashchange = () => {
  takeTokenFromLink();
  if (state === "unauthorized") stream.moveTo(choice);
};
takeTokenFromLink();
offerDarkMode();
offerCopying();
keepScreenAwake();
start();
