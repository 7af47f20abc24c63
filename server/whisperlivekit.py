"""The protocol in which WhisperLiveKit talks to an outside translator: version 1 of AlignAtt4LLM's.

Each `update` holds all of the open utterance's words, and is answered with all of its translation so far.
"""

import re
from typing import Literal

import msgspec
from websockets.asyncio.server import ServerConnection

from simul.server.connection import Last, dismissal, first_of, send
from simul.server.messages import Done, Error, Refusal, Text, Translation, decode
from simul.server.query import SpeakerQuery
from simul.server.talk import Talk
from simul.server.venue import Venue
from simul.transcripts.words import join_words, needs_space, split_words

LOOSE_MARK = re.compile(r" (?=[,.;:!?]+(?: |$))")  # some recognisers give punctuation as a word
MAX_COMMITTED = 2**16  # characters, at which the server ends an utterance


class Init(msgspec.Struct, tag="init"):
    protocol_version: Literal[1]
    source_lang: str
    target_lang: str
    accepted_target_prefix: str = ""


class InitOk(msgspec.Struct, tag="init_ok"):
    direction: str
    protocol_version: int = 1
    preset: str | None = None
    model: str = "simul"


class UnsupportedDirection(Error, frozen=True, tag="error"):
    supported: list[str]


class Word(msgspec.Struct, array_like=True):
    text: str  # its times follow


class Update(msgspec.Struct, tag="update"):
    seq: int
    utterance_id: int
    words: list[Word] = []
    is_final: bool = False


class Answer(msgspec.Struct, tag="translation"):
    seq: int
    utterance_id: int
    final: bool
    forced_final: bool
    committed_text: str
    committed_delta: str
    buffer_text: str
    covered_source_units: int | None = None


_inits, _updates = msgspec.json.Decoder(Init), msgspec.json.Decoder(Update)
_translations = msgspec.json.Decoder(Translation)


async def serve(websocket: ServerConnection, venue: Venue, query: SpeakerQuery) -> Last:
    init = decode(await websocket.recv(), _inits, "bad_protocol")
    served = list(venue.translators)
    pair = next((pair for pair in served if _is_wanted(pair, init)), None)
    if pair is None:
        return UnsupportedDirection("unsupported_direction", "this server does not have that pair", served)
    try:
        async with venue.speaking(msgspec.structs.replace(query, pair=pair, stream=None, after=None)) as talk:
            try:
                await send(websocket, InitOk(pair))
                return await first_of(_converse(websocket, talk, init.accepted_target_prefix), dismissal(talk))
            finally:
                talk.close(Done())  # this protocol begins again instead of resuming
    except Refusal as refusal:
        return Error("busy", refusal.error.message) if refusal.error.code == "full" else refusal.error


def _is_wanted(pair: str, init: Init) -> bool:
    source, _, target = pair.partition("-")
    return init.target_lang == target and init.source_lang in (source, "auto")


class _Utterance:
    def __init__(self, shown: str = "") -> None:
        self.id: int | None = None
        self.words = 0  # of the client's, heard so far
        self.translation = self.tentative = ""
        self.committed = self._shown = shown  # by the connection before, which this one must not contradict

    def answer(self, update: Update, final: bool) -> Answer:
        before, text = self.committed, self.translation.lstrip()
        if text.startswith(self._shown):
            self.committed = text
        elif rest := split_words(text)[len(split_words(self._shown)) :]:
            self.committed = self._shown + " " * needs_space(self._shown[-1], rest[0]) + join_words(rest)
        delta, forced = self.committed[len(before) :], final and not update.is_final
        return Answer(update.seq, update.utterance_id, final, forced, self.committed, delta, self.tentative.strip())


async def _converse(websocket: ServerConnection, talk: Talk, shown: str) -> Last:
    utterance, after = _Utterance(shown.strip()), talk.state.after
    async for frame in websocket:
        try:
            update = decode(frame, _updates, "processing_failed")
        except Refusal as refusal:
            await send(websocket, refusal.error)
            continue
        if utterance.id not in (None, update.utterance_id):  # the client gave up on its final update
            after = await _translate(talk, Text("", end=True), after, utterance)
            utterance = _Utterance()
        final = update.is_final or len(utterance.committed) > MAX_COMMITTED
        new = LOOSE_MARK.sub("", " ".join(word.text for word in update.words[utterance.words :]))
        utterance.id, utterance.words = update.utterance_id, max(utterance.words, len(update.words))
        after = await _translate(talk, Text(new, end=final), after, utterance)
        if talk.state.outcome:
            return talk.state.outcome
        await send(websocket, utterance.answer(update, final))
        if final:
            utterance = _Utterance()
    return None


async def _translate(talk: Talk, text: Text, after: int, utterance: _Utterance) -> int:
    """Add all that the text releases to the utterance, and return the last `seq`."""

    async def collect() -> None:
        nonlocal after
        await talk.until(lambda: talk.room.history.published > after)
        for entry in await talk.room.history.read(after):
            message, after = _translations.decode(entry.frame), entry.seq
            utterance.translation += message.stable
            utterance.tentative = message.tentative
        talk.deliver(after)

    async def keep_collecting() -> None:  # or else back-pressure would hold a long text for ever
        while True:
            await collect()

    async def hear() -> None:
        await talk.hear(text)
        await talk.until(lambda: talk.settled and after >= talk.state.last)

    await first_of(hear(), keep_collecting())
    return after
