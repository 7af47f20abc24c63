const RIGHT_TO_LEFT = /^(ar|arc|ckb|dv|fa|he|ps|sd|ug|ur|yi)\b/;

/** In English, or in the language `reader`. */
export function languageName(code, reader = "en") {
  try {
    const name = new Intl.DisplayNames([reader, "en"], { type: "language" }).of(code);
    return name[0].toUpperCase() + name.slice(1);
  } catch {
    return code; // some models have codes of their own, such as ROMANCE
  }
}

/** The attributes of text in this language. `auto` alone would be misled by a Latin name at the start. */
export const writtenIn = (code) => ({ lang: code, dir: RIGHT_TO_LEFT.test(code) ? "rtl" : "auto" });
