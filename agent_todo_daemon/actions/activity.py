"""What happened and what it cost, read from the tasks' histories and runs, archive included."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from agent_todo_daemon.actions.search import Search, find_tasks, names_of
from agent_todo_daemon.actions.timeline import Event, Timeline
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core.clock import CLOCK_SLACK, LONG_AGO, NEVER
from agent_todo_daemon.core.fields import read_time
from agent_todo_daemon.core.handoff import COPIED
from agent_todo_daemon.core.task import Run, Status, Task
from agent_todo_daemon.language import Phrase, one_line, shortened

_UNREMARKABLE = ("claimed", "released", "passed on")
_ENDINGS = (Status.DONE, Status.CANCELLED)
_DIGEST_LINES = 15


@dataclass
class Usage:
    """What some runs cost. `unreported` counts those whose runtime gave no tokens."""

    runs: int = 0
    tokens: int = 0
    unreported: int = 0
    seconds: float = 0

    def add_run(self, run: Run) -> None:
        if run.started_at:
            self.runs += 1
            self.tokens += max(run.tokens, 0)
            self.unreported += bool(run.outcome) and run.tokens < 0
            self.seconds += ((run.ended_at or run.started_at) - run.started_at).total_seconds()


@dataclass(frozen=True)
class Activity:
    """What happened in a span of time: the events, oldest first, and each agent's usage."""

    events: Timeline
    usage: dict[str, Usage]


def activity_since(
    agents: Iterable[Agent],
    since: datetime,
    until: datetime = NEVER,
    hides: Callable[[Task], bool] = lambda _: False,
) -> Activity:
    """A queue that cannot be read is warned of. Of a task that is hidden only the runs count."""
    events = Timeline()
    usage: dict[str, Usage] = {}
    for agent in agents:
        names = names_of([agent])
        usage |= {name: usage.get(name) or Usage() for name in names.values()}
        for _, name, task in find_tasks([agent], Search(since, until)):
            if not hides(task):
                events.extend(event for event in events_of(task, name, since) if event.at < until)
            for run in task.runs:
                if _ended_between(run, since, until):
                    # An agent that shares the queue may have had the task.
                    usage[names.get(run.agent_id, name)].add_run(run)
    return Activity(events, usage)


def events_of(task: Task, agent_id: str, since: datetime) -> Iterator[Event]:
    """Leave out what another queue on this machine has too, so that each event is given once."""
    is_echo = bool(task.delegated_status) and not task.relayed
    last = len(task.history) - 1
    ending = max(
        (n for n, e in enumerate(task.history) if e.get("event") == task.status), default=last
    )
    before = LONG_AGO
    for number, entry in enumerate(task.history):
        at, event = read_time(str(entry.get("at"))), str(entry.get("event"))
        if at and at < before and (before - at).total_seconds() < CLOCK_SLACK:
            at = before  # It waited for the lock, which the earlier entry's writer held.
        before = at or before
        if not at or at < since or event in _UNREMARKABLE or entry.get(COPIED):
            continue
        if (": " in event and not task.relayed) or (is_echo and event in _ENDINGS):
            continue
        note = task.result if task.is_finished and number == ending else entry.get("note", "")
        yield Event(at, agent_id, task.id, task.title, event, str(note))


def digest_of(activity: Activity, language: str) -> str:
    """Return `log` in brief, or "" if nothing happened."""
    if not activity.events:
        return ""
    kinds = ("blocked", "failed", "lease ended", "done", "cancelled")
    ends = [event for kind in kinds for event in activity.events if event.event == kind]
    counts = {kind.replace(" ", "_"): sum(e.event == kind for e in ends) for kind in kinds}
    summary = Phrase(
        "Done: {done}. Blocked: {blocked}. Failed attempts: {failed}. Cancelled: {cancelled}. "
        "Runs: {runs}. Tokens: {tokens}.",
        runs=sum(usage.runs for usage in activity.usage.values()),
        tokens=sum(usage.tokens for usage in activity.usage.values()),
        **counts | {"failed": counts["failed"] + counts["lease_ended"]},
    )
    lines = [one_line(f"- {e.agent_id} {e.event}: {shortened(e.title, 80)}") for e in ends]
    if more := len(lines[_DIGEST_LINES:]):
        rest = Phrase("… and {count} more, which `agent-todo log` shows", count=more)
        lines[_DIGEST_LINES:] = [rest.render(language)]
    return "\n".join([summary.render(language), *lines])


def _ended_between(run: Run, since: datetime, until: datetime) -> bool:
    """A run that is still going counts only in a span that has no end."""
    ended_at = run.ended_at or NEVER
    return since <= ended_at and (ended_at < until or until == NEVER)
