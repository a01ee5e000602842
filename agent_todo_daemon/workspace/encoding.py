"""Tasks to and from the bytes of `tasks.json` and `archive.jsonl`."""

from __future__ import annotations

import json
from io import BytesIO

from agent_todo_daemon.core.backlog import PackedTask, rank_of
from agent_todo_daemon.core.task import DEFAULTS, NORMAL, PRIORITIES, STATUSES, Task
from agent_todo_daemon.language import Phrase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

VERSION = 2
MOST_VALUES = 3_000_000  # Lists and objects. Each takes many times its two bytes in memory.
LONG_BACKLOG = 500  # From this many on, the file ends with an index.

_INDEX = "backlog_index"
_INDEX_START = b'\n],\n"%s": {"ranks": ' % _INDEX.encode()
_INDEX_VALUES = b', "values_at_most": '
_INDEX_END = b', "crc32": %10d}}\n'

_TYPES: dict[str, Any] = {name: Task.FIELDS[name].kind for name in DEFAULTS}
_NOT_TEXT = {name for name, kind in _TYPES.items() if kind is not str}
_LARGEST_NUMBER = 2**53
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


class Malformed(Exception):
    """What is wrong with some JSON. Whoever catches this knows which file it came from."""

    def __init__(self, problem: Phrase) -> None:
        super().__init__(problem)
        self.problem = problem


def has_too_many_values(data: bytes) -> bool:
    return len(data) > MOST_VALUES and _count_values(data) > MOST_VALUES


def values_at_most(ours: bytes) -> int:
    """Give a bound without counting, which is slow. The bytes must be as we wrote them."""
    _, found, rest = ours[-80:].partition(_INDEX_VALUES)
    return int(rest.partition(b",")[0]) if found and rest.endswith(b"}}\n") else len(ours)


def _count_values(data: bytes) -> int:
    """Brackets in texts are counted too."""
    return data.count(b"[") + data.count(b"{")


def parse_json(data: bytes) -> Any:
    if not data.strip():
        raise Malformed(Phrase("the file is empty"))
    if has_too_many_values(data):
        raise Malformed(Phrase("it has more than 3,000,000 lists and objects"))
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        raise Malformed(_at_line(error.lineno, _explain(error))) from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Malformed(_at_line(line, Phrase("the text is not UTF-8"))) from None
    except (RecursionError, ValueError):
        raise Malformed(Phrase("a value is too large or too deeply nested")) from None


def decode_queue(data: bytes) -> tuple[list[Task], dict[str, Any]]:
    """Return the tasks, and the top-level keys that we do not know."""
    document = parse_json(data)
    if not isinstance(document, dict) or not isinstance(document.get("tasks"), list):
        raise Malformed(Phrase('there is no "tasks" list at the top level'))
    if str(version := document.pop("version", VERSION)) != str(VERSION):
        raise Malformed(Phrase("its version is {version}, and only 2 is known", version=version))
    document.pop(_INDEX, None)
    tasks: dict[str, Task] = {}
    for number, fields in enumerate(document.pop("tasks"), start=1):
        try:
            task = decode_task(fields)
            if tasks.setdefault(task.id, task) is not task:
                raise Malformed(Phrase("an earlier task has the same id"))
        except Malformed as error:
            raise Malformed(_in_task(data, number, fields, error.problem)) from None
    return list(tasks.values()), document


def decode_by_index(data: bytes) -> tuple[list[Task], dict[str, Any]] | None:
    """As `decode_queue`, but leave the backlog packed. This needs a file that is as we wrote it."""
    end = len(data) - len(_INDEX_END % 0)
    if not data.endswith(b"}}\n") or data[end:] != _index_end(memoryview(data)[:end]):
        return None
    try:
        head, *lines, _, index = BytesIO(data).readlines()  # Several times faster than `split`.
        lines[-1] = lines[-1].rstrip() + b",\n"
        ranks = json.loads(b"{" + index)[_INDEX]["ranks"]
        tasks = [
            PackedTask(line, rank) if rank > 0 else decode_task(parse_json(line[:-2]))
            for line, rank in zip(lines, ranks, strict=True)
        ]
        return tasks, decode_queue(head + b"]}")[1]
    except (Malformed, LookupError, TypeError, ValueError):
        return None  # Reading it whole names the cause.


def decode_task(fields: Any) -> Task:
    if not isinstance(fields, dict):
        raise Malformed(Phrase("it is not an object"))
    for name, value in fields.items():
        if type(value) is str and name not in _NOT_TEXT:  # Nearly all, so it is tested first.
            continue
        expected = _TYPES.get(name)
        if expected is None:
            continue
        if value is None or value == "":
            fields[name] = expected(DEFAULTS[name])
        elif type(value) is not expected or (value and not _is_usable(name, value)):
            raise Malformed(Phrase('"{field}" has the wrong type of value', field=name))
        elif expected is int:
            fields[name] = min(value, _LARGEST_NUMBER)  # Refusing would let `+ 1` damage a queue.
    task = Task(fields)
    if not task.id.isprintable() or not task.id[:1].isalnum():
        raise Malformed(Phrase("it has no usable id"))
    if fields.get("status") not in STATUSES:
        task.status = task.status.strip().lower()
    if task.priority not in PRIORITIES:
        task.priority = task.priority.strip().lower() or NORMAL
        if task.priority not in PRIORITIES:
            raise Malformed(Phrase("its priority is not low, normal, high or urgent"))
    return task


def encode_queue(
    tasks: list[Task], other_keys: dict[str, Any], before: bytes | None = None
) -> bytes:
    """Write one task to a line: `indent` would give up the fast encoder.

    `before` is the file that the tasks were read from, if that was done by its index.
    """
    head = to_bytes(_encode({"version": VERSION, **other_keys, "tasks": []}).removesuffix("]}"))
    fresh = {task: to_bytes(f"{_encode(task.stored)},\n") for task in tasks if not task.packed}
    parts = [head + b"\n", *[task.packed or fresh[task] for task in tasks]]
    parts[-1] = parts[-1].removesuffix(b",\n")
    if not (ranks := backlog_ranks(tasks)):
        return b"".join([*parts, b"\n]}\n"])
    parts += [_INDEX_START, json.dumps(ranks).encode(), _INDEX_VALUES]
    values = values_at_most(before) + sum(map(_count_values, fresh.values())) if before else 0
    if not 0 < values <= MOST_VALUES:
        values = sum(map(_count_values, parts))
    file = BytesIO()
    file.writelines([*parts, b"%d" % values])
    file.write(_index_end(file.getbuffer()))
    return file.getvalue()


def _index_end(rest_of_file: memoryview) -> bytes:
    from binascii import crc32

    return _INDEX_END % crc32(rest_of_file)


def backlog_ranks(tasks: list[Task]) -> list[int]:
    """Return each task's rank, or nothing if the backlog is too short to be worth an index."""
    if len(tasks) < LONG_BACKLOG:
        return []
    ranks = list(map(rank_of, tasks))
    return ranks if len(ranks) - ranks.count(0) >= LONG_BACKLOG else []


def encode_lines(tasks: list[Task]) -> bytes:
    return to_bytes("".join(f"{_encode(task.stored)}\n" for task in tasks))


def to_bytes(text: str) -> bytes:
    # An argument that was not UTF-8 holds lone surrogates. Their escapes are valid JSON.
    return text.encode(errors="backslashreplace")


def _is_usable(name: str, value: int | list[Any]) -> bool:
    if isinstance(value, int):
        return value >= 0
    return set(map(type, value)) == {dict if name == "history" else str}


def _explain(error: json.JSONDecodeError) -> Phrase:
    rest = error.doc[error.pos :].lstrip()
    if not rest or (error.msg.startswith("Unterminated") and "\n" not in rest):
        return Phrase("the file is cut short")
    if rest.startswith(("//", "/*", "#")):
        return Phrase("JSON allows no comments")
    if "trailing comma" in error.msg or (
        rest[0] in "]}" and error.doc[: error.pos].rstrip().endswith(",")
    ):
        return Phrase("JSON allows no comma before a closing bracket")
    return Phrase("this is not JSON ({detail})", detail=error.msg)


def _at_line(line: int, problem: Phrase) -> Phrase:
    return Phrase("line {line}: {problem}", line=line, problem=problem)


def _in_task(data: bytes, number: int, fields: Any, problem: Phrase) -> Phrase:
    problem = Phrase("task {number}: {problem}", number=number, problem=problem)
    task_id = fields.get("id") if isinstance(fields, dict) else None
    position = data.find(to_bytes(_encode(task_id))) if task_id else -1
    return problem if position < 0 else _at_line(data.count(b"\n", 0, position) + 1, problem)
