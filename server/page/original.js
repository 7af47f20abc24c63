// The speaker's own words, which come with no segments, cut into paragraphs that a Transcript can show.

import { joinWords } from "./words.js";

const SENTENCE_END = /(\p{L}{4}\.|[!?。！？])["'”’»)」]*$/u; // a short word may be an abbreviation
const MAX_WORDS = 40;

export class Original {
  #onUpdate;
  #segment = 0;
  #words = [];

  constructor(onUpdate) {
    this.#onUpdate = onUpdate;
  }

  /** `stable` and `tentative` are lists of words. */
  hear(stable, tentative, end = false) {
    let fresh = [];
    for (const word of stable) {
      fresh.push(word);
      if (SENTENCE_END.test(word) || this.#words.length + fresh.length >= MAX_WORDS) {
        this.#update(fresh, [], true);
        fresh = [];
      }
    }
    this.#update(fresh, tentative, end);
  }

  #update(fresh, guessed, end) {
    const stable = joinWords(fresh, this.#words.at(-1));
    this.#words.push(...fresh);
    this.#onUpdate({ segment: this.#segment, stable, tentative: joinWords(guessed, this.#words.at(-1)), end });
    if (!end) return;
    this.#segment += 1;
    this.#words = [];
  }
}
