"""The fleet's past, a page or a few weeks at a time."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta, tzinfo

from agent_todo_daemon.actions.activity import Usage, events_of
from agent_todo_daemon.actions.search import Search, find_tasks, names_of
from agent_todo_daemon.actions.timeline import Event
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core.clock import LONG_AGO
from agent_todo_daemon.core.task import Status, Task

# Most pages are filled by the last few days, so older lines are parsed only if need be.
_DAYS_TRIED = (3, 30, 365)

# Orders all events: the time, the task's id, the place in its history, and the agent's id.
Place = tuple[float, str, int, str]


@dataclass(frozen=True)
class Entry:
    """An event, with the agent whose queue holds its task."""

    place: Place
    agent: Agent
    event: Event


@dataclass
class Totals(Usage):
    """What some work cost, and how many tasks it finished."""

    done: int = 0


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

    names = names_of(agents)
    for _, agent_id, task in find_tasks(agents, search):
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
    for agent, agent_id, task in find_tasks(agents, search):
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
