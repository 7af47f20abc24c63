import re
import signal
import subprocess
import sys
from argparse import ArgumentParser
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from websockets.exceptions import ConnectionClosed

from simul.cli import serve
from simul.errors import SimulError
from simul.guidance.guide import Guide
from simul.server import app
from simul.server.address import listen
from tests.server.harness import EASY, TIMEOUT, Address, running, text_of


@pytest.fixture
def loaded(monkeypatch):
    """The pairs and models that `run` loads. It serves nothing."""
    calls = []

    def load(_, pair, model, glossary):
        calls.append((pair, model))
        return SimpleNamespace(pair=pair or "en-de", engine=SimpleNamespace(guide=Guide()))

    async def stop_at_once(*_):
        pass

    monkeypatch.setattr(serve, "load_translator", load)
    monkeypatch.setattr(app, "serve_until_stopped", stop_at_once)
    return calls


def run(options):
    parser = ArgumentParser()
    serve.configure(parser)
    serve.run(parser.parse_args(["--port", "0", *options.split()]))


def announced(stderr):
    earlier = ""
    for line in stderr:
        if found := re.search(r"ws://(127\.0\.0\.1:\d+)", line):
            return Address(found[1])
        earlier += line
    raise AssertionError(f"the server did not start: {earlier}")


@contextmanager
def started(model, *options):
    command = [sys.executable, "-m", "simul", "serve", "--port", "0", "--policy", "wait-k", "--lag", "2", *options]
    command += ["--model", model, "--device", "cpu:0"]  # through PyTorch, which needs no export
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process, announced(process.stderr)
        finally:
            process.kill()


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_the_command_serves_until_it_is_stopped(tiny_folder, stop):
    with started(tiny_folder) as (process, server), server.speaker() as client:
        client.say("the dog sees.")
        assert "Hund" in text_of(client.until(end=True))
        process.send_signal(stop)
        with pytest.raises(ConnectionClosed):
            client.receive()
        assert client.websocket.close_code == 1001
        assert (process.wait(TIMEOUT), process.stderr.read()) == (0, "")


def test_a_killed_server_loses_and_doubles_nothing(tiny_folder, translator, tmp_path):
    words = " ".join(EASY * 3).split()
    with started(tiny_folder, "--state", tmp_path) as (process, server), server.speaker("room=hall") as before:
        for at, word in enumerate(words):
            before.say(word, at=at)
        messages = before.until(seq=20)
        with server.speaker("room=edited") as editor:
            editor.say(EASY[0])
            editor.until(end=True)
            editor.edit("glossary", terms=[["king", "Kaiser"]])
            editor.edit("correct", segment=0, text="das Bett hört.")
            process.kill()
    resume = f"stream={before.greeting['stream']}&after=20"
    with running({"en-de": translator}, state=tmp_path) as server, server.speaker(resume) as after:
        assert after.greeting["received"] >= messages[-1]["heard"]
        after.say(" ".join(words), at=0)
        messages += after.finish()
        with server.speaker(f"stream={editor.greeting['stream']}") as editor:
            editor.until(end=True)
            editor.say(f"{EASY[0]} {EASY[1]}")
            assert re.match(r" das Bett hört\. .*Kaiser", text_of(editor.finish()))
    assert [message["seq"] for message in messages] == list(range(1, len(messages) + 1))
    assert text_of(messages) == "".join(update.stable for update in translator.stream().send(" ".join(words)))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", [(None, None)]),
        ("--model a", [(None, "a")]),
        ("--pair en-de,en-fr", [("en-de", None), ("en-fr", None)]),
        ("--pair en-de,en-fr --model a", [("en-de", "a"), ("en-fr", "a")]),
        ("--pair en-de --model a --pair en-fr --model b", [("en-de", "a"), ("en-fr", "b")]),
    ],
)
def test_each_pair_gets_its_model(loaded, options, expected):
    run(options)
    assert loaded == expected


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--pair en-de --model a,b", "one --model for each"),
        ("--pair en-de,en-de", "twice"),
        ("--port 70000", "port"),
        ("--max-speakers 0", "speakers"),
        ("--pause nan", "pause"),
        ("--max-viewers 0", "viewers"),
        ("--public-url example.org", "public URL"),
        ("--public-url https://example.org/?a=b", "public URL"),
        ("--token=", "token"),
    ],
)
def test_bad_options_are_named(loaded, options, cause):
    with pytest.raises(SimulError, match=cause):
        run(options)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\ufeffOur terms\r\nFrench;English;German\r\nroi;king;Kaiser\r\n", [[("king", "Kaiser")], [("king", "roi")]]),
        ("en,de\nking,Kaiser\n", [[("king", "Kaiser")], []]),
    ],
)
def test_each_pair_gets_its_own_columns_of_a_glossary(loaded, monkeypatch, tmp_path, text, expected):
    async def note(translators, *_):
        found.extend(list(translator.engine.guide.glossary or []) for translator in translators.values())

    found = []
    monkeypatch.setattr(app, "serve_until_stopped", note)
    (tmp_path / "terms.csv").write_text(text, "utf-8")
    run(f"--pair en-de,en-fr --glossary {tmp_path}/terms.csv")
    assert found == expected


@pytest.mark.parametrize("header", ["", "source,target\n", "English,translation\n"])
def test_a_glossary_that_names_no_languages_is_refused_for_several_pairs(loaded, tmp_path, header):
    (tmp_path / "terms.csv").write_text(f"{header}king,Kaiser\n")
    with pytest.raises(SimulError, match="as in en,de,fr"):
        run(f"--pair en-de,en-fr --glossary {tmp_path}/terms.csv")


def test_a_port_in_use_is_reported_before_a_model_is_loaded(loaded):
    with listen("127.0.0.1", 0) as taken, pytest.raises(SimulError, match="in use"):
        run(f"--port {taken.getsockname()[1]}")
    assert not loaded


def test_the_token_may_come_from_the_environment(loaded, monkeypatch):
    async def note(_, __, settings, ___):
        tokens.append(settings.token)

    tokens = []
    monkeypatch.setattr(app, "serve_until_stopped", note)
    monkeypatch.setenv("SIMUL_TOKEN", "quiet")
    run("")
    run("--token loud")
    assert tokens == ["quiet", "loud"]
