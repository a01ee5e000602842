"""Splits a reply into the sentences that its writer says."""

from __future__ import annotations

import re
from typing import NamedTuple

from agent_todo_daemon.parsing.promises.cues import fold
from agent_todo_daemon.parsing.promises.markdown import Kind, read_lines
from agent_todo_daemon.parsing.promises.quotations import hide_quoted, without_shown_blocks

_SENTENCE_END = re.compile(
    r"[。！？；]++[）)]?|[!?;]++(?![A-Za-z0-9=])\)?|…++|(?<=[^\x00-\x7f])\.(?=[^\x00-\x7f])"
    r"|(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\b[DM]r)(?<!\b[ap]\.m(?=\. [^A-Z]))(?<!etc(?=\. [a-z]))"
    r"(?<!(?:Jan|Feb|Mar|Apr|Aug|Sep|Oct|Nov|Dec)(?=\. \d))\.\)?(?= |$)"
)
# A longer sentence is not prose. It is read in pieces, which keeps every rule's work linear.
_PIECE = re.compile(r"\S.{0,599}$|\S.{300,599}[,， ]|\S.{599}")


class Sentence(NamedTuple):
    """A sentence. `plain` is `written`, folded and with quotations hidden. Code has neither."""

    written: str
    plain: str
    kind: Kind
    line: int
    indent: int


def read_sentences(text: str) -> list[Sentence]:
    lines = without_shown_blocks(read_lines(text))
    sentences = []
    for number, (line, hidden) in enumerate(zip(lines, hide_quoted(lines), strict=False)):
        if line.kind in (Kind.CODE, Kind.QUOTE):
            sentences.append(Sentence("", "", line.kind, number, 0))
        start = 0
        for end in (*(stop.end() for stop in _SENTENCE_END.finditer(hidden)), len(hidden)):
            for piece in _PIECE.finditer(hidden, start, end):
                if any(map(str.isalnum, piece[0])):
                    written, plain = line.text[slice(*piece.span())], fold(piece[0])
                    sentences.append(Sentence(written, plain, line.kind, number, line.indent))
            start = end
    return sentences
