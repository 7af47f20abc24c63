// What a screen reader says: each finished segment, once.

import { create } from "./dom.js";
import { writtenIn } from "./languages.js";

const GATHER = 300; // milliseconds
const MOST = 3; // of segments that come at once, such as a late viewer's history, only the last are worth the time

export function announcer(region) {
  let waiting = [];

  function speak() {
    region.append(...waiting.slice(-MOST));
    waiting = [];
    while (region.childElementCount > MOST) region.firstElementChild.remove();
  }

  return (text, language) => {
    if (waiting.push(create("p", writtenIn(language), text)) === 1) setTimeout(speak, GATHER);
  };
}
