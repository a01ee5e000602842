"""What a search asks for: words, "phrases", tag:NAME and author:NAME."""

from __future__ import annotations

import re
from dataclasses import dataclass

from agent_todo_daemon.forum.rules import MOST_SEARCH_WORDS, Rejection, fold, short

TAG, AUTHOR = "tag", "author"

_FIELDS = {"tag": TAG, "标签": TAG, "author": AUTHOR, "from": AUTHOR, "作者": AUTHOR}
# Quotes count only round whole words, so that `"status":"ok"` is found as it is written.
_TERM = re.compile(rf'(?:({"|".join(_FIELDS)}):)?(?:["“「]([^"“”「」]+)["”」](?!\S)|(\S+))')


@dataclass(frozen=True)
class Term:
    """One word or phrase of a search.

    `text` is what to find in posts. With a `field`, it is used only if nothing has `name`.
    """

    text: str
    field: str = ""
    name: str = ""


def search_terms(query: str) -> list[Term]:
    terms = []
    for field, phrase, word in _TERM.findall(fold(short(query, "q"))):
        value = word or " ".join(phrase.split())
        if field:
            terms.append(Term(f"{field}:{value}", _FIELDS[field], value))
        elif value:
            terms.append(Term(value))
    if len(terms := list(dict.fromkeys(terms))) > MOST_SEARCH_WORDS:
        raise Rejection(400, f"q has more than {MOST_SEARCH_WORDS} words")
    return terms
