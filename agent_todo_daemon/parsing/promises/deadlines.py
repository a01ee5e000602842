"""Picks the time that belongs to a promise, out of all those that a sentence may name."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.parsing.promises.chinese_words import ADVERB, COVERB, MODAL, WORK_VERB
from agent_todo_daemon.parsing.promises.sentences import REACH, Sentence, Setting, setting
from agent_todo_daemon.parsing.promises.spelling import pattern
from agent_todo_daemon.parsing.promises.time_phrases import CHINESE_TIME, ENGLISH_TIME
from agent_todo_daemon.parsing.times import parse_deadline


class Deadline(NamedTuple):
    moment: datetime
    phrase: str


_TIME = pattern(ENGLISH_TIME, CHINESE_TIME)
_SETS_A_LIMIT = pattern(r"^(?:by|before|no later than|within) |[前内]$")
_PART_OF_SOMETHING_ELSE_BEFORE = pattern(
    r"\b(?:from|since|last|past|of|for|about|to|(?<!give me )until|till|after|every|each|the|"
    r"an?|our|your|my|"
    r"their|than|between|not|dated) $",
    r"\b(?:reported|filed|opened|raised|mentioned|discussed|scheduled|planned|due|found|seen) $",
    r"\b(?:for|about|from|at|in|of) (?:the|our|your) (?:\w+ )?"
    r"(?:meeting|call|demo|incident|outage|launch|talk|review|session|failure|crash) $",
    r"(?:从|自|[改推迟延挪调约设][到至成为]|定在|关于|不是|上个?)$",
)
_PART_OF_SOMETHING_ELSE_AFTER = pattern(
    r"'s|-\w| ?[那这]?[的次场份个条批版]| ?(?:之?后|以来|起)",
    r" (?:meeting|release|call|demo|standup|run|build|incident|outage)\b(?! ?[一-鿿])",
    r"(?:要|你|他|她)?[^,把给]{1,4}的(?:那|问题|错|事|会|需求|内容|数据)",
)
_HAS_ANOTHER_SUBJECT = pattern(
    r"\b(?:because|since|which|who|why|when|once|after|until|as soon as|before|so that|"
    r"(?<!see to it )(?<!sure )that|what)"
    r" (?!i\b|i')(?:\w+ ){0,4}(?:\w+ed|is|are|was|were|broke|came|went|ran|sent|\w{2,}[^s\W]s)\b"
    r"(?!.*\b(?:and|then|i)\b)",
    r"\b(?:you|he|she|they|we) (?:\w+ed|can|sent|saw|found|made|wrote|said|are|were)\b"
    r"(?!.*\b(?:and|then|i)\b)",
    r"^(?:but |and |so |as )?(?:the|he|she|they|we|you|please)\b(?!'ll have| will have)(?!.*\bi\b)",
    r"^(?:因为|由于|毕竟|方便|以便|免得|你|他|她|请|客户|会议)(?!.*我)",
)
_DELIVERS = pattern(rf"(?: ?(?:{ADVERB}|{MODAL}|可以|左右))* ?(?:{WORK_VERB}|{COVERB}|我|$)")
_ONLY_LEADS_IN = pattern(r"(?:and |so |then |but |first thing |那|最[晚迟]|预计)?$")
_GIVES_THE_DATE = pattern(
    r"(?:eta|give me|fix by|expect|due|deadline|target|aiming|done|ready|"
    r"(?:it |that |this )?(?:should|will) be "
    r"(?:done|ready|up|in|out|finished)|it'll be|you(?:'ll| will| should) have|should have)\b",
    r"预计|最[晚迟]|截止|争取|大概",
    rf"(?:{ENGLISH_TIME})(?: at the latest)?[.!]?$",
    rf"{CHINESE_TIME}(?:就|能|可以)?(?:[.!]?$|给|发|交|完成|搞定|出|提)",
)


def deadline_within(sentence: Sentence, start: int, now: datetime) -> Deadline | None:
    """Return the deadline of the promise that begins at `start`. "By Friday" beats "today"."""
    phrases = sorted(
        _own_times(sentence.plain, start),
        key=lambda span: not _SETS_A_LIMIT.search(sentence.plain[slice(*span)]),
    )
    for first, last in phrases:
        moment = _moment(sentence.plain[first:last], now)
        if moment and moment.timestamp() > now.timestamp():
            return Deadline(moment, sentence.written[first:last])
    return None


def deadline_beside(sentence: Sentence, now: datetime) -> Deadline | None:
    """Return the time in a sentence that only dates the promise before it, as "ETA Friday" does."""
    return deadline_within(sentence, 0, now) if _GIVES_THE_DATE.match(sentence.plain) else None


def _own_times(plain: str, start: int) -> Iterator[tuple[int, int]]:
    for found in _TIME.finditer(plain, max(0, start - REACH), start + REACH):
        around = setting(plain, *found.span())
        if _PART_OF_SOMETHING_ELSE_AFTER.match(around.after):
            continue
        has_preposition = _SETS_A_LIMIT.search(found[0]) and found[0].isascii()
        if not has_preposition and _PART_OF_SOMETHING_ELSE_BEFORE.search(around.head[-60:]):
            continue
        if found.start() < start:
            is_own = _leads_the_promise(around, plain[found.end() : start])
        else:
            is_own = _follows_the_promise(around, plain[start : found.start()], found[0])
        if is_own:
            yield found.span()


def _leads_the_promise(around: Setting, between: str) -> bool:
    if between.strip(" ,"):
        return False
    is_chinese_topic = not between and around.after.startswith("我")
    return is_chinese_topic or bool(_ONLY_LEADS_IN.match(around.head))


def _follows_the_promise(around: Setting, between: str, phrase: str) -> bool:
    is_same_clause = len(between) <= len(around.head) + 1
    if _HAS_ANOTHER_SUBJECT.search(between if is_same_clause else around.head):
        return (is_same_clause and phrase.startswith("by ")) or between.startswith("you")
    return phrase.isascii() or bool(_DELIVERS.match(around.tail)) or is_same_clause


_ROUNDABOUT = pattern(r"about |the next (?=\d|\w+ )")
_THE_HOUR = pattern(r"the (?:next )?hour")


def _moment(phrase: str, now: datetime) -> datetime | None:
    try:
        return parse_deadline(_ROUNDABOUT.sub("", _THE_HOUR.sub("an hour", phrase)), now)
    except Refused:
        return None
