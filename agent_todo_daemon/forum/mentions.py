"""Which members a text mentions."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from agent_todo_daemon.forum.rules import trim

# The scripts that put no space after a name: Chinese, Japanese and, before a particle, Korean.
UNSPACED = "\u2e80-\u2fd5\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U000323af"

# `\w` covers letters, numbers and `_`. The ranges add the Han characters that are neither.
_NAME_CHARACTER = r"[\w\-\u2e80-\u2fd5\U00016fe2\U00016ff0\U00016ff1]"
_MENTION = re.compile(rf"@({_NAME_CHARACTER}+)")

# Left where a wrapper was, so that the word before it does not become part of an address.
_GAP = "\0"
_WRAPPED = [
    re.compile(rf"{wrapper}{_GAP}?(@{_NAME_CHARACTER}+){wrapper}")
    for wrapper in (r"\*\*", "__", "`")
]

_FULL_ADDRESS = re.compile(r"(?<=[\w+-])[@＠][A-Za-z0-9-]+\.[A-Za-z0-9]")
# Only ASCII counts here: Chinese puts no space before a mention.
_LOGIN_AT_HOST = re.compile(r"(?<=[A-Za-z0-9])[@＠][A-Za-z0-9]")

_AT_SIGN = re.compile("[@＠]")
_NAME = re.compile(f"{_NAME_CHARACTER}+")
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")
_NAME_GOES_ON = re.compile(rf"[-_]{{0,3}}[^\W_{UNSPACED}]|[\u0300-\u036f]")
_PACKAGE = re.compile(r"[A-Za-z0-9_.-]{1,214}/[A-Za-z0-9]")
_CODE_OR_LINK = re.compile(
    r"^[ >]*(```|~~~)[^`\n]*$(?s:.*?)(?:^[ >]*\1|\Z)"
    r"|(?:\A|\n\n)(?:(?: {4}|\t)(?![ \t]*(?:[-*+]|[0-9]+\.) ).*\n?)+"
    r"|`+[^`\n]*`+"
    r"|\[[^\[\]\n]*\]\([^()\[\s]*\)"
    r"|://[!-~]*",
    re.MULTILINE,
)


class Mention(NamedTuple):
    """One @name in a text.

    `text[start:end]` is the mention with its `@`. `member` is None if it names nobody.
    """

    start: int
    end: int
    typed: str
    member: str | None


class Roster:
    """Members' names, to be found in a text however people type them."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = set(names) - {""}
        self._spellings: dict[str, list[str]] = defaultdict(list)
        for name in self._names:
            self._spellings[_loosely(name)].append(name)
        self._sorted = sorted(self._spellings)

    def member_called(self, typed: str) -> str | None:
        """The exact name wins. One that fits two members equally well names neither."""
        if typed in self._names:
            return typed
        fitting = self._spellings.get(_loosely(typed), [])
        return fitting[0] if len(fitting) == 1 else None

    def members_listed(self, entries: Iterable[str]) -> list[tuple[str, str | None]]:
        """Read a topic's `mentions`. Return each name as typed, with its member."""
        typed = (trim(entry[1:] if _AT_SIGN.match(entry) else entry) for entry in entries)
        return [(name, self.member_called(name)) for name in typed if name]

    def mentions_in(self, text: str) -> Iterator[Mention]:
        """In code, a link or a package's name only an exact name counts, as it does in 1.0.4."""
        edges = [edge for found in _CODE_OR_LINK.finditer(text) for edge in found.span()]
        end = -1
        for sign in _AT_SIGN.finditer(text):
            at, start = sign.span()
            if at < end or _is_in_an_address(text, at, end):
                continue
            word = found[0] if (found := _NAME.match(text, start)) else ""
            if bisect_right(edges, at) % 2 or _PACKAGE.match(text, start):
                typed = word if sign[0] == "@" and word in self._names else ""
            else:
                typed = self._longest_name_at(text, start) or word
            if typed:
                end = start + len(typed)
                yield Mention(at, end, typed, self.member_called(typed))

    def _longest_name_at(self, text: str, start: int) -> str:
        longest = ""
        for end in range(start + 1, len(text) + 1):
            so_far = _loosely(text[start:end])
            place = bisect_left(self._sorted, so_far)
            if place == len(self._sorted) or not self._sorted[place].startswith(so_far):
                break
            may_end = _IS_UNSPACED.match(text, end - 1) or not _NAME_GOES_ON.match(text, end)
            if may_end and so_far in self._spellings:
                longest = text[start:end]
        return longest


def _loosely(name: str) -> str:
    return unicodedata.normalize("NFKD", name).casefold()


def _is_in_an_address(text: str, at: int, end_of_last_mention: int) -> bool:
    is_login = at != end_of_last_mention and _LOGIN_AT_HOST.match(text, at)
    return bool(is_login or _FULL_ADDRESS.match(text, at))


def mentioned_names(text: str) -> list[str]:
    """Return the names as 1.0.4 reads them, less addresses: each once, in order of appearance."""
    for wrapped in _WRAPPED:
        text = wrapped.sub(rf"{_GAP}\1", text)
    names = []
    end_of_last = -1
    for found in _MENTION.finditer(text):
        if not _is_in_an_address(text, found.start(), end_of_last):
            names.append(found[1])
            end_of_last = found.end()
    return list(dict.fromkeys(names))
