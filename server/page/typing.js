// Typing and pasting. The field holds only the word being typed: one that is sent leaves it, and cannot be edited.

import { joinWords, splitWords } from "./words.js";

const SHOWN = 30; // words of the line that stay in front of the field
const BLANK_LINE = /\n[^\S\n]*\n/;

export class Typing {
  #field;
  #sent;
  #listener;
  #line = [];

  /** The listener has `say(stable, tentative, end)`, for lists of words, and `onProblem(explanation)`. */
  constructor(field, sent, listener) {
    [this.#field, this.#sent, this.#listener] = [field, sent, listener];
    field.addEventListener("beforeinput", (event) => this.#intercept(event));
    field.addEventListener("paste", (event) => this.#paste(event));
    // While an input method composes, the field holds its spelling, such as pinyin, and must be left alone.
    field.addEventListener("input", (event) => event.isComposing || this.#sendWholeWords());
    field.addEventListener("compositionend", () => this.#sendWholeWords());
  }

  endLine() {
    const words = splitWords(this.#field.value);
    this.#field.value = "";
    if (words.length || this.#line.length) this.#send(words, [], true);
  }

  #intercept(event) {
    if (event.inputType === "insertLineBreak") {
      event.preventDefault();
      this.endLine();
    } else if (event.inputType.endsWith("Backward") && !this.#field.value && this.#line.length) {
      this.#listener.onProblem("Words that are sent cannot be changed.");
    }
  }

  #sendWholeWords() {
    const { value } = this.#field;
    const words = splitWords(value);
    const unfinished = words.length && value.endsWith(words.at(-1)) ? words.pop() : "";
    if (unfinished !== value) this.#field.setRangeText("", 0, value.length - unfinished.length, "preserve");
    this.#send(words, splitWords(unfinished), false);
  }

  /** Several words are sent whole. A single line break is only wrapping, but a blank line ends a segment. */
  #paste(event) {
    const pasted = event.clipboardData.getData("text/plain");
    if (!/\S\s/.test(pasted) && splitWords(pasted).length < 2) return;
    event.preventDefault();
    const { value, selectionStart, selectionEnd } = this.#field;
    const paragraphs = (value.slice(0, selectionStart) + pasted + value.slice(selectionEnd)).split(BLANK_LINE);
    this.#field.value = "";
    paragraphs.forEach((text, n) => this.#send(splitWords(text), [], n < paragraphs.length - 1));
  }

  #send(stable, tentative, end) {
    this.#line = end ? [] : this.#line.concat(stable).slice(-SHOWN);
    this.#sent.textContent = joinWords(this.#line);
    this.#listener.say(stable, tentative, end);
  }
}
