"""The gateway as the daemon sees it: one lasting connection, or else the `openclaw` program."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from agent_todo_daemon import async_thread
from agent_todo_daemon.language import Phrase
from agent_todo_daemon.openclaw.config import Config
from agent_todo_daemon.openclaw.gateway.command_line import CommandLine
from agent_todo_daemon.openclaw.gateway.endpoint import Endpoint, find_endpoint
from agent_todo_daemon.openclaw.gateway.errors import NotAdmitted, Unreachable
from agent_todo_daemon.openclaw.generation import generation_named
from agent_todo_daemon.openclaw.location import Location
from agent_todo_daemon.openclaw.program import OpenClaw

if TYPE_CHECKING:
    from agent_todo_daemon.openclaw.gateway.connection import Connection, OnEvent

CONNECTED = "agent-todo.connected"  # An event of our own, which listeners get at each connection.
TIMEOUT = 60

_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 5.0
_PAUSE_AFTER_REFUSAL = 300  # The gateway locks out an address that keeps failing to sign in.
# With the admin scope, every turn that we start would have the owner's tools.
_SCOPES = ("operator.read", "operator.write")
_ADMIN_SCOPES = ("operator.admin",)


@dataclass(frozen=True)
class Installation:
    """What is known of OpenClaw here. `program` is None if it is not installed."""

    config: Config
    location: Location
    generation: str
    program: OpenClaw | None

    def endpoint(self) -> Endpoint | None:
        return find_endpoint(self.config, self.location, self.generation)


class Gateway:
    """Makes calls. Its coroutines and listeners run on the asyncio thread; the rest, on any."""

    def __init__(self, installation: Installation, on_connected: Callable[[], None]) -> None:
        self.installation = installation
        self.listeners: set[OnEvent] = set()
        self._on_connected = on_connected
        self._command_line = CommandLine()
        self._connection: Connection | None = None
        self._attempt: asyncio.Task[Connection | None] | None = None
        self._refusal: tuple[Endpoint, float, NotAdmitted] | None = None
        self._keeper: Future[None] | None = None
        self._changed = asyncio.Event()
        self._is_used = False

    def connect(self) -> None:
        """Begin to keep a connection, without waiting for it."""
        self._is_used = True
        self._keeper = self._keeper or async_thread.submit(self._keep())

    def follow(self, installation: Installation) -> None:
        self.installation = installation
        if self._is_used:
            async_thread.call_soon(self._reconsider)

    def close(self) -> None:
        if self._keeper:
            self._keeper.cancel()
            self._keeper = None
        if self._is_used:
            async_thread.call_soon(self._disconnect)

    def call(self, method: str, params: Mapping[str, Any], timeout: float = TIMEOUT) -> Future[Any]:
        """As `request`, from any thread. The future's `result()` blocks."""
        return async_thread.submit(self.request(method, params, timeout))

    async def request(
        self, method: str, params: Mapping[str, Any], timeout: float = TIMEOUT
    ) -> Any:
        """Return the answer's payload, or raise a `GatewayError`."""
        if connection := await self.connection():
            return await connection.request(method, params, timeout)
        return await self._through_program(method, params, timeout)

    async def request_as_admin(self, method: str, params: Mapping[str, Any]) -> Any:
        """Make one call on a connection of its own, so that ours never holds that scope."""
        if usual := await self.connection():
            try:
                admin = await _open(usual.endpoint, "gateway-admin.key", _ADMIN_SCOPES)
            except NotAdmitted:
                if not self.installation.program:
                    raise
            else:
                try:
                    return await admin.request(method, params, TIMEOUT)
                finally:
                    admin.close()
        return await self._through_program(method, params, TIMEOUT)

    async def connection(self) -> Connection | None:
        """Return the connection, trying now if there is none. None means: use the program."""
        self._is_used = True
        if self._connection and not self._connection.closed.is_set():
            return self._connection
        if not self._attempt or self._attempt.done():
            self._attempt = asyncio.create_task(self._try_to_connect())
        attempt = self._attempt
        attempt.add_done_callback(lambda _: attempt.cancelled() or attempt.exception())
        await asyncio.wait([attempt])  # Others share it, so our cancellation must not reach it.
        if attempt.cancelled():
            raise Unreachable(Phrase("the connection has closed"))
        return attempt.result()

    async def generation(self) -> str:
        """The running gateway's own word comes first: the program may be newer, or missing."""
        connection = await self.connection()
        return generation_named(connection.version if connection else "") or (
            self.installation.generation
        )

    async def _try_to_connect(self) -> Connection | None:
        endpoint = self.installation.endpoint()
        if endpoint is None:
            return None
        if not self._refusal or self._refusal[0] != endpoint or self._refusal[1] < time.monotonic():
            try:
                self._connection = await _open(endpoint, "gateway.key", _SCOPES, self._tell)
            except NotAdmitted as error:
                self._refusal = (endpoint, time.monotonic() + _PAUSE_AFTER_REFUSAL, error)
            else:
                self._refusal = None
                self._changed.set()
                self._tell(CONNECTED, None)
                asyncio.get_running_loop().call_soon(self._on_connected)
                return self._connection
        if self.installation.program:
            return None
        raise self._refusal[2].with_traceback(None)

    async def _through_program(self, method: str, params: Mapping[str, Any], timeout: float) -> Any:
        if not self.installation.program:
            raise Unreachable(
                Phrase("neither its credentials nor the `openclaw` program were found"),
                Phrase("Set OPENCLAW_GATEWAY_TOKEN, or put `openclaw` on the daemon's PATH."),
            )
        return await self._command_line.request(self.installation.program, method, params, timeout)

    async def _keep(self) -> None:
        pause = _FIRST_PAUSE
        while True:
            self._changed.clear()
            try:
                connection = await self.connection()
            except Unreachable:
                await wait_for_event(self._changed, pause)
            else:
                if connection is None:
                    await wait_for_event(self._changed, _PAUSE_AFTER_REFUSAL)
                    continue
                since = time.monotonic()
                await connection.closed.wait()
                if time.monotonic() - since > _LONGEST_PAUSE:
                    pause = _FIRST_PAUSE
                await asyncio.sleep(pause)
            pause = min(pause * 1.5, _LONGEST_PAUSE)

    def _tell(self, event: str, payload: Any) -> None:
        for listener in self.listeners.copy():
            listener(event, payload)

    def _reconsider(self) -> None:
        self._refusal = None
        endpoint = self.installation.endpoint()
        if self._connection and self._connection.endpoint.url != (endpoint and endpoint.url):
            self._connection.close()
        self._changed.set()

    def _disconnect(self) -> None:
        if self._attempt:
            self._attempt.cancel()
        if self._connection:
            self._connection.close()


async def wait_for_event(event: asyncio.Event, timeout: float | None) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(timeout):
            await event.wait()


async def _open(
    endpoint: Endpoint, key_name: str, scopes: tuple[str, ...], on_event: OnEvent = lambda *_: None
) -> Connection:
    # Here, since websockets and cryptography are slow to import.
    from agent_todo_daemon.openclaw.gateway.connection import Connection

    return await Connection.open(endpoint, key_name, scopes, on_event)
