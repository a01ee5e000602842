"""Telling whether the MCP client is an agent at work on a task, or a person's assistant."""

from __future__ import annotations

import os
from contextlib import suppress

import psutil

from agent_todo_daemon.actions.causes import PERSON, Caller
from agent_todo_daemon.core.policy import Policy


class Client:
    """The program that started this server. `has_taken_work` is set once it starts a task."""

    def __init__(self) -> None:
        self.has_taken_work = False
        self._started_for = _started_for_a_task()

    def caller(self, session: str, policy: Policy) -> Caller:
        """`session` is what OpenClaw's plugin adds to a call."""
        if self._started_for and not session:
            return self._started_for
        is_bystander = policy.wake == "command" and not (session or self.has_taken_work)
        return PERSON if is_bystander else Caller(is_agent=True, session=session)


def _started_for_a_task() -> Caller | None:
    """Most clients give a server none of their variables, so those above us are asked too."""
    if (caller := Caller.of_process(os.environ)).task_id:
        return caller
    with suppress(psutil.Error):
        for process in psutil.Process().parents():
            if (caller := Caller.of_process(process.environ())).task_id:
                return caller
    return None
