"""Finding a base model's files, in a folder or on the Hugging Face hub."""

from pathlib import Path

from msgspec.structs import replace

from simul.errors import SimulError
from simul.model.pack import OPUS_MT, Base, Manifest

SMALL_FILES = ["config.json", "tokenizer.json", "*vocab.json", "spiece.model", "*.spm"]
WEIGHT_FILES = ["model*.safetensors", "pytorch_model*.bin"]  # in order of preference
LONGEST_WAIT = 86_400  # seconds


def fetch(base: Base) -> Path:
    """The folder that holds `base`, downloaded if need be."""
    if base.folder:
        if not base.folder.is_dir():
            raise SimulError(f"the base model's folder {base.folder} does not exist")
        return base.folder
    for offline in True, False:
        for weights in WEIGHT_FILES:
            folder = _snapshot(base, [*SMALL_FILES, weights], offline)
            if folder and any(folder.glob(weights)) and (not offline or _has_small_files(folder)):
                return folder
    raise SimulError(f"{base.name} has neither model.safetensors nor pytorch_model.bin")


def pinned(manifest: Manifest) -> Manifest:
    """Trained parts fit one revision of their base, so a pack names it. It is its snapshot's name."""
    if manifest.base.folder or manifest.base.revision:
        return manifest
    return replace(manifest, base=Base(manifest.base.name, fetch(manifest.base).name))


def _has_small_files(folder: Path) -> bool:
    """Another program may have cached the weights alone."""
    tokenizers = (["spiece.model"], ["tokenizer.json"], ["source.spm", "target.spm", "vocab.json"])
    return any(all((folder / name).exists() for name in ("config.json", *names)) for names in tokenizers)


def _snapshot(base: Base, patterns: list[str], offline: bool) -> Path | None:
    from huggingface_hub import constants, snapshot_download  # slow to import, and not needed once exported

    # Mirrors are often used with a timeout of years, which overflows the poll of the hub's HTTP client.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT)
    try:
        return Path(
            snapshot_download(base.name, revision=base.revision, allow_patterns=patterns, local_files_only=offline)
        )
    except Exception as error:  # noqa: BLE001 - the hub's, its client's and the disk's share no base class
        if offline:
            return None
        reason = str(error).strip().partition("\n")[0]
        pair = base.name.removeprefix(OPUS_MT)
        cause = f"unknown pair {pair}, or no connection: " if pair != base.name else ""
        raise SimulError(f"{cause}cannot download {base.name} from the Hugging Face hub: {reason}") from None
