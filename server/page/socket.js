// A websocket that comes back by itself.

const FIRST_WAIT = 500; // milliseconds, as all times here are
const LONGEST_WAIT = 10_000;
const HANDSHAKE = 10_000;
const STEADY = 5_000; // a connection that lasted this long starts the waits afresh
const ASLEEP = 10_000; // a page hidden for this long may have lost its connection unawares

/** Between half and all of `time`, so that a hall full of phones does not act at once. */
export const jitter = (time) => time * (0.5 + Math.random() / 2);

export class Socket {
  #owner;
  #websocket = null;
  #wanted = false;
  #failures = 0;
  #timer = null; // when it runs out, the connection is made anew

  /** The owner has `address()`, asked at each attempt, `onMessage(message)`, `onDrop()` and perhaps `onOpen()`. */
  constructor(owner) {
    this.#owner = owner;
    let hiddenAt = 0;
    addEventListener("online", () => this.#wanted && this.open());
    document.addEventListener("visibilitychange", () => {
      if (document.hidden) hiddenAt = Date.now();
      else if (this.#wanted && (!this.#websocket || Date.now() - hiddenAt > ASLEEP)) this.open();
    });
  }

  /** It replaces any connection that there is. */
  open() {
    this.close();
    this.#wanted = true;
    const websocket = (this.#websocket = new WebSocket(this.#owner.address().replace(/^http/, "ws")));
    let openedAt = Infinity;
    this.#schedule(() => this.#drop(), HANDSHAKE);
    websocket.onopen = () => {
      openedAt = Date.now();
      this.#unschedule();
      this.#owner.onOpen?.();
    };
    websocket.onmessage = ({ data }) => {
      this.#unschedule();
      this.#owner.onMessage(JSON.parse(data));
    };
    websocket.onclose = () => {
      if (Date.now() - openedAt > STEADY) this.#failures = 0;
      this.#drop();
    };
  }

  close() {
    this.#wanted = false;
    this.#unschedule();
    if (!this.#websocket) return;
    Object.assign(this.#websocket, { onopen: null, onmessage: null, onclose: null }).close();
    this.#websocket = null;
  }

  send(message) {
    if (this.#websocket?.readyState === WebSocket.OPEN) this.#websocket.send(JSON.stringify(message));
  }

  /** Connect anew unless a message comes in time. A browser can take minutes to notice that the network is gone. */
  expectMessage(time) {
    if (this.#wanted && this.#timer === null) this.#schedule(() => this.open(), time);
  }

  #drop() {
    this.close();
    this.#wanted = true;
    this.#schedule(() => this.open(), jitter(Math.min(FIRST_WAIT * 2 ** this.#failures++, LONGEST_WAIT)));
    this.#owner.onDrop();
  }

  #schedule(action, time) {
    this.#timer = setTimeout(action, time);
  }

  #unschedule() {
    clearTimeout(this.#timer);
    this.#timer = null;
  }
}
