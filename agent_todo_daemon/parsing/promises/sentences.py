"""Splits a reply into the sentences that its writer says, and finds a clause's edges."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from agent_todo_daemon.parsing.promises.markdown import Kind, read_lines
from agent_todo_daemon.parsing.promises.quotations import hide_quoted, without_shown_blocks
from agent_todo_daemon.parsing.promises.spelling import fold, pattern

# No rule looks further than this from a promise's first word, which keeps the work linear.
REACH = 240
# A sentence with more openings than twice this is not prose, and only its ends are worth the time.
_OPENINGS_AT_EACH_END = 12

_SENTENCE_END = re.compile(
    r"[。！？；]++[）)]?|[!?;]++(?![A-Za-z0-9=])|…++|(?<=[一-鿿])\.(?=[一-鿿])"
    r"|(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\b[DM]r)(?<!\b[ap]\.m(?=\. [^A-Z]))(?<!etc(?=\. [a-z]))"
    r"(?<!(?:Jan|Feb|Mar|Apr|Aug|Sep|Oct|Nov|Dec)(?=\. \d))\.\)?(?= |$)"
)
CLAUSE_BREAK = pattern(r"[,()—|→]|:(?!\d\d)| --? |(?<=[一-鿿]) (?=[一-鿿])")


class Sentence(NamedTuple):
    """`plain` is `written`, folded and with quotations hidden. Both are empty for a code block."""

    written: str
    plain: str
    kind: Kind
    line: int
    indent: int


class Setting(NamedTuple):
    """The words of a sentence around one place. `head` and `tail` keep within the clause."""

    before: str
    head: str
    tail: str
    after: str


def read_sentences(text: str) -> list[Sentence]:
    lines = without_shown_blocks(read_lines(text))
    sentences = []
    for number, (line, hidden) in enumerate(zip(lines, hide_quoted(lines), strict=False)):
        if line.kind in (Kind.CODE, Kind.QUOTE):
            sentences.append(Sentence("", "", line.kind, number, 0))
        for start, end in _spans(hidden):
            written, plain = line.text[start:end], fold(hidden[start:end])
            sentences.append(Sentence(written, plain, line.kind, number, line.indent))
    return sentences


def _spans(line: str) -> Iterator[tuple[int, int]]:
    start = 0
    for end in (*(stop.end() for stop in _SENTENCE_END.finditer(line)), len(line)):
        if words := line[start:end].lstrip():
            yield end - len(words), end
        start = end


def openings(wanted: re.Pattern[str], plain: str) -> list[re.Match[str]]:
    found = list(wanted.finditer(plain))
    del found[_OPENINGS_AT_EACH_END:-_OPENINGS_AT_EACH_END]
    return found


def setting(plain: str, start: int, end: int) -> Setting:
    before, after = plain[max(0, start - REACH) : start], plain[end : end + REACH]
    head, tail = CLAUSE_BREAK.split(before)[-1], CLAUSE_BREAK.split(after, maxsplit=1)[0]
    return Setting(before, head.lstrip(), tail.rstrip(" .!;…~"), after)
