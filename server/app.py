"""Starting and stopping the server."""

import asyncio
import logging
import signal
import socket
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from urllib.parse import quote

from websockets.asyncio.server import Server, serve

from simul.errors import SimulError
from simul.server.access import Access
from simul.server.address import BACKLOG, authority, is_loopback, reachable_authority
from simul.server.finisher import Finisher
from simul.server.messages import MAX_FRAME
from simul.server.metrics import Metrics
from simul.server.reception import Reception
from simul.server.routes import TRANSLATE, Routes
from simul.server.scheduler import Scheduler
from simul.server.settings import Settings
from simul.server.store import Store, new_token
from simul.server.venue import Translator, Venue

GRACE = 2.0  # seconds that clients get to answer the close
log = logging.getLogger(__name__)
# Below this level, the library would log every connection and quote every frame.
library_log = log.getChild("websockets")
library_log.setLevel(logging.WARNING)


@asynccontextmanager
async def serving(
    translators: Mapping[str, Translator], listener: socket.socket, settings: Settings, store: Store | None = None
) -> AsyncIterator[None]:
    """Serve each pair with its translator, on a socket from `address.listen`."""
    access = _access(listener, settings, store)
    with Scheduler(Metrics()) as scheduler:
        venue = Venue(translators, settings, scheduler, store)
        finisher = Finisher(venue, store, settings.final, scheduler.idle) if settings.final and store else None
        async with _persisting(venue, finisher):
            server = await serve(
                Reception(venue, access),
                sock=listener,
                backlog=BACKLOG,
                process_request=Routes(venue, access, authority(listener)),
                compression=None,
                max_size=MAX_FRAME,
                max_queue=1,  # a connection reads ahead by itself, and counts bytes rather than frames
                # Under back-pressure the pong waits behind unread frames. TCP finds a dead peer by the ping.
                ping_interval=settings.ping_interval,
                ping_timeout=None,
                server_header=None,
                logger=library_log,
            )
            _announce(venue, access, listener)
            try:
                yield
            finally:
                await _shut_down(server)


async def serve_until_stopped(
    translators: Mapping[str, Translator], listener: socket.socket, settings: Settings, store: Store | None
) -> None:
    """Return after Ctrl-C or SIGTERM."""
    loop, stopped = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):  # Windows has no `loop.add_signal_handler`
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stopped.set))
    async with serving(translators, listener, settings, store):
        await stopped.wait()


def _access(listener: socket.socket, settings: Settings, store: Store | None) -> Access:
    on_loopback, token = is_loopback(listener.getsockname()[0]), settings.token
    if token is None and (settings.public_url or not on_loopback):  # a proxy makes loopback public
        token = store.token() if store else new_token()
    return Access(on_loopback, settings.public_url, token)


def _announce(venue: Venue, access: Access, listener: socket.socket) -> None:
    link = f"{access.public_url or f'http://{reachable_authority(listener)}'}/"
    if access.token:  # one that the operator chose may be meant to stay out of logs
        link += "#token=" + ("YOUR_TOKEN" if venue.settings.token else quote(access.token))
    log.info("the speaker's page is %s", link)
    log.info("serving %s at ws://%s%s", ", ".join(venue.translators), authority(listener), TRANSLATE)


@asynccontextmanager
async def _persisting(venue: Venue, finisher: Finisher | None) -> AsyncIterator[None]:
    """A write that fails stops the server, since nothing may be sent before it is stored."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = []
            if venue.store:
                await venue.restore(venue.store)
                tasks.append(group.create_task(venue.store.write_for_ever()))
            if finisher:
                tasks.append(group.create_task(finisher.run()))
            yield
            for task in tasks:
                task.cancel()
    except* SimulError as errors:
        raise errors.exceptions[0] from None


async def _shut_down(server: Server) -> None:
    connections = server.connections
    server.close()
    with suppress(TimeoutError):
        await asyncio.wait_for(server.wait_closed(), GRACE)
    for connection in connections:  # closing waits for ever on a client that does not read
        connection.transport.abort()
