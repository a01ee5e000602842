"""`tasks.json`, the live queue: locked, durable, and never overwritten when damaged."""

from __future__ import annotations

import os
from contextlib import contextmanager
from datetime import datetime

from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.errors import AgentTodoError, DamagedQueue, Refused, StorageError
from agent_todo_daemon.paths import MIB
from agent_todo_daemon.workspace.archive import Archive
from agent_todo_daemon.workspace.encoding import (
    Malformed,
    decode_queue,
    encode_queue,
    has_too_many_values,
)
from agent_todo_daemon.workspace.files import DATA_FOLDER, Files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from contextlib import AbstractContextManager
    from typing import Any

TASKS = f"{DATA_FOLDER}/tasks.json"
LAST_GOOD = f"{DATA_FOLDER}/tasks.last-good.json"
PAUSED = f"{DATA_FOLDER}/paused"
LOCK = f"{DATA_FOLDER}/lock"
LARGEST_QUEUE = 256 * MIB
TIMEOUT = 30.0


class Store:
    """`warn` hears of failures that do not undo a change, such as a copy left unwritten."""

    def __init__(self, files: Files, warn: Callable[[AgentTodoError], None]) -> None:
        self.files = files
        self.archive = Archive(files)
        self._warn = warn

    def read(self) -> Queue:
        """Return the queue as it is stored. This needs no lock, as every write is one rename."""
        tasks, _ = self._decode(self.files.read(TASKS, LARGEST_QUEUE))
        return self._queue_of(tasks)

    def locked(self, timeout: float = TIMEOUT) -> AbstractContextManager[int]:
        return self.files.locked(LOCK, timeout)

    @contextmanager
    def edit(self, on_saved: Callable[[Queue], None]) -> Iterator[Queue]:
        """Give the queue, and save it if it changed and no error was raised. Hold the lock.

        `on_saved` comes before the spare copy is written, since an agent may be waiting for it.
        """
        data = self.files.read(TASKS, LARGEST_QUEUE)
        tasks, other_keys = self._decode(data)
        queue = self._queue_of(tasks)
        yield queue
        live = self._move_to_archive(queue)
        if queue.changed or len(live) < len(queue.tasks):
            if data is None:
                self._keep_copy_of_deleted_queue()
            data = encode_queue(live, other_keys)
            if len(data) > LARGEST_QUEUE or has_too_many_values(data):
                raise Refused(
                    "The queue would pass its limit of {limit} MiB, or 3,000,000 values.",
                    "Finish or cancel some tasks first.",
                    limit=LARGEST_QUEUE // MIB,
                )
            self.files.replace(TASKS, data)
        on_saved(queue)
        if data is not None:
            # A copy and not a hard link, which would be damaged along with the original.
            with self.tolerating_failure():
                self.files.update(LAST_GOOD, data)

    @contextmanager
    def tolerating_failure(self) -> Iterator[None]:
        try:
            yield
        except StorageError as error:
            self._warn(error)

    def create(self) -> None:
        """Write an empty queue if there is none. Hold the lock."""
        if self.files.holds(TASKS, None):
            self._keep_copy_of_deleted_queue()
            self.files.replace(TASKS, encode_queue([], {}))

    def set_paused(self, queue: Queue, is_paused: bool) -> None:
        """The mark is a file, as 1.2.1 drops what it does not know from the top of the queue."""
        if is_paused and not queue.is_paused:
            self.files.replace(PAUSED, b"")
        elif not is_paused:
            self.files.remove(PAUSED)
        queue.is_paused = is_paused

    def restore_last_good(self, now: datetime) -> str:
        """Return where the damaged queue is kept, or "" if it had been deleted. Hold the lock."""
        good = self.files.read(LAST_GOOD, LARGEST_QUEUE) or b""
        try:
            decode_queue(good)
        except Malformed:
            raise Refused(
                "There is no good copy of {path} to restore.",
                "Mend the file in an editor, or move it away to start an empty queue.",
                path=self.files.path(TASKS),
            ) from None
        kept = f"{TASKS}.damaged-{now:%Y%m%dT%H%M%S.%f}"
        if (damaged := self.files.read(TASKS, LARGEST_QUEUE)) is not None:
            self.files.replace(kept, damaged)
        self.files.replace(TASKS, good)
        return "" if damaged is None else self.files.path(kept)

    def was_deleted(self) -> bool:
        copy = self.files.path(LAST_GOOD)
        has_copy = os.path.isfile(copy) and not os.path.islink(copy)
        return has_copy and not os.path.lexists(self.files.path(TASKS))

    def _keep_copy_of_deleted_queue(self) -> None:
        if self.was_deleted():
            kept = f"{TASKS}.deleted-{datetime.now():%Y%m%dT%H%M%S.%f}"
            self.files.move(LAST_GOOD, kept)
            self._warn(
                Refused(
                    "{path} had been deleted, so a new queue was begun.",
                    "The last copy of the old one is {kept}.",
                    path=self.files.path(TASKS),
                    kept=self.files.path(kept),
                )
            )

    def _queue_of(self, tasks: list[Task]) -> Queue:
        is_paused = os.path.lexists(self.files.path(PAUSED))
        return Queue(tasks, self.archive.with_value_starting, is_paused)

    def _move_to_archive(self, queue: Queue) -> list[Task]:
        """Return the tasks that stay. The archive is written first, so a crash loses none."""
        if ripe := queue.ripe_for_archive():
            with self.tolerating_failure():
                self.archive.append(ripe)
                moved = {task.id for task in ripe}
                return [task for task in queue.tasks if task.id not in moved]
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
