// Segments on the screen. Every view draws them here.

import { create } from "./dom.js";
import { writtenIn } from "./languages.js";

class Segment {
  isRetired = false; // its number has come to mean another segment
  #streamed = "";
  #correction = null;
  #stable = new Text();
  #mark = create("small", { className: "mark", lang: "en" }, " (corrected)");
  // A screen reader would read words that may never be said.
  #tentative = create("span", { className: "tentative", ariaHidden: "true" });
  element = create("p", { className: "segment" }, create("span", {}, this.#stable, this.#tentative));

  constructor(number) {
    this.number = this.element.dataset.segment = number;
  }

  get text() {
    return this.#stable.data.trim();
  }

  show(stable, tentative) {
    this.#streamed += stable;
    this.#stable.appendData(stable);
    this.#tentative.textContent = tentative;
    this.element.hidden = !this.text && !tentative.trim();
  }

  /** Null brings the translation back. Returns whether anything changed. */
  correct(text) {
    if (text === this.#correction) return false;
    this.#correction = text;
    this.#stable.data = text ?? this.#streamed;
    if (text) this.#tentative.after(this.#mark);
    else this.#mark.remove();
    return true;
  }
}

export class Transcript {
  #element;
  #onFinish;
  #open = null;
  #finished = []; // those that can be corrected

  /** It keeps the last `limit` segments, and calls `onFinish(segment)` once for each. */
  constructor(element, limit, onFinish = () => {}) {
    this.#element = element;
    this.limit = limit;
    this.#onFinish = onFinish;
  }

  set language(code) {
    Object.assign(this.#element, writtenIn(code));
  }

  /** Show an update with the fields of a `translation` message. */
  show({ segment, stable, tentative, end }) {
    if (this.#open?.number !== segment) this.finish();
    if (!this.#open && (stable || tentative)) this.#begin(segment);
    this.#open?.show(stable, tentative);
    if (end) this.finish();
  }

  /** The open segment gets no more text. */
  finish() {
    const segment = this.#open;
    this.#open = null;
    segment?.show("", "");
    if (!segment?.text) return segment?.element.remove();
    this.#finished = [...this.#finished, segment].slice(-this.limit);
    this.#onFinish(segment);
  }

  /** Show a `correction` message. Returns whether anything changed. */
  correct({ segment, text }) {
    return this.#finished.find(({ number }) => number === segment)?.correct(text) ?? false;
  }

  /** Show these corrections and no others. */
  correctAll(corrections) {
    const texts = new Map(corrections.map(({ segment, text }) => [segment, text]));
    for (const segment of this.#finished) segment.correct(texts.get(segment.number) ?? null);
  }

  /** The segments to come are numbered anew. */
  retire() {
    for (const segment of this.#finished.splice(0)) segment.isRetired = true;
  }

  clear() {
    this.#open = null;
    this.retire();
    this.#element.replaceChildren();
  }

  #begin(number) {
    if (number <= this.#finished.at(-1)?.number) this.retire();
    this.#open = new Segment(number);
    this.#element.append(this.#open.element);
    while (this.#element.childElementCount > this.limit) this.#element.firstElementChild.remove();
  }
}
