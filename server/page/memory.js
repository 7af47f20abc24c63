// What the browser remembers. It may refuse to, as in a frame on another site, and the page works all the same.

const PREFIX = "simul.1."; // the number is the format's version

function memory(storage) {
  return {
    get(name) {
      try {
        return JSON.parse(window[storage].getItem(PREFIX + name));
      } catch {
        return null;
      }
    },
    set(name, value) {
      try {
        window[storage].setItem(PREFIX + name, JSON.stringify(value));
      } catch {
        // It is forgotten with the page.
      }
    },
  };
}

export const browserMemory = memory("localStorage");
export const tabMemory = memory("sessionStorage");
