"""The peer: CTranslate2 int8, on whole sentences and streaming by Local Agreement.

CTranslate2's own choice of kernels (MKL on Intel, oneDNN elsewhere) was the quickest on an AMD EPYC. It reads
its switches once, so try each of `KERNEL_ENVIRONMENTS` in a process of its own.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

import ctranslate2
import platformdirs
import pycountry
from sentencepiece import SentencePieceProcessor

from simul.errors import SimulError
from simul.files import atomically

DEFAULT_MODEL = "google-t5/t5-small"
KERNEL_ENVIRONMENTS: dict[str, dict[str, str]] = {
    "default": {},
    "avx512": {"CT2_FORCE_CPU_ISA": "AVX512"},  # only where the processor has it
    "onednn": {"CT2_USE_MKL": "0"},
    "mkl": {"CT2_USE_MKL": "1", "CT2_PACKED_GEMM": "0"},  # MKL is about ten times slower on AMD
    "mkl-packed": {"CT2_USE_MKL": "1", "CT2_PACKED_GEMM": "1"},
}
BATCH_SIZE = 32
MAX_PIECES = 512  # OPUS-MT has no positions beyond these
END = "</s>"
WORD_START = "▁"
T5_TOKENIZER = "spiece.model"
TOKENIZER_FILES = {"t5": [T5_TOKENIZER], "marian": ["source.spm", "target.spm"]}

type Pieces = list[str]


@dataclass
class Agreement:
    """A sentence under Local Agreement; `words[i]` became stable with `delays[i]` source words heard."""

    source: list[str]
    words: list[str] = field(default_factory=list)
    delays: list[int] = field(default_factory=list)
    stable: Pieces = field(default_factory=list)
    tentative: Pieces = field(default_factory=list)


class Peer:
    """A T5 or Marian model on CTranslate2, decoded greedily.

    `threads` share the work of one translation; `workers` translate separate batches side by side.
    """

    def __init__(self, model: str = DEFAULT_MODEL, pair: str = "en-de", *, threads: int = 1, workers: int = 1) -> None:
        folder = converted(model)
        family = "t5" if (folder / T5_TOKENIZER).exists() else "marian"
        tokenizers = [SentencePieceProcessor(str(folder / name)) for name in TOKENIZER_FILES[family]]
        self._source_tokenizer, self._target_tokenizer = tokenizers[0], tokenizers[-1]
        self._task = self._encode(_t5_task(pair)) if family == "t5" else []
        self._translator = ctranslate2.Translator(
            str(folder), compute_type="int8", intra_threads=threads, inter_threads=workers
        )

    def translate(self, sentence: str) -> str:
        """One whole sentence."""
        return self.translate_batched([sentence])[0]

    def translate_batched(self, sentences: Sequence[str]) -> list[str]:
        """Whole sentences, sorted by length into batches that the workers share."""
        return [self._decode(pieces) for pieces in self._continue(sentences, [[] for _ in sentences])]

    def local_agreement(self, sentences: Sequence[str], every: int = 1) -> list[Agreement]:
        """Translate each sentence again after `every` words, and commit what two translations in a row share.

        The sentences advance in lockstep: one alone is a live stream, and many are batched.
        """
        if every < 1:
            raise SimulError(f"Local Agreement must hear at least one word at a time, not {every}")
        agreements = [Agreement(sentence.split()) for sentence in sentences]
        heard = 0
        while unfinished := [agreement for agreement in agreements if len(agreement.source) > heard]:
            heard += every
            prefixes = [" ".join(agreement.source[:heard]) for agreement in unfinished]
            continuations = self._continue(prefixes, [agreement.stable for agreement in unfinished])
            for agreement, continuation in zip(unfinished, continuations, strict=True):
                self._commit(agreement, continuation, min(heard, len(agreement.source)))
        return agreements

    def _commit(self, agreement: Agreement, continuation: Pieces, heard: int) -> None:
        ended = heard == len(agreement.source)
        agreed = continuation if ended else _shared_words(agreement.tentative, continuation)
        agreement.stable += agreed
        agreement.tentative = continuation[len(agreed) :]
        words = self._decode(agreement.stable).split()
        # A forced prefix cannot stop pieces from joining its last word, whose delay then moves.
        unchanged = len(_shared_start(agreement.words, words))
        agreement.delays[unchanged:] = [heard] * (len(words) - unchanged)
        agreement.words = words

    def _continue(self, texts: Sequence[str], forced: Sequence[Pieces]) -> list[Pieces]:
        """What follows the `forced` pieces in each text's translation."""
        sources = [self._encode(text) for text in texts]
        limits = [_length_limit(source) for source in sources]
        # The prefix is forced a step at a time. `return_alternatives` takes it in one pass, which is
        # quicker, but gives T5 wrong probabilities and forbids ending straight after the prefix.
        results = self._translator.translate_batch(
            [[*self._task, *source, END] for source in sources],
            target_prefix=forced,
            beam_size=1,
            max_batch_size=BATCH_SIZE,
            max_decoding_length=max(limits, default=1),
        )
        # Cutting each at its own limit keeps a translation independent of its batch.
        return [
            result.hypotheses[0][len(prefix) : limit]
            for result, prefix, limit in zip(results, forced, limits, strict=True)
        ]

    def _encode(self, text: str) -> Pieces:
        return self._source_tokenizer.encode(text, out_type=str)

    def _decode(self, pieces: Pieces) -> str:
        # Marian can copy a source piece, which the target tokenizer passes through with its marker.
        return self._target_tokenizer.decode_pieces(pieces).replace(WORD_START, " ")


def converted(model: str) -> Path:
    """The cached int8 conversion of a Hugging Face id or a folder, made on first use."""
    folder = platformdirs.user_cache_path("simul") / "peer" / _cache_key(model)
    if not folder.exists():
        with atomically(folder) as partial:
            _convert(model, partial)
    return folder


def _convert(model: str, folder: Path) -> None:
    # Imported here, so that a cached peer starts without PyTorch.
    from ctranslate2.converters import TransformersConverter
    from transformers import AutoConfig

    from simul.model.hub import fetch
    from simul.model.pack import resolve

    checkpoint = str(fetch(resolve(model=model).manifest.base))
    family = AutoConfig.from_pretrained(checkpoint).model_type
    if family not in TOKENIZER_FILES:
        raise SimulError(f"{model} is a {family} model; the peer runs T5 and Marian")
    TransformersConverter(checkpoint, copy_files=TOKENIZER_FILES[family]).convert(str(folder), quantization="int8")


def _cache_key(model: str) -> str:
    """Changes with CTranslate2's version, and with any file of a local folder."""
    path = Path(model)
    files = sorted(path.resolve().iterdir()) if path.is_dir() else []
    identity = [(str(file), file.stat().st_mtime_ns) for file in files] or model
    digest = hashlib.sha256(f"{ctranslate2.__version__} {identity}".encode()).hexdigest()
    return f"{path.name}-{digest[:12]}"


def _t5_task(pair: str) -> str:
    source, target = (pycountry.languages.lookup(code).name for code in pair.split("-"))
    return f"translate {source} to {target}:"


def _length_limit(source: Pieces) -> int:
    """Room for any real translation, while a model that repeats itself wastes little time."""
    return min(2 * len(source) + 10, MAX_PIECES)


def _shared_words(first: Pieces, second: Pieces) -> Pieces:
    """The pieces of the whole words with which both begin."""
    return [piece for word in _shared_start(_words(first), _words(second)) for piece in word]


def _words(pieces: Pieces) -> list[Pieces]:
    words: list[Pieces] = []
    for piece in pieces:
        if piece.startswith(WORD_START) or not words:
            words.append([])
        words[-1].append(piece)
    return words


def _shared_start[T](first: Sequence[T], second: Sequence[T]) -> list[T]:
    pairs = zip(first, second, strict=False)
    return [item for item, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
