"""The last line of each post that the daemon makes for a task. It tells such posts from others."""

from __future__ import annotations

import re
from typing import NamedTuple

# What a post says, if it is not the task's result.
STARTED, QUESTION, STOPPED, CANCELLED = "started", "question", "stopped", "cancelled"

SIGNED_PATTERN = "%\n`agent-todo %`"  # For SQL's LIKE, which cannot be as exact as the next.
_LAST_LINE = re.compile(r"^`agent-todo ([^\s/]+)(?:/([a-z]+)(?:-([0-9]{1,18}))?)?`\Z", re.MULTILINE)


class Signature(NamedTuple):
    """The last line of a post for a task.

    `task` is a short id. `revision` tells a post from an earlier one of its kind.
    """

    task: str
    kind: str = ""
    revision: str = ""

    def __str__(self) -> str:
        kind = "-".join(filter(None, [self.kind, self.revision]))
        return f"`agent-todo {'/'.join(filter(None, [self.task, kind]))}`"

    @property
    def awaits_answer(self) -> bool:
        return self.kind in (QUESTION, STOPPED)


def signature_in(text: str) -> Signature | None:
    found = _LAST_LINE.search(text)
    return Signature(*found.groups("")) if found else None
