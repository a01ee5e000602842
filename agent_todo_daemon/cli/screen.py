"""What `status` shows, as rows of text. Users' text in them is safe to print."""

from __future__ import annotations

import time
from dataclasses import dataclass

from rich.cells import cell_len, set_cell_size

from agent_todo_daemon.actions.overview import ACTIVITIES, AgentOverview
from agent_todo_daemon.agents.daemon_status import Host
from agent_todo_daemon.agents.registry import unresolved_error
from agent_todo_daemon.core.clock import LONG_AGO, age_text
from agent_todo_daemon.core.fields import read_time
from agent_todo_daemon.core.task import DELEGATED, Status
from agent_todo_daemon.language import Phrase, one_line, shortened

_WIDEST_TITLE = 48
HEADINGS = {
    "agent": Phrase("Agent"),
    "state": Phrase("State"),
    "task": Phrase("Task"),
    "age": Phrase("For"),
    Status.PENDING: Phrase("Pending"),
    Status.BLOCKED: Phrase("Blocked"),
    DELEGATED: Phrase("Delegated"),
    "next": Phrase("Next run"),
    "wake": Phrase("Last wake"),
}
NEEDS_A_PERSON = Phrase("Needs a person")
OTHER_MACHINES = Phrase("Other machines")


@dataclass(frozen=True)
class Snapshot:
    """The fleet at one moment. `daemon` is the daemon's process id, if it runs."""

    daemon: str | None
    faults: list[str]
    agents: list[AgentOverview]
    hosts: list[Host]
    unresolved: dict[str, str]
    language: str

    def say(self, phrase: Phrase) -> str:
        return phrase.render(self.language)

    def headline(self) -> str:
        if self.daemon:
            return self.say(Phrase("The daemon is running, with pid {pid}.", pid=self.daemon))
        return self.say(
            Phrase("The daemon is not running. `agent-todo service install` starts it.")
        )

    def row(self, state: AgentOverview) -> list[str]:
        now, summary = time.time(), state.summary
        task = summary.running
        next_run = state.next_run if self.daemon else None
        is_soon = next_run and next_run.timestamp() - now < 86400
        age = age_text(now - summary.running_since.timestamp()) if summary.running_since else "-"
        has_run = state.activity == "working" and task and task.open_run
        return [
            one_line(state.agent_id),
            self.say(
                Phrase("running for {length}", length=age)
                if has_run
                else ACTIVITIES[state.activity]
            ),
            f"{task.short_id} {one_line(shortened(task.title))}" if task else "-",
            "-" if has_run else age,
            *(
                str(summary.counts[status] or "-")
                for status in (Status.PENDING, Status.BLOCKED, DELEGATED)
            ),
            next_run.strftime("%H:%M" if is_soon else "%m-%d %H:%M") if next_run else "-",
            self._ago(state.last_wake) if state.last_wake else "-",
        ]

    def concerns(self, widest_title: int = _WIDEST_TITLE) -> list[str]:
        lines = list(map(one_line, self.faults))
        lines += [unresolved_error(*pair).render(self.language) for pair in self.unresolved.items()]
        for state in self.agents:
            for concern in state.concerns:
                task = concern.task
                about = f'{task.short_id} "{_cut(task.title, widest_title)}": ' if task else ""
                lines.append(one_line(f"{state.agent_id}: {about}") + self.say(concern.text))
        return list(dict.fromkeys(lines))  # The daemon may have reported the same fault.

    def machines(self) -> list[str]:
        return [
            self.say(
                Phrase(
                    "{host}, seen {ago}: {agents}",
                    host=host.name,
                    ago=self._ago((read_time(host.last_seen) or LONG_AGO).timestamp()),
                    agents=", ".join(host.agents),
                )
            )
            for host in self.hosts
        ]

    def _ago(self, moment: float) -> str:
        return self.say(Phrase("{age} ago", age=age_text(time.time() - moment)))


def plain_text(snapshot: Snapshot) -> str:
    """Pad the cells directly: Rich's table would take seconds for a thousand rows."""
    rows = [list(map(snapshot.say, HEADINGS.values())), *map(snapshot.row, snapshot.agents)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    widths[2] = min(widths[2], _WIDEST_TITLE)
    lines = [snapshot.headline(), ""]
    lines += ["  ".join(map(_fitted, row, widths)).rstrip() for row in rows]
    for heading, items in (
        (NEEDS_A_PERSON, snapshot.concerns()),
        (OTHER_MACHINES, snapshot.machines()),
    ):
        if items:
            lines += ["", snapshot.say(heading), *(f"- {item}" for item in items)]
    return "\n".join(lines)


def _cut(text: str, width: int) -> str:
    return text if cell_len(text) <= width else f"{set_cell_size(text, width - 1)}…"


def _fitted(text: str, width: int) -> str:
    if text.isascii() and len(text) <= width:
        return text.ljust(width)
    return set_cell_size(_cut(text, width), width)
