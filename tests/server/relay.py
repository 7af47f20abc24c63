"""A proxy that serves a server under a path prefix, over a network that can be made to fail."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress

PREFIX = "/talks"


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.target = target
        self.url = f"http://127.0.0.1:{self.server_address[1]}{PREFIX}/"
        self.lost = None  # "requests" or "answers": what vanishes on its way
        self._down = False
        self._sockets = []

    @contextmanager
    def outage(self):
        self._down = True
        for connection in self._sockets:
            _cut(connection)
        yield
        self.lost, self._down = None, False

    def finish_request(self, client, _):
        self._sockets.append(client)
        with suppress(OSError):
            before, found, after = client.recv(2**16).partition(f"GET {PREFIX}/".encode())
            if self._down or before or not found:
                return
            host, port = self.target.authority.split(":")
            with socket.create_connection((host, int(port))) as server:
                server.sendall(b"GET /" + after)
                threading.Thread(target=self._pass_on, args=[client, server, "requests"], daemon=True).start()
                self._pass_on(server, client, "answers")

    def _pass_on(self, origin, destination, kind):
        with suppress(OSError):
            while data := origin.recv(2**16):
                if self.lost != kind:
                    destination.sendall(data)
        _cut(destination)


def _cut(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


@contextmanager
def relaying(target):
    with Relay(target) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()
