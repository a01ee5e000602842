"""What happened and what it cost, read from the tasks' histories and runs, archive included."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain

from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core.clock import LONG_AGO, NEVER
from agent_todo_daemon.core.fields import read_time
from agent_todo_daemon.core.handoff import COPIED
from agent_todo_daemon.core.task import Run, Status, Task
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.language import Phrase, one_line, shortened

_UNREMARKABLE = ("claimed", "released", "passed on")
_ENDINGS = (Status.DONE, Status.CANCELLED)
_DIGEST_LINES = 15


@dataclass(frozen=True, slots=True)
class Event:
    """One entry of a task's history. The note of `done` and `cancelled` is the result."""

    at: datetime
    agent_id: str
    task_id: str
    title: str
    event: str
    note: str


@dataclass
class Usage:
    """One agent's runs. `unreported` counts those whose runtime gave no tokens."""

    agent_id: str
    runs: int = 0
    tokens: int = 0
    unreported: int = 0
    seconds: float = 0


@dataclass(frozen=True)
class Activity:
    """`events` are oldest first."""

    events: list[Event]
    usage: list[Usage]


def activity_since(
    agents: Iterable[Agent],
    since: datetime,
    until: datetime = NEVER,
    hides: Callable[[Task], bool] = lambda _: False,
) -> Activity:
    """A queue that cannot be read is warned of. Of a task that is hidden only the runs count."""
    events: list[Event] = []
    usage: dict[str, Usage] = {}
    for agent in agents:
        names = {s.id: s.known_as()[0] for s in agent.registry.sharing(agent.workspace)}
        usage |= {name: usage.get(name) or Usage(name) for name in names.values()}
        try:
            for task in tasks_since(agent, since):
                name = names[agent.owner_of(task).id]
                events += () if hides(task) else events_of(task, name, since)
                for run in task.runs:  # An agent that shares the queue may have had the task.
                    _add_run(usage[names.get(run.agent_id, name)], run, since, until)
        except AgentTodoError as error:
            agent.warn(error)
    events = [event for event in events if event.at < until]
    return Activity(sorted(events, key=lambda event: event.at), list(usage.values()))


def tasks_since(agent: Agent, since: datetime) -> Iterator[Task]:
    """Yield at least the tasks that have changed since then, without parsing much older ones."""
    queue, first = agent.store.read(), max(since, LONG_AGO + timedelta(days=9)).date()
    span = (agent.now().date() - first).days
    days = [b'"%s' % str(first + timedelta(days=n)).encode() for n in range(-2, min(span, 9) + 3)]
    old = agent.store.archive.tasks(lambda line: span > 9 or any(day in line for day in days))
    return chain((task for task in old if not queue.has(task.id)), queue.tasks)


def events_of(task: Task, agent_id: str, since: datetime) -> Iterator[Event]:
    """Leave out what another queue on this machine has too, so that each event is given once."""
    is_echo = bool(task.delegated_status) and not task.relayed
    last = len(task.history) - 1
    ending = max(
        (n for n, e in enumerate(task.history) if e.get("event") == task.status), default=last
    )
    for number, entry in enumerate(task.history):
        at, event = read_time(str(entry.get("at"))), str(entry.get("event"))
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
        runs=sum(usage.runs for usage in activity.usage),
        tokens=sum(usage.tokens for usage in activity.usage),
        **counts | {"failed": counts["failed"] + counts["lease_ended"]},
    )
    lines = [one_line(f"- {e.agent_id} {e.event}: {shortened(e.title, 80)}") for e in ends]
    if more := len(lines[_DIGEST_LINES:]):
        rest = Phrase("… and {count} more, which `agent-todo log` shows", count=more)
        lines[_DIGEST_LINES:] = [rest.render(language)]
    return "\n".join([summary.render(language), *lines])


def _add_run(usage: Usage, run: Run, since: datetime, until: datetime) -> None:
    """A run that is still going counts only in a span that has no end."""
    ended_at = run.ended_at or NEVER
    if run.started_at and since <= ended_at and (ended_at < until or until == NEVER):
        usage.runs += 1
        usage.tokens += max(run.tokens, 0)
        usage.unreported += bool(run.outcome) and run.tokens < 0
        usage.seconds += ((run.ended_at or run.started_at) - run.started_at).total_seconds()
