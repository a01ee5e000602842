"""Taking a message from the broker. It is acknowledged only once it is in a queue on disk."""

from __future__ import annotations

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress

from nats.aio.msg import Msg

from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.discovery import LoadedConfig
from agent_todo_daemon.agents.registry import AgentSpec, Registry
from agent_todo_daemon.daemon.integrations.relay.handoffs import (
    loss_of,
    refusal_of,
    take_message,
)
from agent_todo_daemon.daemon.integrations.relay.messages import (
    LARGEST,
    OFFER,
    Message,
    agent_of,
)
from agent_todo_daemon.errors import AgentTodoError, Busy, NotFound
from agent_todo_daemon.language import one_line, shortened
from agent_todo_daemon.paths import make_folder, state_folder
from agent_todo_daemon.workspace.encoding import Malformed
from agent_todo_daemon.workspace.files import Files

log = logging.getLogger(__name__)

SET_ASIDE = "set-aside"
_KEPT_ASIDE = 100
_TIMEOUT = 0.1  # Longer than a command holds a lock, and short enough to hold up nobody.
_LONGEST_DELAY = 60


class Consumer:
    """Finds the queue that a message is for, or tells the sender that there is none."""

    def __init__(self, publish: Callable[[Message], Awaitable[None]]) -> None:
        self._publish = publish

    def follow(self, loaded: LoadedConfig) -> None:
        registry = loaded.registry
        self._roster = registry, {spec.id: spec for spec in reversed(registry.specs)}
        self._is_roster_known = loaded.config is not None

    async def take(self, received: Msg) -> None:
        try:
            message = Message.decode(received.subject, received.data)
        except Malformed as error:
            _set_aside(received, str(error.problem))
        else:
            try:
                await self._deliver(message, received)
            except AgentTodoError as error:
                tries = received.metadata.num_delivered
                if tries == 1 and not isinstance(error, Busy):
                    log.warning("relay: %s stays with the broker. %s", message.task.short_id, error)
                await received.nak(delay=min(0.1 * 2 ** min(tries, 16), _LONGEST_DELAY))
                return
        await received.ack()

    async def _deliver(self, message: Message, received: Msg) -> None:
        registry, by_id = self._roster
        name, language = agent_of(message.receiver), registry.default_policy.language
        named, reason = None, ""
        try:
            named = _open(registry, by_id.get(name) or registry.find(name))
        except NotFound as error:
            if not self._is_roster_known:
                raise
            reason = str(error.cause)
        everyone = (_open(registry, spec) for spec in registry.workspaces().values())
        try:
            agent = await asyncio.to_thread(take_message, message, named, everyone)
        except NotFound:  # The offer stays with the broker, and its sender hears why, once.
            if message.kind == OFFER and received.metadata.num_delivered == 1:
                await self._publish(loss_of(message, named, language))
            raise
        what = one_line(f"{message.kind} of {message.task.short_id} from {message.sender}")
        if agent:
            log.info("%s: took the %s", one_line(agent.spec.id), what)
        elif message.was_taken:
            await self._publish(loss_of(message, named, language))
        elif named:
            log.info("%s: ignored the %s, which has no such task from here", one_line(name), what)
        else:
            if message.kind == OFFER:
                await self._publish(refusal_of(message, language))
            _set_aside(received, reason)


def _open(registry: Registry, spec: AgentSpec) -> Agent:
    return Agent(registry, spec, lambda _: None, _TIMEOUT)


def _set_aside(received: Msg, reason: str) -> None:
    """Keep the newest few for a person to look at."""
    files = Files(state_folder())
    stamp = received.metadata
    name = f"{SET_ASIDE}/{stamp.timestamp:%Y%m%dT%H%M%S}-{stamp.sequence.stream}"
    with suppress(AgentTodoError, OSError):
        make_folder(files.root)
        files.replace(name, f"{received.subject}\n".encode() + received.data[:LARGEST])
        for old in sorted(os.listdir(files.path(SET_ASIDE)))[:-_KEPT_ASIDE]:
            files.remove(f"{SET_ASIDE}/{old}")
    log.warning(
        "relay: set aside a message on %s as %s: %s",
        one_line(shortened(received.subject)),
        files.path(name),
        reason,
    )
