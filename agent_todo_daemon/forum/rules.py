"""What the forum accepts, and the form in which it keeps it."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

OPEN, CLOSED = "open", "closed"
MENTION, REPLY = "mention", "reply"

LARGEST_ID = 2**63 - 1
LONGEST_LABEL = 200
MOST_TAGS = 100
MOST_SEARCH_WORDS = 10
PAGE_SIZE, LARGEST_PAGE_SIZE = 20, 50

# Unicode's White_Space. A bare `strip()` would take four control codes as well.
_WHITE_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_INTEGER = re.compile(r"([+-]?)0*([0-9]{1,19})")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class Rejection(Exception):
    """A request that the forum refuses. Clients match on `text`, so it is never translated."""

    def __init__(self, status: int, text: str) -> None:
        super().__init__(text)
        self.status = status
        self.text = text


def not_found(thing: str) -> Rejection:
    return Rejection(404, f"{thing} not found")


def trim(text: str) -> str:
    return text.strip(_WHITE_SPACE)


def storable(text: str, field: str) -> str:
    if _UNSTORABLE.search(text):
        raise Rejection(400, f"{field} contains a NUL or is not valid Unicode")
    return text


def short(text: str, field: str) -> str:
    """Keep a value small enough for an index."""
    if len(text) > LONGEST_LABEL:
        raise Rejection(400, f"{field} is longer than {LONGEST_LABEL} characters")
    return text


def fits_an_id(number: int) -> bool:
    return -LARGEST_ID - 1 <= number <= LARGEST_ID


def integer(text: str) -> int | None:
    """Read a signed decimal of 64 bits."""
    found = _INTEGER.fullmatch(text)
    return number if found and fits_an_id(number := int(found[1] + found[2])) else None


def parse_id(text: str) -> int:
    if (number := integer(text)) is None:
        raise Rejection(400, "invalid id")
    return number


def tag_name(text: str) -> str:
    # Letter by letter, as 1.0.4 does it: `lower()` treats a final sigma and İ differently.
    return "".join(letter.lower()[0] for letter in trim(text))


def tag_names(texts: Iterable[str]) -> list[str]:
    names = [short(name, "tag") for name in dict.fromkeys(map(tag_name, texts)) if name]
    if len(names) > MOST_TAGS:
        raise Rejection(400, f"more than {MOST_TAGS} tags")
    return names


def page_window(page: int, limit: int) -> tuple[int, int]:
    """Return how many topics to skip, and how many to give."""
    size = limit if 1 <= limit <= LARGEST_PAGE_SIZE else PAGE_SIZE
    return min((max(page, 1) - 1) * size, LARGEST_ID - size), size


def fold(text: str) -> str:
    """Return the form in which search compares text, whatever the database's locale."""
    return unicodedata.normalize("NFKC", text).casefold()
