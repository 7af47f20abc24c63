import json
import re

import pytest
from websockets.datastructures import Headers
from websockets.exceptions import InvalidStatus

from simul.server import app
from simul.server.access import Access
from tests.server.harness import running

PUBLIC = "https://Talks.example.org:443/live/"


@pytest.fixture(scope="module")
def public(translator):
    with running({"en-de": translator}, public_url=PUBLIC, token="s3cret") as server:
        yield server


def greeting(server, query="", **headers):
    with server.speaker(query, additional_headers=headers) as client:
        return client.greeting.get("code", "ready")


@pytest.mark.parametrize("origin", ["https://example.org", "null", "http://127.0.0.1:1", ""])
def test_a_foreign_origin_is_refused_everywhere(server, origin):
    assert {server.get(path, Origin=origin)[0] for path in ("/", "/health", "/metrics", "/other")} == {403}
    with pytest.raises(InvalidStatus, match="403"), server.speaker(origin=origin):
        pass


def test_the_servers_own_origin_is_let_in(server):
    with server.speaker(origin=f"http://{server.authority}") as client:
        assert client.greeting["type"] == "ready"


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:9", 200),
        ("[::1]:9", 200),
        ("example.org", 403),
        ("localhost.example.org", 403),
        ("[", 403),
    ],
)
def test_on_loopback_the_host_must_be_loopback(server, host, status):
    assert server.get("/health", Host=host, Origin=f"http://{host}")[0] == status


@pytest.mark.parametrize("host", ["192.168.1.4:8765", "[fe80::1]", "simul:8765", "laptop.local"])
def test_off_loopback_the_host_may_be_any_local_name(host):
    access = Access(False, None, "token")
    assert not access.is_foreign(Headers(Host=host, Origin=f"http://{host}"))
    assert access.is_foreign(Headers(Host=host, Origin="https://other.example"))
    assert access.is_foreign(Headers(Host="other.example", Origin="http://other.example"))
    assert access.is_foreign(Headers(Host=f"{host}/<b>"))


def test_the_public_url_is_let_in_with_or_without_its_prefix(public):
    own = {"Origin": "https://talks.example.org"}
    assert public.get("/health", **own)[0] == public.get("/live/health", Host="talks.example.org", **own)[0] == 200
    assert public.get("/health", Origin="http://talks.example.org")[0] == 403
    assert public.get("/health", Host="other.example.org")[0] == 403
    info = json.loads(public.get("/v1/info")[1])
    assert (info["public_url"], info["token_required"]) == ("https://talks.example.org/live", True)


def test_speaking_needs_the_token(public):
    assert greeting(public, "token=s3cret") == greeting(public, Authorization="bearer s3cret") == "ready"
    refused = [greeting(public, query) for query in ("", "token=", "token=s3cre", "token=s%C3%A9cret")]
    assert {*refused, greeting(public, Authorization="Basic s3cret")} == {"unauthorized"}


def test_resuming_and_taking_over_need_it_too(public):
    with public.speaker("room=guarded&token=s3cret") as speaker:
        assert greeting(public, f"stream={speaker.greeting['stream']}") == "unauthorized"
        assert greeting(public, "room=guarded&takeover=1") == "unauthorized"
        speaker.say("the dog sees.")
        assert speaker.finish()[-1]["end"]


def test_a_viewer_needs_no_token_and_learns_no_secret(public):
    with public.speaker("room=open&token=s3cret") as speaker, public.viewer("room=open&source=1") as viewer:
        speaker.say("the dog sees.")
        seen = json.dumps(viewer.until(end=True))
        seen += "".join(public.get(path)[1] for path in ("/", "/v1/info", "/v1/room?room=open", "/metrics"))
        assert "Hund" in seen and "s3cret" not in seen and speaker.greeting["stream"] not in seen


@pytest.mark.parametrize("public_url", [None, PUBLIC])
def test_a_token_is_made_off_loopback_and_behind_a_proxy(translator, monkeypatch, caplog, public_url):
    monkeypatch.setattr(app, "is_loopback", lambda _: bool(public_url))
    caplog.set_level("DEBUG", "simul")
    with running({"en-de": translator}, public_url=public_url) as server:
        base, token = re.search(r"(http\S+)/#token=(\S{20,})", caplog.text).groups()
        assert base == ("https://talks.example.org/live" if public_url else f"http://{server.authority}")
        assert (greeting(server), greeting(server, f"token={token}")) == ("unauthorized", "ready")


def test_a_made_token_outlasts_a_restart_and_a_given_one_is_not_logged(translator, tmp_path, caplog):
    caplog.set_level("DEBUG", "simul")
    for token in None, None, "s3cret":
        with running({"en-de": translator}, state=tmp_path, public_url=PUBLIC, token=token):
            pass
    first, second, third = re.findall(r"#token=(\S+)", caplog.text)
    assert first == second != third and "s3cret" not in caplog.text
