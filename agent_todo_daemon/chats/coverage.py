"""Telling whether a promise only says again what an earlier task or job is for.

A doubtful one counts as new: its run sees what was said since, and can drop it.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from agent_todo_daemon.parsing.promises import Promise

_SAME_TIME = timedelta(minutes=2)
_SHARE = 0.75
_MONTH = "(?:january|february|march|april|may|june|july|august|(?:septem|octo|novem|decem)ber)"
# What promises, and questions after them, have in common whatever they are about.
_COMMON = re.compile(
    r"\b(?:at [\d:]+(?: ?[ap]m)?|\d+ ?[ap]m|(?:\d+|an?|one) ?(?:sec|min|hour|day)\w*|\d+:\d+"
    r"|[a-z]{1,2}|the|and|you|your|will|i['’]\w+|\w+['’]s|get|back|let|know|tell|ping|remind\w*"
    r"|report|update|when|once|soon|then|that|this|with|about|for|again|still|sure|okay|yes|just"
    r"|please|thanks?|any|news|how|going|are|yet|done|finish\w*|every|tomorrow"
    r"|today|tonight|morning|afternoon|evening|noon|next|week|month|utc|gmt|\d{4}-\d\d-\d\d"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day|\d+(?:st|nd|rd|th)"
    rf"|\d{{1,2}} {_MONTH}|{_MONTH}(?: \d{{1,2}})?)\b"
    r"|[\d一二两兩三四五六七八九十半]+(?:点|點|分钟|分鐘|小时|小時)后?"
    r"|[今明后後][天晚早]|[上下中]午|[早晚]上|(?:周|週|星期)[一二三四五六日天]|\d+[月日号號]"
    r"|告[诉訴]|提醒|通知|[谢謝]+|[我你您会會的了再就好吗嗎呢]"
)


@dataclass(frozen=True)
class Earlier:
    """An open task, or a job of OpenClaw's. `at` is when it starts, if that is still ahead."""

    text: str
    at: datetime | None = None
    repeats: bool = False


def is_covered(promise: Promise, request: str, start: datetime | None, earlier: Earlier) -> bool:
    """`start` is the time that the promise names, or the first of its series."""
    if start:
        is_in_time = earlier.at is not None and abs(earlier.at - start) <= _SAME_TIME
    else:
        is_in_time = earlier.at is None or promise.waits_for_event or promise.is_time_unclear
    if not is_in_time or (promise.repeat and not earlier.repeats):
        return False
    subject = _subject(promise.sentence)
    if len(subject) < 2:  # "I'll remind you at nine" is about whatever was asked.
        subject |= _subject(request)
    return _is_within(subject, earlier.text) if subject else bool(start or promise.waits_for_event)


def is_apart(promise: Promise, start: datetime, others: list[Earlier]) -> bool:
    """Tell whether a promise has a subject and a time of its own, which none of the others has."""
    subject = _subject(promise.sentence)
    return bool(subject) and not any(
        subject & _subject(other.text) or (other.at and abs(other.at - start) <= _SAME_TIME)
        for other in others
    )


def says_again(sentence: str, earlier: str) -> bool:
    subject = _subject(sentence)
    return _is_within(subject, earlier) if subject else not _subject(earlier)


def _is_within(subject: set[str], text: str) -> bool:
    new = subject - _subject(text)
    has_new_number = any(character.isdigit() for word in new for character in word)
    return not has_new_number and len(new) <= (1 - _SHARE) * len(subject)


def _subject(text: str) -> set[str]:
    """Return the stems of the words that say what a text is about. Chinese goes by character."""
    words = re.findall(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+", _COMMON.sub(" ", text.lower()))
    return {re.sub(r"(?<=\w{3})(?:ing|ed|s)$", "", word) for word in words}
