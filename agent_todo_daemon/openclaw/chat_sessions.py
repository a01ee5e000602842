"""The OpenClaw sessions in which tasks from chats run.

Such a session is named as a thread of the chat's own, since OpenClaw applies a room's rules to
the room's threads. Its name also holds the task's reference to the chat, by which the plugin
finds the rights of the sender's turn.
"""

from __future__ import annotations

import re
from contextlib import suppress
from typing import TYPE_CHECKING

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.openclaw import NEW
from agent_todo_daemon.openclaw.gateway.errors import Rejected

if TYPE_CHECKING:
    from agent_todo_daemon.openclaw.gateway.client import Gateway

GUARD_METHOD = "agent-todo.guard"  # Only a gateway that has the plugin answers this.

_MARK = ":thread:todo-"
_ROOM = re.compile(r"agent:[^:]+:([^:]+):(group|channel):")


def chat_session(agent_id: str, chats_session: str, reference: str, task_id: str) -> str:
    # OpenClaw looks for the room before the last `:thread:`, so there must be only one.
    place = re.sub(r"^agent:[^:]*:", "", chats_session).partition(":thread:")[0]
    task = re.sub(r"[^a-z0-9]", "", task_id.lower())[:16]
    return f"agent:{agent_id}:{place}{_MARK}{reference}-{task}"


def is_chat_run(session: str) -> bool:
    return _MARK in session


def is_rooms(session: str) -> bool:
    return bool(_ROOM.match(session))


def reference_in(session: str) -> str:
    return session.partition(_MARK)[2].partition("-")[0]


def channel_of(session: str) -> str:
    """Return the channel of a run for a room, or "".

    Before 2026.8, OpenClaw applies the room's rules only if it is told the channel.
    """
    room = _ROOM.match(session)
    return room[1] if room and is_chat_run(session) else ""


async def wait_for_quiet(gateway: Gateway, session: str) -> None:
    """From 2026.8 on, a turn that is starting fails if a send adds to its session's transcript."""
    if await gateway.generation() == NEW:
        with suppress(Rejected):  # The plugin is gone, and the chat is still owed its message.
            await gateway.request(GUARD_METHOD, {"session": session})


async def ask_guard(gateway: Gateway) -> None:
    """Raise an error unless the running gateway has the plugin, which enforces a chat's rights."""
    # Before 2026.8, only an admin may call a plugin's method.
    request = gateway.request if await gateway.generation() == NEW else gateway.request_as_admin
    try:
        await request(GUARD_METHOD, {})
    except Rejected as error:
        if error.code == "UNAVAILABLE":  # The gateway is still starting.
            raise
        raise Refused(
            "OpenClaw's gateway has not loaded the agent-todo plugin, so no task from a chat runs.",
            "Run `agent-todo setup`, and then `openclaw gateway restart`.",
        ) from error
