"""Reads the layout of a reply: which lines are prose, and which of those are items of a list."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple


class Kind(Enum):
    """What a line of Markdown is."""

    PROSE = auto()
    ITEM = auto()
    HEADING = auto()
    BLANK = auto()
    RULE = auto()
    CODE = auto()
    QUOTE = auto()


class Line(NamedTuple):
    """One line of a reply, without its Markdown marks."""

    kind: Kind
    text: str = ""
    indent: int = 0


_CODE_INDENT = 4
# A shorter line was ended by its writer, and not by wrapping.
_WRAPPED_LENGTH = 50

_NOT_PROSE_ELEMENT = re.compile(
    r"<(pre|blockquote|think|thinking)\b[^<>]*+>.*?(?:</\1>|\Z)|<!--.*?(?:-->|\Z)", re.S | re.I
)
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\u200b\u2060\ufeff]")
_FENCE = re.compile(r"`{3,}+(?!.*`)|~{3,}+")
_RULE = re.compile(r"[-*_=─—]{3,}+")
_ITEM_MARK = re.compile(
    r"(?:[-*+] |[•·▪] ?|\d{1,3}[.)](?!\d) ?|\d{1,3}[、）．] ?|[(（]\d{1,3}[)）] ?|[①-⑩] ?)"
    r"(?:\[ \] )?"
)
_HEADING_MARK = re.compile(r"#{1,6} ")
_NOT_SAID_NOW = re.compile(r"[>＞]|\$ |// ")
_TICKED = ("[x] ", "[X] ", "✅")
_CODE_OR_EMPHASIS = re.compile(
    r"(`[^`]++`)|~~[^~]++~~|\*\*(?![/ ]\*)"
    r"|(?<![\w*])\*(?![ .])([^*]++)(?<! )\*(?!\w)"
    r"|(?<!\w)_{1,2}(?! )([^_]++)_{1,2}(?!\.?\w)",
    re.ASCII,
)


def read_lines(text: str) -> list[Line]:
    """Return the lines without their marks. Wrapped ones are joined; code and quotes are empty."""
    groups: list[list[Line]] = []
    for line in _classified(_NOT_PROSE_ELEMENT.sub("\n>\n\n", _INVISIBLE.sub("", text))):
        if groups and _continues(groups[-1][-1], line):
            groups[-1].append(line)
        else:
            groups.append([line])
    return [
        group[0]._replace(text=_without_emphasis(" ".join(line.text for line in group)))
        for group in groups
    ]


def _classified(text: str) -> Iterator[Line]:
    fence = ""
    list_indent: int | None = None
    for raw in text.expandtabs(_CODE_INDENT).splitlines():
        words = " ".join(raw.split())
        indent = len(raw) - len(raw.lstrip(" "))
        mark = _ITEM_MARK.match(words)
        content = words[mark.end() :] if mark else words
        if fence:
            if words.startswith(fence) and not words.strip(fence[0]):
                fence = ""
        elif not words:
            yield Line(Kind.BLANK)
        elif opening := _FENCE.match(content):
            fence = opening[0]
            yield Line(Kind.CODE)
        elif indent >= _CODE_INDENT + (list_indent or 0):
            yield Line(Kind.CODE)
        elif _NOT_SAID_NOW.match(content):
            yield Line(Kind.QUOTE)
        elif _RULE.fullmatch(words):
            yield Line(Kind.RULE)
        elif mark:
            list_indent = indent + mark.end()
            yield Line(Kind.ITEM, "" if content.startswith(_TICKED) else content, indent)
        else:
            list_indent = list_indent if indent else None
            if heading := _HEADING_MARK.match(words):
                yield Line(Kind.HEADING, words[heading.end() :])
            else:
                yield Line(Kind.PROSE, words, indent)


def _continues(last: Line, line: Line) -> bool:
    if last.kind not in (Kind.PROSE, Kind.ITEM) or line.kind is not Kind.PROSE:
        return False
    is_cut_short = len(last.text) >= _WRAPPED_LENGTH and last.text[-1].isalnum()
    return last.text.endswith((",", "，")) or (is_cut_short and line.text[0].islower())


def _without_emphasis(text: str) -> str:
    # Struck-out words go too: the writer took them back.
    return _CODE_OR_EMPHASIS.sub(lambda found: found[1] or found[2] or found[3] or "", text).strip()
