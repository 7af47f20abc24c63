// The viewer's side of the protocol: a room's text, once, however often the connection drops.

import { address } from "./addresses.js";
import { Original } from "./original.js";
import { Socket, jitter } from "./socket.js";
import { splitWords } from "./words.js";

// A dead connection looks like a silent speaker, and resuming loses nothing, so a long silence is a reason to resume.
const SILENCE = 60_000; // milliseconds

export class Viewer {
  #query;
  #listener;
  #socket = new Socket(this);
  #original;
  #last = null; // `translation` message
  #words = 0; // of the source, so far
  #tentative = { translation: "", source: "" };

  /**
   * The listener has `onState(state, explanation)` and `onTranslation(message)`, and perhaps `onSource(update)`,
   * of which the last two are called only when the text changes. It may have `onCorrection(message)` too.
   */
  constructor(room, lang, listener) {
    this.#query = { room, lang, source: listener.onSource && 1, corrections: listener.onCorrection && 1 };
    this.#listener = listener;
    this.#original = new Original(listener.onSource);
    this.#socket.open();
  }

  close() {
    this.#socket.close();
  }

  address() {
    return address("v1/watch", { ...this.#query, after: this.#last?.seq });
  }

  onOpen() {
    this.#socket.expectMessage(jitter(SILENCE));
    this.#listener.onState("connected");
  }

  onDrop() {
    this.#listener.onState("reconnecting");
  }

  onMessage(message) {
    this.#socket.expectMessage(jitter(SILENCE));
    if (message.type === "translation") this.#onTranslation(message);
    else if (message.type === "source") this.#onSource(message);
    else if (message.type === "correction") this.#listener.onCorrection(message);
    else if (message.type === "error") this.#onError(message);
  }

  #onTranslation(message) {
    this.#last = message;
    if (this.#isNews(message)) this.#listener.onTranslation(message);
  }

  #onSource(message) {
    const words = splitWords(message.stable).slice(Math.max(this.#words - message.at, 0));
    this.#words = Math.max(this.#words, message.at) + words.length;
    if (this.#isNews({ ...message, stable: words.length })) this.#original.hear(words, splitWords(message.tentative));
  }

  #onError({ code, message }) {
    if (code === "gap") this.#breakOff();
    if (code !== "bad_query") return; // the others pass, and the socket tries again
    this.close();
    this.#listener.onState("refused", message);
  }

  /** What follows does not go on from what came before, and may be numbered anew. */
  #breakOff() {
    this.#words = 0;
    if (this.#listener.onSource) this.#original.hear([], [], true);
    if (this.#last) this.#listener.onTranslation({ ...this.#last, stable: "", tentative: "", end: true });
  }

  #isNews({ type, stable, tentative, end }) {
    const isNews = stable || end || tentative !== this.#tentative[type];
    this.#tentative[type] = tentative;
    return isNews;
  }
}
