"""Send a recogniser's output to a room of `simul serve`, so that phones can follow it."""

import logging
import os
import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING
from urllib.parse import parse_qs, urldefrag, urlencode

from simul.cli.options import add_input_options, input_format
from simul.errors import SimulError

if TYPE_CHECKING:
    from simul.cli.reading import Reader
    from simul.client import Speaker
    from simul.transcripts.speech import Speech

log = logging.getLogger(__name__)


def configure(parser: ArgumentParser) -> None:
    add_input_options(parser)
    parser.add_argument("--room", required=True, help="where viewers watch")
    parser.add_argument(
        "--url",
        default="http://localhost:8765",
        help="the server's address as phones know it, or the speaker's link that it prints (default: %(default)s). "
        "The token is the link's, or else $SIMUL_TOKEN",
    )
    parser.add_argument("--pair", help="one served pair or several (default: the server's first)")
    parser.add_argument("--lag", type=float, help="default: the server's")
    parser.add_argument("--takeover", action="store_true", help="replace the room's speaker")


def run(arguments: Namespace) -> None:
    import asyncio

    from simul.cli.feeding import open_input
    from simul.client import Speaker

    url, fragment = urldefrag(arguments.url)
    [token, *_] = parse_qs(fragment).get("token", [os.environ.get("SIMUL_TOKEN", "")])
    by_lines = (format := input_format(arguments)) == "lines"
    reader = open_input(arguments.file, format)
    query = {name: getattr(arguments, name) for name in ("room", "pair", "lag", "takeover")}
    speaker = Speaker(url, token=token, segments="client" if by_lines else "auto", **query)

    async def speak() -> None:
        async with speaker:
            _invite(f"{url.rstrip('/')}/watch?{urlencode({'room': arguments.room})}")
            await asyncio.gather(_send(reader, by_lines, speaker), _show(speaker))

    asyncio.run(speak())


def _invite(link: str) -> None:
    import segno

    log.info("viewers open %s", link)
    if sys.stderr.isatty():
        segno.make_qr(link).terminal(sys.stderr, compact=True)


async def _send(reader: Reader[str | Speech], by_lines: bool, speaker: Speaker) -> None:
    """Bad input is reported once all that came before it is translated."""
    import asyncio

    from simul.cli.feeding import LULL
    from simul.transcripts.plain import Cutter

    cutter, failure = Cutter(by_lines), None
    while not reader.ended:
        try:
            item = await asyncio.to_thread(reader.read, LULL)
        except (SimulError, OSError) as error:
            item, failure = None, error
        give_up_waiting = cutter.close if reader.ended else cutter.release
        for speech in give_up_waiting() if item is None else cutter.add(item):
            speaker.send(speech.stable, speech.tentative, end=speech.end)
    await speaker.close()
    if failure:
        raise failure


async def _show(speaker: Speaker) -> None:
    """The first language to arrive, a segment a line."""
    from simul.cli.writing import TextWriter

    writer, language = TextWriter(), None
    async for translation in speaker:
        if translation.lang == (language := language or translation.lang):
            print(writer.formatted(translation), end="", flush=True)
