"""Feeding a stream with input as it arrives, and stepping it meanwhile."""

import time
from collections.abc import Callable, Iterable, Iterator

from simul.cli.reading import Reader
from simul.decoding.stream import WIDTH, Stream, Update
from simul.errors import SimulError
from simul.transcripts.formats import read_speech
from simul.transcripts.incoming import read_pieces
from simul.transcripts.plain import Cutter
from simul.transcripts.playback import Feedable, Player, deliver
from simul.transcripts.speech import Speech

LULL = 0.02  # seconds without input, after which a line's end is no longer waited for
PIECES_AHEAD, SPEECHES_AHEAD = 8, 4096

type Listener = Callable[[Speech], None]


def open_input(path: str, format: str) -> Reader[str | Speech]:
    if format in ("text", "lines"):
        return Reader(path, read_pieces(path), PIECES_AHEAD)
    return Reader(path, read_speech(path, format), SPEECHES_AHEAD)


class Feeder:
    """Adds the pauses: those in the input's own times, and those in which a pipe really brings no change."""

    def __init__(self, stream: Feedable, by_lines: bool, pause: float, listener: Listener) -> None:
        self._stream, self._listener, self._pause = stream, listener, None if by_lines else pause
        self._cutter, self._player = Cutter(by_lines), Player(self._pause)
        self._tentative = ""
        self._changed: float | None = None  # None after a pause

    def add(self, item: str | Speech) -> None:
        if item and (isinstance(item, str) or item.stable or item.tentative != self._tentative):
            self._changed = time.monotonic()
        self._play(self._cutter.add(item))

    def wait(self) -> None:
        """There is nothing to read and nothing to translate."""
        self._play(self._cutter.release())
        if self._pause and self._changed and time.monotonic() - self._changed >= self._pause:
            self._changed = None
            self.close()

    def close(self) -> None:
        self._play(self._cutter.close())
        self._stream.flush()

    def _play(self, speeches: Iterable[Speech]) -> None:
        for speech in speeches:
            self._tentative = speech.tentative
            for event in self._player.play(speech):
                deliver(event, self._stream)
                if isinstance(event, Speech):
                    self._listener(event)


def translate_arrivals(reader: Reader[str | Speech], feeder: Feeder, stream: Stream) -> Iterator[list[Update]]:
    """The updates of each step. The batch is kept full while there is input, and never waits for more.

    Bad input is reported once all that came before it is translated.
    """
    failure = None
    while True:
        while len(segments := stream.runnable(WIDTH)) < WIDTH and not (reader.ended or failure):
            try:
                if (item := reader.read(timeout=0 if segments else LULL)) is not None:
                    feeder.add(item)
            except (SimulError, OSError) as error:
                item, failure = None, error
            if reader.ended or failure:
                feeder.close()
            elif item is None and segments:
                break
            elif item is None:
                feeder.wait()
                yield stream.updates()
        if not segments:
            break
        stream.engine.step(stream.batch(WIDTH), stream.policy)
        yield stream.updates()
    yield stream.updates()
    if failure:
        raise failure
