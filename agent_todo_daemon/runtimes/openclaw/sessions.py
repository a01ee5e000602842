"""The keys of OpenClaw's sessions, and which of them are ours."""

from __future__ import annotations

import hashlib
import re

from agent_todo_daemon.openclaw import plain_id
from agent_todo_daemon.openclaw.config import Config, dig

_PLAIN = r"[a-z0-9_-]{1,64}"
_FOR_A_TASK = re.compile(rf"agent:[^:]+:agent-todo:{_PLAIN}")
_UNDER_A_CHAT = re.compile(rf"agent:[^:]+:.+:thread:todo-{_PLAIN}")


def task_session(agent_id: str, task_id: str) -> str:
    return f"agent:{plain_id(agent_id)}:agent-todo:{plain_name(task_id)}"


def main_session(config: Config, agent_id: str) -> str:
    """With `session.scope: global`, the gateway itself takes this key for the shared session."""
    name = config.text(dig(config.document, "session", "mainKey")).lower() or "main"
    return f"agent:{plain_id(agent_id)}:{name}"


def is_ours(session: str) -> bool:
    """Tell whether the session was made for one task, so that no person talks in it."""
    return bool(_FOR_A_TASK.fullmatch(session) or _UNDER_A_CHAT.fullmatch(session))


def is_from_a_chat(config: Config, agent_id: str, session: str) -> bool:
    return not _FOR_A_TASK.fullmatch(session) and session != main_session(config, agent_id)


def plain_name(name: str) -> str:
    """Make an id fit for a key or a file's name. OpenClaw ignores case, and reads colons."""
    if re.fullmatch(_PLAIN, name):
        return name
    return hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()[:16]
