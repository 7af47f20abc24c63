// The browser's speech recognition, which stops by itself now and then and is started again.

import { splitWords } from "./words.js";

const Recognition = window.SpeechRecognition ?? window.webkitSpeechRecognition;
const SHORTEST_RUN = 1000; // milliseconds from one start to the next, so that failures do not spin
const FATAL = {
  "not-allowed": "The browser may not use the microphone. Allow it; the page must be on https or localhost.",
  "service-not-allowed": "This browser does not allow speech recognition.",
  "audio-capture": "No microphone was found.",
  "language-not-supported": "This browser cannot recognise this language.",
};

export const canRecognise = Boolean(Recognition);

export class Microphone {
  #listener;
  #language = null; // null while it is off
  #recognition = null;

  /** The listener has `say(stable, tentative, end)`, `onProblem(explanation)` and `onListening(isOn)`. */
  constructor(listener) {
    this.#listener = listener;
  }

  get isOn() {
    return this.#language !== null;
  }

  start(language) {
    // The speaker's own variety, such as en-IN, is recognised best.
    this.#language = navigator.languages.find((tag) => tag.startsWith(`${language}-`)) ?? language;
    this.#listener.onListening(true);
    this.#listen();
  }

  /** The words that were still tentative count as said. */
  stop() {
    if (!this.isOn) return;
    this.#language = null;
    this.#recognition?.abort();
    this.#recognition?.onend();
    this.#listener.onListening(false);
  }

  #listen() {
    if (!this.isOn || this.#recognition) return;
    const recognition = (this.#recognition = new Recognition());
    const startedAt = Date.now();
    let finals = 0;
    let tentative = [];
    Object.assign(recognition, { lang: this.#language, continuous: true, interimResults: true });
    // The list holds the whole run: the final results, then interim ones, which may change or be withdrawn.
    recognition.onresult = ({ results }) => {
      for (; results[finals]?.isFinal; finals++) this.#listener.say(wordsOf(results[finals]), [], true);
      tentative = Array.from(results).slice(finals).flatMap(wordsOf);
      this.#listener.say([], tentative, false);
    };
    recognition.onerror = ({ error }) => {
      if (error in FATAL) this.stop();
      if (error === "network") this.#listener.onProblem("The browser cannot reach its speech service. Trying again.");
      else if (error in FATAL) this.#listener.onProblem(FATAL[error]);
    };
    recognition.onend = () => {
      Object.assign(recognition, { onresult: null, onerror: null, onend: null });
      this.#recognition = null;
      if (tentative.length) this.#listener.say(tentative, [], true);
      setTimeout(() => this.#listen(), startedAt + SHORTEST_RUN - Date.now());
    };
    recognition.start();
  }
}

const wordsOf = (result) => splitWords(result[0].transcript);
