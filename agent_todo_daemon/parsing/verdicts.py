"""Finding the verdict with which a run's reply says how the task ended."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple


class Verdict(StrEnum):
    """The words that a reply can end with."""

    DONE = "TASK_DONE"
    ASK = "TASK_ASK"
    FAILED = "TASK_FAILED"
    WAIT = "TASK_WAIT"
    DROP = "TASK_DROP"


class Reading(NamedTuple):
    """`note` is the reply without any verdict. `argument` is what follows `TASK_WAIT`."""

    verdict: Verdict | None
    note: str
    argument: str = ""


_WORDS = "DONE|ASK|FAILED|WAIT|DROP"
# With a space or a dash only in capitals, since "Task failed" opens ordinary sentences.
_VERDICT = rf"(?:(?i:TASK\\?_(?P<word>{_WORDS}))|TASK[ -](?P<spaced>{_WORDS}))(?!_*[A-Za-z0-9])"
_OPENING = re.compile(rf"(?P<before>(?:\d{{1,3}}[.)] )?[\W_]{{0,20}}?){_VERDICT}(?P<rest>.*)")
_TRAILING = re.compile(rf"(?<![A-Za-z0-9])[*_`]{{0,3}}{_VERDICT}[*_`.。!]{{0,5}}$")
_FENCE = re.compile(r" {0,3}(?:[-*] )?(`{3,}(?=[^`]*$)|~{3,})")
_QUOTE_MARKS = "\"'“‘「『«"
_CLOSING_MARKS = "*_`~\"'”’」』»])）】>"
_SEPARATORS = " \t:：,，.。;；!！—–"


def read_reply(reply: str) -> Reading:
    """A verdict counts if it opens a line outside code and quotations. Of several, the last."""
    verdict, argument, kept = None, "", []
    for line, is_prose in _lines(reply):
        match = _OPENING.fullmatch(line.strip()) if is_prose else None
        rest = _rest_of(match) if match else None
        if match and rest is not None:
            verdict = Verdict[(match["word"] or match["spaced"]).upper()]
            argument = rest if verdict is Verdict.WAIT else ""
            if rest and not argument:
                kept.append(rest)
        else:  # One at the end of a sentence does not count, but a person is not shown it either.
            kept.append(_TRAILING.sub("", line.rstrip()).rstrip() if is_prose else line)
    return Reading(verdict, "\n".join(kept).strip(), argument)


def _lines(reply: str) -> Iterator[tuple[str, bool]]:
    """Yield each line, and whether it is outside code and block quotations."""
    fence = ""
    for line in re.split(r"\r\n|\r|\n", reply.removeprefix("\ufeff")):
        mark = match[1] if (match := _FENCE.match(line)) else ""
        if fence:
            yield line, False
            fence = "" if mark.startswith(fence) and line.strip() == mark else fence
        else:
            fence = mark
            yield line, not (mark or line.startswith(("    ", "\t")) or line.lstrip()[:1] == ">")


def _rest_of(match: re.Match[str]) -> str | None:
    """Return what follows the verdict on its line, or None if the line only quotes the word."""
    opened = "".join(mark for mark in match["before"].removeprefix("* ") if mark in "*_`")
    rest = match["rest"].lstrip(_CLOSING_MARKS).lstrip(_SEPARATORS).removeprefix("- ")
    if opened and not match["rest"].startswith(opened[-1]):  # Emphasis closes further on.
        rest = rest.replace(opened[::-1], "", 1)
    if not any(map(str.isalnum, rest)):
        return ""
    return None if any(mark in match["before"] for mark in _QUOTE_MARKS) else rest.strip()
