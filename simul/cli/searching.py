"""The options of `simul translate` that search whole sentences."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import fields
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

from simul.cli.options import load_engine
from simul.errors import SimulError
from simul.files import TEXT_ENCODING, expecting_utf8, read_lines

if TYPE_CHECKING:
    from simul.search.searcher import Searcher
    from simul.search.task import Line

OPTIONS = (
    "weights",
    "search_weights",
    "beam",
    "length_penalty",
    "sample",
    "temperature",
    "seed",
    "ensemble",
    "prefix",
    "phrases",
)


def add_search_options(parser: ArgumentParser) -> None:
    # Spelled out here, since every command runs this, and the live ones must not import `simul.search`.
    group = parser.add_argument_group(
        "search", "Any of these waits for whole segments, so --policy and --lag do nothing."
    )
    group.add_argument("--final", action="store_true", help="search with a beam, and rerank by the pack's weights")
    group.add_argument("--weights", type=Path, metavar="FILE", help="rerank by these, as `simul tune` writes them")
    group.add_argument("--search-weights", type=Path, metavar="FILE", help="prune by these, from `simul tune --source`")
    group.add_argument("--beam", type=int, metavar="N", help="how many hypotheses to keep (default: 8)")
    group.add_argument(
        "--length-penalty",
        type=float,
        metavar="X",
        help="divide log probabilities by length to this power (default: 1)",
    )
    group.add_argument("--sample", type=int, metavar="N", help="draw N translations instead of keeping a beam")
    group.add_argument("--temperature", type=float, metavar="X", help="for --sample (default: 1)")
    group.add_argument("--seed", type=int, metavar="N", help="for --sample (default: 0)")
    group.add_argument(
        "--ensemble", action="append", metavar="MODEL", help="a further model with the same vocabulary; repeatable"
    )
    group.add_argument(
        "--prefix", type=Path, metavar="FILE", help="for each line, words that its translation begins with"
    )
    group.add_argument(
        "--phrases", type=Path, metavar="FILE", help="for each line, phrases that its translation holds, between tabs"
    )


def wants_search(arguments: Namespace) -> bool:
    given = any(getattr(arguments, name) is not None for name in OPTIONS)
    return given or arguments.final or arguments.output_format == "nbest"


def load_searcher(arguments: Namespace) -> Searcher:
    from simul.decoding.engine import open_engine
    from simul.model.pack import resolve
    from simul.search.searcher import PLAIN, Searcher, final_weights, load_weights
    from simul.search.settings import Settings

    given = {field.name: getattr(arguments, field.name) for field in fields(Settings)}
    settings = Settings(**{name: value for name, value in given.items() if value is not None})
    pack = resolve(arguments.pair, arguments.model)
    weights = (
        load_weights(arguments.weights) if arguments.weights else final_weights(pack) if arguments.final else PLAIN
    )
    search_weights = arguments.search_weights and load_weights(arguments.search_weights)
    ensemble = [
        open_engine(pack.manifest.pair, model, precision=arguments.precision, device=arguments.device)
        for model in arguments.ensemble or ()
    ]
    return Searcher(load_engine(arguments), settings, weights, ensemble, search_weights)


def read_demands(arguments: Namespace, by_lines: bool) -> Iterator[Line] | None:
    """Each line's prefix and phrases, with no source yet."""
    from simul.search.task import Line

    if not (arguments.prefix or arguments.phrases):
        return None
    if not by_lines:
        raise SimulError("--prefix and --phrases have a line for each line of input, so they need --from lines")
    prefixes, phrases = read_lines(arguments.prefix) if arguments.prefix else [], []
    if arguments.phrases:
        with expecting_utf8(arguments.phrases), arguments.phrases.open(encoding=TEXT_ENCODING) as file:
            phrases = list(file)
    return (Line("", prefix, own.strip().split("\t")) for prefix, own in zip_longest(prefixes, phrases, fillvalue=""))
