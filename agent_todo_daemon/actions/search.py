"""Finding the fleet's tasks by time and words. Archives are streamed, and never held."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from agent_todo_daemon.actions.queries import has_words
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core.clock import LONG_AGO, NEVER
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.workspace.encoding import to_bytes

_ANY_OFFSET = timedelta(days=2)
_CREATED = re.compile(rb'"created_at" ?: ?"(\d{4}-\d\d-\d\d)')
_UPDATED = re.compile(rb'"updated_at" ?: ?"(\d{4}-\d\d-\d\d)')

_ODD = re.compile(rb"\\[u/]")  # The escapes that one writer of JSON uses and another does not.
_ASCII = bytes(range(128))


@dataclass(frozen=True)
class Search:
    """Which tasks and events are wanted. No `kinds` means all of them."""

    since: datetime = LONG_AGO
    until: datetime = NEVER
    words: str = ""
    kinds: Collection[str] = ()


def find_tasks(agents: Sequence[Agent], search: Search) -> Iterator[tuple[Agent, str, Task]]:
    """Yield at least the wanted tasks, with their owners' ids. An unreadable queue is warned of."""
    days = _day(search.since - _ANY_OFFSET), _day(search.until + _ANY_OFFSET)
    may_match = _line_test(search, *days)
    for agent in agents:
        names = names_of([agent])
        try:
            queue = agent.store.read()
            old = (t for t in agent.store.archive.tasks(may_match, days) if not queue.has(t.id))
            for tasks in (old, queue.tasks):
                for task in tasks:
                    if has_words(task, search.words) or task.id.startswith(search.words):
                        yield agent, names[agent.owner_of(task).id], task
        except AgentTodoError as error:
            agent.warn(error)


def names_of(agents: Sequence[Agent]) -> dict[str, str]:
    """Map the id of each agent with one of these queues to the id that it goes by."""
    sharing = (spec for agent in agents for spec in agent.registry.sharing(agent.workspace))
    return {spec.id: spec.known_as()[0] for spec in sharing}


def _day(moment: datetime) -> bytes:
    return str(moment.date()).encode()


def _line_test(search: Search, first: bytes, last: bytes) -> Callable[[bytes], bool]:
    """Return a quick test that turns away only lines whose task cannot be wanted."""
    words = search.words.casefold().split()
    as_stored = [to_bytes(json.dumps(word, ensure_ascii=False)[1:-1]) for word in words]
    kinds = re.compile(b'"(?:%s)"' % "|".join(map(re.escape, search.kinds)).encode())

    def may_match(line: bytes) -> bool:
        if words and not all(map(_folded(line).__contains__, as_stored)) and not _ODD.search(line):
            return False
        if (updated := _UPDATED.search(line)) and updated[1] < first:
            return False
        if (created := _CREATED.search(line)) and created[1] > last:
            return False
        return not search.kinds or bool(kinds.search(line)) or b'"event"' not in line

    return may_match


def _folded(line: bytes) -> bytes:
    """Fold the case. That is slow beyond ASCII, where most lines have nothing to fold."""
    rest = "" if line.isascii() else line.translate(None, _ASCII).decode(errors="replace")
    if rest == rest.casefold():
        return line.lower()
    return line.decode(errors="replace").casefold().encode()
