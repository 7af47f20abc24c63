"""The page's files, and the QR code that leads phones to a room."""

import io
from functools import cache
from http import HTTPStatus
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

import segno
from websockets.datastructures import Headers
from websockets.http11 import Request, Response

FOLDER = Path(__file__).with_name("page")
VIEWS = {"/": "speaker.html", "/watch": "phone.html", "/overlay": "overlay.html"}
ASSET_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
MAX_LINK = 400  # bytes; a denser code is slow to draw, and hard to scan across a hall
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
)


def respond(request: Request, base_url: str) -> Response | None:
    """None for a path that is not the page's. `base_url` is where viewers reach the server."""
    path, _, query = request.path.partition("?")
    if path == "/qr.svg":
        return _invitation(base_url, dict(parse_qsl(query)).get("room", ""))
    if path not in _files():
        return None
    # An event's own site may frame the captions, but no site may frame the speaker's controls.
    return _response(HTTPStatus.OK, *_files()[path], frameable=path != "/")


@cache
def _files() -> dict[str, tuple[str, bytes]]:
    """Each path's media type and content. A request is looked up here, and never reaches the file system."""
    views = {path: ("text/html", (FOLDER / name).read_bytes()) for path, name in VIEWS.items()}
    assets = (file for file in FOLDER.iterdir() if file.suffix in ASSET_TYPES)
    return views | {f"/page/{file.name}": (ASSET_TYPES[file.suffix], file.read_bytes()) for file in assets}


def _invitation(base_url: str, room: str) -> Response:
    link = f"{base_url.rstrip('/')}/watch?{urlencode({'room': room})}"
    if not room or len(link.encode()) > MAX_LINK:
        explanation = f"Give a room whose link has at most {MAX_LINK} bytes.\n"
        return _response(HTTPStatus.BAD_REQUEST, "text/plain", explanation.encode())
    image = io.BytesIO()
    segno.make_qr(link, error="m").save(image, kind="svg", light="white", omitsize=True)
    return _response(HTTPStatus.OK, ASSET_TYPES[".svg"], image.getvalue())


def _response(status: HTTPStatus, media_type: str, body: bytes, frameable: bool = False) -> Response:
    headers = {
        "Connection": "close",
        "Content-Length": str(len(body)),
        "Content-Type": f"{media_type}; charset=utf-8",
        "Cache-Control": "no-cache",
        "Content-Security-Policy": POLICY if frameable else f"{POLICY}; frame-ancestors 'none'",
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
    }
    return Response(status.value, status.phrase, Headers(headers), body)
