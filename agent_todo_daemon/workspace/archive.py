"""`archive.jsonl`: old finished tasks, one to a line, only ever appended to."""

from __future__ import annotations

import json
import re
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

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import BinaryIO

ARCHIVE = f"{DATA_FOLDER}/archive.jsonl"
_LARGEST = 2048 * MIB  # For reading, which an agent that hands this one work must do too.
_LONGEST_LINE = 64 * MIB


class Archive:
    """One workspace's archive. It is read a line at a time, so its size costs no memory."""

    def __init__(self, files: Files) -> None:
        self._files = files

    def append(self, tasks: list[Task]) -> None:
        self._files.append_lines(ARCHIVE, encode_lines(tasks))

    def with_field_starting(self, field: str, start: str) -> Iterator[Task]:
        value = re.escape(to_bytes(json.dumps(start, ensure_ascii=False)[:-1]))
        return self.tasks(re.compile(rb'"%s" ?: ?(?i:%s)' % (field.encode(), value)).search)

    def tasks(self, is_wanted: Callable[[bytes], object] = bool) -> Iterator[Task]:
        """Yield the tasks of the lines that are wanted. Of two for one task, the later counts."""
        with self._files.reading(ARCHIVE) as file:
            if not file:
                return
            refuse_if_larger(_LARGEST, file, self._files.path(ARCHIVE))
            latest = _latest_of_repeated(file, is_wanted)
            for end, line in _lines(file):
                if is_wanted(line) and latest.get(_identity(line), end) == end:
                    # A torn line is from a move that never completed: its task stayed live.
                    with suppress(Malformed):
                        yield decode_task(parse_json(line))


def _lines(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Yield each line with the place where it ends."""
    end = file.seek(0)
    while line := file.readline(_LONGEST_LINE):
        end += len(line)
        yield end, line


def _latest_of_repeated(file: BinaryIO, is_wanted: Callable[[bytes], object]) -> dict[int, int]:
    """A crash or `reopen` can leave a task in several lines. Map it to the end of the last."""
    seen: set[int] = set()
    latest = {}
    for end, line in _lines(file):
        if (seen or is_wanted(line)) and line.rstrip().endswith(b"}"):
            if (identity := _identity(line)) in seen and _is_whole(line):
                latest[identity] = end
            elif is_wanted(line):
                seen.add(identity)
    return latest


def _identity(line: bytes) -> int:
    """A hash takes a third of the memory of the id."""
    match = re.search(rb'"id" ?: ?"([^"]*)', line)
    return hash(match[1] if match else line)


def _is_whole(line: bytes) -> bool:
    with suppress(Malformed):
        return bool(parse_json(line))
    return False
