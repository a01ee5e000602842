"""`tasks.json`, the live queue: locked, durable, and never overwritten when damaged."""

from __future__ import annotations

import os
from contextlib import contextmanager, suppress
from datetime import datetime

from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.errors import AgentTodoError, DamagedQueue, Refused, StorageError
from agent_todo_daemon.paths import MIB, time_stamp
from agent_todo_daemon.workspace.archive import Archive
from agent_todo_daemon.workspace.encoding import (
    MOST_VALUES,
    Malformed,
    backlog_ranks,
    decode_by_index,
    decode_queue,
    encode_queue,
    has_too_many_values,
    values_at_most,
)
from agent_todo_daemon.workspace.files import DATA_FOLDER, TASKS, Files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from contextlib import AbstractContextManager
    from typing import Any

LAST_GOOD = f"{DATA_FOLDER}/tasks.last-good.json"
PAUSED = f"{DATA_FOLDER}/paused"
RETRY = f"{DATA_FOLDER}/retry"
LOCK = f"{DATA_FOLDER}/lock"
LARGEST_QUEUE = 256 * MIB
TIMEOUT = 30.0
_DELETED = f"{TASKS}.deleted-"


class Store:
    """One workspace's queue on disk. `warn` hears of failures that do not undo a change."""

    def __init__(self, files: Files, warn: Callable[[AgentTodoError], None]) -> None:
        self.files = files
        self.archive = Archive(files)
        self._warn = warn

    def read(self) -> Queue:
        """Return the queue as it is stored. This needs no lock, as every write is one rename."""
        return self.load().queue

    def load(self) -> Snapshot:
        data = self.files.read(TASKS, LARGEST_QUEUE)
        indexed = decode_by_index(data) if data else None
        tasks, other_keys = indexed or self._decode(data)
        is_paused = os.path.lexists(self.files.path(PAUSED))
        queue = Queue(tasks, self.archive.with_field_starting, is_paused)
        lost = (task for name in self._copies() for task in self._tasks_in(name))
        queue.lost = _missing(queue, [task for task in lost if not task.is_finished])
        return Snapshot(queue, data, other_keys, is_indexed=bool(indexed))

    def may_have_work(self) -> bool:
        """Guess, without parsing the queue, whether a task is pending or running."""
        with suppress(AgentTodoError):
            data = self.files.read(TASKS, LARGEST_QUEUE) or b""
            return b'"pending"' in data or b'"running"' in data
        return False

    def locked(self, timeout: float = TIMEOUT) -> AbstractContextManager[int]:
        return self.files.locked(LOCK, timeout)

    def save(self, snapshot: Snapshot) -> None:
        """Write the queue if it has changed since it was loaded. Hold the lock."""
        queue = snapshot.queue
        live = self._move_to_archive(queue)
        is_same = not queue.changes and len(live) == len(queue.tasks)
        if is_same and (snapshot.is_indexed or not backlog_ranks(live)):
            return
        data = encode_queue(
            live, snapshot.other_keys, snapshot.data if snapshot.is_indexed else None
        )
        is_too_complex = values_at_most(data) > MOST_VALUES and has_too_many_values(data)
        if len(data) > LARGEST_QUEUE or is_too_complex:
            raise Refused(
                "The queue would pass its limit of {limit} MiB, or 3,000,000 values.",
                "Finish or cancel some tasks first.",
                limit=LARGEST_QUEUE // MIB,
            )
        if snapshot.data is None:
            self._set_last_good_aside()
        self.files.replace(TASKS, data)
        snapshot.data = data

    def keep_spare(self, snapshot: Snapshot) -> None:
        """A copy and not a hard link, which would be damaged along with the original."""
        if snapshot.data is not None:
            with self.tolerating_failure():
                self.files.update(LAST_GOOD, snapshot.data, may_be_missing=True)

    @contextmanager
    def tolerating_failure(self) -> Iterator[None]:
        try:
            yield
        except StorageError as error:
            self._warn(error)

    def create(self) -> None:
        """Write an empty queue if there is none. Hold the lock."""
        if self.files.holds(TASKS, None):
            self._set_last_good_aside()
            self.files.replace(TASKS, encode_queue([], {}))

    def set_paused(self, queue: Queue, is_paused: bool) -> None:
        """The mark is a file, as 1.2.1 drops what it does not know from the top of the queue."""
        if is_paused and not queue.is_paused:
            self.files.replace(PAUSED, b"")
        elif not is_paused:
            self.files.remove(PAUSED)
        queue.is_paused = is_paused

    def ask_for_retry(self) -> None:
        """No command talks to the daemon, so this leaves a mark that the next pass takes away."""
        self.files.update(RETRY, b"")

    def take_retry_request(self) -> bool:
        if is_asked := os.path.lexists(self.files.path(RETRY)):
            self.files.remove(RETRY)
        return is_asked

    def restore_last_good(self, now: datetime) -> str:
        """Replace a damaged queue, and return where that is kept. Hold the lock."""
        good = self.files.read(LAST_GOOD, LARGEST_QUEUE) or b""
        try:
            decode_queue(good)
        except Malformed:
            raise Refused(
                "There is no good copy of {path} to restore.",
                "Mend the file in an editor, or move it away to start an empty queue.",
                path=self.files.path(TASKS),
            ) from None
        kept = f"{TASKS}.damaged-{time_stamp(now)}"
        self.files.replace(kept, self.files.read(TASKS, LARGEST_QUEUE) or b"")
        self.files.replace(TASKS, good)
        return self.files.path(kept)

    def restore_deleted(self) -> bool:
        """Add a deleted queue's tasks to the present one. Tell if there was one. Hold the lock."""
        if not (copies := self._copies()):
            return False
        snapshot = self.load()
        for name in reversed(copies):  # The newest copy of a task counts.
            for task in _missing(snapshot.queue, self._tasks_in(name)):
                snapshot.queue.keep(task)
        self.save(snapshot)
        for name in self._copies():
            self.files.move(name, f"{TASKS}.restored-{time_stamp()}")
        return True

    def keep_as_deleted(self, tasks: list[Task]) -> None:
        """Save tasks whose whole folder is gone, as if only their queue had been deleted."""
        self.files.replace(_deleted_name(), encode_queue(tasks, {}))

    def loss(self, queue: Queue) -> AgentTodoError | None:
        """Return the fault that stands until the open tasks of a deleted queue are back."""
        if not queue.lost:
            return None
        return DamagedQueue(
            "{path} has been deleted, and open tasks went with it: {count}.",
            "`agent-todo doctor --repair` brings them back. If they are not wanted, delete {copy}.",
            path=self.files.path(TASKS),
            count=len(queue.lost),
            copy=", ".join(map(self.files.path, self._copies())),
        )

    def _copies(self) -> list[str]:
        """Name the last copies of queues that were deleted, oldest first."""
        names = {f"{DATA_FOLDER}/{name}" for name in self.files.names_in(DATA_FOLDER)}
        copies = sorted(name for name in names if name.startswith(_DELETED))
        is_orphan = LAST_GOOD in names and TASKS not in names
        is_ours = is_orphan and not os.path.islink(self.files.path(LAST_GOOD))
        return [*copies, LAST_GOOD] if is_ours else copies

    def _tasks_in(self, name: str) -> list[Task]:
        with suppress(AgentTodoError, Malformed):
            return decode_queue(self.files.read(name, LARGEST_QUEUE) or b"")[0]
        return []

    def _set_last_good_aside(self) -> None:
        if LAST_GOOD in self._copies():
            self.files.move(LAST_GOOD, _deleted_name())

    def _move_to_archive(self, queue: Queue) -> list[Task]:
        """Return the tasks that stay. The archive is written first, so a crash loses none."""
        if ripe := queue.ripe_for_archive():
            with self.tolerating_failure():
                self.archive.append(ripe)
                moved = set(ripe)
                return [task for task in queue.tasks if task not in moved]
        return queue.tasks

    def _decode(self, data: bytes | None) -> tuple[list[Task], dict[str, Any]]:
        try:
            return ([], {}) if data is None else decode_queue(data)
        except Malformed as error:
            raise DamagedQueue(
                "{path} is damaged: {problem}.",
                "It was left as it is. Mend it, or restore the last good copy with "
                "`agent-todo doctor --repair`.",
                path=self.files.path(TASKS),
                problem=error.problem,
            ) from None


class Snapshot:
    """A queue with the bytes that are stored for it, and the top-level keys that we do not know."""

    def __init__(
        self, queue: Queue, data: bytes | None, other_keys: dict[str, Any], is_indexed: bool
    ) -> None:
        self.is_indexed = is_indexed
        self.queue = queue
        self.data = data
        self.other_keys = other_keys


def _deleted_name() -> str:
    return f"{_DELETED}{time_stamp()}"


def _missing(queue: Queue, tasks: list[Task]) -> list[Task]:
    """Return those of the tasks that are neither live nor in the archive."""
    absent = {task.id: task for task in tasks if not queue.has(task.id)}
    for task in queue.archived() if absent else ():
        absent.pop(task.id, None)
    return list(absent.values())
