"""deploy/nginx.conf, with two `simul serve` processes behind it."""

import http.client
import shutil
import socket
import ssl
import subprocess
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from urllib.parse import quote, quote_plus

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.miniature import toy_translation
from tests.server.harness import EASY, TIMEOUT, Client, eventually, text_of
from tests.server.test_serve import started

NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
pytestmark = pytest.mark.skipif(not (NGINX and shutil.which("openssl")), reason="nginx or openssl is not installed")

CONFIGURATION = Path(__file__).parents[2] / "deploy" / "nginx.conf"
TOKEN = "shared-by-both"
SENTENCE = EASY[0]


class Site:
    """Two servers, and the way to them through the proxy."""

    def __init__(self, folder, model, stack):
        self.folder, self._model, self._stack = folder, model, stack
        with socket.create_server(("127.0.0.1", 0)) as reserved:
            self.authority = f"127.0.0.1:{reserved.getsockname()[1]}"
            self.processes, self.servers = map(list, zip(*map(self._serve, range(2)), strict=True))
        self._tls = certify(folder)
        stack.enter_context(nginx(folder, self.authority, self.servers))
        assert eventually(self._is_listening)

    def restart(self, number):
        self.processes[number], _ = self._serve(number, "--port", self.servers[number].authority.partition(":")[2])

    def speaker(self, query):
        return self._client(f"/v1/translate?token={TOKEN}&{query}", greeted=True)

    def viewer(self, query):
        return self._client(f"/v1/watch?{query}", greeted=False)

    def get(self, path):
        with closing(http.client.HTTPSConnection(self.authority, timeout=TIMEOUT, context=self._tls)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def home(self, room):
        """The number of the one server that knows the room."""
        [number] = [n for n, server in enumerate(self.servers) if server.get(f"/v1/room?room={room}")[0] == 200]
        return number

    def _serve(self, number, *options):
        shared = ["--token", TOKEN, "--public-url", f"https://{self.authority}", "--pause", "1000"]
        return self._stack.enter_context(started(self._model, "--state", self.folder / str(number), *shared, *options))

    @contextmanager
    def _client(self, path, greeted):
        origin = f"https://{self.authority}"  # as the page sends
        with connect(f"wss://{self.authority}{path}", ssl=self._tls, origin=origin, proxy=None) as websocket:
            yield Client(websocket, greeted)

    def _is_listening(self):
        try:
            return self.get("/health")[0] == 200
        except ConnectionRefusedError:
            return False


def certify(folder):
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    files = ["-keyout", folder / "privkey.pem", "-out", folder / "fullchain.pem"]
    subprocess.run([*request.split(), *files], check=True, capture_output=True)
    context = ssl.create_default_context(cafile=folder / "fullchain.pem")
    # The blocking client reads on one thread and writes on another, which can race with TLS 1.3's late tickets.
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    return context


@contextmanager
def nginx(folder, authority, servers):
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    temporary = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    text = CONFIGURATION.read_text()
    for shipped, local in {
        "listen 443": f"listen {authority}",
        "server 127.0.0.1:8765 ": f"server {servers[0].authority} ",
        "server 127.0.0.1:8766 ": f"server {servers[1].authority} ",
        "/etc/ssl/simul": str(folder),
        "/var/log/nginx": str(folder),
        "worker_processes auto": "worker_processes 2",
        "http {": f"http {{ {temporary}",
    }.items():
        assert shipped in text
        text = text.replace(shipped, local)
    (folder / "nginx.conf").write_text(text)
    command = [NGINX, "-c", folder / "nginx.conf", "-e", "stderr", "-g", f"daemon off; pid {folder}/nginx.pid;"]
    subprocess.run([*command, "-t"], check=True)
    with subprocess.Popen(command) as process:
        try:
            yield
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def site(tiny_folder, tmp_path_factory):
    with ExitStack() as stack:
        yield Site(tmp_path_factory.mktemp("site"), tiny_folder, stack)


def speak(site, room):
    with site.speaker(f"room={room}") as speaker:
        speaker.say(SENTENCE)
        return text_of(speaker.finish())


def test_rooms_are_spread_and_everyone_in_one_meets(site):
    rooms = [f"hall-{number}" for number in range(24)]
    for room in rooms:
        with site.viewer(f"lang=de&room={room}") as viewer:
            assert speak(site, room) == text_of(viewer.until(end=True)) == toy_translation(SENTENCE)
        assert site.get(f"/v1/transcript?room={room}") == (200, toy_translation(SENTENCE) + "\n")
    assert set(map(site.home, rooms)) == {0, 1}


@pytest.mark.parametrize("name", ["Hall {}", "{} Große Bühne", "a~b*c {}", "{}%", "東京 {}"])
def test_a_name_finds_its_room_however_it_is_escaped(site, name):
    for room in map(name.format, range(6)):
        speak(site, quote_plus(room))
        as_a_browser = quote_plus(room, safe="*").replace("~", "%7E")
        for escaped in quote(room), as_a_browser:
            assert site.get(f"/v1/room?room={escaped}")[0] == 200


def test_a_speaker_with_no_room_resumes(site):
    with site.speaker("") as first:
        first.drop()
    for _ in range(4):
        with site.speaker(f"stream={first.greeting['stream']}") as again:
            assert again.greeting["type"] == "ready"


def test_the_page_is_served_and_the_token_is_not_logged(site):
    speak(site, "logged")
    assert [site.get(path)[0] for path in ("/", "/watch?room=logged", "/metrics")] == [200, 200, 404]
    log = site.folder / "simul.log"
    assert eventually(lambda: "/v1/translate" in log.read_text())
    assert TOKEN not in log.read_text()


def test_a_room_waits_for_its_killed_server_and_goes_on(site):
    with site.speaker("room=kept") as speaker:
        speaker.say(EASY[0])
        messages = speaker.until(end=True)
        home = site.home("kept")
        site.processes[home].kill()
        site.processes[home].wait()
    for _ in range(3):
        with pytest.raises(InvalidStatus, match="502"), site.viewer("room=kept"):
            pass

    site.restart(home)
    with site.speaker(f"room=kept&stream={speaker.greeting['stream']}&after={messages[-1]['seq']}") as resumed:
        resumed.say(EASY[1])
        messages += resumed.finish()
    assert text_of(messages) == " ".join(map(toy_translation, EASY[:2]))
