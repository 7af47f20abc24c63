// What counts as a word. It must agree with simul/transcripts/words.py, since `at` counts words.

const UNSPACED =
  "\\u2e80-\\u2fdf\\u3005-\\u3007\\u3040-\\u30ff\\u31f0-\\u31ff\\u3400-\\u4dbf\\u4e00-\\u9fff\\uf900-\\ufaff" +
  "\\uff66-\\uff9f\\u{20000}-\\u{323af}";
const CLOSING = "、。，．：；！？）］｝」』】〕〉》”’…\\u3099\\u309a";
const SPACE = "\\p{White_Space}\\x1c-\\x1f"; // Python's \s, which is not JavaScript's
const LONGEST = 1000; // characters; a longer word is cut up, so that it fits in a frame
const WORD = new RegExp(`[${UNSPACED}][${CLOSING}]{0,${LONGEST}}|[^${SPACE}${UNSPACED}]{1,${LONGEST}}`, "gu");
const IS_UNSPACED = new RegExp(`^[${UNSPACED}]`, "u");

/** Half of a surrogate pair is replaced, since the server would refuse its whole message. */
export const splitWords = (text) => text.replace(/\p{Surrogate}/gu, "\ufffd").match(WORD) ?? [];

const needsSpace = (before, word) =>
  !(before === "" || word === "." || word === "?" || IS_UNSPACED.test(before) || IS_UNSPACED.test(word));

/** The text that goes on from the word `before`. */
export const joinWords = (words, before = "") =>
  words.map((word, n) => (needsSpace(words[n - 1] ?? before, word) ? ` ${word}` : word)).join("");
