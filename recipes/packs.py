"""Rebuild the built-in packs and the portable policy from the openly licensed corpora.

python -m recipes.packs DATA WORK [STEP ...]
"""

import sys
from argparse import ArgumentParser
from pathlib import Path

from recipes.text import open_pairs, write_text
from simul.adaptation.alignment import build_shortlist
from simul.adaptation.batches import Example
from simul.cli import main as simul
from simul.files import atomically
from simul.model.loading import load_tokenizer
from simul.model.pack import BUILT_IN, CARD, FORMAT, POLICY, SHORTLIST, Base, Manifest, Pack, read_pack, write_pack
from simul.model.shortlist import Shortlist

SMALL = Base("google-t5/t5-small", "df1b051c49625cf57a3d0d8d3863ed4d13564fe4")
BASE = Base("google-t5/t5-base", "a9723ea7f1b39c1eae772870f3b547bf6ef7e6c1")
WINDOW = 2
DEV = "--dev-source {work}/dev.en --dev-reference {work}/dev.de"
COMMANDS = {
    "policy": f"train --model {{work}}/base --source {{work}}/sample.en {DEV} "
    "--warm-start 6144 --iterations 24 --dev-lines 144 --out {work}/en-de",
    "portable": f"train --model {{work}}/base --window 4 --features portable --source {{work}}/sample.en {DEV} "
    "--warm-start 2048 --iterations 0 --out {work}/portable",
}
STEPS = ("text", *COMMANDS, "install")
CREDITS = Path(__file__).with_name("credits.md")


def shortlist(data: Path, **options: int) -> Shortlist:
    config, tokenizer = load_tokenizer(Pack("base", Manifest(FORMAT, "en-de", SMALL), {}))
    examples = [Example(*pair) for pair in open_pairs(data) if -1 not in tokenizer.encode_target(pair[1])]
    return build_shortlist(examples, tokenizer, config.end_token, **options)


def install(work: Path) -> None:
    def credited(pack: Pack) -> bytes:
        return pack.parts[CARD].read_bytes() + b"\n" + CREDITS.read_bytes()

    def untrained(name: str, pair: str, base: Base, **parts: Path) -> None:
        text = (
            f"# {name}\n\nBase model: `{base.name}` at `{base.revision}` (Apache-2.0), as it is.\n"
            f"It uses the [portable policy](../portable/{CARD}){', and the shortlist of en-de' * bool(parts)}.\n"
        )
        write_pack(BUILT_IN / name, Manifest(FORMAT, pair, base, WINDOW), {**parts, CARD: text.encode()})

    german, portable = read_pack(work / "en-de"), read_pack(work / "portable")
    write_pack(BUILT_IN / "en-de", german.manifest, {**german.parts, CARD: credited(german)})
    card = credited(portable).replace(b"# en-de", b"# The portable policy", 1)
    for name, content in (POLICY, portable.parts[POLICY].read_bytes()), (CARD, card):
        with atomically(BUILT_IN / "portable" / name) as path:
            path.write_bytes(content)
    untrained("en-fr", "en-fr", SMALL)
    untrained("en-ro", "en-ro", SMALL)
    untrained("en-de-base", "en-de", BASE, **{SHORTLIST: work / "base" / SHORTLIST})


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds train/open and dev")
    parser.add_argument("work", type=Path, help="a folder for the texts and checkpoints")
    parser.add_argument("steps", nargs="*", choices=STEPS, help="default: all, in this order")
    arguments = parser.parse_args()
    data, work = arguments.data, arguments.work
    for step in arguments.steps or STEPS:
        if step == "text":
            write_text(data, work)
            write_pack(work / "base", Manifest(FORMAT, "en-de", SMALL, WINDOW), {SHORTLIST: shortlist(data).to_bytes()})
        elif step == "install":
            install(work)
        elif status := simul([word.format(work=work) for word in COMMANDS[step].split()]):
            sys.exit(status)


if __name__ == "__main__":
    main()
