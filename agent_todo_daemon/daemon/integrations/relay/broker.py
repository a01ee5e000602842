"""The daemon's connection to the broker, on the shared asyncio thread."""

from __future__ import annotations

import asyncio
import logging
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from typing import Any

from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.errors import ConnectionClosedError, NoServersError
from nats.js.client import JetStreamContext
from nats.js.errors import APIError

from agent_todo_daemon import async_thread
from agent_todo_daemon.daemon.faults import Backoff
from agent_todo_daemon.daemon.integrations.relay.connection import connect, explain
from agent_todo_daemon.daemon.integrations.relay.messages import Message
from agent_todo_daemon.daemon.integrations.relay.presence import Presence
from agent_todo_daemon.daemon.integrations.relay.stream import (
    drawback_of,
    mend_if_files_are_gone,
    open_inbox,
    open_stream,
)
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.settings.sections import RelaySettings

log = logging.getLogger(__name__)

_LONGEST_RETRY = 30
_FETCH_SECONDS = 30.0
_LAST_FETCH_SECONDS = 0.3
_TIME_TO_STOP = 3.0
_CANCEL_AGAIN_SECONDS = 0.05


class BrokerConnection:
    """Keeps a connection to the broker, and sends and fetches messages over it.

    `stream` names the broker's stream while we are connected, and is empty otherwise.

    The callbacks run on the asyncio thread. `on_state` gets None once it is connected.
    """

    def __init__(
        self,
        settings: RelaySettings,
        presence: Presence,
        on_message: Callable[[Msg], Awaitable[None]],
        on_state: Callable[[AgentTodoError | None], None],
    ) -> None:
        self.stream = ""
        self.caught_up = threading.Event()
        self._settings = settings
        self._presence = presence
        self._on_message = on_message
        self._on_state = on_state
        self._backoff = Backoff(_LONGEST_RETRY)
        self._last_error: Exception | None = None
        self._stopped: Future[Any] = Future()
        self._stop_asked = asyncio.Event()
        self._life: Future[None] | None = None
        self._checked_stream = ""

    def start(self) -> None:
        self._life = async_thread.submit(self._live())

    def stop(self) -> None:
        self.stream = ""
        if self._life:
            async_thread.call_soon(self._stop_asked.set)
            wait([self._life], _TIME_TO_STOP)
        self._stopped.set_result(None)

    def announce(self) -> None:
        async_thread.call_soon(self._presence.has_news.set)

    def send(self, messages: Sequence[Message]) -> list[AgentTodoError | None]:
        """Wait until the broker has stored each, or has not. This is for other threads."""

        async def send_all() -> list[BaseException | None]:
            return await asyncio.gather(*map(self.publish, messages), return_exceptions=True)

        if self.stream:
            sending = async_thread.submit(send_all())
            wait([sending, self._stopped], _FETCH_SECONDS, FIRST_COMPLETED)
            if not sending.cancel():
                return [self._explain(e) if e else None for e in sending.result()]
        return [self._explain(ConnectionClosedError()) for _ in messages]

    async def publish(self, message: Message) -> None:
        data = message.encode(self._client.max_payload)
        try:
            await self._jetstream.publish(message.subject(), data)
        except APIError as refusal:
            await mend_if_files_are_gone(self._jetstream, refusal)
            raise

    async def _live(self) -> None:
        while not self._stop_asked.is_set():
            self._client = Client()
            try:
                await self._first_of(self._join())
                if not self._stop_asked.is_set():
                    await self._serve()
            except Exception as error:
                self.stream = ""
                self._on_state(self._explain(error))
                self.caught_up.set()
            finally:
                with suppress(Exception):  # It may never have been connected.
                    await asyncio.wait_for(self._client.close(), _TIME_TO_STOP)
            self._backoff.fail()
            await self._first_of(asyncio.sleep((self._backoff.holds_until() or 0) - time.time()))
        self.stream = ""

    async def _first_of(self, *works: Coroutine[Any, Any, object]) -> None:
        """Run these until one ends or a stop is asked for, and leave none running.

        A TaskGroup would not do: the client can swallow a cancellation, and then go on fetching.
        """
        tasks = [asyncio.create_task(work) for work in (*works, self._stop_asked.wait())]
        ended, running = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        while running:
            for task in running:
                task.cancel()
            _, running = await asyncio.wait(running, timeout=_CANCEL_AGAIN_SECONDS)
        results = await asyncio.gather(*tasks, return_exceptions=True)
        for task, result in zip(tasks, results, strict=True):
            if task in ended and isinstance(result, BaseException):
                raise result if isinstance(result, Exception) else ConnectionClosedError

    async def _join(self) -> None:
        await connect(self._client, self._settings, self._note_error)
        self._jetstream = self._client.jetstream()
        info = await open_stream(self._jetstream)
        stream = str(info.created)
        if stream != self._checked_stream and (drawback := drawback_of(info)):
            log.warning("relay: %s", drawback)
        self._checked_stream = stream
        self._inbox = await open_inbox(self._jetstream, self._settings.host)
        await self._presence.join(self._jetstream)
        self.stream, self._last_error = stream, None
        self._backoff.reset()
        self._on_state(None)

    async def _serve(self) -> None:
        presence = self._presence
        await self._first_of(
            presence.keep_announcing(), presence.keep_watching(), self._keep_fetching(self._inbox)
        )
        if not self._stop_asked.is_set():
            raise ConnectionClosedError

    async def _keep_fetching(self, inbox: JetStreamContext.PullSubscription) -> None:
        while self._client.is_connected:
            timeout = _FETCH_SECONDS if self.caught_up.is_set() else _LAST_FETCH_SECONDS
            try:
                (message,) = await inbox.fetch(1, timeout=timeout)
            except TimeoutError:
                has_waited_long = self.caught_up.is_set()
                self.caught_up.set()
                if not self._client.is_connected:
                    break
                info = await inbox.consumer_info()  # This fails if someone deleted the consumer.
                if has_waited_long and info.num_pending:
                    await inbox.unsubscribe()
                    inbox = await open_inbox(self._jetstream, self._settings.host, is_stuck=True)
            else:
                await self._on_message(message)

    async def _note_error(self, error: Exception) -> None:
        self._last_error = error

    def _explain(self, error: BaseException) -> AgentTodoError:
        # These only say that something failed. What it was came through the callback.
        is_vague = isinstance(error, NoServersError | TimeoutError)
        return explain((is_vague and self._last_error) or error, self._settings)
