// Segments on the screen. Every view draws them here.

import { create } from "./dom.js";
import { writtenIn } from "./languages.js";

class Segment {
  #stable = new Text();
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
    this.#stable.appendData(stable);
    this.#tentative.textContent = tentative;
    this.element.hidden = !this.text && !tentative.trim();
  }
}

export class Transcript {
  #element;
  #onFinish;
  #open = null;

  /** It keeps the last `limit` segments, and calls `onFinish(text)` once for each. */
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
    if (segment?.text) this.#onFinish(segment.text);
    else segment?.element.remove();
  }

  clear() {
    this.#open = null;
    this.#element.replaceChildren();
  }

  #begin(number) {
    this.#open = new Segment(number);
    this.#element.append(this.#open.element);
    while (this.#element.childElementCount > this.limit) this.#element.firstElementChild.remove();
  }
}
