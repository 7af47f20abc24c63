"""Packs: the small files that make a base model a live translator for one pair."""

import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from simul.errors import SimulError
from simul.files import atomically

FORMAT = 1
DEFAULT_PAIR = "en-de"
DEFAULT_WINDOW = 8
OPUS_MT = "Helsinki-NLP/opus-mt-"
BUILT_IN = Path(__file__).parents[1] / "packs"

MANIFEST = "pack.json"
ADAPTER = "adapter.safetensors"
POLICY = "policy.safetensors"
SHORTLIST = "shortlist.safetensors"
GUESSER = "guesser.json"
CORRECTIONS = "corrections.json"
WEIGHTS = "weights.json"
COUNTS = "counts.safetensors"
RECONSTRUCTION = "reconstruction.safetensors"
RIGHT_TO_LEFT = "right_to_left.safetensors"
CARD = "README.md"
PARTS = (ADAPTER, POLICY, SHORTLIST, GUESSER, CORRECTIONS, WEIGHTS, COUNTS, RECONSTRUCTION, RIGHT_TO_LEFT, CARD)

PAIR = re.compile(r"[A-Za-z_]{2,16}-[A-Za-z_]{2,16}")


class Base(msgspec.Struct, frozen=True, omit_defaults=True):
    """A hub id, with a revision if pinned, or the absolute path of a folder."""

    name: str
    revision: str | None = None

    @property
    def folder(self) -> Path | None:
        return Path(self.name) if Path(self.name).is_absolute() else None


class Manifest(msgspec.Struct, frozen=True):
    format: int
    pair: Annotated[str, msgspec.Meta(pattern=f"^{PAIR.pattern}$")]
    base: Base
    window: Annotated[int, msgspec.Meta(ge=0)] = DEFAULT_WINDOW


class _Version(msgspec.Struct):
    format: int


@dataclass(frozen=True)
class Pack:
    """A pack on disk, or a bare base model, which is a pack with no parts."""

    name: str
    manifest: Manifest
    parts: Mapping[str, Path]

    @property
    def languages(self) -> tuple[str, str]:
        source, target = self.manifest.pair.split("-")
        return source, target

    def with_window(self, window: int | None) -> Pack:
        if window is None:
            return self
        if window < 0:
            raise SimulError(f"the window must be 0 or more words, not {window}")
        return replace(self, manifest=msgspec.structs.replace(self.manifest, window=window))


def read_pack(folder: Path, name: str | None = None) -> Pack:
    path = folder / MANIFEST
    try:
        text = path.read_text("utf-8-sig")
        if (version := msgspec.json.decode(text, type=_Version).format) != FORMAT:
            raise SimulError(f"{folder} is a pack of format {version}, and this simul reads format {FORMAT}")
        manifest = msgspec.json.decode(text, type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise SimulError(f"{path} is damaged: {error}") from None
    parts = {part: folder / part for part in PARTS if (folder / part).exists()}
    return Pack(name or str(folder), manifest, parts)


def check_destination(folder: Path) -> None:
    """Refuse, before any training, a folder whose own files a pack would replace."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / MANIFEST).exists() and (folder / CARD).exists() and not any(folder.glob("*.safetensors")):
        raise SimulError(f"{folder} is not a pack, and has a {CARD} that would be replaced; choose another folder")
    if (folder / "config.json").exists():
        raise SimulError(f"{folder} holds a model; choose another folder for the pack")


def write_pack(folder: Path, manifest: Manifest, parts: Mapping[str, Path | bytes]) -> None:
    """Write a pack of exactly these parts. The manifest goes last, so a new pack appears whole."""
    for part, content in {
        **parts,
        MANIFEST: msgspec.json.format(msgspec.json.encode(manifest)) + b"\n",
    }.items():
        with atomically(folder / part) as path:
            if isinstance(content, Path):
                shutil.copyfile(content, path)
            else:
                path.write_bytes(content)
    for part in set(PARTS) - set(parts):
        (folder / part).unlink(missing_ok=True)


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        return load_file(path)
    except SafetensorError as error:
        raise SimulError(f"{path} is damaged: {error}") from None


def built_in_packs() -> list[str]:
    return sorted(path.parent.name for path in BUILT_IN.glob(f"*/{MANIFEST}"))


def resolve(pair: str | None = None, model: str | Path | None = None) -> Pack:
    """The pack that `--pair` and `--model` name."""
    if pair is not None and not PAIR.fullmatch(pair):
        raise SimulError(f"unknown pair {pair!r}: give two language codes, such as en-de")
    if model is None:
        pair = pair or DEFAULT_PAIR
        known = pair.lower() in built_in_packs()
        return read_pack(BUILT_IN / pair.lower(), pair.lower()) if known else _bare(Base(OPUS_MT + pair), pair)
    name, folder = str(model), Path(model).expanduser()
    if (folder / MANIFEST).exists():
        pack = read_pack(folder)
    elif (folder / "config.json").exists():
        return _bare(Base(str(folder.resolve())), pair)
    elif name in built_in_packs():
        pack = read_pack(BUILT_IN / name, name)
    elif not folder.exists() and re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name):
        return _bare(Base(name), pair)
    else:
        raise SimulError(f"{name} is not a pack, a model's folder or a model id")
    if pair is not None and pair.lower() != pack.manifest.pair.lower():
        raise SimulError(f"the pack {name} translates {pack.manifest.pair}, not {pair}")
    return pack


def _bare(base: Base, pair: str | None) -> Pack:
    named = re.search(rf"opus-mt-(?:tc-\w+-)?({PAIR.pattern})$", base.name)
    pair = pair or (named[1] if named else DEFAULT_PAIR)
    # A shortlist depends on the vocabulary and the pair alone, so a built-in one serves its bare base too.
    relatives = (read_pack(BUILT_IN / name) for name in built_in_packs())
    parts = {}
    for pack in relatives:
        if (pack.manifest.base.name, pack.manifest.pair) == (base.name, pair) and SHORTLIST in pack.parts:
            parts[SHORTLIST] = pack.parts[SHORTLIST]
    return Pack(base.name, Manifest(FORMAT, pair, base), parts)
