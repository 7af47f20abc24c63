"""The options that commands share, and what they load."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simul.cli.plugins import is_plugin, load_object
from simul.errors import SimulError
from simul.transcripts.formats import READERS, format_named, format_of

if TYPE_CHECKING:
    from simul.api import Translator
    from simul.decoding.engine import Engine

MODEL_OPTIONS = ("pair", "model", "window", "precision", "device")
POLICY_HELP = "learned, wait-k, batch, monotone, confidence, alignatt, local-agreement, or your own module:object"


def add_model_options(parser: ArgumentParser, several: bool = False) -> None:
    """With `several`, `pair` and `model` are lists, empty unless given."""
    many: dict[str, Any] = {"action": "extend", "type": comma_separated, "default": []} if several else {}
    note = "; repeatable or comma-separated" if several else ""
    group = parser.add_argument_group("model")
    group.add_argument("--pair", help=f"source and target language (default: the model's own, or en-de){note}", **many)
    group.add_argument(
        "--model", help=f"a pack, a Hugging Face id or a model's folder (default: the pair's){note}", **many
    )
    group.add_argument(
        "--window",
        type=int,
        metavar="WORDS",
        help="how many past source words the encoder may revise (default: the pack's, or 8)",
    )
    group.add_argument("--precision", choices=["int8", "fp32"], help="default: int8 on the CPU, or else fp32")
    group.add_argument("--device", default="cpu", help="cpu (default), or a PyTorch device such as cuda")


def add_policy_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("policy")
    group.add_argument("--policy", default="learned", help=f"{POLICY_HELP} (default: %(default)s)")
    add_glossary_option(parser)
    group.add_argument(
        "--lag",
        type=float,
        default=3,
        metavar="WORDS",
        help="how far to stay behind the speaker (default: %(default)s)",
    )


def add_glossary_option(parser: ArgumentParser) -> None:
    parser.add_argument("--glossary", metavar="FILE", help="terms and their translations, as CSV or TSV")


def comma_separated(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


def load_translator(arguments: Namespace, **overrides: Any) -> Translator:
    """`overrides` are arguments of `simul.load`, such as one `pair` and `model` out of several."""
    from simul.api import load

    settings = _settings(arguments, *MODEL_OPTIONS, "policy", "lag", "glossary") | overrides
    if isinstance(policy := settings["policy"], str) and is_plugin(policy):
        settings["policy"] = load_object(policy)
    return load(**settings)


def load_engine(arguments: Namespace) -> Engine:
    from simul.decoding.engine import open_engine

    return open_engine(**_settings(arguments, *MODEL_OPTIONS), glossary=getattr(arguments, "glossary", None))


def _settings(arguments: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in names}


def add_input_options(parser: ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="UTF-8 text (default: -, standard input)")
    parser.add_argument(
        "--from",
        dest="input_format",
        type=format_named,
        choices=["text", "lines", *READERS],
        metavar="FORMAT",
        help="text: running speech, cut into sentences (the default, except for .srt and .vtt files); "
        f"lines: each line is a segment; or a recogniser's or caption format: {', '.join(READERS)}",
    )


def input_format(arguments: Namespace) -> str:
    if not arguments.input_format and Path(arguments.file).suffix.lower() in (".json", ".jsonl", ".ndjson"):
        raise SimulError(f"say what wrote {arguments.file}, with --from whisper, vosk, deepgram or aws")
    return arguments.input_format or format_of(arguments.file) or "text"
