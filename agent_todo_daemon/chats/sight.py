"""What an agent's session may see of the queues: no task of a chat other than its own."""

from __future__ import annotations

from collections.abc import Iterable

from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.errors import Refused


class Sight:
    """The view from one OpenClaw session. With no session it is a person's, who sees all.

    A session that has no chat, as in a heartbeat, sees no chat's tasks: its reply may go to any.
    """

    def __init__(self, settings: str, session: str) -> None:
        self._is_limited = bool(session)
        self._chat_id = ""
        if session:  # A person's commands are spared these imports.
            from agent_todo_daemon.chats.runs import chat_of

            self._chat_id = chat_of(settings, session)

    @classmethod
    def of(cls, agent: Agent, session: str) -> Sight:
        return cls(agent.registry.origin.settings, session)

    def hides(self, task: Task) -> bool:
        is_own = bool(self._chat_id) and task.chat.startswith(self._chat_id)
        return self._is_limited and bool(task.chat) and not is_own

    def check(self, agent: Agent, names: Iterable[str]) -> None:
        """Refuse ids that name a hidden task."""
        names = [name.strip().strip("[]") for name in names if name]
        if not (names and self._is_limited):
            return
        for task in map(agent.store.read().lookup, names):
            if task and self.hides(task):
                raise Refused(
                    "Task {id} belongs to another chat.",
                    "It can be seen and changed there, or by the owner at a terminal.",
                    id=task.short_id,
                )
