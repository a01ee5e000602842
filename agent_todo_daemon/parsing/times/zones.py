"""Time zones by offset, abbreviation, region and city."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta, timezone
from functools import cache
from re import Match
from zoneinfo import ZoneInfo, available_timezones

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.parsing.times.reading import Reading, Rule, states

_PLACES = {
    name.replace("_", " "): zone
    for zone, names in {
        "America/New_York": "et eastern east_coast new_york nyc boston 美东 美国东部 纽约",
        "America/Chicago": "ct central chicago 美中 美国中部 芝加哥",
        "America/Denver": "mt mountain",
        "America/Los_Angeles": "pt pacific west_coast california san_francisco seattle "
        "los_angeles 美西 美国西部 太平洋 加州 旧金山 洛杉矶 西雅图",
        "America/Toronto": "toronto 多伦多",
        "America/Vancouver": "vancouver 温哥华",
        "Europe/London": "uk british london 英国 伦敦",
        "Europe/Berlin": "central_european german germany berlin 中欧 欧洲中部 德国 柏林",
        "Europe/Paris": "france paris 法国 巴黎",
        "Europe/Athens": "eastern_european",
        "Europe/Moscow": "msk moscow 莫斯科",
        "Asia/Dubai": "dubai 迪拜",
        "Asia/Kolkata": "india indian delhi mumbai 印度",
        "Asia/Shanghai": "china beijing shanghai 北京 中国 上海",
        "Asia/Hong_Kong": "hkt hong_kong 香港",
        "Asia/Taipei": "taiwan taipei 台北 台湾",
        "Asia/Singapore": "sgt singapore 新加坡",
        "Asia/Tokyo": "jst japan tokyo 日本 东京",
        "Asia/Seoul": "kst korea seoul 韩国 首尔",
        "Australia/Sydney": "aet australian_eastern sydney 悉尼 雪梨",
        "Pacific/Auckland": "nzt new_zealand 新西兰",
        "UTC": "格林尼治 格林威治 协调世界 世界标准",
    }.items()
    for name in names.split()
}
_OFFSETS = {
    "est": -5,
    "edt": -4,
    "cdt": -5,
    "mst": -7,
    "mdt": -6,
    "pst": -8,
    "pdt": -7,
    "hst": -10,
    "akst": -9,
    "akdt": -8,
    "brt": -3,
    "bst": 1,
    "cet": 1,
    "cest": 2,
    "eet": 2,
    "eest": 3,
    "awst": 8,
    "acst": 9.5,
    "acdt": 10.5,
    "aest": 10,
    "aedt": 11,
    "nzst": 12,
    "nzdt": 13,
}
_COMMENT = r"(?: \([a-z]{2,5}\))?"
_AFTER_AN_HOUR = r"(?:(?<=\d )|(?<=[\d ][ap]m )|(?<=m\. )|(?<=noon )|(?<=night ))"
_TIME = r"(?: (?:standard |daylight |summer )?time)"


def _offset(reading: Reading, match: Match[str]) -> None:
    offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
    reading.learn(zone=timezone(-offset if match[1] == "-" else offset), uses_24_hours=True)


def _abbreviation(reading: Reading, match: Match[str]) -> None:
    """In New York, EST is said all year for local time. Elsewhere it is the offset it names."""
    name, local = match[1], reading.now.tzinfo
    seasons = [datetime(reading.today.year, month, 1, tzinfo=local) for month in (1, 7)]
    local_names = {str(moment.tzname()).lower() for moment in seasons}
    # China's clocks say CST too, but people there may well mean Chicago's.
    if name in local_names and local_names != {"cst"}:
        reading.learn(zone=local)
    elif name in _OFFSETS:
        reading.learn(zone=timezone(timedelta(hours=_OFFSETS[name])))
    else:
        raise Refused(
            'The time zone in "{text}" is not known.',
            "Use a city, as in Chicago time, or an offset such as +08:00.",
            text=reading.text,
        )


def _place(reading: Reading, match: Match[str]) -> None:
    reading.learn(zone=ZoneInfo(_PLACES[match[1]]))


def _names(*, in_english: bool) -> str:
    names = (name for name in _PLACES if name.isascii() == in_english)
    return "|".join(sorted(names, key=len, reverse=True))


_RULES = (
    Rule(r"(?:your |my |our )?local(?: time)?|(?:your|my|our) time|[当本]地时间"),
    Rule(r"utc|gmt|ut|z", states(zone=UTC, uses_24_hours=True)),
    Rule(rf"(?:utc|gmt) ?([+-])(\d\d?)(?::?([0-5]\d))?{_COMMENT}", _offset),
    # A minus with no space before it is more likely a range, as in 9:00-10:00.
    Rule(rf"(\+|(?<= )-)(\d\d):?([0-5]\d){_COMMENT}", _offset),
    Rule(rf"(?:us )?({_names(in_english=True)}){_TIME}", _place),
    # With no "time", a place is a zone only right after the hour: "call Tokyo at 9" names none.
    Rule(rf"{_AFTER_AN_HOUR}\(?(?:in |us )?({_names(in_english=True)})", _place),
    Rule(r"(?:us )?([ecmp]t|hkt|sgt|jst|kst|aet|nzt|msk|eastern|pacific)", _place),
    Rule(rf"(?:美国)?({_names(in_english=False)})(?:标准)?时间?", _place),
    Rule(r"(美东|美西)", _place),
    Rule(rf"({'|'.join(_OFFSETS)}|[acgins][sd]t)(?: time)?", _abbreviation),
)


def rules_for(plain: str) -> tuple[Rule, ...]:
    """Listing the zone database is slow, so only a text that may name a city pays for it."""
    may_name_a_city = re.search(r"[a-z] time\b|[a-z]/[a-z]", plain)
    return (*_RULES, _city_rule()) if may_name_a_city else _RULES


@cache
def _city_rule() -> Rule:
    zones = {}
    for key in sorted(key for key in available_timezones() if "/" in key):
        zones[key.lower()] = key
        zones[key.lower().rpartition("/")[2].replace("_", " ") + " time"] = key
    names = "|".join(map(re.escape, sorted(zones, key=len, reverse=True)))
    return Rule(f"({names})(?: time)?", lambda r, match: r.learn(zone=ZoneInfo(zones[match[1]])))
