"""`archive.jsonl`: old finished tasks, one to a line, only ever appended to."""

from __future__ import annotations

import json
import os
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
    from array import array
    from collections.abc import Callable, Iterator
    from typing import BinaryIO

    Days = tuple[bytes, bytes]  # The first and the last, as YYYY-MM-DD.
    Block = tuple[tuple[int, int], Days]

ARCHIVE = f"{DATA_FOLDER}/archive.jsonl"
_LARGEST = 2048 * MIB  # For reading, which an agent that hands this one work must do too.
_LONGEST_LINE = 64 * MIB
_BLOCK_SIZE = MIB // 4
_CREATED_OR_UPDATED = rb'ated_at" ?: ?"(\d{4}-\d\d-\d\d)'
_ANY_DAYS = b"0000", b"9999-99"

_surveys: dict[str, tuple[object, list[Block]]] = {}


class Archive:
    """One workspace's archive. It is read a line at a time, so its size costs no memory."""

    def __init__(self, files: Files) -> None:
        self._files = files

    def append(self, tasks: list[Task]) -> None:
        self._files.append_lines(ARCHIVE, encode_lines(tasks))

    def with_field_starting(self, field: str, start: str) -> Iterator[Task]:
        value = re.escape(to_bytes(json.dumps(start, ensure_ascii=False)[:-1]))
        return self.tasks(re.compile(rb'"%s" ?: ?(?i:%s)' % (field.encode(), value)).search)

    def tasks(
        self, is_wanted: Callable[[bytes], object] = bool, days: Days | None = None
    ) -> Iterator[Task]:
        """Yield the tasks of the lines that are wanted. Of two for one task, the later counts.

        With `days`, the parts of the file whose tasks all lived at other times are not read.
        """
        with self._files.reading(ARCHIVE) as file:
            if not file:
                return
            path = self._files.path(ARCHIVE)
            refuse_if_larger(_LARGEST, file, path)
            parts = _parts_within(days, file, path) if days else [(0, _LARGEST)]
            starts, latest = _wanted(_lines(file, parts), is_wanted)
            for start in starts:
                file.seek(start)
                line = file.readline(_LONGEST_LINE)
                if not latest or latest.get(_identity(line), start) == start:
                    # A torn line is from a move that never completed: its task stayed live.
                    with suppress(Malformed):
                        yield decode_task(parse_json(line))


def _parts_within(days: Days, file: BinaryIO, path: str) -> list[tuple[int, int]]:
    """Return where each part starts and ends. The board asks often, so the survey is kept."""
    found = os.fstat(file.fileno())
    version = found.st_ino, found.st_size, found.st_ctime_ns
    known, blocks = _surveys.get(path, (None, []))
    if known != version:
        blocks = list(_survey(file))
        _surveys[path] = version, blocks
    return [part for part, (first, last) in blocks if first <= days[1] and last >= days[0]]


def _survey(file: BinaryIO) -> Iterator[Block]:
    end = file.seek(0)
    while block := file.read(_BLOCK_SIZE) + file.readline(_LONGEST_LINE):
        days = re.findall(_CREATED_OR_UPDATED, block)
        is_known = block.endswith(b"\n") and len(days) == 2 * block.count(b"\n")
        start, end = end, end + len(block)
        yield (start, end), (min(days), max(days)) if is_known else _ANY_DAYS


def _lines(file: BinaryIO, parts: list[tuple[int, int]]) -> Iterator[tuple[int, bytes]]:
    """Yield each line with the place where it starts."""
    for start, end in parts:
        place = file.seek(start)
        while place < end and (line := file.readline(_LONGEST_LINE)):
            yield place, line
            place += len(line)


def _wanted(
    lines: Iterator[tuple[int, bytes]], is_wanted: Callable[[bytes], object]
) -> tuple[array[int], dict[int, int]]:
    """Return where the wanted lines start, and where the last line of a repeated task does.

    A crash or `reopen` can leave a task in several lines.
    """
    from array import array  # A fifth of the memory of a list.

    starts = array("q")
    seen: set[int] = set()
    latest = {}
    for start, line in lines:
        if is_taken := is_wanted(line):
            starts.append(start)
        if (seen or is_taken) and line.rstrip().endswith(b"}"):
            if (identity := _identity(line)) in seen and _is_whole(line):
                latest[identity] = start
            elif is_taken:
                seen.add(identity)
    return starts, latest


def _identity(line: bytes) -> int:
    """A hash takes a third of the memory of the id."""
    match = re.search(rb'"id" ?: ?"([^"]*)', line)
    return hash(match[1] if match else line)


def _is_whole(line: bytes) -> bool:
    with suppress(Malformed):
        return bool(parse_json(line))
    return False
