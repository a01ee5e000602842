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

_ANY_OFFSET = timedelta(days=2)
_CREATED = re.compile(rb'"created_at" ?: ?"(\d{4}-\d\d-\d\d)')
_UPDATED = re.compile(rb'"updated_at" ?: ?"(\d{4}-\d\d-\d\d)')


@dataclass(frozen=True)
class Search:
    """Which tasks and events are wanted. No `kinds` means all of them."""

    since: datetime = LONG_AGO
    until: datetime = NEVER
    words: str = ""
    kinds: Collection[str] = ()


def find_tasks(agents: Sequence[Agent], search: Search) -> Iterator[tuple[Agent, str, Task]]:
    """Yield at least the wanted tasks, with their owners' ids. An unreadable queue is warned of."""
    may_match = _line_test(search)
    for agent in agents:
        names = names_of([agent])
        try:
            queue = agent.store.read()
            old = (t for t in agent.store.archive.tasks(may_match) if not queue.has(t.id))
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
