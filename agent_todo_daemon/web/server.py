"""Serving an application behind the guards."""

from __future__ import annotations

import socket
from collections.abc import Callable

import uvicorn
from starlette.types import ASGIApp

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.web.access import Access, Address
from agent_todo_daemon.web.guards import Guards

_SHUTDOWN_PATIENCE_SECONDS = 5


class WebServer(uvicorn.Server):
    """It takes its port at once. `run()` serves, in any thread, until `stop()` or a signal.

    `on_stop` is called in the event loop, before the wait for unfinished requests.
    """

    def __init__(
        self, app: ASGIApp, access: Access, realm: str, on_stop: Callable[[], None] = lambda: None
    ) -> None:
        super().__init__(
            uvicorn.Config(
                Guards(app, access, realm),
                log_config=None,
                access_log=False,
                server_header=False,
                ws="none",
                timeout_graceful_shutdown=_SHUTDOWN_PATIENCE_SECONDS,
            )
        )
        self._on_stop = on_stop
        self._socket = _listen(access.listen)
        self.url = f"http://{Address(access.listen.host, self._socket.getsockname()[1])}"

    def stop(self) -> None:
        self.should_exit = True

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup([self._socket])

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._on_stop()
        await super().shutdown([self._socket])


def _listen(address: Address) -> socket.socket:
    # `localhost` passed as loopback, so the resolver is not asked what it means.
    host = "127.0.0.1" if address.host == "localhost" else address.host
    try:
        family, *_, place = socket.getaddrinfo(host, address.port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(place, family=family)
    except (OSError, UnicodeError) as error:
        raise Refused(
            "Cannot listen on {address}: {detail}.",
            "Stop the program that has that port, or choose another address.",
            address=address,
            detail=str(getattr(error, "strerror", error)).partition(" (while")[0],
        ) from None
    # Connections inherit this. Without it, an answer on a kept connection stalls for 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
