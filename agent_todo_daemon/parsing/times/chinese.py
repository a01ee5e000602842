"""The Chinese phrases."""

from __future__ import annotations

from re import Match

from agent_todo_daemon.parsing.times import clock
from agent_todo_daemon.parsing.times.clock import Clock
from agent_todo_daemon.parsing.times.durations import CHINESE_SPAN, CHINESE_UNIT, Span, add_up
from agent_todo_daemon.parsing.times.reading import Reading, Rule, names_part, refuse, states
from agent_todo_daemon.parsing.times.spelling import CHINESE_NUMBER, whole_number

_NUMBER = CHINESE_NUMBER
_STEP = r"(?P<step>(?<![一线])下{1,3}|(?<![马线早晚])上{1,3}|(?<![版脚文副样])本|这)一?个?"
_WEEK = r"(?:周(?![期边围]|报(?![告名销给]))|星期|礼拜)"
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
    is_start = match[2] in ("初", "第一天")
    reading.learn(edge="start" if is_start else "end")
    # 月初 with no month named is the one to come.
    if match[1] == "月" and reading.month is None:
        reading.learn_months_ahead(int(is_start and reading.today.day > 1))
    elif match[1] == "年" and reading.year is None:
        reading.learn_years_ahead(int(is_start and reading.today.timetuple().tm_yday > 1))


def _ten_days(reading: Reading, match: Match[str]) -> None:
    if reading.month is None:
        reading.learn_months_ahead(0)
    first = {"上": 1, "中": 11, "下": 21}[match[1]]
    reading.learn(day=first)
    if match[1] == "下":
        reading.other_end().learn(month=reading.month, edge="end")
    else:
        reading.other_end().learn(day=first + 9)


def _minutes(text: str | None) -> int:
    text = (text or "0").rstrip("分钟")
    return _MINUTES.get(text) or whole_number(text)


def _clock(reading: Reading, match: Match[str]) -> None:
    said = match.groupdict()
    minute = _minutes(said.get("past"))
    if _minutes(said.get("to")) > 59:
        raise reading.no_such_time()
    hour, second = whole_number(said["hour"]), whole_number(said.get("second") or "0")
    # 3时 and 03点 are how timetables write, on the 24-hour clock.
    is_bare = "点" in match[0] and not said["hour"].startswith("0")
    reading.learn_clock(Clock(hour, minute - _minutes(said.get("to")), second), is_bare=is_bare)


def _span(reading: Reading, match: Match[str]) -> None:
    span = add_up(match["span"], reading.text)
    reading.learn(span=span.backwards() if match["ago"] else span)


def _shift(reading: Reading, match: Match[str]) -> None:
    span = add_up(match["span"], reading.text)
    reading.learn(shift=span if match[1] == "后" else span.backwards())


def _range(reading: Reading, match: Match[str]) -> None:
    """Read 5到10分钟, 2到4点 and 两三天, where both numbers share one unit."""
    unit = match["unit"]
    for end, number in ((reading, match["low"]), (reading.other_end(), match["high"])):
        if unit in ("点", "点钟"):
            end.learn_clock(Clock(whole_number(number)), is_bare=True)
        elif unit in ("号", "日"):
            end.learn(day=whole_number(number))
        else:
            end.learn(span=add_up(number + unit, reading.text))


_DIGIT = "[一二两三四五六七八九]"
_RANGE_UNIT = rf"(?P<unit>点钟?|号|(?!月)个?(?:{CHINESE_UNIT}))(?:左右)?(?:[之以]?[后内])?"
_FEW_MINUTES = rf"[一三13]刻钟?|{_NUMBER}分钟?"
# The letters of a time are also parts of other words: 前端, 说明天气, 看一下周报, 初稿.
RULES = (
    Rule(
        r"[之以]?(?:前(?![端台往面])|内(?![容存部网核]))|在|于|到|的|从|起|开始|完成|之间|(?<=点)间"
    ),
    Rule(r"截[止至](?:时间|日期)?:?|为止|最[晚迟]|不[晚迟早]于|[晚稍]些时候|晚点|稍[晚后]"),
    Rule(r"左右|前后|大[约概]|约(?=\d)|准时|未来|接下来"),
    Rule(r"至", refuse),  # Unless it joins a range.
    Rule(r"结束(?=[之以]?前|$)", states(edge="end")),
    Rule(r"[之以]?后(?![端台续面])", states(says_after=True)),
    Rule(r"现在|马上|立即|立刻", states(span=Span())),
    Rule(r"(?<![然之以最目当提])(大?前|大?后)[天日](?![气志])", _named_day),
    Rule(r"(?<![说证声注标表])(昨|今|明)(?:[天日]|儿个?|(?=[早晨晚夜]))", _named_day),
    Rule(r"(本)日(?![志报])", _named_day),
    Rule(r"明天的?(?:这个?时候|这个时间|同一时间|此时)", states(span=Span(days=1))),
    Rule(r"下一?个工作[日天]", states(span=Span(workdays=1))),
    Rule(rf"{_STEP}{_WEEK}(?:(?!一[定起并直次]|一下(?![午班])|日[志报]|天气){_WEEKDAY})?", _week),
    Rule(rf"(?P<step>){_WEEK}{_WEEKDAY}", _week),
    Rule(rf"{_STEP}月(?![报度])份?", lambda r, match: r.learn_months_ahead(_steps(match))),
    Rule(rf"(?:{_STEP})?季度?[末底]", lambda r, match: r.learn_quarter(None, _steps(match))),
    Rule(r"第?([一二三四1-4])季度[末底]", lambda r, m: r.learn_quarter(whole_number(m[1]))),
    Rule(r"(去|今|本|明|后)年", lambda r, match: r.learn_years_ahead(_AHEAD[match[1]])),
    Rule(
        r"(\d{4}|[零一二三四五六七八九]{4})年",
        lambda r, match: r.learn(year=whole_number(match[1]), uses_24_hours=True),
    ),
    Rule(rf"({_NUMBER})月(?:份|({_NUMBER})[日号]?(?!(?<![日号])[点:]))?", _month_and_day),
    Rule(rf"({_NUMBER})[日号]", lambda r, match: r.learn(day=whole_number(match[1]))),
    Rule(r"([年月]?)(底(?![层稿部])|末|初(?![步稿始审版])|最后一天|第一天)", _edge),
    Rule(r"月?([上中下])旬", _ten_days),
    Rule(r"月中|(?<=月)中(?!午)", states(day=15)),
    Rule(r"(?<![晚夜])(?<!晚上)凌晨", names_part(clock.SMALL_HOURS)),
    Rule(
        r"(?:一大?)?早(?![点些餐饭报])[上晨]?|清?晨(?![会报])|清早|上午", names_part(clock.MORNING)
    ),
    Rule(r"[中正]午", names_part(clock.NOON)),
    Rule(r"下午|午后", names_part(clock.AFTERNOON)),
    Rule(r"傍晚", names_part(clock.DUSK)),
    Rule(r"下班", names_part(clock.END_OF_WORK)),
    Rule(r"晚(?![点些餐饭])[上间]?|深?夜[里间晚]?", names_part(clock.NIGHT)),
    # 今晚凌晨 is after tonight's midnight, while 今天凌晨 is already past.
    Rule(r"[午半]夜|凌晨", names_part(clock.MIDNIGHT)),
    Rule(
        rf"(?!{_DIGIT}{{2}})(?P<hour>{_NUMBER})[点时](?![点儿])(?:钟?整(?!理|合)|钟|过?"
        rf"(?P<past>半|{_FEW_MINUTES}|\d\d?|(?![一两][^十]){_NUMBER}(?![个次份条]))"
        rf"(?:(?P<second>{_NUMBER})秒)?)?",
        _clock,
    ),
    Rule(rf"(?P<hour>{_NUMBER})点差(?P<to>{_FEW_MINUTES}|{_NUMBER})", _clock),
    Rule(rf"差(?P<to>{_FEW_MINUTES})到?(?P<hour>{_NUMBER})点钟?", _clock),
    Rule(r"(?<=:\d\d)(?:分(?![析享发配])|整(?![理合]))"),
    # 2027年内, 3月前 and 15日前 name dates, though they look like spans.
    Rule(
        rf"(?!(?:\d{{4}}|[零一二三四五六七八九]{{4}})年|{_NUMBER}月|{_NUMBER}日(?![之以]?[后内]))"
        rf"(?:再?过|再?等|隔)?(?!{_DIGIT}{{2}})(?P<span>{CHINESE_SPAN})(?:左右)?"
        r"(?:[之以]?(?:后|内|(?P<ago>前)))?",
        _span,
    ),
    Rule(rf"(提前|[之以]?前|后)的?(?P<span>{CHINESE_SPAN})", _shift),
    Rule(rf"过?(?P<low>{_NUMBER})[-~到至](?P<high>{_NUMBER}){_RANGE_UNIT}", _range),
    Rule(rf"过?(?P<low>{_DIGIT})、?(?P<high>{_DIGIT}){_RANGE_UNIT}", _range),
)
