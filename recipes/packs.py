"""Rebuild the built-in packs and the portable policy from the openly licensed corpora.

python -m recipes.packs DATA WORK [STEP ...] [--device cuda]
"""

import sys
from argparse import ArgumentParser
from contextlib import chdir
from pathlib import Path

from recipes.commands import ADAPTERS, AGENTS, BASE, CRITICS, DISTILLATION, POLICIES, PORTABLE
from recipes.text import pairs, write_pairs, write_text
from simul.adaptation.targets import make_examples
from simul.adaptation.teacher import Teacher
from simul.cli import main as simul
from simul.files import atomically, read_lines
from simul.model.pack import BUILT_IN, CARD, MANIFEST, POLICY, Pack, read_pack, resolve, write_pack
from simul.model.torch_runtime import usable_device

TRAINING = {
    "adapters": {f"adapted-{name}": command for name, command in ADAPTERS.items()},
    "critics": CRITICS,
    "policies": POLICIES,
    "portable": {"portable": PORTABLE},
    "distillation": DISTILLATION,
    "agents": AGENTS,
}
REBUILD = ("text", "adapters", "policies", "portable", "install")
CREDITS = Path(__file__).with_name("credits.md")


def write_back_translation(work: Path, device: str) -> None:
    """back.* for de-en: the parallel text, and the English-only text with a German source from the teacher."""
    teacher, lines = Teacher(resolve("en-de", BASE), usable_device(device)), read_lines(work / "alone.en")
    made = make_examples(lines, [""] * len(lines), "sequence", teacher, teacher.tokenizer)
    write_pairs(work / "back", [*pairs(work, "parallel"), *made])


def train(commands: dict[str, str], work: Path, device: str) -> None:
    """A pack that is already there is kept, so that the same command resumes."""
    with chdir(work):
        for name, command in commands.items():
            if not Path(name, MANIFEST).exists() and (
                status := simul([*command.split(), "--device", device, "--out", name])
            ):
                sys.exit(status)


def install(work: Path) -> None:
    for name in POLICIES:
        pack = read_pack(work / name)
        write_pack(BUILT_IN / name, pack.manifest, {**pack.parts, CARD: _card(pack, name)})
    portable = read_pack(work / "portable")
    for name, content in (POLICY, portable.parts[POLICY].read_bytes()), (CARD, _card(portable, "The portable policy")):
        with atomically(BUILT_IN / "portable" / name) as path:
            path.write_bytes(content)


def _card(pack: Pack, title: str) -> bytes:
    _, _, body = pack.parts[CARD].read_text("utf-8").partition("\n")
    return f"# {title}\n{body}\n{CREDITS.read_text('utf-8')}".encode()


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds train/open and dev")
    parser.add_argument("work", type=Path, help="a folder for the texts and checkpoints")
    parser.add_argument(
        "steps", nargs="*", choices=["text", *TRAINING, "install"], help=f"default: {' '.join(REBUILD)}"
    )
    parser.add_argument("--device", default="cuda", help="the adapters' minutes are meant for a GPU")
    arguments = parser.parse_args()
    for step in arguments.steps or REBUILD:
        if step == "text":
            write_text(arguments.data, arguments.work)
            write_back_translation(arguments.work, arguments.device)
        elif step == "install":
            install(arguments.work)
        else:
            train(TRAINING[step], arguments.work, arguments.device)


if __name__ == "__main__":
    main()
