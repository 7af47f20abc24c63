import json
from pathlib import Path

import pytest

from tests.miniature import toy_translation
from tests.server.harness import EASY, running

TOKEN = "a-token-of-some-length"


@pytest.fixture(scope="module")
def server(translator):
    with running({"en-de": translator}, token=TOKEN) as server:
        yield server


@pytest.fixture
def speak(run, server):
    return lambda *options, token=TOKEN: run("speak", "--url", f"http://{server.authority}/#token={token}", *options)


@pytest.mark.parametrize("format", ["text", "lines"])
def test_viewers_get_what_it_prints(speak, server, format):
    Path("talk").write_text("\n".join(EASY))
    status, output, errors = speak("talk", "--from", format, "--room", f"the {format}")
    assert (status, output.splitlines()) == (0, [toy_translation(line) for line in EASY])
    assert f"/watch?room=the+{format}" in errors
    assert TOKEN not in errors
    with server.viewer(f"room=the+{format}") as viewer:
        messages = viewer.until(segment=len(EASY) - 1, end=True)
    assert "".join(message["stable"] for message in messages).split() == output.split()


def test_bad_input_is_reported_after_what_came_before(speak):
    Path("talk").write_text(f"{json.dumps({'partial': 'the king'})}\n{json.dumps({'text': EASY[0]})}\nnonsense\n")
    status, output, errors = speak("talk", "--from", "vosk", "--room", "broken")
    assert (status, output) == (1, f"{toy_translation(EASY[0])}\n")
    assert "line 3" in errors


def test_a_wrong_token_is_refused_in_one_line(speak):
    Path("talk").write_text(EASY[0])
    status, output, errors = speak("talk", "--room", "hall", token="wrong")
    assert (status, output, errors.count("\n")) == (1, "", 1)
    assert "unauthorized" in errors
