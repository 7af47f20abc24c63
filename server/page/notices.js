// What the speaker is told in each state of the stream.

import { byId, showStatus } from "./dom.js";

const TAKE_OVER = { remedy: "Take over", takeover: true };
const STATES = {
  connecting: { status: "Connecting" },
  live: { status: "Live" },
  reconnecting: { status: "Reconnecting", explanation: "The server is out of reach. Go on: your words are kept." },
  turned_away: { status: "Reconnecting" },
  ended: { status: "Ended", explanation: "The talk has ended. The links stay the same.", remedy: "Go live again" },
  room_taken: { status: "Room taken", explanation: "Someone else is speaking in this room.", ...TAKE_OVER },
  replaced: { status: "Taken over", explanation: "Another speaker has taken over this room.", ...TAKE_OVER },
  unauthorized: {
    status: "Token needed",
    explanation: "Speaking needs the right token. It is in the link that the server printed.",
    remedy: "Go live",
  },
};
const OTHER = { status: "Refused", remedy: "Try again" };

/** Whether the stream waits for the speaker's decision. */
export const isStopped = (state) => "remedy" in (STATES[state] ?? OTHER);

/** `message` is the server's. `onRemedy({ takeover, token })` is called if the speaker presses the button. */
export function showState(state, message, onRemedy) {
  const { status, explanation = message, remedy, takeover } = STATES[state] ?? OTHER;
  showStatus(remedy && state !== "ended" ? "refused" : state, status);
  byId("notice").hidden = !explanation;
  if (byId("explanation").textContent !== explanation) byId("explanation").textContent = explanation ?? "";
  byId("token").hidden = state !== "unauthorized";
  byId("token").focus();
  Object.assign(byId("remedy"), { hidden: !remedy, textContent: remedy ?? "" });
  byId("notice").onsubmit = (event) => {
    event.preventDefault();
    onRemedy({ takeover, token: byId("token").value.trim() });
  };
}
