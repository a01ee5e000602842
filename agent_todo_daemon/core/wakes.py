"""When an agent's `wake` command is run. A wake may cost a model turn, so each needs a reason."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime

from agent_todo_daemon.core.clock import DAY, HOUR, LONG_AGO, MINUTE, after
from agent_todo_daemon.core.leases import lease_length
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.selection import running_task, takes_work
from agent_todo_daemon.core.task import Task

REPEAT_AFTER = (5 * MINUTE, 20 * MINUTE, HOUR, DAY)
# A command may only nudge an agent that works elsewhere, so its exit tells nothing of the turn.
TIME_TO_GO_ON = 30
REMIND_AFTER = 30 * MINUTE
LONGEST_COMMAND = DAY
_SAME_MOMENT = 0.002  # Stored times are cut to milliseconds.


@dataclass(frozen=True)
class Wake:
    """A wake to be sent. `since` is the agent's last word, and `due` is in epoch seconds."""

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
        self.count(sent)

    def count(self, sent: float) -> None:
        self.recent = [*(time for time in self.recent if time > sent - HOUR), sent]

    def capped_until(self, policy: Policy) -> float:
        """Return when `max_wakes_per_hour` next allows a wake."""
        if len(self.recent) < policy.max_wakes_per_hour:
            return 0
        return sorted(self.recent)[-policy.max_wakes_per_hour] + HOUR

    def rewind(self, now: float) -> None:
        """Keep a clock that was set back from adding its error to every wait."""
        self.recent = [min(time, now) for time in self.recent]


def next_wake(queue: Queue, log: WakeLog, policy: Policy, now: datetime) -> Wake | None:
    """Return the wake that is or will be due, if nothing changes before then."""
    task = running_task(queue)
    if task is None or not takes_work(queue, policy, now):
        return None
    heard = last_heard_of(queue, now)
    since = heard.text_of("heard_at") if heard else ""
    is_same_silence = since == log.since
    due = 0.0
    if task.is_started:
        if is_same_silence and log.reminded:
            return None
        due = after(task.heard_at or task.started_at or now, REMIND_AFTER).timestamp()
    elif is_same_silence and log.unanswered:
        due = log.last + REPEAT_AFTER[min(log.unanswered, len(REPEAT_AFTER)) - 1]
    elif heard and heard.told_to_go_on:
        due = after(heard.heard_at, TIME_TO_GO_ON).timestamp()
    return Wake(task, since, max(due, log.capped_until(policy)))


def hung_at(queue: Queue, began: float, policy: Policy) -> float:
    """Return when a command that began then counts as hung. Both are seconds since the epoch.

    That is when the lease of a task that it started ends, or when it has let a task wait for a
    whole lease and started none.
    """
    if any(is_since(task.lapsed_start, began) for task in queue.active()):
        return began
    leases = [lease_length(task, policy) for task in queue.active() if task.passed_over_at]
    return began + min([LONGEST_COMMAND, *leases])


def is_since(moment: datetime | None, began: float) -> bool:
    return moment is not None and moment.timestamp() >= began - _SAME_MOMENT


def last_heard_of(queue: Queue, now: datetime) -> Task | None:
    """A time in the future is from before the clock was set back, and would hide every new word."""
    latest = after(now, MINUTE)
    heard = [task for task in queue.active() if task.heard_at and task.heard_at <= latest]
    return max(heard, key=lambda task: task.heard_at or LONG_AGO, default=None)
