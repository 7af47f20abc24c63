"""The folders that are derived once from a model and then reused."""

import hashlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_cache_path

from simul.files import atomically

VERSION = 5  # raise this whenever what is derived changes


def cache_root() -> Path:
    return Path(os.environ.get("SIMUL_CACHE") or user_cache_path("simul"))


def cached(kind: str, key: object, build: Callable[[Path], None]) -> Path:
    """The folder that `build` fills for `key`. One process builds it, and it appears whole or not at all."""
    digest = hashlib.sha256(repr((VERSION, key)).encode()).hexdigest()[:20]
    folder = cache_root() / f"{kind}-{digest}"
    if not folder.exists():
        from filelock import FileLock

        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                for abandoned in folder.parent.glob(f".partial-*-{folder.name}"):
                    shutil.rmtree(abandoned)
                with atomically(folder) as partial:
                    partial.mkdir()
                    build(partial)
    return folder
