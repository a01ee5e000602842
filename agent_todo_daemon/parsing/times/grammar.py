"""Splits a time into phrases, in any order, and gathers the facts that they state."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.parsing.times import chinese, english, numeric, zones
from agent_todo_daemon.parsing.times.reading import Reading, Rule
from agent_todo_daemon.parsing.times.spelling import normalise

Found = tuple[Rule, re.Match[str]]

_JOINS_A_RANGE = re.compile(r" ?[-~] ?|to|through|thru|and|until|till?|到|至")


def rules_for(plain: str) -> tuple[Rule, ...]:
    return (
        *numeric.RULES,
        *(english.RULES if re.search(r"[a-z@~]", plain) else ()),
        *(chinese.RULES if re.search("[一-鿿]", plain) else ()),
        *zones.rules_for(plain),
    )


def longest(plain: str, place: int, rules: Sequence[Rule]) -> Found | None:
    """Return the longest phrase that begins at this place, or the first of equals."""
    found = [(rule, match) for rule in rules if (match := rule.pattern.match(plain, place))]
    return max(found, key=lambda candidate: candidate[1].end(), default=None)


def read(text: str, now: datetime, *, shown: str = "") -> Reading:
    """Read a text that is a time and nothing else. No word may be left over.

    `shown` is what a refusal quotes, if the text is only a part of what was typed.
    """
    plain = normalise(text)
    text = shown or text
    rules = rules_for(plain)
    phrases = []
    place = 0
    while place < len(plain):
        if not (found := longest(plain, place, rules)):
            raise Reading(text, now).not_a_time()
        phrases.append(found)
        place = found[1].end()
    return gather(phrases, text, now)


def gather(phrases: Sequence[Found], text: str, now: datetime) -> Reading:
    """Return what the phrases say: a range if they have two ends of one kind, else one time."""
    for place, (_, match) in enumerate(phrases):
        if _JOINS_A_RANGE.fullmatch(match[0]):
            with suppress(Refused):
                start = _facts(phrases[:place], text, now)
                end = _facts(phrases[place + 1 :], text, now)
                if start.is_of_a_kind_with(end) and not (start.end or end.end):
                    start.end = end
                    return start
    return _facts(phrases, text, now)


def _facts(phrases: Sequence[Found], text: str, now: datetime) -> Reading:
    reading = Reading(text, now)
    for rule, match in phrases:
        if rule.action:
            try:
                rule.action(reading, match)
            except ValueError:
                raise reading.not_a_time() from None
    return reading
