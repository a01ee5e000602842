"""What a command's handler is given, and what it gives back."""

from __future__ import annotations

import io
import os
import sys
from functools import cached_property
from types import SimpleNamespace

from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.locate import Locator
from agent_todo_daemon.core.task import Task, all_fields
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.language import Phrase, language_named
from agent_todo_daemon.openclaw.launcher import launching_skill


class Reply:
    """A command's output. `value` is printed with --json, and the lines without it."""

    def __init__(self, value: object, *lines: str, exit_status: int = 0) -> None:
        self.value = all_fields(value) if isinstance(value, Task) else value
        self.text = "\n".join(lines)
        self.exit_status = exit_status


NOTHING_MORE = Reply(None)  # From a handler that did its own printing.


class Call:
    """One command's arguments, its agent, and its way to warn."""

    def __init__(self, args: SimpleNamespace) -> None:
        self.args = args
        self.settings_language = "en"
        self._complaints: set[str] = set()

    @cached_property
    def locator(self) -> Locator:
        return Locator(self.warn, self.args.workspace, self.args.agent, self.args.config)

    @cached_property
    def agent(self) -> Agent:
        agent = self.locator.agent()
        self.settings_language = agent.policy.language
        return agent

    @property
    def is_named(self) -> bool:
        """Tell whether the caller has said which agent it is, and not only which queue."""
        return bool(self.args.agent) or os.environ.get("AGENT_TODO_AGENT") == self.agent.spec.id

    @property
    def language(self) -> str:
        return language_from_environment() or self.settings_language

    @property
    def report_language(self) -> str:
        """1.2.1 wrote its reports in Chinese, and its users' scripts pass them on."""
        is_chosen = language_from_environment() or "language" in vars(self.agent.policy)
        return "zh" if launching_skill() and not is_chosen else self.language

    def say(self, phrase: Phrase) -> str:
        return phrase.render(self.language)

    def warn(self, error: AgentTodoError) -> None:
        self.complain("warning", error)

    def complain(self, level: str, error: AgentTodoError) -> None:
        line = f"agent-todo: {level}: {error.render(self.language)}"
        if line not in self._complaints:
            self._complaints.add(line)
            print(line, file=sys.stderr)


def language_from_environment() -> str | None:
    return language_named(os.environ.get("AGENT_TODO_LANG", ""))


def use_utf8() -> None:
    """The replies hold emoji and Chinese, whatever locale cron or a service manager sets."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
