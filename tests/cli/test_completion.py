import shutil
import subprocess

import pytest

from simul.cli import SHELLS
from tests.cli.test_main import imports

PRESS_TAB = """
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
[[ $(complete -p simul) =~ -F\\ ([^ ]+) ]] && ${BASH_REMATCH[1]}
echo "${COMPREPLY[@]}"
"""


@pytest.mark.skipif(not shutil.which("bash"), reason="bash is not installed")
@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("simul tra", "translate train"),
        ("simul serve --pub", "--public-url"),
        ("simul translate --precision i", "int8"),
        ("simul translate ta", "talk.en"),
        ("simul eval --source ta", "talk.en"),
        ("simul serve --glossary ta", "talk.en"),
        ("simul serve --port ta", ""),
    ],
)
def test_bash_completes(run, tmp_path, typed, offered):
    (tmp_path / "talk.en").touch()
    _, script, _ = run("--completion", "bash")
    (tmp_path / "script").write_text(script + PRESS_TAB)
    assert sorted(subprocess.check_output(["bash", "script", *typed.split()], text=True).split()) == sorted(
        offered.split()
    )


@pytest.mark.parametrize("shell", SHELLS)
def test_each_shell_gets_a_script(run, shell):
    status, script, errors = run("--completion", shell)
    assert (status, errors) == (0, "")
    assert "public-url" in script


def test_an_ordinary_start_does_not_pay_for_it(start, monkeypatch):
    assert "shtab" not in imports(start, monkeypatch, "--help")
