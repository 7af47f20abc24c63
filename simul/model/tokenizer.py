"""Words to tokens and back, one word at a time."""

import base64
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import msgspec
from sentencepiece import SentencePieceProcessor

from simul.errors import SimulError
from simul.model.config import Config

SPACE = "▁"
SOURCE_MODEL, TARGET_MODEL, VOCABULARY = "source.spm", "target.spm", "vocabulary.json"


class Vocabulary(msgspec.Struct, frozen=True):
    prompt: list[int]  # what precedes every segment: T5's task prefix or Marian's language token
    source: list[str]  # each token's piece; empty for a token that is not text
    target: list[str]
    unknown: int


class Tokenizer:
    """Reads the family-neutral files that `write_tokenizer` makes from a checkpoint's."""

    def __init__(self, folder: Path) -> None:
        vocabulary = msgspec.json.decode((folder / VOCABULARY).read_bytes(), type=Vocabulary)
        self.prompt, self.unknown = vocabulary.prompt, vocabulary.unknown
        self.source_pieces, self.target_pieces = vocabulary.source, vocabulary.target
        self.takes_instructions = len(self.prompt) > 1  # a task prefix, and not just a language's token
        self._folder = folder
        self._source = _Splitter(folder / SOURCE_MODEL, vocabulary.source, vocabulary.unknown)
        self._target: _Splitter | None = None
        self.encode_word = lru_cache(maxsize=20_000)(self._source.encode_word)

    def __reduce__(self) -> tuple[type[Tokenizer], tuple[Path]]:
        return Tokenizer, (self._folder,)

    def encode_attached(self, word: str) -> list[int]:
        """The tokens of a word that follows another with no space."""
        first, *rest = self.encode_word(word)
        piece = self.source_pieces[first]
        return rest if piece == SPACE and rest else [self.token(piece.removeprefix(SPACE)) or first, *rest]

    def token(self, source_piece: str) -> int | None:
        return self._source.tokens.get(source_piece) if source_piece else None

    def encode_target(self, text: str) -> list[int]:
        """The tokens of a translation; -1 stands for what the vocabulary cannot spell."""
        self._target = self._target or _Splitter(self._folder / TARGET_MODEL, self.target_pieces, -1)
        return self._target.encode(text)

    def spells(self, text: str) -> bool:
        """Whether target tokens can give exactly this text."""
        tokens = self.encode_target(text)
        return -1 not in tokens and self.decode(tokens).strip() == text

    def decode(self, tokens: Iterable[int]) -> str:
        """The text of target tokens, with the space that precedes their first word."""
        return "".join([self.target_pieces[token] for token in tokens]).replace(SPACE, " ")


class _Splitter:
    def __init__(self, model: Path, pieces: list[str], unknown: int) -> None:
        self._model = _processor(model.read_bytes())
        self.tokens = dict(zip(pieces, range(len(pieces)), strict=True))
        self._unknown = unknown

    def encode(self, text: str) -> list[int]:
        return [self.tokens.get(piece, self._unknown) for piece in self._model.encode(text, out_type=str)]

    def encode_word(self, word: str) -> list[int]:
        """Never empty, so that each word has a state: a word of invisible characters is heard as a space."""
        return self.encode(word) or [self.tokens.get(SPACE, self._unknown)]


def write_tokenizer(checkpoint: Path, config: Config, languages: tuple[str, str], folder: Path) -> None:
    try:
        if config.family == "t5":
            models = [_t5_model(checkpoint)] * 2
            vocabulary = _t5(_processor(models[0]), config, languages)
        else:
            models = [(checkpoint / name).read_bytes() for name in (SOURCE_MODEL, TARGET_MODEL)]
            for model in models:
                _processor(model)
            vocabulary = _marian(checkpoint, config, languages)
    except FileNotFoundError as error:
        raise SimulError(f"{checkpoint} has no {Path(error.filename).name}") from None
    except (RuntimeError, KeyError, IndexError, TypeError, msgspec.DecodeError) as error:
        raise SimulError(f"cannot read the vocabulary in {checkpoint}: {error}") from None
    for name, model in zip((SOURCE_MODEL, TARGET_MODEL), models, strict=True):
        (folder / name).write_bytes(model)
    (folder / VOCABULARY).write_bytes(msgspec.json.encode(vocabulary))


def _processor(model: bytes) -> SentencePieceProcessor:
    processor = SentencePieceProcessor()
    processor.load_from_serialized_proto(model)
    return processor


def _t5_model(checkpoint: Path) -> bytes:
    """The sentencepiece model. transformers now saves only tokenizer.json, which holds the same facts."""
    if (checkpoint / "spiece.model").exists() or not (checkpoint / "tokenizer.json").exists():
        return (checkpoint / "spiece.model").read_bytes()
    from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]

    saved = msgspec.json.decode((checkpoint / "tokenizer.json").read_bytes())
    special = {token["id"] for token in saved["added_tokens"] if token["special"]}
    model, kinds = ModelProto(), ModelProto.SentencePiece
    for token, (piece, score) in enumerate(saved["model"]["vocab"]):
        model.pieces.add(piece=piece, score=score, type=kinds.CONTROL if token in special else kinds.NORMAL)
    model.pieces[saved["model"]["unk_id"]].type = kinds.UNKNOWN
    normalizer = saved["normalizer"] or {}
    for part in normalizer.get("normalizers", [normalizer]):
        if part.get("type") == "Precompiled":
            model.normalizer_spec.precompiled_charsmap = base64.b64decode(part["precompiled_charsmap"])
    return model.SerializeToString()


def _language(code: str) -> tuple[str, str]:
    """A language's English name and three-letter code."""
    import pycountry

    language = pycountry.languages.get(**{"alpha_2" if len(code) == 2 else "alpha_3": code})
    if language is None:
        raise SimulError(f"unknown language {code!r}")
    return language.name.partition(" (")[0], language.alpha_3


def _t5(model: SentencePieceProcessor, config: Config, languages: tuple[str, str]) -> Vocabulary:
    pieces = [""] * config.source_vocabulary
    for token in range(len(model)):
        if not (model.is_control(token) or model.is_unknown(token)):
            pieces[token] = model.id_to_piece(token)
    source, target = (_language(code)[0] for code in languages)
    return Vocabulary(model.encode(f"translate {source} to {target}:"), pieces, pieces, model.unk_id())


def _marian(checkpoint: Path, config: Config, languages: tuple[str, str]) -> Vocabulary:
    def read(name: str) -> dict[str, int]:
        return msgspec.json.decode((checkpoint / name).read_bytes(), type=dict[str, int])

    def pieces(tokens: dict[str, int], size: int) -> list[str]:
        table = [""] * size
        for piece, token in tokens.items():
            if piece not in ("</s>", "<s>", "<unk>", "<pad>") and piece not in tags:
                table[token] = piece
        return table

    source = read("vocab.json")
    target = read("target_vocab.json") if (checkpoint / "target_vocab.json").exists() else source
    tags = {piece for piece in source if piece.startswith(">>") and piece.endswith("<<")}
    return Vocabulary(
        [source[_language_tag(languages[1], tags)]] if tags else [],
        pieces(source, config.source_vocabulary),
        pieces(target, config.target_vocabulary),
        source["<unk>"],
    )


def _language_tag(code: str, tags: set[str]) -> str:
    if f">>{code}<<" in tags:
        return f">>{code}<<"
    if len(code) == 2 and (tag := f">>{_language(code)[1]}<<") in tags:
        return tag
    if len(tags) == 1:
        return next(iter(tags))
    choices = ", ".join(sorted(tag.strip("<>") for tag in tags)[:30])
    raise SimulError(f"this model does not translate into {code!r}; end the pair with one of {choices}")
