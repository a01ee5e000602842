"""When an agent is woken. A wake costs a model turn, so each one needs a reason."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime

from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.selection import running_task, takes_work
from agent_todo_daemon.core.task import Task, epoch_seconds
from agent_todo_daemon.language import Phrase

_MINUTE = 60
_HOUR = 3600
REPEAT_AFTER = (5 * _MINUTE, 20 * _MINUTE, _HOUR, 24 * _HOUR)
TIME_TO_GO_ON = 30
REMIND_AFTER = 30 * _MINUTE


@dataclass(frozen=True)
class Wake:
    """`since` is the agent's last word at the time. `due` is in seconds since the epoch."""

    task: Task
    since: str
    due: float

    @property
    def is_reminder(self) -> bool:
        return self.task.is_started


@dataclass
class WakeLog:
    """One agent's wakes. `unanswered` and `reminded` count only until it is heard from again."""

    since: str = ""
    unanswered: int = 0
    reminded: bool = False
    recent: list[float] = field(default_factory=list)
    failure: str = ""

    @property
    def last(self) -> float:
        return max(self.recent, default=0.0)

    def note(self, wake: Wake, sent: float) -> None:
        if wake.since != self.since:
            self.since, self.unanswered, self.reminded = wake.since, 0, False
        if wake.is_reminder:
            self.reminded = True
        else:
            self.unanswered += 1
        self.recent = [*(time for time in self.recent if time > sent - _HOUR), sent]

    def rewind(self, now: float) -> None:
        """Keep a clock that was set back from adding its error to every wait."""
        self.recent = [min(time, now) for time in self.recent]


def next_wake(queue: Queue, log: WakeLog, policy: Policy, now: datetime) -> Wake | None:
    """Return the wake that is or will be due, if nothing changes before then."""
    task = running_task(queue)
    if task is None or not takes_work(queue, policy, now):
        return None
    heard = _last_heard_of(queue, now)
    since = heard.heard_at if heard else ""
    is_same_silence = since == log.since
    if task.is_started:
        if is_same_silence and log.reminded:
            return None
        due = epoch_seconds(task.heard_at or task.started_at) + REMIND_AFTER
    elif is_same_silence and log.unanswered:
        due = log.last + REPEAT_AFTER[min(log.unanswered, len(REPEAT_AFTER)) - 1]
    else:
        due = epoch_seconds(since) + TIME_TO_GO_ON if heard and heard.told_to_go_on else 0
    if len(log.recent) >= policy.max_wakes_per_hour:
        due = max(due, sorted(log.recent)[-policy.max_wakes_per_hour] + _HOUR)
    return Wake(task, since, due)


def wake_message(wake: Wake, command: str, language: str) -> str:
    """It holds no task text: by the time it is read, another task may be first."""
    if wake.is_reminder:
        opening = Phrase(
            "A task that you started has had no word from you for a while. Run this command:"
        )
    else:
        opening = Phrase("Work is waiting in your task queue. Run this command:")
    closing = Phrase("Do what it prints, then run it again, until it prints HEARTBEAT_OK.")
    return f"{opening.render(language)}\n{command} start\n{closing.render(language)}"


def _last_heard_of(queue: Queue, now: datetime) -> Task | None:
    """A time in the future is from before the clock was set back, and would hide every new word."""
    heard = [t for t in queue.tasks if 0 < epoch_seconds(t.heard_at) <= now.timestamp() + _MINUTE]
    return max(heard, key=lambda task: epoch_seconds(task.heard_at), default=None)
