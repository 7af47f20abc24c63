"""Serve live translation: a page, rooms for viewers, and a websocket.

Give one --model for each --pair, or one for all. Clients choose among these pairs; the first is the default.
"""

import logging
import os
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

from simul.cli.options import add_model_options, add_policy_options, load_translator
from simul.errors import SimulError
from simul.server.settings import Settings

if TYPE_CHECKING:
    from simul.api import Translator
    from simul.decoding.engine import Engine
    from simul.server.finisher import Translate

TOKEN_VARIABLE = "SIMUL_TOKEN"
log = logging.getLogger(__name__)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    parser.add_argument("--port", type=int, default=8765, help="0 takes a free one (default: %(default)s)")
    parser.add_argument("--state", type=Path, metavar="DIR", help="keep rooms and transcripts here, across restarts")
    parser.add_argument(
        "--final", action="store_true", help="in idle time, search and rerank for better transcripts; needs --state"
    )
    parser.add_argument("--public-url", metavar="URL", help="the address that people use, behind a proxy")
    parser.add_argument(
        "--token",
        default=os.environ.get(TOKEN_VARIABLE) or None,
        help=f"what speakers must show (default: ${TOKEN_VARIABLE}; off loopback or with --public-url, a random one)",
    )
    for who, limit in ("speakers", Settings.max_speakers), ("viewers", Settings.max_viewers):
        parser.add_argument(
            f"--max-{who}",
            type=int,
            default=limit,
            metavar="N",
            help=f"refuse {who} beyond this many (default: {limit})",
        )
    parser.add_argument(
        "--pause",
        type=float,
        default=Settings.pause,
        metavar="SECONDS",
        help="how long a pause ends a segment (default: %(default)s)",
    )
    add_model_options(parser, several=True)
    add_policy_options(parser)


def run(arguments: Namespace) -> None:
    import asyncio

    from simul.server.address import listen
    from simul.server.app import serve_until_stopped
    from simul.server.store import Store

    if arguments.final and not arguments.state:
        raise SimulError("--final improves the transcripts that can be downloaded, and those need --state")
    settings = _settings(arguments)
    with (  # these first, since a model may take long to load
        listen(arguments.host, arguments.port) as listener,
        Store.open(arguments.state.expanduser()) if arguments.state else nullcontext() as store,
    ):
        asyncio.run(serve_until_stopped(_load_translators(arguments), listener, settings, store))


def _final_pass(engine: Engine) -> Translate:
    from simul.search.searcher import Searcher, final_weights

    return Searcher(engine, weights=final_weights(engine.model.pack)).translate


def _settings(arguments: Namespace) -> Settings:
    from simul.server.address import allow_connections

    names = "max_speakers", "max_viewers", "pause", "public_url", "token"
    settings = Settings(
        **{name: getattr(arguments, name) for name in names}, final=_final_pass if arguments.final else None
    )
    trusted = 2 * settings.max_speakers  # there may be as many operators
    viewers = allow_connections(trusted + settings.max_viewers) - trusted
    if viewers < settings.max_viewers:  # they must not take the files that speakers need
        settings = replace(settings, max_viewers=max(1, viewers))
        log.warning("the limit on open files (ulimit -Hn) allows only %d viewers", settings.max_viewers)
    return settings


def _load_translators(arguments: Namespace) -> dict[str, Translator]:
    from simul.server.glossaries import read_for_pairs

    translators: dict[str, Translator] = {}
    wanted = _pairs_with_models(arguments.pair, arguments.model)
    is_alone = len(wanted) == 1
    for pair, model in wanted:
        glossary = arguments.glossary if is_alone else None
        translator = load_translator(arguments, pair=pair, model=model, glossary=glossary)
        if translator.pair in translators:
            raise SimulError(f"the pair {translator.pair} is given twice")
        translators[translator.pair] = translator
    if arguments.glossary and not is_alone:
        for pair, terms in read_for_pairs(arguments.glossary, translators).items():
            engine = translators[pair].engine
            engine.guide = engine.guide._replace(glossary=terms)
    return translators


def _pairs_with_models(pairs: list[str], models: list[str]) -> list[tuple[str | None, str | None]]:
    """None leaves the choice to `simul.load`."""
    if pairs and len(models) == 1:
        models = models * len(pairs)
    if pairs and models and len(pairs) != len(models):
        raise SimulError(f"give one --model for each --pair, not {len(models)} for {len(pairs)}")
    return list(zip_longest(pairs, models)) or [(None, None)]
