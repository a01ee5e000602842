"""Says a stored repeat in words. cronsim words a cron expression in English, but not in Chinese."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from itertools import groupby

from cronsim import CronSim

from agent_todo_daemon.parsing import cron
from agent_todo_daemon.parsing.repeats import intervals

_UNITS = {
    "second": "秒",
    "minute": "分钟",
    "hour": "小时",
    "day": "天",
    "week": "周",
    "month": "个月",
    "business day": "个工作日",
}
_MOST_TIMES_LISTED = 6


def in_words(stored: str, language: str) -> str:
    interval = intervals.load(stored)
    if interval:
        return _chinese_interval(interval) if language == "zh" else _english_interval(interval)
    fields = _fields(cron.checked_expression(stored))
    if language == "zh":
        days, times = _chinese_days(fields), _chinese_times(fields)
        return times if days == "每天" and times.startswith("每") else f"{days} {times}"
    return _english(fields)


def _fields(expression: str) -> CronSim:
    return cron.simulator(expression, datetime(2000, 1, 1, tzinfo=UTC))


def _step(values: set[int], size: int) -> int | None:
    """Return the even gap between the values, if it also holds across the end of the field."""
    step = size // len(values)
    return (
        step
        if len(values) > 1 and values == set(range(0, size, step)) and not size % step
        else None
    )


def _even_interval(fields: CronSim) -> tuple[int, str] | None:
    """Return the count and unit of runs that are evenly spread over the whole day."""
    for values, size, unit in (
        (fields.seconds, 60, "second"),
        (fields.minutes, 60, "minute"),
        (fields.hours, 24, "hour"),
    ):
        if values != {0}:
            step = _step(values, size)
            is_all_day = (unit == "hour" or len(fields.hours) == 24) and (
                unit != "second" or len(fields.minutes) == 60
            )
            return (step, unit) if step and is_all_day else None
    return None


def _every(count: int, unit: str) -> str:
    return f"every {unit}" if count == 1 else f"every {count} {unit}s"


def _english(fields: CronSim) -> str:
    is_daily = fields.parts[3:] == ["*", "*", "*"]
    if is_daily and (even := _even_interval(fields)):
        return _every(*even)
    text = fields.explain()
    return text[0].lower() + text[1:]


def _english_interval(interval: intervals.Interval) -> str:
    every = _every(interval.count, interval.unit)
    if isinstance(interval, intervals.Elapsed):
        return f"{every}, from {interval.start:%Y-%m-%d %H:%M}"
    if not isinstance(interval, intervals.Calendar):
        return (
            f"{interval.count} {interval.unit}{'s' * (interval.count > 1)} after each run is done"
        )
    days = _fields(f"0 0 {interval.days}").explain().removeprefix("At 00:00")
    days = re.sub(r" every day$| of (?:the |every )?month", "", days)
    return f"{every}{days} at {_times(interval, ', ')}, from {interval.start}"


def _times(interval: intervals.Calendar, comma: str) -> str:
    times = comma.join(f"{clock:%H:%M}" for clock in interval.times)
    return f"{times} ({interval.zone_name})" if interval.zone_name else times


def _chinese_interval(interval: intervals.Interval) -> str:
    length = f"{interval.count}{_UNITS[interval.unit]}"
    if isinstance(interval, intervals.Elapsed):
        return f"每{length}，从 {interval.start:%Y-%m-%d %H:%M} 起"
    if not isinstance(interval, intervals.Calendar):
        return f"每次完成{length}后"
    days = _chinese_days(_fields(f"0 0 {interval.days}"))
    if interval.count > 1:
        days = f"每{length}" + ("" if days == "每天" else "的" + re.sub("^每月?", "", days))
    return f"{days} {_times(interval, '、')}，从 {interval.start} 起"


def _listed(values: Iterable[int], name: Callable[[int], str]) -> str:
    runs = groupby(enumerate(sorted(values)), key=lambda pair: pair[1] - pair[0])
    groups = ([name(value) for _, value in run] for _, run in runs)
    return "、".join(f"{g[0]}至{g[-1]}" if len(g) > 2 else "、".join(g) for g in groups)


def _weekday(number: int) -> str:
    return "周" + "日一二三四五六"[number % 7]


def _chinese_days(fields: CronSim) -> str:
    months = "" if len(fields.months) == 12 else "每年" + _listed(fields.months, "{}月".format)
    lasts = {CronSim.LAST: "最后一天", CronSim.LAST_WEEKDAY: "最后一个工作日"}
    dates = [_listed((day for day in fields.days if day > 0), "{}日".format)]
    dates += [name for day, name in lasts.items() if day in fields.days]
    plain = {day or 7 for day in fields.weekdays if isinstance(day, int)}
    weekdays = [f"每{_listed(plain, _weekday)}"] if plain else []
    for day, nth in sorted(day for day in fields.weekdays if isinstance(day, tuple)):
        which = "最后一个" if nth == CronSim.LAST else f"第{nth}个"
        weekdays.append(f"{'' if months else '每月'}{which}{_weekday(day)}")
    by_date = (months or "每月") + "、".join(filter(None, dates))
    by_weekday = "、".join(weekdays)
    any_date, any_weekday = fields.days >= set(range(1, 32)), len(plain) == 7
    if (any_date and any_weekday) or (not fields.day_and and (any_date or any_weekday)):
        return f"{months}的每天" if months else "每天"
    if any_date:
        return f"{months}的{by_weekday}" if months else by_weekday
    if any_weekday:
        return by_date
    if fields.day_and:
        return f"{by_date}中逢{by_weekday.removeprefix('每')}"
    return f"{by_date}以及{'这些月份的' if months else ''}{by_weekday}"


def _chinese_times(fields: CronSim) -> str:
    if even := _even_interval(fields):
        return f"每{even[0] if even[0] > 1 else ''}{_UNITS[even[1]]}"
    seconds = "" if fields.seconds == {0} else f"的第{_listed(fields.seconds, str)}秒"
    if len(fields.hours) * len(fields.minutes) <= _MOST_TIMES_LISTED:
        times = (f"{h:02}:{m:02}" for h in sorted(fields.hours) for m in sorted(fields.minutes))
        return "、".join(times) + seconds
    hours = "" if len(fields.hours) == 24 else _listed(fields.hours, "{}点".format)
    if step := _step(fields.minutes, 60):
        return f"{hours}每{step if step > 1 else ''}分钟{seconds}"
    minutes = "整点" if fields.minutes == {0} else f"第{_listed(fields.minutes, str)}分"
    return f"{hours or '每小时'}的{minutes}{seconds}"
