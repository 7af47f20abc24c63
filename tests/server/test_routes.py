import json
import socket

from simul.server.address import listen


def test_routes(server):
    assert server.get("/health") == (200, "ok\n")
    assert "<html" in server.get("/?a=b")[1]
    assert server.get("/v1/other")[0] == server.get("/health/")[0] == 404
    assert server.get("/v1/translate")[0] == server.get("/v1/watch")[0] == 426
    assert server.get("/v1/room")[0] == 400
    assert json.loads(server.get("/v1/info")[1]) == {
        "pairs": ["en-de", "en-fr", "de-en"],
        "lag": 2,
        "token_required": False,
        "public_url": None,
        "transcripts": False,
    }
    status, explanation = server.get("/v1/transcript?room=hall")
    assert status == 404 and "--state" in explanation


def test_metrics(server):
    names = "simul_words_total", "simul_queue_seconds_count", "simul_batch_size_count"
    words, queued, batches = map(server.metric, names)
    with server.speaker() as client:
        client.say("the dog sees.")
        client.until(end=True)
        assert server.metric("simul_streams") == 1
        assert server.metric("simul_words_total") == words + 3
        assert server.metric("simul_queue_seconds_count") == queued + 1
        assert server.metric("simul_batch_size_count") > batches
        client.finish()
    assert server.metric("simul_streams") == 0


def test_the_listener_names_its_protocol_so_that_asyncio_sends_without_delay():
    with listen("localhost", 0) as listener:
        assert listener.proto == socket.IPPROTO_TCP
