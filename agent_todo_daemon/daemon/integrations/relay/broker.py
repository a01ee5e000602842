"""The daemon's connection to the broker, on a thread of its own."""

from __future__ import annotations

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from typing import Any

from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.errors import ConnectionClosedError, NoServersError
from nats.js import api
from nats.js.client import JetStreamContext
from nats.js.errors import NotFoundError

from agent_todo_daemon.daemon.background import Backoff
from agent_todo_daemon.daemon.integrations.relay.connection import connect, explain
from agent_todo_daemon.daemon.integrations.relay.messages import PREFIX, Message
from agent_todo_daemon.daemon.integrations.relay.presence import Presence
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.settings.sections import RelaySettings

STREAM = "agent-todo"
_ACK_WAIT_SECONDS = 30.0
_LONGEST_RETRY = 30
_FETCH_SECONDS = 30.0
_LAST_FETCH_SECONDS = 0.3
_TIME_TO_STOP = 3.0


class BrokerConnection:
    """`stream` names the broker's stream while we are connected, and is empty otherwise.

    The callbacks run on the link's thread. `on_state` gets None once it is connected.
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
        self._loop = asyncio.new_event_loop()
        self._life = self._loop.create_task(self._live())
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self.stream = ""
        self._loop.call_soon_threadsafe(self._life.cancel)
        self._thread.join(_TIME_TO_STOP)
        self._stopped.set_result(None)

    def announce(self) -> None:
        self._loop.call_soon_threadsafe(self._presence.has_news.set)

    def send(self, messages: Sequence[Message]) -> list[AgentTodoError | None]:
        """Wait until the broker has stored each, or has not. This is for other threads."""

        async def send_all() -> list[BaseException | None]:
            return await asyncio.gather(*map(self.publish, messages), return_exceptions=True)

        if self.stream:
            sending = asyncio.run_coroutine_threadsafe(send_all(), self._loop)
            # A loop that is stopping cancels the send, or never comes to it.
            wait([sending, self._stopped], _FETCH_SECONDS, FIRST_COMPLETED)
            if sending.done() and not sending.cancelled():
                return [self._explain(e) if e else None for e in sending.result()]
        return [self._explain(ConnectionClosedError()) for _ in messages]

    async def publish(self, message: Message) -> None:
        await self._jetstream.publish(message.subject(), message.encode(self._client.max_payload))

    def _run(self) -> None:
        with suppress(asyncio.CancelledError):
            self._loop.run_until_complete(self._life)
        # The client leaves tasks behind, and asyncio would log each as an error.
        if left := asyncio.all_tasks(self._loop):
            for task in left:
                task.cancel()
            self._loop.run_until_complete(asyncio.wait(left, timeout=1))

    async def _live(self) -> None:
        while True:
            self._client = Client()
            try:
                await self._serve()
            except Exception as error:
                self.stream = ""
                self._on_state(self._explain(error))
                self.caught_up.set()
            finally:
                with suppress(Exception):  # It may never have been connected.
                    await asyncio.wait_for(self._client.close(), _TIME_TO_STOP)
            self._backoff.fail()
            await asyncio.sleep((self._backoff.holds_until() or 0) - time.time())

    async def _serve(self) -> None:
        await connect(self._client, self._settings, self._note_error)
        self._jetstream = self._client.jetstream()
        stream = await _stream_of(self._jetstream)
        inbox = await _inbox_of(self._settings.host, self._jetstream)
        await self._presence.join(self._jetstream)
        self.stream, self._last_error = stream, None
        self._backoff.reset()
        self._on_state(None)
        async with asyncio.TaskGroup() as group:
            group.create_task(self._presence.keep_announcing())
            group.create_task(self._presence.keep_watching())
            group.create_task(self._keep_fetching(inbox))

    async def _keep_fetching(self, inbox: JetStreamContext.PullSubscription) -> None:
        while self._client.is_connected:
            timeout = _FETCH_SECONDS if self.caught_up.is_set() else _LAST_FETCH_SECONDS
            try:
                (message,) = await inbox.fetch(1, timeout=timeout)
            except TimeoutError:
                self.caught_up.set()
                if self._client.is_connected:
                    await inbox.consumer_info()  # This fails if someone deleted the consumer.
            else:
                await self._on_message(message)
        raise ConnectionClosedError

    async def _note_error(self, error: Exception) -> None:
        self._last_error = error

    def _explain(self, error: BaseException) -> AgentTodoError:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        # These only say that something failed. What it was came through the callback.
        is_vague = isinstance(error, NoServersError | TimeoutError)
        return explain((is_vague and self._last_error) or error, self._settings)


async def _stream_of(jetstream: JetStreamContext) -> str:
    """Return when the stream was made. One that exists is left as its owner has tuned it."""
    try:
        info = await jetstream.stream_info(STREAM)
    except NotFoundError:
        subjects = [f"{PREFIX}.*.*.*"]
        retention = api.RetentionPolicy.WORK_QUEUE
        await jetstream.add_stream(name=STREAM, subjects=subjects, retention=retention)
        info = await jetstream.stream_info(STREAM)
    return str(info.created)


async def _inbox_of(host: str, jetstream: JetStreamContext) -> JetStreamContext.PullSubscription:
    """Make the host's consumer anew. The stream itself keeps all that was not acknowledged.

    A broker that was killed can restore a consumer that waits for a message which has since been
    removed, and nats-server 2.9 then delivers nothing more through it.
    """
    with suppress(NotFoundError):
        await jetstream.delete_consumer(STREAM, host)
    # What one workspace cannot take yet stays pending, and must not hold up the rest.
    config = api.ConsumerConfig(ack_wait=_ACK_WAIT_SECONDS, max_ack_pending=-1)
    return await jetstream.pull_subscribe(f"{PREFIX}.{host}.*.*", host, STREAM, config)
