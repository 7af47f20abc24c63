import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from simul import SimulError
from simul.model import pack as packs
from simul.model.pack import (
    CARD,
    FORMAT,
    MANIFEST,
    POLICY,
    SHORTLIST,
    Base,
    Manifest,
    read_arrays,
    read_pack,
    resolve,
    write_pack,
)

ENGLISH_GERMAN = Manifest(FORMAT, "en-de", Base("someone/base", "abc123"), window=2)


@pytest.fixture(autouse=True)
def built_in(tmp_path, monkeypatch):
    monkeypatch.setattr(packs, "BUILT_IN", tmp_path / "built-in")
    monkeypatch.chdir(tmp_path)
    write_pack(tmp_path / "built-in" / "en-de", ENGLISH_GERMAN, {POLICY: b"policy", SHORTLIST: b"list"})


@pytest.fixture
def folder(tmp_path):
    write_pack(tmp_path / "mine", ENGLISH_GERMAN, {POLICY: b"policy", CARD: b"card"})
    return tmp_path / "mine"


def contents(pack):
    return {part: path.read_bytes() for part, path in pack.parts.items()}


def test_round_trip(folder):
    pack = read_pack(folder)
    assert (pack.manifest, pack.languages) == (ENGLISH_GERMAN, ("en", "de"))
    assert contents(pack) == {POLICY: b"policy", CARD: b"card"}


def test_a_pack_can_be_rewritten_from_its_own_parts(folder):
    write_pack(folder, ENGLISH_GERMAN, {POLICY: folder / POLICY, SHORTLIST: b"list"})
    assert contents(read_pack(folder)) == {POLICY: b"policy", SHORTLIST: b"list"}


def test_a_failed_write_leaves_no_pack(tmp_path):
    with pytest.raises(FileNotFoundError):
        write_pack(tmp_path / "new", ENGLISH_GERMAN, {CARD: b"card", POLICY: tmp_path / "absent"})
    with pytest.raises(SimulError, match="not a pack"):
        resolve(model=tmp_path / "new")


def test_a_newer_format_is_named_whatever_its_fields(folder):
    (folder / MANIFEST).write_text(json.dumps({"format": FORMAT + 1, "pairs": []}))
    with pytest.raises(SimulError, match=f"format {FORMAT + 1}"):
        read_pack(folder)


@pytest.mark.parametrize("content", [b"", b'{"format": 1', b"[]", b"\xff\xfe", b'{"format": 1}'])
def test_a_damaged_manifest(folder, content):
    (folder / MANIFEST).write_bytes(content)
    with pytest.raises(SimulError, match="is damaged"):
        read_pack(folder)


@pytest.mark.parametrize("change", [{"window": -1}, {"pair": "german"}, {"base": "someone/base"}])
def test_a_manifest_with_a_wrong_value(folder, change):
    (folder / MANIFEST).write_text(json.dumps(json.loads((folder / MANIFEST).read_text()) | change))
    with pytest.raises(SimulError, match=next(iter(change))):
        read_pack(folder)


def test_damaged_arrays(folder):
    with pytest.raises(SimulError, match="is damaged"):
        read_arrays(folder / POLICY)


@pytest.mark.parametrize(("pair", "model"), [(None, None), ("en-de", None), ("EN-DE", None), (None, "en-de")])
def test_the_built_in_pack(pair, model):
    assert contents(resolve(pair, model)) == {POLICY: b"policy", SHORTLIST: b"list"}


def test_a_pack_by_its_path(folder):
    for model in folder, "mine", "./mine":
        assert CARD in resolve("en-de", model).parts
    with pytest.raises(SimulError, match="translates en-de, not en-fr"):
        resolve("en-fr", folder)


@pytest.mark.parametrize(
    ("pair", "model", "base", "resolved_pair"),
    [
        ("fi-sv", None, "Helsinki-NLP/opus-mt-fi-sv", "fi-sv"),
        (None, "Helsinki-NLP/opus-mt-de-en", "Helsinki-NLP/opus-mt-de-en", "de-en"),
        (None, "Helsinki-NLP/opus-mt-tc-big-en-fi", "Helsinki-NLP/opus-mt-tc-big-en-fi", "en-fi"),
        ("en-fr", "Helsinki-NLP/opus-mt-en-ROMANCE", "Helsinki-NLP/opus-mt-en-ROMANCE", "en-fr"),
        (None, "t5-small", "t5-small", "en-de"),
        ("en-fr", "someone/base", "someone/base", "en-fr"),
    ],
)
def test_a_bare_model(pair, model, base, resolved_pair):
    pack = resolve(pair, model)
    assert (pack.manifest.base, pack.manifest.pair, pack.parts) == (Base(base), resolved_pair, {})


def test_the_base_of_a_built_in_pack_gets_only_its_shortlist():
    assert contents(resolve(model="someone/base")) == {SHORTLIST: b"list"}


def test_a_models_folder_is_found_from_anywhere_later(tmp_path):
    Path("opus-mt-fi-sv").mkdir()
    Path("opus-mt-fi-sv/config.json").touch()
    manifest = resolve(model="opus-mt-fi-sv").manifest
    assert (manifest.base.folder, manifest.pair) == (tmp_path.resolve() / "opus-mt-fi-sv", "fi-sv")


@pytest.mark.parametrize("model", ["./absent", "/no/such/folder", "a/b/c", "built-in", "", "x" * 5000 + "/"])
def test_what_is_no_model(model):
    with pytest.raises(SimulError, match="not a pack"):
        resolve(model=model)


@pytest.mark.parametrize("pair", ["", "german", "en-de-fr", "en/de", "../en-de", "en-de\n"])
def test_what_is_no_pair(pair):
    with pytest.raises(SimulError, match="unknown pair"):
        resolve(pair)


def test_a_failed_download_names_the_model_in_one_line(tmp_path):
    program = "import simul\ntry: simul.load('fi-sv')\nexcept simul.SimulError as error: print(error)"
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    [line] = subprocess.check_output([sys.executable, "-c", program], env=offline, text=True).splitlines()
    assert line.startswith("unknown pair fi-sv, or no connection: cannot download Helsinki-NLP/opus-mt-fi-sv")


def test_a_timeout_of_years_does_not_break_a_download(tmp_path):
    program = (
        "from simul.model.hub import _snapshot, Base\n"
        "print(_snapshot(Base('google-t5/t5-small'), ['config.json'], offline=False))"
    )
    patient = os.environ | {"HF_HUB_ETAG_TIMEOUT": "1500000000", "HF_HUB_CACHE": str(tmp_path)}
    folder = subprocess.check_output([sys.executable, "-c", program], env=patient, text=True).strip()
    assert json.loads(Path(folder, "config.json").read_text())["model_type"] == "t5"


def test_a_folder_named_like_a_pair_does_not_hide_its_pack(tmp_path, monkeypatch):
    built_in = resolve("en-de")
    (tmp_path / "en-de").mkdir()
    (tmp_path / "en-de" / "config.json").write_text("{}")
    monkeypatch.chdir(tmp_path)
    assert resolve("en-de") == resolve() == built_in
