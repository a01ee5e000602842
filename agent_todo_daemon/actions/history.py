"""The fleet's past, a page or a few weeks at a time. Archives are streamed, and never held."""

from __future__ import annotations

import heapq
import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta, tzinfo

from agent_todo_daemon.actions.activity import Event, events_of
from agent_todo_daemon.actions.queries import has_words
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core.clock import LONG_AGO, NEVER
from agent_todo_daemon.core.task import Run, Status, Task
from agent_todo_daemon.errors import AgentTodoError

# Most pages are filled by the last few days, so older lines are parsed only if need be.
_DAYS_TRIED = (3, 30, 365)
_ANY_OFFSET = timedelta(days=2)
_CREATED = re.compile(rb'"created_at" ?: ?"(\d{4}-\d\d-\d\d)')
_UPDATED = re.compile(rb'"updated_at" ?: ?"(\d{4}-\d\d-\d\d)')

# Orders all events: the time, the task's id, the place in its history, and the agent's id.
Place = tuple[float, str, int, str]


@dataclass(frozen=True)
class Search:
    """Which tasks and events are wanted. No `kinds` means all of them."""

    since: datetime = LONG_AGO
    until: datetime = NEVER
    words: str = ""
    kinds: Collection[str] = ()


@dataclass(frozen=True)
class Entry:
    """An event, with the agent whose queue holds its task."""

    place: Place
    agent: Agent
    event: Event


@dataclass
class Totals:
    """`unreported` counts the runs whose runtime gave no tokens."""

    done: int = 0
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


@dataclass
class Period:
    """The same work summed three ways."""

    days: dict[date, Totals]
    agents: dict[str, Totals] = field(default_factory=dict)
    whole: Totals = field(default_factory=Totals)

    def totals_for(self, day: date, agent_id: str) -> list[Totals]:
        if day not in self.days:
            return []
        return [self.days[day], self.agents.setdefault(agent_id, Totals()), self.whole]


def newest_entries(
    agents: Sequence[Agent], search: Search, count: int, before: Place | None, now: datetime
) -> list[Entry]:
    """Return up to `count` entries that come before a place, newest first."""
    if before:
        end = datetime.fromtimestamp(before[0] + 1, now.tzinfo)
        search = replace(search, until=min(search.until, end))
    starts = [min(search.until, now) - timedelta(days=days) for days in _DAYS_TRIED]
    found: list[Entry] = []
    for since in [*(start for start in starts if start > search.since), search.since]:
        window = replace(search, since=since)
        entries = (e for e in _entries(agents, window) if not before or e.place < before)
        found += heapq.nlargest(count - len(found), entries, key=lambda entry: entry.place)
        if len(found) == count:
            break
        search = replace(search, until=since)
    return found


def sum_by_day(
    agents: Sequence[Agent], first: date, last: date, zone: tzinfo, words: str = ""
) -> Period:
    """A run counts on the day that it ended. A hand-off counts at the agent that did it."""
    days = (first + timedelta(days=n) for n in range((last - first).days + 1))
    period = Period({day: Totals() for day in days})
    search = Search(start_of(first, zone), start_of(last + timedelta(days=1), zone), words)

    def totals_at(moment: datetime | None, agent_id: str) -> list[Totals]:
        if not moment or not search.since <= moment < search.until:
            return []
        return period.totals_for(moment.astimezone(zone).date(), agent_id)

    sharing = (spec for agent in agents for spec in agent.registry.sharing(agent.workspace))
    names = {spec.id: spec.known_as()[0] for spec in sharing}
    for _, agent_id, task in _tasks(agents, search):
        if task.status == Status.DONE and (task.relayed or not task.delegated_to):
            for totals in totals_at(task.completed_at, agent_id):
                totals.done += 1
        for run in task.runs:
            runner = names.get(run.agent_id, agent_id)  # Agents that share a queue swap tasks.
            for totals in totals_at(run.started_at and (run.ended_at or run.started_at), runner):
                totals.add_run(run)
    return period


def start_of(day: date, zone: tzinfo) -> datetime:
    return datetime.combine(day, time(), zone)


def _entries(agents: Sequence[Agent], search: Search) -> Iterator[Entry]:
    for agent, agent_id, task in _tasks(agents, search):
        for number, event in enumerate(_events(task, agent_id)):
            is_wanted = not search.kinds or event.event in search.kinds
            if is_wanted and search.since <= event.at < search.until:
                yield Entry((event.at.timestamp(), task.id, number, agent_id), agent, event)


def _events(task: Task, agent_id: str) -> Iterator[Event]:
    """agent-todo 1.2.1 kept no history, only a task's first and last times."""
    if task.history:
        yield from events_of(task, agent_id, LONG_AGO)
        return
    if task.created_at:
        yield Event(task.created_at, agent_id, task.id, task.title, "added", "")
    if task.is_finished and (ended := task.completed_at or task.updated_at):
        yield Event(ended, agent_id, task.id, task.title, task.status, task.result)


def _tasks(agents: Sequence[Agent], search: Search) -> Iterator[tuple[Agent, str, Task]]:
    """Yield each task with its owner's id. A queue that cannot be read is warned of."""
    may_match = _line_test(search)
    for agent in agents:
        names = {spec.id: spec.known_as()[0] for spec in agent.registry.sharing(agent.workspace)}
        try:
            queue = agent.store.read()
            old = (t for t in agent.store.archive.tasks(may_match) if not queue.has(t.id))
            for tasks in (old, queue.tasks):
                for task in tasks:
                    if has_words(task, search.words) or task.id.startswith(search.words):
                        yield agent, names[agent.owner_of(task).id], task
        except AgentTodoError as error:
            agent.warn(error)


def _line_test(search: Search) -> Callable[[bytes], bool]:
    """Return a quick test that turns away only lines whose task cannot be wanted."""
    first = str((search.since - _ANY_OFFSET).date()).encode()
    last = str((search.until + _ANY_OFFSET).date()).encode()
    words = search.words.casefold().split()
    unescaped = [word for word in words if json.dumps(word, ensure_ascii=False)[1:-1] == word]
    kinds = re.compile(b'"(?:%s)"' % "|".join(map(re.escape, search.kinds)).encode())

    def may_match(line: bytes) -> bool:
        if (updated := _UPDATED.search(line)) and updated[1] < first:
            return False
        if (created := _CREATED.search(line)) and created[1] > last:
            return False
        if search.kinds and not kinds.search(line) and b'"event"' in line:
            return False
        if not unescaped or b"\\u" in line:
            return True
        text = line.decode(errors="replace").casefold()
        return all(word in text for word in unescaped)

    return may_match
