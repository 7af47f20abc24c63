// The dialog with a language's glossary and its list of corrections.

import { byId, create } from "./dom.js";
import { languageName, writtenIn } from "./languages.js";
import { MAX_BYTES, TOO_LARGE, operator, report } from "./operator.js";
import { sourceOf, targetOf } from "./settings.js";

const [dialog, glossary, file, outcome] = ["edits", "glossary", "glossary-file", "edits-outcome"].map(byId);

const cell = (text) => (/[",;|]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);

/** Under a header, so that no term is taken for one. */
function asCsv(terms, pair) {
  return terms.length ? [pair.split("-"), ...terms].map((row) => `${row.map(cell).join()}\n`).join("") : "";
}

async function textOf(chosen) {
  if (chosen.size > MAX_BYTES) throw new Error(TOO_LARGE);
  const bytes = await chosen.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${chosen.name} is not UTF-8 text. Save it as CSV UTF-8.`);
  }
}

class Edits {
  #room;
  #pair;
  #onListed;

  constructor(room, pair, onListed) {
    [this.#room, this.#pair, this.#onListed] = [room, pair, onListed];
  }

  /** The glossary cannot be saved before it is shown, or an empty field would clear it. */
  async open() {
    const on = (work) => () => report(outcome, work);
    byId("edits-title").textContent = `${languageName(targetOf(this.#pair))} terms and corrections`;
    byId("save-glossary").onclick = on(() => this.#save());
    file.onchange = on(() => this.#load());
    byId("export-source").onclick = on(() => this.#download("source", sourceOf(this.#pair)));
    byId("export-reference").onclick = on(() => this.#download("reference", targetOf(this.#pair)));
    glossary.value = "";
    byId("corrections").replaceChildren();
    byId("edits-controls").disabled = true;
    dialog.showModal();
    glossary.value = asCsv((await this.#list()).terms, this.#pair);
    byId("edits-controls").disabled = false;
  }

  #ask(message) {
    return operator.ask(this.#room, this.#pair, message);
  }

  async #list() {
    const listing = await this.#ask({ type: "list" });
    byId("corrections").replaceChildren(...listing.corrections.map((each) => this.#item(each)).reverse());
    byId("exports").hidden = !listing.corrections.length;
    this.#onListed(this.#room, this.#pair, listing.corrections);
    return listing;
  }

  #item({ segment, source, text }) {
    const onclick = () => report(outcome, () => this.#remove(segment));
    const said = create("p", { className: "note", ...writtenIn(sourceOf(this.#pair)) }, source);
    const texts = create("div", {}, said, create("p", writtenIn(targetOf(this.#pair)), text));
    const button = create("button", { onclick, ariaLabel: `Remove the correction ${text}` }, "Remove");
    return create("li", { className: "spread" }, texts, button);
  }

  async #remove(segment) {
    await this.#ask({ type: "remove", segment });
    await this.#list();
    byId("close-edits").focus(); // the button that had the focus is gone
    return "The correction is removed.";
  }

  async #load() {
    const [chosen] = file.files;
    if (!chosen) return;
    file.value = ""; // so that it can be chosen again once it is mended
    glossary.value = await textOf(chosen);
    return this.#save();
  }

  async #save() {
    await this.#ask({ type: "glossary", text: glossary.value });
    const { terms } = await this.#list();
    glossary.value = asCsv(terms, this.#pair);
    return `${terms.length} ${terms.length === 1 ? "term is" : "terms are"} in force.`;
  }

  async #download(side, language) {
    const href = URL.createObjectURL(await operator.export(this.#room, this.#pair, side));
    create("a", { href, download: `corrections.${language}.txt` }).click();
  }
}

/** `onListed(room, pair, corrections)` is called whenever the server has listed them. */
export function offerEdits({ room, pairs }, onListed) {
  const buttons = pairs.map((pair) => {
    const name = languageName(targetOf(pair));
    const onclick = () => report(outcome, () => new Edits(room, pair, onListed).open());
    return create("button", { onclick, ariaLabel: `${name} terms and corrections`, ariaHasPopup: "dialog" }, name);
  });
  byId("edit-languages").replaceChildren(...buttons);
}

byId("close-edits").onclick = () => dialog.close();
