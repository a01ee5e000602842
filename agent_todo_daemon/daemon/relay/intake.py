"""Taking a message from the broker. It is acknowledged only once it is in a queue on disk."""

from __future__ import annotations

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress

from nats.aio.msg import Msg

from agent_todo_daemon.daemon.relay.letters import LARGEST, OFFER, Letter, agent_of
from agent_todo_daemon.daemon.relay.mail import refusal_of, take_letter
from agent_todo_daemon.errors import AgentTodoError, Busy, NotFound
from agent_todo_daemon.language import one_line, shortened
from agent_todo_daemon.paths import make_folder, state_folder
from agent_todo_daemon.queue.agent import Agent
from agent_todo_daemon.queue.directory import Directory, Member
from agent_todo_daemon.queue.fleet import Fleet
from agent_todo_daemon.workspace.encoding import Malformed
from agent_todo_daemon.workspace.files import Files

log = logging.getLogger(__name__)

SET_ASIDE = "set-aside"
_KEPT_ASIDE = 100
_PATIENCE = 0.1  # Longer than a command holds a lock, and short enough to hold up nobody.
_LONGEST_DELAY = 60


class Intake:
    def __init__(self, publish: Callable[[Letter], Awaitable[None]]) -> None:
        self._publish = publish

    def follow(self, fleet: Fleet) -> None:
        directory = fleet.directory
        self._roster = directory, {member.id: member for member in reversed(directory.members)}
        self._is_roster_known = fleet.config is not None

    async def take(self, message: Msg) -> None:
        try:
            letter = Letter.decode(message.subject, message.data)
        except Malformed as error:
            _set_aside(message, str(error.problem))
        else:
            try:
                await self._deliver(letter, message)
            except AgentTodoError as error:
                tries = message.metadata.num_delivered
                if tries == 1 and not isinstance(error, Busy):
                    log.warning("relay: %s stays with the broker. %s", letter.task.short_id, error)
                await message.nak(delay=min(0.1 * 2 ** min(tries, 16), _LONGEST_DELAY))
                return
        await message.ack()

    async def _deliver(self, letter: Letter, message: Msg) -> None:
        directory, by_id = self._roster
        name = agent_of(letter.receiver)
        try:
            member = by_id.get(name) or directory.find(name)
        except NotFound as error:
            if not self._is_roster_known:
                raise
            if letter.kind == OFFER:
                await self._publish(refusal_of(letter, directory.default_policy.language))
            _set_aside(message, str(error.cause))
            return
        await asyncio.to_thread(_take, directory, member, letter)


def _take(directory: Directory, member: Member, letter: Letter) -> None:
    # Where agents share a workspace, the first speaks for it.
    agent = Agent(directory, directory.member_at(member.workspace), lambda _: None, _PATIENCE)
    take_letter(agent, letter)
    what = f"{letter.kind} of {letter.task.short_id} from {letter.sender}"
    log.info("%s: took the %s", one_line(member.id), one_line(what))


def _set_aside(message: Msg, reason: str) -> None:
    """Keep the newest few for a person to look at."""
    files = Files(state_folder())
    name = (
        f"{SET_ASIDE}/{message.metadata.timestamp:%Y%m%dT%H%M%S}-{message.metadata.sequence.stream}"
    )
    with suppress(AgentTodoError, OSError):
        make_folder(files.root)
        files.replace(name, f"{message.subject}\n".encode() + message.data[:LARGEST])
        for old in sorted(os.listdir(files.path(SET_ASIDE)))[:-_KEPT_ASIDE]:
            files.remove(f"{SET_ASIDE}/{old}")
    log.warning(
        "relay: set aside a message on %s as %s: %s",
        one_line(shortened(message.subject)),
        files.path(name),
        reason,
    )
