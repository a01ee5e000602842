"""Finds the stretches of a sentence that are made of time phrases."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from agent_todo_daemon.parsing.repeats import words as repeat_words
from agent_todo_daemon.parsing.times.grammar import Found, longest, rules_for
from agent_todo_daemon.parsing.times.reading import Rule, refuse

_EVENTS = (
    r"meeting|call|appointment|stand-?up|demo|flight|train|class|interview|session|review|sync"
    r"|deadline|launch|release|talk|presentation|webinar|event|dinner|lesson|game|match|1:1|slot"
)
# What a time may be counted from. It belongs to a mention only after "before", "by" or "after".
EVENT = Rule(
    rf"(?:'s )?(?:(?!(?:and|to|for|of|with|i)\b)[a-z]+ ){{0,2}}?(?:{_EVENTS})(?: starts| begins)?"
    r"|[一-鿿]{0,2}?(?:会议|[开例周晨早]会|(?<=的)会|课|航班|起飞|出发|面试|发布|上线|活动|扣费|到期)"
    r"(?:开始|结束)?(?=[之以]?[前后])"
)
_LEADS_TO_EVENT = re.compile(
    r"(?:before|ahead of|prior to|by|after) (?:your|our|my|their|the|\S+'s)"
    r"|(?:before|ahead of|prior to|by|after) \S+$"
)
_LEADS_TO_A_THING = re.compile(
    rf"(?:of|on|in|at|to|from|about) (?:[a-z]+'s|(?:the|your|our) \S+ (?:{_EVENTS}|report)\b)"
)
_DAY_OF_A_THING = re.compile(r"\bfor (?:\w+day|tomorrow|next \w+) $")
_ONLY_IN_SENTENCES = (
    Rule(r"your|our|my|their|ahead of|prior to"),
    Rule(r"or|或者?|(?<=点)多|(?<=天)或", refuse),
    # Times that cannot be read for sure.
    Rule(
        r"(?:a few|few|several|some) (?:more )?(?:minutes|mins|hours|days|weeks|months)"
        r"|(?<=in )(?:a (?:little )?while|the coming (?:days|weeks))"
        r"|(?:the )?next (?:few \w+|sprint|quarter)"
        r"|the night before|过一会儿?|this sprint|top of the hour|overnight|mid-?week"
        r"|(?:(?<=after )|(?<=before )|(?<=by )|(?<=at )|(?<=over ))"
        r"(?:lunch|breakfast|dinner|bedtime|dawn|sunrise|sunset|the holidays?|christmas|easter)"
        r"|late(?: in)?(?= next | tomorrow)|(?<=at )[0-2]\d[0-5]\d ?(?:hours|hrs)"
        r"|过?十?几十?个?(?:分钟|小时|天|周|星期|月)[之以]?[后内]|[过这]几天|这两天|过一?[阵段]|改天"
        r"|(?:[早午晚中]饭|[早午晚]餐|午休|睡觉?|上班|天亮|春节|国庆|元旦|假期|[节年饭])[之以]?[前后]"
        r"|[下这本]个?(?:季度|迭代)|(?:农历|阴历)",
        refuse,
    ),
)
_WORD = re.compile(r"[#$]?[a-z0-9_]+(?:[-./_:@][a-z0-9_]+)*|.", re.DOTALL)
_ENDS_A_MENTION = re.compile(r"(?:right )?now|现在|马上|立即|立刻|完成|due|deadline:?")
_ONLY_JOINS = re.compile(r"[-~]|to|through|thru|and|or|或者?|至|和|与|及|after|[之以]?后")
_STAYS_AT_THE_END = re.compile(r"[之以]?[前内后]|之?间|为止|at the latest|.* time|.*时间")
_OPENS_A_LIMIT = ("by", "before", "within", "no later than", "not later than")


class Mention(NamedTuple):
    """Time phrases that follow one another, with the small words that lead in."""

    phrases: list[Found]
    head: str  # The sentence before it.
    text: str
    tail: str
    core: str  # `text` from the first phrase that states something.

    @property
    def is_repeat(self) -> bool:
        return _repeats(self.phrases)

    @property
    def places(self) -> range:
        return range(len(self.head), len(self.head) + len(self.text))

    @property
    def lead(self) -> str:
        return self.text.removesuffix(self.core)


def mentions(plain: str) -> list[Mention]:
    """Return the mentions in order. The words of a repeat count only beside one like "every"."""
    rules = (*rules_for(plain), *_ONLY_IN_SENTENCES)
    repeats = []
    if repeat_words.MAY_REPEAT.search(plain):
        repeats = [m for m in _scan(plain, (*repeat_words.RULES, *rules)) if m.is_repeat]
    taken = {place for mention in repeats for place in mention.places}
    single = [mention for mention in _scan(plain, rules) if taken.isdisjoint(mention.places)]
    return sorted(repeats + single, key=lambda mention: len(mention.head))


def _scan(plain: str, rules: tuple[Rule, ...]) -> Iterator[Mention]:
    phrases: list[Found] = []
    place = 0
    while place < len(plain):
        found = longest(plain, place, rules) or _event(plain, place, phrases)
        if found and _ENDS_A_MENTION.fullmatch(found[1][0]):
            place = found[1].end()
            found = None
        elif not found and (word := _WORD.match(plain, place)):
            place = word.end()
        if not found or _begins_another(found[1], phrases):
            yield from _trimmed(plain, phrases)
            phrases = []
        if found:
            phrases.append(found)
            place = found[1].end()
    yield from _trimmed(plain, phrases)


def _repeats(phrases: list[Found]) -> bool:
    return any(rule in repeat_words.REPEATING for rule, _ in phrases)


def _said(phrases: list[Found]) -> str:
    return "".join(match[0] for _, match in phrases[-20:])


def _event(plain: str, place: int, phrases: list[Found]) -> Found | None:
    match = EVENT.pattern.match(plain, place)
    is_new = not any(rule is EVENT for rule, _ in phrases)
    if not (match and is_new and phrases):
        return None
    is_led_to = not match[0].isascii() or _LEADS_TO_EVENT.search(_said(phrases))
    return (EVENT, match) if is_led_to else None


def _begins_another(match: re.Match[str], phrases: list[Found]) -> bool:
    if _LEADS_TO_A_THING.match(match.string, match.start()):
        return not _LEADS_TO_EVENT.search(_said(phrases))
    if match[0] in ("today", "tonight", "tomorrow", "this"):
        return bool(_DAY_OF_A_THING.search(match.string[: match.start()][-30:]))
    if match[0] == ",":
        return not match.string[match.end() : match.end() + 1].isascii()
    if match[0] == "and":
        return not (_repeats(phrases) or any(said[0] == "between" for _, said in phrases))
    return match[0] in _OPENS_A_LIMIT and not _repeats(phrases)


def _trimmed(plain: str, phrases: list[Found]) -> Iterator[Mention]:
    stating = [
        place
        for place, (rule, match) in enumerate(phrases)
        if rule is EVENT or (rule.action and not _ONLY_JOINS.fullmatch(match[0]))
    ]
    if not stating:
        return
    first, last = stating[0], stating[-1]
    core = phrases[first][1].start()
    while first and not re.fullmatch(
        r"[,()、]| - |and|or|[-和与及或至的]", phrases[first - 1][1][0]
    ):
        first -= 1
    while phrases[first][1][0] == " ":
        first += 1
    for place in range(last + 1, len(phrases)):
        if _STAYS_AT_THE_END.fullmatch(phrases[place][1][0]):
            last = place
        elif phrases[place][1][0] not in (" ", ")", "左右"):
            break
    start, end = phrases[first][1].start(), phrases[last][1].end()
    kept = phrases[first : last + 1]
    yield Mention(kept, plain[:start], plain[start:end], plain[end:], plain[core:end])
