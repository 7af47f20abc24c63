// Correcting a finished segment, which a click or a key opens in a dialog.

import { byId } from "./dom.js";
import { writtenIn } from "./languages.js";
import { operator, report } from "./operator.js";
import { targetOf } from "./settings.js";

const STEPS = { ArrowUp: "previousElementSibling", ArrowDown: "nextElementSibling" };
const [dialog, field, problem] = ["correction", "corrected-text", "correction-problem"].map(byId);

/** Only the latest segment is a stop for Tab. The arrow keys reach the others. */
export function offerCorrecting(segment, room, pair) {
  const { element } = segment;
  element.parentElement.querySelector('[tabindex="0"]')?.setAttribute("tabindex", -1);
  Object.assign(element, { role: "button", tabIndex: 0, title: "Correct this", ariaHasPopup: "dialog" });
  element.onclick = () => open(segment, room, pair);
  element.onkeydown = (event) => {
    if (event.key in STEPS) element[STEPS[event.key]]?.focus();
    else if (event.key === "Enter" || event.key === " ") element.click();
    else return;
    event.preventDefault();
  };
}

function open(segment, room, pair) {
  const form = field.form;
  Object.assign(field, writtenIn(targetOf(pair)), { value: segment.text });
  problem.textContent = "";
  form.onsubmit = (event) => {
    event.preventDefault();
    report(problem, async () => {
      if (segment.isRetired) throw new Error("This segment is from another room, or from before a restart.");
      const text = field.value;
      await operator.ask(room, pair, { type: "correct", segment: segment.number, text });
      segment.correct(text.trim());
      dialog.close();
    });
  };
  dialog.showModal();
}

field.onkeydown = (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  field.form.requestSubmit();
};
byId("cancel-correction").onclick = () => dialog.close();
