"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from simul.api import load
from simul.cli import _parser, main
from tests.server.harness import running

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SOURCE = ["Today I want to talk about the work of an interpreter.", "That is a big problem for us."]
REFERENCE = ["Heute möchte ich über die Arbeit einer Dolmetscherin sprechen.", "Das ist ein großes Problem für uns."]
FILES = {
    **{f"{name}.en": SOURCE for name in ("talks", "said", "train", "dev", "test")},
    **{f"{name}.de": REFERENCE for name in ("corrected", "train", "dev", "test")},
    "talk.asr.txt": ["900 0 500 Good", "1500 0 1200 Good morning."],
}

pytestmark = pytest.mark.usefixtures("user_cache")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def commands(page):
    """The arguments of each `simul` command, but for synopses."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    found = (re.search(r"(?:^|\| )simul ([^>&]*)", line) for line in lines if "[" not in line)
    return [shlex.split(match[1], comments=True) for match in found if match]


def name(page):
    return page.stem


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for file, lines in FILES.items():
        (tmp_path / file).write_text("\n".join(lines) + "\n", "utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=name)
def test_python_examples_run(page, folder):
    variables = {}
    with running({"en-de": load()}) as server:
        for code in blocks(page, "python"):
            if module := re.match(r"# (\w+\.py)\n", code):
                (folder / module[1]).write_text(code)
            if "my-pack" in code:
                assert main(["update", "--source=said.en", "--reference=corrected.de", "--out=my-pack"]) == 0
            if code.startswith("async with"):  # a fragment that waits for ever
                continue
            exec(code.replace("localhost:8765", server.authority), variables)  # noqa: S102


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=name)
def test_commands_have_the_options_shown(page):
    for arguments in commands(page):
        _parser().parse_args(arguments)


@pytest.mark.parametrize(("page", "expected"), [("terms", "Erderhitzung"), ("cli", "Dolmetsch")])
def test_the_self_contained_scripts_run(page, expected, folder, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    script = blocks(ROOT / "docs" / f"{page}.md", "sh")[0]
    assert expected in subprocess.run(["bash", "-ec", script], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
