"""`archive.jsonl`: old finished tasks, one to a line, only ever appended to."""

from __future__ import annotations

import json
from contextlib import suppress

from agent_todo_daemon.core.task import Task
from agent_todo_daemon.paths import MIB, refuse_if_larger
from agent_todo_daemon.workspace.encoding import (
    Malformed,
    decode_task,
    encode_lines,
    parse_json,
    to_bytes,
)
from agent_todo_daemon.workspace.files import DATA_FOLDER, Files

ARCHIVE = f"{DATA_FOLDER}/archive.jsonl"
_LARGEST = 2048 * MIB  # For reading, which an agent that hands this one work must do too.
_LONGEST_LINE = 64 * MIB


class Archive:
    def __init__(self, files: Files) -> None:
        self._files = files

    def append(self, tasks: list[Task]) -> None:
        self._files.append_lines(ARCHIVE, encode_lines(tasks))

    def with_value_starting(self, start: str) -> list[Task]:
        return self.read(json.dumps(start, ensure_ascii=False).removesuffix('"'))

    def read(self, containing: str = "") -> list[Task]:
        """Return the tasks whose line has this text. Of two lines for one task, the later wins."""
        needle = to_bytes(containing).lower()
        tasks = {}
        with self._files.reading(ARCHIVE) as file:
            if file:
                refuse_if_larger(_LARGEST, file, self._files.path(ARCHIVE))
            while file and (line := file.readline(_LONGEST_LINE)):
                if needle in line.lower():
                    # A torn line is from a move that never completed: its task stayed live.
                    with suppress(Malformed):
                        task = decode_task(parse_json(line))
                        tasks[task.id] = task
        return list(tasks.values())
