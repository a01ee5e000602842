"""One agent's tasks in memory: finding them, and noting what changed."""

from __future__ import annotations

import json
from collections import Counter
from datetime import datetime
from itertools import filterfalse, islice
from operator import attrgetter

from agent_todo_daemon.core.backlog import PackedTask
from agent_todo_daemon.core.clock import LONG_AGO, exact_time_text
from agent_todo_daemon.core.deliveries import owes_anything
from agent_todo_daemon.core.task import Status, Task
from agent_todo_daemon.errors import NotFound, Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

SHORTEST_ID = 4
HISTORY_KEPT = 50
FINISHED_KEPT = 100
DEEPEST_PLAN = 50
_MOST_MATCHES = 5


class _ChangeCount:
    """The tasks refer to this and not to their queue, so that a queue is freed after its use."""

    value = 0

    def add_one(self) -> None:
        self.value += 1


class Queue:
    """The live tasks, oldest first.

    `search_archive(field, start)` yields at least the old tasks whose field starts so.
    """

    def __init__(
        self,
        tasks: list[Task],
        search_archive: Callable[[str, str], Iterator[Task]] = lambda *_: iter(()),
        is_paused: bool = False,
    ) -> None:
        self.tasks = tasks
        self.is_paused = is_paused
        self.events: list[tuple[str, Task]] = []
        self.redrew_inbox = False
        self.lost: list[Task] = []  # Open tasks that went with a deleted `tasks.json`.
        self.left_out: Counter[str] = Counter()  # Finished tasks that were not read, by status.
        self._search_archive = search_archive
        self._changes = _ChangeCount()
        self._open: tuple[int, list[Task]] = (-1, [])  # As of so many changes.
        self._by_id: dict[str, Task] = {}
        self._steps: dict[str, list[Task]] = {}
        on_change = self._changes.add_one
        for task in tasks:
            task.on_change = on_change
            if isinstance(task, PackedTask):
                self._by_id[task.packed_id] = task
                continue
            self._by_id[task.id] = task
            if parent_id := task.parent_id:
                self._steps.setdefault(parent_id, []).append(task)

    @property
    def changes(self) -> int:
        """This grows whenever a field of a task is set, or a task is added."""
        return self._changes.value

    def has(self, task_id: str) -> bool:
        return task_id in self._by_id

    def active(self) -> Iterator[Task]:
        """Yield the tasks, but not those of the backlog that are still packed.

        Use it to look for anything that a plain pending task cannot have. `tasks` gives the same
        answer, only slowly when thousands are open.
        """
        return filterfalse(attrgetter("packed"), self.tasks)

    def unfinished(self) -> list[Task]:
        """As `active`, but without the finished tasks, which are most of a usual queue."""
        return list(filterfalse(attrgetter("packed"), self.all_open()))

    def all_open(self) -> Iterator[Task]:
        """Yield the unfinished tasks and the backlog, which stays packed."""
        if self._open[0] != self.changes:
            self._open = self.changes, [t for t in self.tasks if t.packed or not t.is_finished]
        return iter(self._open[1])

    def backlog(self) -> list[Task]:
        """Return the tasks that are still packed, in the order in which they would be taken."""
        return sorted(filter(attrgetter("packed"), self.tasks), key=attrgetter("rank"))

    def with_status(self, status: str) -> list[Task]:
        tasks = self.unfinished() if status in (Status.RUNNING, Status.BLOCKED) else self.tasks
        return [task for task in tasks if task.status == status]

    def with_text(self, name: str, text: str) -> list[Task]:
        """Return the live tasks whose field of this name is this text."""
        written = json.dumps(text, ensure_ascii=False).encode(errors="backslashreplace")
        tasks = (task for task in self.tasks if not task.packed or written in task.packed)
        return [task for task in tasks if task.text_of(name) == text]

    def steps_of(self, plan: Task) -> list[Task]:
        return self._steps.get(plan.id, [])

    def plans_above(self, task: Task) -> Iterator[Task]:
        """Yield the task's plan, that plan's plan, and so on while they are open."""
        seen = {task.id}
        while (plan := self._by_id.get(task.parent_id)) and not plan.is_finished:
            if plan.id in seen or len(seen) > DEEPEST_PLAN:
                return
            seen.add(plan.id)
            yield plan
            task = plan

    def lookup(self, name: str) -> Task | None:
        """Return the one task with this id, or with an id that starts so."""
        matches = self._matching(name)
        return matches[0] if len(matches) == 1 else None

    def find(self, name: str) -> Task:
        """As `lookup`, but say why there is no such task."""
        name = name.strip().strip("[]")
        matches = self._matching(name)
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise Refused(
                "{name} is the start of several ids: {ids}.",
                "Give more of the id.",
                name=name,
                ids=", ".join(task.id for task in matches[:_MOST_MATCHES]),
            )
        if len(name) < SHORTEST_ID:
            raise NotFound(
                "'{name}' is too short to name a task.",
                "Give at least four characters of its id.",
                name=name,
            )
        raise NotFound(
            "Task {name} was not found.",
            "`agent-todo list` shows the ids; --agent or --workspace picks another queue.",
            name=name,
        )

    def _matching(self, name: str) -> list[Task]:
        if name in self._by_id:
            return [self._by_id[name]]
        if len(name) < SHORTEST_ID:
            return []
        start = name.lower()
        live = [task for full, task in self._by_id.items() if full.lower().startswith(start)]
        old = (t for t in self._search_archive("id", start) if t.id.lower().startswith(start))
        return live or list(islice(old, _MOST_MATCHES))

    def with_key(self, key: str) -> Task | None:
        if not key:
            return None
        live = next(iter(self.with_text("key", key)), None)
        return live or next((t for t in self._search_archive("key", key) if t.key == key), None)

    def archived(self) -> Iterator[Task]:
        """Yield the tasks that are in the archive only."""
        return (task for task in self._search_archive("id", "") if task.id not in self._by_id)

    def close_archive(self) -> None:
        """From now on no look-up reads a file. A settled queue holds all that its tasks need."""
        self._search_archive = lambda *_: iter(())

    def keep(self, task: Task) -> None:
        """Make a new or archived task live, in its place by age."""
        if task.id in self._by_id:
            return
        place = len(self.tasks)
        if task.is_finished:
            created = task.created_at or LONG_AGO
            place = sum((other.created_at or LONG_AGO) <= created for other in self.tasks)
        self.tasks.insert(place, task)
        self._by_id[task.id] = task
        if task.parent_id:
            self._steps.setdefault(task.parent_id, []).append(task)
        task.on_change = self._changes.add_one
        self._changes.add_one()

    def move_under(self, task: Task, parent_id: str) -> None:
        if task in (siblings := self._steps.get(task.parent_id, [])):
            siblings.remove(task)
        task.parent_id = parent_id
        if parent_id and task.id in self._by_id:
            self._steps.setdefault(parent_id, []).append(task)

    def record(self, task: Task, event: str, now: datetime, note: str = "") -> None:
        """Add an event to the task's history, and the task to the queue if it is not in it."""
        self.keep(task)
        task.updated_at = now
        # A task starts in the second in which the last one ended, and `log` must keep that order.
        entry = {"at": exact_time_text(now), "event": event} | ({"note": note} if note else {})
        task.history = [*task.history, entry][-HISTORY_KEPT:]
        task.revision += 1
        self.events.append((event, task))

    def unneeded(self) -> list[Task]:
        """Return the finished tasks that owe nothing, and that no open task needs."""
        needed: set[str] = set()
        for task in self.unfinished():
            needed.update(task.depends_on, [task.wait_task])
        for plan_id, steps in self._steps.items():
            if (plan := self._by_id.get(plan_id)) and not plan.is_finished:
                needed.update(step.id for step in steps)
        # 1.2.1 stored a short id as it was typed.
        starts = tuple(name.lower() for name in needed if name and name not in self._by_id)
        finished = (task for task in self.active() if task.is_finished and task.id not in needed)
        return [t for t in finished if not owes_anything(t) and not t.id.lower().startswith(starts)]

    def ripe_for_archive(self) -> list[Task]:
        """Return the unneeded tasks, but for the 100 that finished last."""
        finished = [task for task in self.active() if task.is_finished]
        if len(finished) <= FINISHED_KEPT:
            return []
        finished.sort(key=lambda task: task.completed_at or task.updated_at or LONG_AGO)
        unneeded = set(self.unneeded())
        return [task for task in finished[:-FINISHED_KEPT] if task in unneeded]
