"""Reporting a fault in our own code. Its text is left out, since that may hold a secret."""

from __future__ import annotations

import logging
import traceback

from agent_todo_daemon.errors import AgentTodoError

log = logging.getLogger(__name__)

_logged: set[str] = set()


def as_known(error: BaseException) -> AgentTodoError:
    """Return one of our errors as it is, and log any other the first time that it is seen."""
    return error if isinstance(error, AgentTodoError) else log_crash(error, only_once=True)


def log_crash(error: BaseException, only_once: bool = False) -> AgentTodoError:
    """Log the stack, and return an error that is safe to show."""
    stack = f"{''.join(traceback.format_tb(error.__traceback__))}{type(error).__name__}"
    if not (only_once and stack in _logged):
        _logged.add(stack)
        log.error("Traceback (most recent call last):\n%s", stack)
    return AgentTodoError("Unexpected {error}", error=type(error).__name__)
