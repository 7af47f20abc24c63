// A speaker's stable words, kept until the server has dealt with them. There is no I/O here.

export const MAX_WORDS = 100; // in a message; even the longest words then stay under the frame limit

const after = (text) => text.at + text.words.length;

export class Outbox {
  constructor({ texts = [], count = 0 } = {}) {
    this.texts = texts; // each has `at`, `words` and `end`
    this.count = count;
  }

  /** Returns the texts that it has made of them. */
  add(words, end) {
    const texts = [];
    for (let start = 0; start < words.length || (end && !texts.length); start += MAX_WORDS) {
      const isLast = start + MAX_WORDS >= words.length;
      texts.push({ at: this.count + start, words: words.slice(start, start + MAX_WORDS), end: end && isLast });
    }
    this.texts = this.texts.concat(texts);
    this.count += words.length;
    return texts;
  }

  /** What a server with this many words may lack. It ignores an overlap, and an `end` that it has had. */
  since(received) {
    return this.texts.filter((text) => after(text) > received || (after(text) === received && text.end));
  }

  forget(heard) {
    if (this.texts.length && after(this.texts[0]) <= heard) this.texts = this.since(heard);
  }

  /** The outbox of a new stream, whose first word is this one's word number `start`. */
  from(start) {
    const texts = this.texts
      .filter((text) => after(text) > start)
      .map(({ at, words, end }) => ({ at: Math.max(at - start, 0), words: words.slice(Math.max(start - at, 0)), end }));
    return new Outbox({ texts, count: this.count - start });
  }
}
