"""The Chinese phrases."""

from __future__ import annotations

from datetime import timedelta, timezone
from re import Match

from agent_todo_daemon.parsing.times import clock
from agent_todo_daemon.parsing.times.clock import Clock
from agent_todo_daemon.parsing.times.durations import CHINESE_SPAN, Span, add_up
from agent_todo_daemon.parsing.times.reading import Reading, Rule, names_part, states
from agent_todo_daemon.parsing.times.spelling import CHINESE_NUMBER, whole_number

_NUMBER = CHINESE_NUMBER
_STEP = r"(?P<step>下{1,3}|上{1,3}|本|这)一?个?"
_WEEK = r"(?:周|星期|礼拜)"
_WEEKDAY = r"(?P<weekday>[一二三四五六日天末1-7])"
_WEEKDAYS = {
    name: weekday
    for weekday, names in enumerate(("一1", "二2", "三3", "四4", "五5", "六6", "日天7"))
    for name in names
}
_AHEAD = {"大前": -3, "前": -2, "昨": -1, "去": -1, "今": 0, "本": 0, "明": 1, "后": 2, "大后": 3}
_MINUTES = {"半": 30, "一刻": 15, "1刻": 15, "三刻": 45, "3刻": 45}


def _steps(match: Match[str]) -> int:
    step = match["step"] or ""
    return step.count("下") - step.count("上")


def _named_day(reading: Reading, match: Match[str]) -> None:
    if match[1] == "明":
        reading.learn_tomorrow()
    else:
        reading.learn_days_ahead(_AHEAD[match[1]])


def _week(reading: Reading, match: Match[str]) -> None:
    is_weekend = match["weekday"] == "末"
    if match["step"] or is_weekend:
        reading.learn_weeks_ahead(_steps(match))
    if is_weekend:
        reading.says_weekend = True
    elif match["weekday"]:
        reading.learn(weekday=_WEEKDAYS[match["weekday"]])


def _month_and_day(reading: Reading, match: Match[str]) -> None:
    reading.learn(month=whole_number(match[1]))
    if match[2]:
        reading.learn(day=whole_number(match[2]))


def _edge(reading: Reading, match: Match[str]) -> None:
    reading.learn(edge="start" if match[2] in ("初", "第一天") else "end")
    if match[1] == "月" and reading.month is None:
        reading.learn_months_ahead(0)
    elif match[1] == "年" and reading.year is None:
        reading.learn_years_ahead(0)


def _clock(reading: Reading, match: Match[str]) -> None:
    minute = _MINUTES.get(match["named"]) or whole_number(match["minute"] or "0")
    second = whole_number(match["second"] or "0")
    reading.learn_clock(Clock(whole_number(match["hour"]), minute, second))


def _span(reading: Reading, match: Match[str]) -> None:
    span = add_up(match["span"], reading.text)
    reading.learn(span=span.backwards() if match["ago"] else span)


RULES = (
    Rule(
        r"[之以]?[前内]|在|于|到|的|截[止至](?:时间|日期)?:?|为止|最[晚迟]|不[晚迟早]于|从|起|开始|完成"
    ),
    Rule(r"[晚稍]些时候"),
    Rule(r"结束", states(edge="end")),
    Rule(r"[之以]?后", states(says_after=True)),
    Rule(r"现在|马上|立即|立刻", states(span=Span())),
    Rule(r"北京时间", states(zone=timezone(timedelta(hours=8)))),
    Rule(r"(大?前|昨|今|本|明|大?后)[天日]", _named_day),
    Rule(r"(昨|今|明)(?=[早晨晚夜])", _named_day),
    Rule(rf"{_STEP}{_WEEK}{_WEEKDAY}?", _week),
    Rule(rf"(?P<step>){_WEEK}{_WEEKDAY}", _week),
    Rule(rf"{_STEP}月", lambda r, match: r.learn_months_ahead(_steps(match))),
    Rule(r"(去|今|本|明|后)年", lambda r, match: r.learn_years_ahead(_AHEAD[match[1]])),
    Rule(
        r"(\d{4}|[零一二三四五六七八九]{4})年",
        lambda r, match: r.learn(year=whole_number(match[1])),
    ),
    Rule(rf"({_NUMBER})月(?:份|({_NUMBER})[日号]?)?", _month_and_day),
    Rule(rf"({_NUMBER})[日号]", lambda r, match: r.learn(day=whole_number(match[1]))),
    Rule(r"([年月]?)(底|末|初|最后一天|第一天)", _edge),
    Rule(r"(?<![晚夜])(?<!晚上)凌晨", names_part(clock.SMALL_HOURS)),
    Rule(r"一?早[上晨]?|清?晨|上午", names_part(clock.MORNING)),
    Rule(r"[中正]午", names_part(clock.NOON)),
    Rule(r"下午|午后", names_part(clock.AFTERNOON)),
    Rule(r"傍晚", names_part(clock.DUSK)),
    Rule(r"下班", names_part(clock.END_OF_WORK)),
    Rule(r"晚[上间]?|深?夜[里间晚]?", names_part(clock.NIGHT)),
    # 今晚凌晨 is after tonight's midnight, while 今天凌晨 is already past.
    Rule(r"[午半]夜|凌晨", names_part(clock.MIDNIGHT)),
    Rule(
        rf"(?P<hour>{_NUMBER})[点时](?:钟?整|钟|(?P<named>半|[一三13]刻)钟?"
        rf"|(?P<minute>{_NUMBER})(?:分(?:(?P<second>{_NUMBER})秒)?)?)?",
        _clock,
    ),
    Rule(r"(?<=:\d\d)[分整]"),
    # 2027年内, 3月前 and 15日前 name dates, though they look like spans.
    Rule(
        rf"(?!(?:\d{{4}}|[零一二三四五六七八九]{{4}})年|{_NUMBER}月|{_NUMBER}日(?![之以]?[后内]))"
        rf"过?(?P<span>{CHINESE_SPAN})(?:[之以]?(?:后|内|(?P<ago>前)))?",
        _span,
    ),
)
