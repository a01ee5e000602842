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
    """A run's reply, taken apart.

    `note` is the reply without any verdict. `argument` is what follows `TASK_WAIT`.
    """

    verdict: Verdict | None
    note: str
    argument: str = ""


_WORDS = "DONE|ASK|FAILED|WAIT|DROP"
# With a space or a dash only in capitals, since "Task failed" opens ordinary sentences.
_WORD = rf"(?:(?i:TASK\\?[_＿](?P<word>{_WORDS}))|TASK(?:[ -]|: ?)(?P<spaced>{_WORDS}))"
_PART_OF_A_NAME = r"_*[A-Za-z0-9]|\(\)|\.[a-z]|/[a-z]"  # As in task_done() or task_done.py.
_VERDICT = rf"{_WORD}(?!{_PART_OF_A_NAME})"
_TAG = r"</?[A-Za-z]{1,20}>"
_LIST_MARK = r"(?:\d{1,3}[.)] |[-*+] )?(?:\[[xX]\] )?"
_OPENING = re.compile(rf"(?P<before>{_LIST_MARK}(?:{_TAG}|[\W_]){{0,20}}?){_VERDICT}(?P<rest>.*)")
# Further on in a line, only capitals tell a verdict from a name such as `queue.task_done`.
_MISPLACED = re.compile(
    r"(?:^\W{0,5}(?i:(?:final )?(?:verdict|status))[*_]{0,2}[:：][*_]{0,2} ?)?"
    rf"(?<![A-Za-z0-9])[*_`]{{0,3}}TASK\\?_(?:WAIT(?::? \d\w{{0,9}})?|{_WORDS})[*_`.。!]{{0,5}}$"
)
_FENCE = re.compile(r" {0,3}(?:\d{1,3}[.)] |[-*+] )?(`{3,}(?=[^`]*$)|~{3,})")
_CODE_OR_QUOTATION = re.compile(r" {4}| {0,3}\t|\s*(?:[-*+] +)?>")
_QUOTE_MARKS = "\"'“‘「『«"
_CLOSING_MARKS = "*_`~\"'”’」』»])）】>"
_LEAD_IN = re.compile(r"(?:[\s:：,，。;；!！—–]|\.(?![\w/])|- )*")
_AROUND_AN_ARGUMENT = " =([<（【)]>）】"
# Only after a length or a process id. What follows a time of day may be its date or its zone.
_REMARK_AFTER_ARGUMENT = re.compile(
    r"(\d+ ?(?:[smhd]|(?:sec|second|min|minute|hour|day)s?|秒|分钟|小时|天)|--for-pid[ =]\d+)"
    r"(?: *[,:;(，：；（—–#]|\. | -(?= )) *([^\d\s-].*)"
)


def read_reply(reply: str) -> Reading:
    """A verdict counts if it opens a line outside code and quotations. Of several, the last."""
    verdict: Verdict | None = None
    argument, kept = "", []
    for line, is_prose in _lines(reply):
        match = _OPENING.fullmatch(line.strip()) if is_prose else None
        found = Verdict[(match["word"] or match["spaced"]).upper()] if match else None
        rest = _rest_of(match, found is Verdict.WAIT) if match else None
        if rest is None:
            kept.append(_without_misplaced(line) if is_prose else line)
        elif found is Verdict.WAIT:
            verdict, argument = found, rest.strip(_AROUND_AN_ARGUMENT)
            if parts := _REMARK_AFTER_ARGUMENT.fullmatch(argument):
                argument = parts[1]
                kept.append(parts[2])
        else:
            verdict, argument = found, ""
            kept += filter(None, [_without_misplaced(rest)])
    return Reading(verdict, "\n".join(kept).strip(), argument)


def _lines(reply: str) -> Iterator[tuple[str, bool]]:
    """Yield each line, and whether it is outside code and block quotations."""
    fence = ""
    for line in re.split(r"\r\n|\r|\n", reply.removeprefix("\ufeff")):
        if fence:
            yield line, False
            is_closing = line.strip().startswith(fence) and not line.strip().strip(fence[0])
            fence = "" if is_closing else fence
        else:
            fence = match[1] if (match := _FENCE.match(line)) else ""
            yield line, not (fence or _CODE_OR_QUOTATION.match(line))


def _without_misplaced(line: str) -> str:
    """A verdict at the end of a sentence does not count, but a person is not shown it either."""
    return _MISPLACED.sub("", line.rstrip()).rstrip()


def _rest_of(match: re.Match[str], takes_argument: bool) -> str | None:
    """Return what follows the verdict on its line, or None if the line only speaks of the word."""
    before, rest = match["before"], match["rest"]
    for tag in re.findall(_TAG, before):
        rest = rest.replace(tag.replace("<", "</"), "", 1)
    opened = "".join(mark for mark in before.removeprefix("* ") if mark in "*_`")
    is_closed = not opened or rest.startswith(opened[-1])
    is_quoted_alone = any(mark in before for mark in _QUOTE_MARKS)
    if is_quoted_alone and takes_argument and rest[:1] in " :" and rest[-1:] in _CLOSING_MARKS:
        rest, is_quoted_alone = rest[:-1], False
    rest = rest.lstrip(_CLOSING_MARKS)
    if not is_closed:  # Emphasis closes further on.
        rest = rest.replace(opened[::-1], "", 1)
    rest = _LEAD_IN.sub("", rest, count=1).strip()
    if not any(map(str.isalnum, rest)):
        return ""
    is_table_row = "|" in before and rest.startswith("|")
    is_assignment = rest.startswith("=") and not takes_argument
    return None if is_quoted_alone or is_table_row or is_assignment else rest
