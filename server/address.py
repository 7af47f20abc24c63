"""Where the server listens."""

import ipaddress
import os
import socket
import sys

from simul.errors import SimulError

BACKLOG = 1024  # a whole venue may connect at once
SPARE_FILES = 128  # for the model, the state and plain HTTP


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise SimulError(f"the port must be between 0 and 65535, not {port}")
    try:
        # IPv4 first: clients that are given `localhost` try both, and the others mostly use 127.0.0.1.
        family, kind, protocol, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        listener = socket.create_server(address, family=family, backlog=BACKLOG)
    except socket.gaierror, UnicodeError:
        raise SimulError(f"cannot listen on {host!r}: no such host") from None
    except OSError as error:
        raise SimulError(f"cannot listen on {host}, port {port}: {os.strerror(error.errno or 0)}") from None
    # asyncio turns Nagle's delay off only where the protocol is named, which `create_server` leaves out.
    return socket.socket(family, kind, protocol or socket.IPPROTO_TCP, listener.detach())


def authority(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"[{host}]:{port}" if listener.family == socket.AF_INET6 else f"{host}:{port}"


def reachable_authority(listener: socket.socket) -> str:
    """An address such as 0.0.0.0 is of no use in a link."""
    host, port = listener.getsockname()[:2]
    return f"{socket.gethostname()}:{port}" if ipaddress.ip_address(host).is_unspecified else authority(listener)


def allow_connections(count: int) -> int:
    """Raise the process's limit on open files, which is often 1,024, and return how many connections it allows."""
    if sys.platform == "win32":
        return count
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = count + SPARE_FILES if hard == resource.RLIM_INFINITY else min(count + SPARE_FILES, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    return wanted - SPARE_FILES


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
