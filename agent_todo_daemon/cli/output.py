"""Printing a reply."""

from __future__ import annotations

import json
import os
import sys
from itertools import islice

from agent_todo_daemon.errors import StorageError
from agent_todo_daemon.language import CONTROL_CODES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

INTERRUPTED = 130
_ESCAPES = {code: f"\\u{code:04x}" for code in CONTROL_CODES}


def as_json(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    # JSON lets some control codes through, which a terminal or a line reader would obey.
    return text if text.isprintable() else text.translate(_ESCAPES)


def print_reply(text: str, end: str = "\n") -> bool:
    """Tell whether anyone still reads it. A reader that has had enough is no failure."""
    try:
        print(text, end=end, flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return False
        raise StorageError(
            "The output could not be written: {detail}.",
            "Any change that the command made stands.",
            detail=error.strerror,
        ) from None
    return True


def print_stream(parts: Iterable[str]) -> None:
    """Print output that may be too large to hold, a batch at a time."""
    remaining = iter(parts)
    while (batch := list(islice(remaining, 200))) and print_reply("".join(batch), end=""):
        pass


def json_array(values: Iterable[object]) -> Iterator[str]:
    """Yield the parts of what `as_json` would give for the list."""
    yield "["
    for number, value in enumerate(values):
        yield f"{', ' if number else ''}{as_json(value)}"
    yield "]\n"
