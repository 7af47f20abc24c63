"""From a pack to a model that is ready to run. PyTorch is imported only when there is no cached export."""

import hashlib
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from simul.errors import SimulError
from simul.model.cache import cached
from simul.model.config import Config, read_config
from simul.model.hub import fetch
from simul.model.kernels import export_probe, signed_weights_are_exact
from simul.model.onnx_runtime import OnnxRuntime
from simul.model.pack import ADAPTER, SHORTLIST, Base, Pack
from simul.model.runtime import Runtime
from simul.model.shortlist import Shortlist, read_shortlist
from simul.model.tokenizer import Tokenizer, write_tokenizer

if TYPE_CHECKING:
    from simul.model.transformer import Transformer

PRECISIONS = ("int8", "fp32")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Model:
    pack: Pack
    config: Config
    tokenizer: Tokenizer
    runtime: Runtime
    shortlist: Shortlist | None = None
    precision: str = "fp32"
    device: str = "cpu"

    @property
    def arithmetic(self) -> str:
        """What, beside the weights, decides the probabilities."""
        return self.precision + "+shortlist" * bool(self.shortlist)


def load_model(pack: Pack, precision: str | None = None, device: str = "cpu") -> Model:
    """With the pack's shortlist unless fp32 is asked for, so a policy trained on a GPU sees what it is served."""
    shortlist = read_shortlist(pack.parts[SHORTLIST]) if precision != "fp32" and SHORTLIST in pack.parts else None
    precision = precision or ("int8" if device == "cpu" else "fp32")
    if precision not in PRECISIONS:
        raise SimulError(f"unknown precision {precision!r}; choose int8 or fp32")
    if device != "cpu" and precision == "int8":
        raise SimulError("int8 runs on the CPU only")
    config, tokenizer = load_tokenizer(pack)
    if config.pairs and pack.manifest.pair not in config.pairs and ADAPTER not in pack.parts:
        raise SimulError(f"{pack.name} translates {', '.join(config.pairs)}, not {pack.manifest.pair}")
    if device != "cpu":
        from simul.model.torch_runtime import TorchRuntime, usable_device

        transformer = load_weights(pack).to(usable_device(device))
        return Model(pack, config, tokenizer, TorchRuntime(transformer, tokenizer, shortlist), shortlist, device=device)
    return Model(pack, config, tokenizer, _exported(pack, tokenizer, shortlist, precision), shortlist, precision)


def load_tokenizer(pack: Pack) -> tuple[Config, Tokenizer]:
    def build(folder: Path) -> None:
        checkpoint = fetch(pack.manifest.base)
        config = read_config(checkpoint)
        (folder / "config.json").write_bytes(msgspec.json.encode(config))
        write_tokenizer(checkpoint, config, pack.languages, folder)

    folder = cached("tokenizer", (_identity(pack.manifest.base), pack.manifest.pair), build)
    return msgspec.json.decode((folder / "config.json").read_bytes(), type=Config), Tokenizer(folder)


def load_weights(pack: Pack) -> Transformer:
    """The base model with the pack's adapter merged in."""
    from simul.model.adapter import merge_adapter
    from simul.model.checkpoint import load_transformer

    transformer = load_transformer(fetch(pack.manifest.base))
    if ADAPTER in pack.parts:
        merge_adapter(transformer, pack.parts[ADAPTER])
    return transformer


def _exported(pack: Pack, tokenizer: Tokenizer, shortlist: Shortlist | None, precision: str) -> OnnxRuntime:
    weights = precision
    if precision == "int8" and not signed_weights_are_exact(cached("probe", None, export_probe)):
        weights = "uint8"

    def build(folder: Path) -> None:
        log.info("preparing %s for this processor; this happens once", pack.name)
        from simul.model.export import export

        export(load_weights(pack), tokenizer, shortlist, weights, folder)

    key = (weights_identity(pack), tokenizer.prompt, weights, shortlist and shortlist.frequent.tolist())
    folder = cached("export", key, build)
    try:
        return OnnxRuntime(folder)
    except Exception as error:  # noqa: BLE001 - ONNX Runtime's errors share no base class
        reason = str(error).partition("\n")[0]
        raise SimulError(f"cannot load the cached export; delete {folder} to have it made again ({reason})") from None


def weights_identity(pack: Pack) -> object:
    adapter = pack.parts[ADAPTER].read_bytes() if ADAPTER in pack.parts else b""
    return _identity(pack.manifest.base), hashlib.sha256(adapter).hexdigest()


def _identity(base: Base) -> object:
    """Something that changes when the base does, found without reading its weights or using the network."""
    if not base.folder:
        return base.name, base.revision
    files = sorted(path for path in fetch(base).iterdir() if path.is_file())
    return [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
