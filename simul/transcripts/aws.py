"""Amazon Transcribe: streaming events, or the result of a batch job."""

from collections.abc import Iterable, Iterator
from itertools import chain

from msgspec import Struct, field

from simul.transcripts.incoming import BadLine
from simul.transcripts.json_messages import Seconds, read_messages
from simul.transcripts.speech import Speech
from simul.transcripts.timing import Word, as_speech, time_words


class _Item(Struct, rename="pascal"):
    content: str = ""
    start_time: Seconds | None = None
    end_time: Seconds | None = None


class _Alternative(Struct, rename="pascal"):
    transcript: str
    items: tuple[_Item, ...] | None = None


class _Result(Struct, rename="pascal"):
    is_partial: bool
    alternatives: list[_Alternative]
    channel_id: str | None = None
    start_time: Seconds | None = None
    end_time: Seconds | None = None


class _Transcript(Struct, rename="pascal"):
    results: list[_Result]


class _JobText(Struct):
    transcript: str = ""
    content: str = ""


class _JobItem(Struct):
    alternatives: list[_JobText]
    start_time: Seconds | None = None
    end_time: Seconds | None = None


class _Job(Struct):
    transcripts: list[_JobText]
    items: tuple[_JobItem, ...] = ()


class _Event(Struct, rename="pascal"):
    transcript: _Transcript | None = None
    transcript_event: _Event | None = None  # the SDKs wrap an event in these two
    transcript_result_stream: _Event | None = None
    job: _Job | None = field(default=None, name="results")
    message: str | None = None  # of an exception

    def __post_init__(self) -> None:
        if not (self.transcript or self.transcript_event or self.transcript_result_stream or self.job or self.message):
            raise ValueError("it has no `Transcript.Results`")


def read(pieces: Iterable[str]) -> Iterator[Speech]:
    partial: dict[str | None, list[Word]] = {}  # by channel
    arrived = None
    for number, event in read_messages(pieces, _Event, "aws"):
        while inner := event.transcript_result_stream or event.transcript_event:
            event = inner
        if event.message:
            raise BadLine(number, f"Amazon Transcribe reports an error: {event.message}")
        if event.job:
            yield _job(event.job)
        for result in event.transcript.results if event.transcript else ():
            words, arrived = _words(result), result.end_time
            stable, partial[result.channel_id] = ([], words) if result.is_partial else (words, [])
            yield as_speech(stable, list(chain(*map(_without_last_stop, partial.values()))), arrived=arrived)
    if any(partial.values()):
        yield as_speech(list(chain(*partial.values())), arrived=arrived)


def _words(result: _Result) -> list[Word]:
    best = result.alternatives[0] if result.alternatives else _Alternative("")
    stretches = [(item.content, item.start_time, item.end_time) for item in best.items or () if item.end_time]
    return time_words(best.transcript, stretches or [(best.transcript, result.start_time, result.end_time)])


def _without_last_stop(words: list[Word]) -> list[Word]:
    """A partial result often ends in a full stop that the next one takes back."""
    return [*words[:-1], *(word._replace(text=word.text.rstrip(".。") or word.text) for word in words[-1:])]


def _job(job: _Job) -> Speech:
    stretches = [(best.content, item.start_time, item.end_time) for item in job.items for best in item.alternatives[:1]]
    return as_speech(time_words(" ".join(text.transcript for text in job.transcripts), stretches))
