import io
import re
from urllib.parse import quote

import pytest
import segno
from websockets.datastructures import Headers
from websockets.http11 import Request

from simul.server.pages import FOLDER, respond


def get(path, base_url="http://hall.example:8765"):
    return respond(Request(path, Headers()), base_url)


@pytest.mark.parametrize("path", ["/", "/watch?room=a", "/overlay?room=a", "/page/phone.js", "/qr.svg?room=a"])
def test_every_answer_is_locked_down(path):
    response = get(path)
    assert response.status_code == 200
    assert response.headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")
    assert response.headers["X-Content-Type-Options"] == "nosniff"
    assert response.headers["Referrer-Policy"] == "no-referrer"


def test_other_sites_may_frame_the_captions_but_not_the_controls():
    assert "frame-ancestors 'none'" in get("/").headers["Content-Security-Policy"]
    assert "frame-ancestors" not in get("/watch").headers["Content-Security-Policy"]


@pytest.mark.parametrize("path", ["/watch/", "/page/", "/page/../pages.py", "/page/speaker.html", "/page/none.js"])
def test_other_paths_are_not_pages(path):
    assert get(path) is None


def test_nothing_is_loaded_from_elsewhere_or_from_the_root():
    for file in FOLDER.iterdir():
        text = file.read_text(encoding="utf-8")
        assert not re.search(r"""(?:src=|href=|from |url\(|address\(|lookUp\()["']?(?:/|https?:)""", text), file


@pytest.mark.parametrize("base_url", ["https://hall.example/talks", "https://hall.example/talks/"])
def test_the_qr_code_holds_the_link_for_phones(base_url):
    expected = io.BytesIO()
    code = segno.make_qr("https://hall.example/talks/watch?room=a%26b", error="m")
    code.save(expected, kind="svg", light="white", omitsize=True)
    assert get(f"/qr.svg?room={quote('a&b')}", base_url).body == expected.getvalue()


@pytest.mark.parametrize("query", ["", "?room=", "?room=" + "a" * 4000])
def test_a_qr_code_needs_a_room_of_a_sensible_length(query):
    assert get(f"/qr.svg{query}").status_code == 400
