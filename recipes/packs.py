"""Rebuild the built-in packs and the portable policy from the openly licensed corpora.

python -m recipes.packs DATA WORK [STEP ...] [--device cuda]
"""

import sys
from argparse import ArgumentParser
from contextlib import chdir
from pathlib import Path

from recipes import commands
from recipes.text import open_pairs, pairs, write_pairs, write_text
from simul.adaptation.alignment import build_shortlist
from simul.adaptation.batches import Example
from simul.adaptation.targets import make_examples
from simul.adaptation.teacher import Teacher
from simul.cli import main as simul
from simul.files import atomically, read_lines
from simul.model.loading import load_tokenizer
from simul.model.pack import (
    BUILT_IN,
    CARD,
    MANIFEST,
    POLICY,
    SHORTLIST,
    WEIGHTS,
    Pack,
    built_in_packs,
    read_pack,
    resolve,
    write_pack,
)
from simul.model.shortlist import Shortlist
from simul.model.torch_runtime import usable_device

TRAINING = {
    "portable": {"portable": commands.PORTABLE},
    "policies": commands.POLICIES,
    "adapters": {f"adapted-{name}": command for name, command in commands.ADAPTERS.items()},
    "adapted-policies": commands.ADAPTED_POLICIES,
    "critics": commands.CRITICS,
    "distillation": commands.DISTILLATION,
}
REBUILD = ("text", "portable", "policies", "install")
CREDITS = Path(__file__).with_name("credits.md")
TUNING = """
## Weights of the final pass

`simul tune --method pro` on lists of 8 for TED 2010, with the features `model`, `normalised` and `untranslated`.
"""


def german_shortlist(data: Path, **options: int) -> Shortlist:
    config, tokenizer = load_tokenizer(resolve("en-de"))
    examples = [Example(*pair) for pair in open_pairs(data) if -1 not in tokenizer.encode_target(pair[1])]
    return build_shortlist(examples, tokenizer, config.end_token, **options)


def write_bases(data: Path, work: Path) -> None:
    """Each built-in pack before any training."""
    shortlist = german_shortlist(data).to_bytes()
    for name in built_in_packs():
        manifest = read_pack(BUILT_IN / name).manifest
        write_pack(work / f"base-{name}", manifest, {SHORTLIST: shortlist} if manifest.pair == "en-de" else {})


def write_back_translation(work: Path, device: str) -> None:
    """back.* for de-en: the parallel text, and the English-only text with a German source from the teacher."""
    teacher, lines = Teacher(resolve("en-de", commands.BASE), usable_device(device)), read_lines(work / "alone.en")
    made = make_examples(lines, [""] * len(lines), "sequence", teacher, teacher.tokenizer)
    write_pairs(work / "back", [*pairs(work, "parallel"), *made])


def train(by_name: dict[str, str], work: Path, device: str) -> None:
    """A pack that is already there is kept, so that the same command resumes."""
    with chdir(work):
        for name, command in by_name.items():
            if not Path(name, MANIFEST).exists() and (
                status := simul([*command.split(), "--device", device, "--out", name])
            ):
                sys.exit(status)


def install(work: Path) -> None:
    """Put what has been trained in place of the built-in files. The final pass's weights stay."""
    for name in commands.ADAPTERS:
        if (work / name / MANIFEST).exists():
            pack, weights = read_pack(work / name), BUILT_IN / name / WEIGHTS
            kept = {WEIGHTS: weights} if weights.exists() else {}
            write_pack(BUILT_IN / name, pack.manifest, {**kept, **pack.parts, CARD: _card(pack, name, bool(kept))})
    if (work / "portable" / MANIFEST).exists():
        pack = read_pack(work / "portable")
        for part, content in (POLICY, pack.parts[POLICY].read_bytes()), (CARD, _card(pack, "The portable policy")):
            with atomically(BUILT_IN / "portable" / part) as path:
                path.write_bytes(content)


def _card(pack: Pack, title: str, tuned: bool = False) -> bytes:
    _, _, body = pack.parts[CARD].read_text("utf-8").partition("\n")
    return f"# {title}\n{body}{TUNING * tuned}\n{CREDITS.read_text('utf-8')}".encode()


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds train/open and dev")
    parser.add_argument("work", type=Path, help="a folder for the texts and checkpoints")
    parser.add_argument(
        "steps",
        nargs="*",
        choices=["text", "back-translation", *TRAINING, "install"],
        help=f"default: {' '.join(REBUILD)}",
    )
    parser.add_argument("--device", default="cpu", help="the steps that the default leaves out are meant for cuda")
    arguments = parser.parse_args()
    data, work, device = arguments.data, arguments.work, arguments.device
    for step in arguments.steps or REBUILD:
        if step == "text":
            write_text(data, work)
            write_bases(data, work)
        elif step == "back-translation":
            write_back_translation(work, device)
        elif step == "install":
            install(work)
        else:
            train(TRAINING[step], work, device)


if __name__ == "__main__":
    main()
