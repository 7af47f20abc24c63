// The operator's side of the protocol. Edits are rare, so each has a connection of its own.

import { address } from "./addresses.js";

export const MAX_BYTES = 2 ** 20; // of a message
export const TOO_LARGE = "This is too large: the server takes 1 MB at most.";
const PATIENCE = 60_000; // milliseconds
const NO_ANSWER = "The server did not answer. Try again.";

export class Operator {
  token = null;

  /** The server's answer. A refusal is thrown, with its explanation. */
  ask(room, pair, message) {
    const frame = JSON.stringify({ ...message, lang: pair.split("-")[1] });
    if (new Blob([frame]).size > MAX_BYTES) return Promise.reject(new Error(TOO_LARGE));
    const websocket = new WebSocket(address("v1/edit", { room, pair, token: this.token }).replace(/^http/, "ws"));
    return new Promise((resolve, reject) => {
      const giveUp = () => reject(new Error(NO_ANSWER));
      setTimeout(giveUp, PATIENCE);
      websocket.onclose = giveUp;
      websocket.onopen = () => websocket.send(frame);
      websocket.onmessage = ({ data }) => {
        const answer = JSON.parse(data);
        if (answer.type === "error") reject(new Error(answer.message));
        else resolve(answer);
      };
    }).finally(() => websocket.close());
  }

  /** One of the two files that `simul update` reads. */
  async export(room, pair, side) {
    const headers = this.token ? { Authorization: `Bearer ${this.token}` } : {};
    const response = await fetch(address("v1/corrections", { room, pair, side }), { headers });
    if (!response.ok) throw new Error(await response.text());
    return response.blob();
  }
}

export const operator = new Operator();

/** Show in `element` what `work` returns, or why it failed. */
export async function report(element, work) {
  element.textContent = "";
  element.classList.remove("warning");
  try {
    element.textContent = (await work()) ?? "";
  } catch ({ message }) {
    element.textContent = message;
    element.classList.add("warning");
  }
}
