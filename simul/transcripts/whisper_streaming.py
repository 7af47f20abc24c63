"""ufal/whisper_streaming: each line appends words that will not change."""

from collections.abc import Iterable, Iterator

from simul.transcripts.annotations import without_sounds
from simul.transcripts.columns import Row, read_rows
from simul.transcripts.incoming import BadLine
from simul.transcripts.speech import Speech
from simul.transcripts.timing import as_speech, time_words


def read(pieces: Iterable[str]) -> Iterator[Speech]:
    previous = None
    for row in read_rows(pieces):
        if previous and _revises(row, previous):
            raise BadLine(row.line, "this revises the line before, which whisper-streaming never does; is it elitr?")
        text = without_sounds(row.text)
        yield as_speech(time_words(text, [(text, row.start, row.end)]), arrived=row.emitted)
        previous = row


def _revises(row: Row, previous: Row) -> bool:
    """Whisper's times are rough, so an overlap alone proves nothing."""
    earlier = previous.text.rstrip(".")
    return row.start == previous.start < previous.end and row.text.startswith(f"{earlier} ")
