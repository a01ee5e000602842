"""The phrases of a repeat, in English and Chinese. Its times of day are left to `times`."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from re import Match

from agent_todo_daemon.parsing.times.durations import (
    CHINESE_SPAN,
    ENGLISH_SPAN,
    Span,
    add_up,
    amount_of,
)
from agent_todo_daemon.parsing.times.english import MONTHS
from agent_todo_daemon.parsing.times.reading import Rule, refuse
from agent_todo_daemon.parsing.times.spelling import CHINESE_NUMBER, whole_number

WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


@dataclass
class Repeat:
    """What the words say. Monday is weekday 0, and days of the month are spelt as in cron."""

    every: Span | None = None
    is_quarterly: bool = False
    counts_from_done: bool = False
    times_a_period: int | None = None
    minute: int | None = None
    weekdays: set[int] = field(default_factory=set)
    left_out: set[int] = field(default_factory=set)
    nth_weekdays: list[tuple[int, int]] = field(default_factory=list)  # The last is number -1.
    days: list[str] = field(default_factory=list)
    months: set[int] = field(default_factory=set)

    def learn_every(self, span: Span) -> None:
        # In 每天9点到18点每小时 the day adds nothing to the hour.
        if self.every and self.every.seconds and span == Span(days=1):
            return
        is_finer = self.every == Span(days=1) and span.seconds
        if (self.every not in (None, span) and not is_finer) or span == Span():
            raise ValueError(span)
        self.every = span


_ORDINALS = {
    name: number
    for number, names in {
        1: "first 1st",
        2: "second 2nd other alternate",
        3: "third 3rd",
        4: "fourth 4th",
        5: "fifth 5th",
        -1: "last",
    }.items()
    for name in names.split()
}
_ADVERBS = {
    "hourly": "1h",
    "half-hourly": "30m",
    "daily": "1d",
    "everyday": "1d",
    "weekly": "1w",
    "biweekly": "2w",
    "bi-weekly": "2w",
    "fortnightly": "2w",
    "monthly": "1mo",
    "yearly": "1y",
    "annually": "1y",
    "天天": "1d",
    "隔天": "2d",
    "隔日": "2d",
}
_NTH = "first|second|third|fourth|fifth|last|1st|2nd|3rd|4th|5th"
_UNIT = "second|minute|min|hour|day|week|fortnight|month|year"
_DAY = r"(?:mon|tues?|wed(?:nes|s)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?s?"
_DAYS = (
    rf"(?:{_DAY}(?:(?: ?[-~] ?| (?:to|through|thru|till?|until) ){_DAY})?"
    r"|(?:week|work ?|business |working )days?|weekends?(?: days?)?)"
)
_MONTH = "|".join((*MONTHS, "sept", *(name[:3] for name in MONTHS)))
_OF_THE_MONTH = r"(?: (?:of|in)(?: (?:the |a )?month|(?= e[va])))"
_DONE = (
    r"after (?:(?:it(?: is|'s| was)|i'm|being|each|the (?:last|previous)(?: one| run)?(?: is)?)"
    r" |last )?"
    r"(?:done|complet(?:ion|ed|ing)|finish(?:ed|es|ing)?)|after the (?:last|previous) (?:one|run)"
)
_WEEK = "(?:周|星期|礼拜)"
_ZH_DAY = r"(?:[一二三四五六日天](?!点)|[1-7](?![\d:点]))"
_ZH_DAYS = (
    rf"(?:{_WEEK}(?!一次){_ZH_DAY}(?:[-~到至]{_WEEK}?{_ZH_DAY}|(?:[、,和]?(?!一次|一早){_ZH_DAY}){{0,6}})"
    r"|工作[日天]|平日|周末|双休日)"
)
_ZH_UNIT = rf"个?(?:秒钟?|分钟|小时|钟头|[天日月年]|{_WEEK})"
_ZH_LENGTH = rf"(?:(?P<span>{CHINESE_SPAN}))"


def _weekdays(text: str) -> set[int]:
    if re.search("weekend|周末|双休", text):
        return {5, 6}
    if re.search("week|work|business|工作|平日", text):
        return set(range(5))
    named = [WEEKDAYS.index(name) for name in re.findall(rf"\b({'|'.join(WEEKDAYS)})", text)] or [
        min("一二三四五六日天".find(name), 6) if not name.isascii() else int(name) - 1
        for name in re.findall("[一二三四五六日天1-7]", text)
    ]
    if len(named) == 2 and (text.isascii() or re.search("[-~到至]", text)):
        return {(named[0] + step) % 7 for step in range((named[1] - named[0]) % 7 + 1)}
    return set(named)


def _every(repeat: Repeat, match: Match[str]) -> None:
    said = match.groupdict()
    count = _ORDINALS.get(said.get("nth") or "", 1)
    length = said.get("span") or f"{count}{said.get('unit') or '周'}"
    span = add_up(length, match[0])
    # 每隔一天 leaves a day out, but 每隔一小时 and 每隔两周 name the interval itself.
    if "隔" in match[0] and span in (Span(days=1), Span(days=7), Span(months=1), Span(months=12)):
        span = Span(span.months * 2, span.days * 2)
    repeat.learn_every(span)
    if said.get("days"):
        repeat.weekdays |= _weekdays(said["days"])


def _every_nth_week(repeat: Repeat, match: Match[str]) -> None:
    repeat.learn_every(Span(days=7 * _ORDINALS[match[1]]))


def _after_done(repeat: Repeat, match: Match[str]) -> None:
    repeat.learn_every(add_up(match["span"], match[0]))
    repeat.counts_from_done = True


def _quarterly(repeat: Repeat, match: Match[str]) -> None:
    repeat.learn_every(Span(months=3))
    repeat.is_quarterly = True


def _how_often(repeat: Repeat, match: Match[str]) -> None:
    number = match["count"]
    repeat.times_a_period = {"once": 1, "twice": 2}.get(number) or int(amount_of(number))
    if unit := match["unit"]:
        repeat.learn_every(add_up(f"1{unit}", match[0]))


def _nth_weekday(repeat: Repeat, match: Match[str]) -> None:
    numbers = [_ORDINALS[word] for word in re.findall(_NTH, match["nth"])] or [
        -1 if "最后" in match["nth"] else whole_number(match["nth"][1:])
    ]
    repeat.nth_weekdays += [(day, number) for day in _weekdays(match["days"]) for number in numbers]


def _days_of_month(repeat: Repeat, match: Match[str]) -> None:
    numbers = re.findall(CHINESE_NUMBER, match["days"])
    repeat.days += [str(whole_number(number)) for number in numbers]
    if month := match.groupdict().get("month"):
        _month(repeat, month)


def _month(repeat: Repeat, name: str) -> None:
    short = [month[:3] for month in MONTHS]
    repeat.months.add(short.index(name[:3]) + 1 if name[:3] in short else whole_number(name))


def _day(spelling: str) -> Action:
    return lambda repeat, _: repeat.days.append(spelling)


def _minute(repeat: Repeat, match: Match[str]) -> None:
    named = {"half": 30, "半": 30, "quarter": 15, "on the hour": 0, "整": 0}
    number = next(group for group in match.groups() if group)
    repeat.minute = named[number] if number in named else whole_number(number)


def _nothing(repeat: Repeat, match: Match[str]) -> None:
    """The action of "every" before a day or a part of one, which says the rest."""


Action = Callable[[Repeat, Match[str]], None]

# These make a mention in a sentence a repeat.
_REPEATING: dict[str, Action] = {
    rf"(?:once )?(?:every|each) (?:(?P<span>{ENGLISH_SPAN})|(?:single |(?P<nth>other|alternate"
    rf"|second|third|2nd|3rd) )?(?P<unit>{_UNIT})(?! {_DAY}\b))": _every,
    rf"(?:every|each|(?=alternate))(?: |\b)(other|alternate|second|third|2nd|3rd)(?= {_DAY}\b"
    r"(?! (?:of|in) ))": _every_nth_week,
    r"(?:every|each) other(?= weekend)": lambda r, _: r.learn_every(Span(days=14)),
    rf"(?:every|each)(?= (?:{_DAYS}|morning|afternoon|evening|night|noon|midnight|{_MONTH}|{_NTH}"
    r"|\d\d?(?:st|nd|rd|th))\b)|nightly"
    r"|每[个逢]?(?=工作[日天]|周|星期|礼拜|[早晚夜]|[上中下]午|平日|双休)": (_nothing),
    r"every hour and a half": lambda r, _: r.learn_every(Span(seconds=5400)),
    "|".join(_ADVERBS): lambda r, match: r.learn_every(add_up(_ADVERBS[match[0]], match[0])),
    r"quarterly|(?:every|each) quarter|每个?季度?": _quarterly,
    rf"(?P<count>once|twice|\w+(?= times))(?: times)?(?: (?:an?|per) (?P<unit>{_UNIT})"
    r"|(?= daily| weekly| monthly))": _how_often,
    rf"(?:every )?(?P<span>{ENGLISH_SPAN}) (?:{_DONE})": _after_done,
    r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun|week)days|weekends)(?! ?-| to | through )": (
        lambda r, match: r.weekdays.update(_weekdays(match[0]))
    ),
    rf"每隔?{_ZH_LENGTH}(?:(?<=[周期拜])(?!一次)(?P<days>{_ZH_DAY}))?": _every,
    rf"(?:每隔?|隔(?=周))(?P<unit>{_ZH_UNIT})(?!(?<=[周期拜])末)": _every,
    rf"(?:每隔?|隔)个?(?=[周星礼])(?P<days>{_ZH_DAYS})": _every,
    r"每?双周": lambda r, _: r.learn_every(Span(days=14)),
    rf"(?:每次|上次)?(?:完成|做完|结束)[之以]?后的?(?:再?过|每?隔|每)?{_ZH_LENGTH}后?": _after_done,
    rf"(?:每次|上次)?(?:完成|做完){_ZH_LENGTH}[之以]?后": _after_done,
}
_DETAILS: dict[str, Action] = {
    rf"{_DAYS}|{_ZH_DAYS}": lambda r, match: r.weekdays.update(_weekdays(match[0])),
    rf"(?:except|excluding|but not)(?: on| for)? {_DAYS}(?:(?:,| and| or) {_DAYS})*"
    rf"|除了?{_ZH_DAYS}(?:以?外)?|{_ZH_DAYS}除外": lambda r, match: r.left_out.update(
        *map(_weekdays, re.findall(rf"\b{_DAYS}\b|{_ZH_DAYS}", match[0], re.ASCII))
    ),
    rf"(?P<nth>(?:{_NTH})(?: and (?:{_NTH}))?) (?P<days>{_DAY}){_OF_THE_MONTH}?": _nth_weekday,
    rf"(?P<nth>第[一二三四五1-5]|最后一)个?(?P<days>{_WEEK}{_ZH_DAY})": _nth_weekday,
    rf"last (?:week|work ?|business |working )day{_OF_THE_MONTH}?|最后一个工作日": _day("LW"),
    rf"last day{_OF_THE_MONTH}?|end{_OF_THE_MONTH}|month[ -]end|月?[底末]|最后一天": _day("L"),
    rf"(?:first day|(?<=the )first){_OF_THE_MONTH}?|(?:first|start|beginning){_OF_THE_MONTH}"
    r"|月?初|第一天": _day("1"),
    rf"(?P<days>\d\d?(?:st|nd|rd|th)(?: day)?|day \d\d?){_OF_THE_MONTH}?": _days_of_month,
    rf"(?P<month>{_MONTH}) (?P<days>\d\d?)(?:st|nd|rd|th)?(?!:| ?[ap]m)": _days_of_month,
    rf"(?P<days>\d\d?)(?:st|nd|rd|th)? (?:of )?(?P<month>{_MONTH})": _days_of_month,
    rf"(?:(?P<month>{CHINESE_NUMBER})月)?"
    rf"(?P<days>{CHINESE_NUMBER}(?:[、,和]{CHINESE_NUMBER}){{0,30}})[日号]": _days_of_month,
    rf"({_MONTH})|({CHINESE_NUMBER})月份?": lambda r, match: _month(r, match[1] or match[2]),
    r":([0-5]\d)|minute (\d\d?)|(on the hour)|(half|quarter|\d\d?)(?: minutes)? past(?: the hour)?"
    rf"(?! \w)|(整|半)点|第?({CHINESE_NUMBER})分钟?": _minute,
    rf"(?P<unit>)(?P<count>{CHINESE_NUMBER})次": _how_often,
    r"[和与及&/]|各|(?:重复|执行|运行)(?=一次|$)|^repeat": _nothing,
}

# A phrase of a repeat means nothing in a single time, so there it is refused.
ACTIONS = {Rule(pattern, refuse): action for pattern, action in (_REPEATING | _DETAILS).items()}
RULES = tuple(ACTIONS)
REPEATING = RULES[: len(_REPEATING)]
# Some part of each of those, so that other sentences need not compile them.
MAY_REPEAT = re.compile(
    r"every|each|alternate|(?:hour|dai|night|week|month|quarter|year|annual)ly|once|twice|times"
    r"|days|weekends|after|每|隔|双周|天天|完成|做完|结束"
)
