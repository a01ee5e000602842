"""Serving an application behind the guards."""

from __future__ import annotations

import logging
import socket
from collections.abc import Callable, Collection
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware
from uvicorn.protocols.http.h11_impl import H11Protocol

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.web.access import Access, Address
from agent_todo_daemon.web.guards import Connection, Guards
from agent_todo_daemon.web.peers import working_owner_check

log = logging.getLogger(__name__)

_SHUTDOWN_PATIENCE_SECONDS = 5


class _Protocol(H11Protocol):
    """Serves one TCP connection, and gives all of its requests the same `Connection`."""

    def __init__(self, *, app_state: dict[str, Any], **others: Any) -> None:
        super().__init__(app_state=app_state | {"connection": Connection()}, **others)


class WebServer(uvicorn.Server):
    """A web application behind our guards.

    It takes its port at once. `run()` serves, in any thread, until `stop()` or a signal.

    `on_stop` is called in the event loop, before the wait for unfinished requests. `monitoring` are
    the paths that every user of the machine may read while no token is set.
    """

    def __init__(
        self,
        app: ASGIApp,
        access: Access,
        realm: str,
        on_stop: Callable[[], None] = lambda: None,
        monitoring: Collection[str] = (),
    ) -> None:
        self._on_stop = on_stop
        self._socket = _listen(access.listen)
        host, port = self._socket.getsockname()[:2]
        self.url = f"http://{Address(access.listen.host, port)}"
        owner_check = None if access.token else working_owner_check(host)
        if not access.token and not owner_check:
            log.warning(
                "this system does not tell which user a connection belongs to, "
                "so nobody can use %s until %s is set",
                self.url,
                access.token_name,
            )
        # A proxy's headers apply only behind the guards, which must see the true client.
        proxied: Any = ProxyHeadersMiddleware(app)  # type: ignore[arg-type]
        super().__init__(
            uvicorn.Config(
                Guards(proxied, access, realm, owner_check, monitoring),
                http=_Protocol,
                proxy_headers=False,
                log_config=None,
                access_log=False,
                server_header=False,
                ws="none",
                timeout_graceful_shutdown=_SHUTDOWN_PATIENCE_SECONDS,
            )
        )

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
