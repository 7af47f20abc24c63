// The speaker's side of the protocol: words go out once each, however often the connection drops.

import { address } from "./addresses.js";
import { MAX_WORDS, Outbox } from "./outbox.js";
import { Socket } from "./socket.js";

const ANSWER = 15_000; // milliseconds within which a text is answered, on a connection that works

export class Stream {
  token = null;
  #lag = null;
  #listener;
  #socket = new Socket(this);
  #outbox = new Outbox();
  #tentative = [];
  #wanted = null; // the `pairs` and `room` to speak in, or null for none
  #current = null; // the server's stream: those two, its `id`, the last `seq`, `heard` by language, and `closedAt`
  #takeover = false;
  #ready = false;
  #excuse = null; // why the server is about to close the connection

  /** The listener has `onState(state, explanation)`, `onBegin()` and `onTranslation(message)`. */
  constructor(listener) {
    this.#listener = listener;
  }

  /** End the stream that there is. Later words go to a new one with these `pairs` and `room`, unless it is null. */
  moveTo(wanted, { takeover = false } = {}) {
    this.#wanted = wanted;
    this.#takeover = takeover;
    if (!this.#current) return this.#connect();
    this.#current.closedAt ??= this.#outbox.count;
    this.#send({ type: "close" });
  }

  /** `stable` and `tentative` are lists of words. */
  say(stable, tentative, end) {
    const texts = this.#outbox.add(stable, end);
    this.#tentative = tentative.slice(0, MAX_WORDS);
    if (this.#current?.closedAt === undefined) this.#sendTexts(texts);
  }

  set lag(lag) {
    this.#lag = lag;
    if (this.#ready) this.#socket.send({ type: "lag", lag });
  }

  /** What `resume` needs, in a page that is loaded again. */
  suspend() {
    return { wanted: this.#wanted, current: this.#current, outbox: this.#outbox };
  }

  resume({ wanted, current, outbox }) {
    [this.#wanted, this.#current, this.#outbox] = [wanted, current, new Outbox(outbox)];
    this.#connect();
  }

  address() {
    this.#ready = false;
    const { pairs, room, id, seq } = this.#current ?? this.#wanted;
    const takeover = this.#takeover && !id ? 1 : null;
    const query = { pair: pairs.join(), room, lag: this.#lag, stream: id, after: seq, takeover, token: this.token };
    return address("v1/translate", query);
  }

  onMessage(message) {
    if (message.type === "ready") this.#onReady(message);
    else if (message.type === "translation") this.#onTranslation(message);
    else if (message.type === "done") this.#startAfresh(this.#current.closedAt);
    else if (message.type === "error") this.#onError(message);
  }

  onDrop() {
    this.#ready = false;
    this.#listener.onState(this.#excuse ? "turned_away" : "reconnecting", this.#excuse);
    this.#excuse = null;
  }

  #connect() {
    this.#ready = false;
    const isWanted = this.#current || this.#wanted;
    this.#listener.onState(isWanted ? "connecting" : "ended");
    if (isWanted) this.#socket.open();
    else this.#socket.close();
  }

  #onReady({ stream, received }) {
    if (!this.#current) {
      const heard = Object.fromEntries(this.#wanted.pairs.map((pair) => [pair.split("-")[1], 0]));
      this.#current = { ...this.#wanted, id: stream, seq: 0, heard };
      this.#takeover = false;
      this.#listener.onBegin();
    }
    this.#ready = true;
    this.lag = this.#lag;
    const { closedAt = Infinity } = this.#current;
    this.#sendTexts(this.#outbox.since(received).filter((text) => text.at < closedAt));
    if (closedAt < Infinity) this.#send({ type: "close" });
    this.#listener.onState("live");
  }

  #onTranslation(message) {
    this.#current.seq = message.seq;
    this.#current.heard[message.lang] = message.heard;
    this.#outbox.forget(this.#heard);
    this.#listener.onTranslation(message);
  }

  #onError({ code, message }) {
    if (code === "gap") return; // some old translations are left out
    if (code === "unknown_stream") return this.#startAfresh(this.#heard);
    // The words that a stream has failed on would fail the next one too.
    if (code === "internal" && this.#current) return this.#startAfresh(this.#outbox.count);
    if (code === "full" || code === "internal") return void (this.#excuse = message); // it drops, and tries again
    this.#abandon(this.#heard);
    this.#socket.close();
    this.#listener.onState(code, message);
  }

  get #heard() {
    return this.#current ? Math.min(...Object.values(this.#current.heard)) : 0;
  }

  #startAfresh(start) {
    this.#abandon(start);
    this.#connect();
  }

  #abandon(start) {
    this.#outbox = this.#outbox.from(start);
    this.#current = null;
    this.#ready = false;
  }

  /** The tentative words follow the last of them. */
  #sendTexts(texts) {
    const { closedAt } = this.#current ?? {};
    const all = texts.length ? texts : [{ at: closedAt ?? this.#outbox.count, words: [], end: false }];
    all.forEach(({ at, words, end }, n) => {
      const tentative = n === all.length - 1 && closedAt === undefined ? this.#tentative.join(" ") : "";
      this.#send({ type: "text", at, stable: words.join(" "), tentative, end });
    });
  }

  #send(message) {
    if (!this.#ready) return;
    this.#socket.send(message);
    this.#socket.expectMessage(ANSWER);
  }
}
