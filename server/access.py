"""Whose requests the server takes, and who may speak."""

import ipaddress
import re
import secrets
import socket
from urllib.parse import urlsplit

from websockets.datastructures import Headers
from websockets.http11 import Request

from simul.server.address import is_loopback
from simul.server.messages import Refusal
from simul.server.query import TrustedQuery, parse_query
from simul.server.settings import HOST

DEFAULT_PORTS = {"http": ":80", "https": ":443"}


class Access:
    def __init__(self, on_loopback: bool, public_url: str | None, token: str | None) -> None:
        self._on_loopback, self.token = on_loopback, token
        url = urlsplit(public_url or "")
        self.prefix, self._public_name = url.path.rstrip("/"), url.hostname
        self._public_origin = (
            url.netloc and f"{url.scheme}://{url.netloc.lower().removesuffix(DEFAULT_PORTS[url.scheme])}"
        )
        self.public_url = self._public_origin + self.prefix or None

    def authorized[T: TrustedQuery](self, request: Request, kind: type[T]) -> T:
        query = parse_query(request, kind)
        if not self.may_speak(request.headers, query.token):
            raise Refusal("unauthorized", "speaking and editing need the server's token")
        return query

    def may_speak(self, headers: Headers, token: str) -> bool:
        if self.token is None:
            return True
        credentials = (header.partition(" ") for header in headers.get_all("Authorization"))
        offered = [token, *(value.strip() for scheme, _, value in credentials if scheme.lower() == "bearer")]
        return any(secrets.compare_digest(each.encode(errors="replace"), self.token.encode()) for each in offered)

    def is_foreign(self, headers: Headers) -> bool:
        """Whether a browser may have sent this request for some other site's page."""
        hosts = [host.lower() for host in headers.get_all("Host")]
        own_origins = {f"{scheme}://{host}" for host in hosts for scheme in DEFAULT_PORTS}
        if self._public_origin:
            own_origins.add(self._public_origin)
        if len(hosts) > 1 or any(origin.lower() not in own_origins for origin in headers.get_all("Origin")):
            return True
        # A site that points its own name at this machine has the right Origin, but gives itself away in Host.
        return not all(map(self._is_own, hosts))

    def _is_own(self, host: str) -> bool:
        if not (found := re.fullmatch(HOST, host, re.ASCII)):
            return False
        name = found["name"].strip("[]")
        return name == self._public_name or (is_loopback if self._on_loopback else _is_local)(name)


def _is_local(name: str) -> bool:
    """Whether no site on the internet can have this name."""
    try:
        return bool(ipaddress.ip_address(name))
    except ValueError:
        return "." not in name or name.endswith((".local", ".internal")) or name == socket.gethostname().lower()
