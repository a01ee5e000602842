"""One connection to the gateway's socket, from its handshake until it closes."""

from __future__ import annotations

import asyncio
import hashlib
import itertools
import json
import logging
import os
import ssl
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from agent_todo_daemon import async_thread
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.language import Phrase, shortened
from agent_todo_daemon.openclaw.config import dig
from agent_todo_daemon.openclaw.gateway.device import device_key, introduction
from agent_todo_daemon.openclaw.gateway.endpoint import Endpoint
from agent_todo_daemon.openclaw.gateway.errors import (
    NotAdmitted,
    Rejected,
    Unanswered,
    Unreachable,
)
from agent_todo_daemon.paths import MIB

_HANDSHAKE_LIMIT = 20
_PING_PERIOD = 60  # A busy gateway can be deaf for tens of seconds.
_LARGEST_FRAME = 64 * MIB

# At the debug level, the library logs every frame, and the first one holds the credentials.
_SILENT = logging.Logger(__name__, logging.CRITICAL + 1)

OnEvent = Callable[[str, Any], None]


class Connection:
    """Sends calls and hands on events. `booted_at` is in ms, by the gateway's clock."""

    def __init__(self, socket: ClientConnection, endpoint: Endpoint, on_event: OnEvent) -> None:
        self.endpoint = endpoint
        self.version = ""
        self.booted_at = 0
        self.closed = asyncio.Event()
        self._socket = socket
        self._on_event = on_event
        self._ids = itertools.count(1)
        self._waiting: dict[str, tuple[str, list[asyncio.Future[Any]]]] = {}

    @classmethod
    async def open(
        cls, endpoint: Endpoint, key_name: str, scopes: Sequence[str], on_event: OnEvent
    ) -> Connection:
        """Connect and sign in, or raise `Unreachable`."""
        try:
            async with asyncio.timeout(_HANDSHAKE_LIMIT):
                connection = cls(await _dial(endpoint), endpoint, on_event)
                try:
                    await connection._sign_in(key_name, scopes)
                except BaseException:
                    connection.close()
                    raise
                return connection
        except Unreachable:
            raise
        except Rejected as error:
            kind = Unreachable if error.code == "UNAVAILABLE" else NotAdmitted
            raise kind(shortened(error.message)) from None
        except (OSError, ValueError, TypeError, WebSocketException, AgentTodoError) as error:
            # Something in front of the gateway may want a login that only OpenClaw can give.
            is_barred = isinstance(error, InvalidStatus) and error.response.status_code < 500
            detail = shortened(endpoint.without_secrets(_reason(error)))
            raise (NotAdmitted if is_barred else Unreachable)(
                f"{endpoint.address}, {detail}"
            ) from None

    async def request(self, method: str, params: Mapping[str, Any], timeout: float) -> Any:
        (answer,) = await self._send(method, params, 1)
        return await _within(timeout, answer, method)

    async def begin(
        self, method: str, params: Mapping[str, Any], timeout: float
    ) -> tuple[Any, asyncio.Future[Any]]:
        """For a call that is answered twice, return the first answer and the second to come."""
        first, second = await self._send(method, params, 2)
        return await _within(timeout, first, method), second

    def close(self) -> None:
        self.closed.set()
        async_thread.submit(self._socket.close())
        for method, answers in self._waiting.values():
            for answer in answers:
                _fail(answer, Unanswered(method))
        self._waiting.clear()

    async def _sign_in(self, key_name: str, scopes: Sequence[str]) -> None:
        challenge = dig(json.loads(await self._socket.recv()), "payload")
        nonce, moment = str(dig(challenge, "nonce")), int(dig(challenge, "ts"))
        async_thread.submit(self._read())
        params = introduction(device_key(key_name), self.endpoint, scopes, nonce, moment)
        hello = await self.request("connect", params, _HANDSHAKE_LIMIT)
        granted = dig(hello, "auth", "scopes")
        if isinstance(granted, list) and not all(scope in granted for scope in scopes):
            raise NotAdmitted(Phrase("it does not grant {scopes}", scopes=", ".join(scopes)))
        self.version = str(dig(hello, "server", "version"))
        if isinstance(uptime := dig(hello, "snapshot", "uptimeMs"), int):
            self.booted_at = moment - uptime

    async def _send(
        self, method: str, params: Mapping[str, Any], count: int
    ) -> list[asyncio.Future[Any]]:
        if self.closed.is_set():
            raise Unreachable(Phrase("the connection has closed"))
        number = str(next(self._ids))
        frame = json.dumps({"type": "req", "id": number, "method": method, "params": params})
        answers = [asyncio.get_running_loop().create_future() for _ in range(count)]
        self._waiting[number] = (method, answers.copy())
        try:
            await self._socket.send(frame)
        except ConnectionClosed:
            self.close()
        return answers

    async def _read(self) -> None:
        try:
            with suppress(ConnectionClosed):
                async for text in self._socket:
                    try:
                        frame = json.loads(text)
                    except (ValueError, RecursionError):
                        continue
                    if dig(frame, "type") == "res":
                        self._answer(frame)
                    elif dig(frame, "type") == "event":
                        self._on_event(str(frame.get("event")), frame.get("payload"))
        finally:
            self.close()

    def _answer(self, frame: dict[str, Any]) -> None:
        number = str(frame.get("id"))
        if number not in self._waiting:
            return
        method, answers = self._waiting[number]
        answer = answers.pop(0)
        if not answers or not frame.get("ok"):
            del self._waiting[number]
        if not frame.get("ok"):
            message = self.endpoint.without_secrets(str(dig(frame, "error", "message")))
            code = str(dig(frame, "error", "code"))
            _fail(answer, Rejected(method, message, code, frame.get("payload")))
        elif not answer.done():
            answer.set_result(frame.get("payload"))


class _Direct(connect):
    """Follows no redirect, which would take the credentials to another address."""

    def process_redirect(self, exc: Exception) -> Exception:
        return exc


async def _dial(endpoint: Endpoint) -> ClientConnection:
    options: dict[str, Any] = {}
    if endpoint.fingerprint:
        options["ssl"] = context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    socket = await _Direct(
        endpoint.url,
        proxy=None,
        compression=None,
        open_timeout=None,
        close_timeout=1,
        ping_interval=_PING_PERIOD,
        ping_timeout=_PING_PERIOD,
        max_size=_LARGEST_FRAME,
        logger=_SILENT,
        **options,
    )
    if endpoint.fingerprint:
        certificate = socket.transport.get_extra_info("ssl_object").getpeercert(binary_form=True)
        if hashlib.sha256(certificate).hexdigest() != endpoint.fingerprint:
            socket.transport.abort()
            raise Unreachable(Phrase("its certificate is not the one that OpenClaw's config names"))
    return socket


async def _within(timeout: float, answer: asyncio.Future[Any], method: str) -> Any:
    try:
        async with asyncio.timeout(timeout):
            return await answer
    except TimeoutError:
        raise Unanswered(method) from None


def _fail(answer: asyncio.Future[Any], error: Exception) -> None:
    if not answer.done():
        answer.set_exception(error)
        answer.exception()  # Or asyncio logs it if nobody waits for this answer any more.


def _reason(error: Exception) -> str:
    if isinstance(error, ConnectionError) and error.errno:
        return os.strerror(error.errno)
    return str(error).rstrip(".") or type(error).__name__
