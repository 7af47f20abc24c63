// The speaker's choice of languages, room and lag, which the browser remembers.

import { asked } from "./addresses.js";
import { byId, create } from "./dom.js";
import { languageName } from "./languages.js";
import { browserMemory } from "./memory.js";

const LETTERS = "23456789abcdefghijkmnpqrstuvwxyz"; // 32 that cannot be mistaken for each other

export const sourceOf = (pair) => pair.split("-")[0];
export const targetOf = (pair) => pair.split("-")[1];

/** 60 random bits, since the name is all that a viewer needs. */
function newRoom() {
  const letters = Array.from(crypto.getRandomValues(new Uint8Array(12)), (n) => LETTERS[n % LETTERS.length]);
  return letters.join("").match(/.{4}/g).join("-");
}

/** Returns the `pairs` and `room` to start with, or those `resumed`. Later choices go to `onChange`. */
export function offerSettings(served, resumed, onChange) {
  const [source, targets, room] = ["source", "targets", "room"].map(byId);
  const remembered = (resumed?.pairs ?? browserMemory.get("pairs") ?? []).filter((pair) => served.includes(pair));
  const ticked = () => Array.from(targets.querySelectorAll(":checked"), (box) => box.value);

  function offerTargets(chosen) {
    const labels = served.filter((pair) => sourceOf(pair) === source.value).map((pair) => {
      const box = create("input", { type: "checkbox", value: pair, checked: chosen.includes(pair) });
      return create("label", {}, box, ` ${languageName(targetOf(pair))}`);
    });
    targets.replaceChildren(...labels);
  }

  function choice() {
    room.defaultValue = room.value;
    browserMemory.set("room", room.value);
    browserMemory.set("pairs", ticked());
    return { pairs: ticked(), room: room.value };
  }

  source.append(...Array.from(new Set(served.map(sourceOf)), (code) => new Option(languageName(code), code)));
  source.value = sourceOf(remembered[0] ?? served[0]);
  offerTargets(remembered.length ? remembered : served);
  room.value = resumed?.room ?? asked.get("room") ?? browserMemory.get("room") ?? newRoom();

  source.onchange = () => {
    offerTargets(served);
    report();
  };
  targets.onchange = ({ target }) => (ticked().length ? report() : (target.checked = true));
  room.onchange = report;
  function report() {
    room.value = room.value.trim() || room.defaultValue;
    onChange(choice());
  }
  return choice();
}

/** `onChange` is called at once, and as the dial turns. */
export function offerLag(lag, onChange) {
  const dial = byId("lag");
  function show(value) {
    byId("lag-shown").value = dial.ariaValueText = `${value} ${value === 1 ? "word" : "words"}`;
    onChange(value);
  }
  dial.max = Math.max(dial.max, lag);
  dial.value = lag;
  dial.oninput = () => show(dial.valueAsNumber);
  show(lag);
}
