"""Translate a file or a pipe, word by word as it arrives."""

import math
import sys
from argparse import ArgumentParser, Namespace

from simul.cli.options import add_input_options, add_model_options, add_policy_options, input_format, load_translator
from simul.cli.searching import add_search_options, load_searcher, read_demands, wants_search
from simul.errors import SimulError
from simul.transcripts.formats import CAPTIONS, format_named
from simul.transcripts.playback import PAUSE


def configure(parser: ArgumentParser) -> None:
    add_input_options(parser)
    parser.add_argument(
        "--to",
        dest="output_format",
        type=format_named,
        choices=["text", "jsonl", *CAPTIONS, "nbest"],
        default="text",
        help="text: a line for each segment (default); jsonl: the server's translation messages, one a line; "
        "srt, vtt: captions; nbest: each segment's hypotheses and their features, in Moses format",
    )
    parser.add_argument(
        "--pause",
        type=float,
        default=PAUSE,
        metavar="SECONDS",
        help="how long a pause ends a segment (default: %(default)s)",
    )
    add_model_options(parser)
    add_policy_options(parser)
    add_search_options(parser)


def run(arguments: Namespace) -> None:
    if math.isnan(arguments.pause) or arguments.pause <= 0:
        raise SimulError(f"the pause must be a positive number of seconds, not {arguments.pause:g}")
    translate = _translate_whole if wants_search(arguments) else _translate_live
    translate(arguments, input_format(arguments))


def _translate_live(arguments: Namespace, format: str) -> None:
    from simul.cli.feeding import Feeder, open_input, translate_arrivals
    from simul.cli.writing import open_writer

    reader = open_input(arguments.file, format)
    translator = load_translator(arguments)
    by_lines = format == "lines"
    stream = translator.stream(segments="lines" if by_lines else "auto", tentative=arguments.output_format == "jsonl")
    writer = open_writer(arguments.output_format, translator.engine.model.pack.languages[1])
    sys.stdout.write(writer.header)
    for updates in translate_arrivals(reader, Feeder(stream, by_lines, arguments.pause, writer.hear), stream):
        sys.stdout.writelines(map(writer.formatted, updates))
        sys.stdout.flush()


def _translate_whole(arguments: Namespace, format: str) -> None:
    from simul.cli.feeding import Feeder, open_input
    from simul.cli.final import Collector, collect, nbest_lists, translations
    from simul.cli.writing import open_writer

    by_lines, as_lists = format == "lines", arguments.output_format == "nbest"
    demands = read_demands(arguments, by_lines)
    reader = open_input(arguments.file, format)
    searcher = load_searcher(arguments)
    source, target = searcher.engine.model.pack.languages
    collector = Collector(source, by_lines, demands)
    writer = open_writer("text" if as_lists else arguments.output_format, target)
    batches = collect(reader, Feeder(collector, by_lines, arguments.pause, writer.hear), collector)
    sys.stdout.write(writer.header)
    for text in nbest_lists(searcher, batches) if as_lists else translations(searcher, batches, writer):
        print(text, end="", flush=True)
