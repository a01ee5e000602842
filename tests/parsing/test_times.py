import json
import subprocess
import sys
import time
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from dateutil.tz import tzlocal
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.parsing.times import (
    is_relative,
    parse_deadline,
    parse_duration,
    parse_not_before,
)

REQUIRED = json.loads((Path(__file__).parents[1] / "cases" / "times.json").read_text("utf-8"))
# Wednesday 6 January 2027, 10:00, in Shanghai.
NOW = datetime.fromisoformat(REQUIRED["now"]).astimezone(ZoneInfo(REQUIRED["timezone"]))


def rows(table):
    """Each line is an answer, then `=`, then the texts that give it, parted by `|`."""
    lines = (line.split("=") for line in table.strip().splitlines())
    return [(text.strip(), answer.strip()) for answer, texts in lines for text in texts.split("|")]


DEADLINES = rows("""
2027-01-06 23:59 = TODAY | tonight | EOD | by end of day | end of today | this evening | Wednesday
2027-01-06 23:59 = 今天之内 | 今日 | 今天晚上 | 今晚之前完成 | 周三 | Jan 6 | 6号 | due today.
2027-01-06 23:59 = 今天结束前 | 今天晚些时候 | sometime today
2027-01-06 18:00 = 今天下班前 | 下班前 | COB | this afternoon | 今天下午
2027-01-06 12:00 = noon | 12 noon | 12pm | 中午 | 中午12点 | 上午12点 | this morning | +2h | 2 hours
2027-01-06 12:00 = within 2 hours | in two hours | after 2 hours | 2小時後 | 两个钟头以后 | 2h后
2027-01-06 13:00 = 中午1点 | 1 p.m. | 13时 | 5:00 UTC | at 13
2027-01-06 15:30 = 下午3点半 | 3:30pm | 3.30 PM | １５：３０ | 下午三點三十分 | 下午 3:30 | 15点30
2027-01-06 15:15 = 下午3点一刻
2027-01-06 15:05 = 下午三点零五分
2027-01-06 20:00 = 今晚8点 | 晚上八点整 | tonight at 8 | 8 tonight | 8pm tonight | 今晚20:00
2027-01-06 10:00 = now | 现在 | 10:00
2027-01-06 10:30 = in half an hour | 半小时后 | 半个小时内 | 三十分钟后 | in 30 mins
2027-01-06 11:30 = 一个半小时后 | in an hour and a half | 1h30m | in 1.5 hours | 1小时30分钟后
2027-01-06 08:00 = 2 hours ago | 两小时前 | 今早8点
2027-01-07 00:00 = midnight | 24:00 | 今晚12点 | tonight at midnight | 今晚0点 | 12am | 午夜
2027-01-07 00:00 = 明天凌晨12点 | 2027-01-06T24:00
2027-01-07 01:00 = 今晚1点 | 今晚凌晨1点 | 凌晨1点 | tonight at 1am | 明天凌晨一点
2027-01-07 03:15 = 凌晨3点一刻 | 03:15
2027-01-07 09:00 = 9am | 9:00 | 9am tomorrow | tomorrow at 9 | by   Tomorrow, 9 AM. | 明天上午九点前
2027-01-07 09:00 = tomorrow morning at 9 | 9 in the morning | 9 o'clock | 明天 9am | 北京时间明天9点
2027-01-07 12:00 = tomorrow noon | 明天中午 | tomorrow morning | 明天上午
2027-01-07 18:00 = 明天下午 | 明天之前 | tomorrow, Jan 7 | 明天。
2027-01-07 23:59 = tomorrow night | 明晚 | EOD tomorrow | end of tomorrow | Thurs
2027-01-08 23:59 = Fri | this Friday | before Friday | day after tomorrow | 後天 | 星期五 | 週五前
2027-01-08 23:59 = Friday EOD | Friday, January 8 | 1月8日（周五） | 这个星期五 | Friday the 8th
2027-01-08 15:00 = Friday 3pm | 3pm on Friday | 周五下午三点 | 周五十五点 | in 2 days at 3pm
2027-01-08 12:00 = Friday morning | 周五上午
2027-01-08 10:00 = 2 days from now | 2d | 两天后 | 48 hours
2027-01-09 10:00 = 三天后 | 3天内 | 3日内
2027-01-09 15:00 = 三天后下午3点
2027-01-09 23:59 = 大后天
2027-01-10 23:59 = this week | end of week | EOW | the weekend | 本周内 | 这周末 | 周末 | 礼拜天
2027-01-11 23:59 = Monday | this Monday | 周一 | 下星期一 | start of next week
2027-01-13 09:00 = Wednesday 9am
2027-01-15 23:59 = next Friday | Friday next week | 下周五 | 15号 | 十五日前 | the 15th | 本月15号
2027-01-17 23:59 = next week | end of next week | 下周 | 下周末 | next weekend
2027-01-24 23:59 = 下下周 | the week after next
2027-01-05 23:59 = yesterday | 昨天 | last night
2027-01-04 23:59 = 本周一 | 前天 | last Monday
2027-01-20 10:00 = in 2 weeks | 两周后 | 两个星期内 | in a fortnight
2027-01-20 23:59 = January 20th, 2027 | the 20th of January | 20-Jan-2027 | Jan. 20 | 1/20 | 20/1
2027-01-20 23:59 = 2027.1.20 | 20270120 | 2027-W03-3 | 2027-020 | 一月二十日 | 二〇二七年一月二十号
2027-01-20 09:00 = 2027-01-20T09:00 | 2027-01-20T09:00:00.987654321+08:00 | 20270120T010000Z
2027-01-20 09:00 = 2027-01-19T20:00-0500 | 2027-01-19 20:00-05:00 | 2027-01-20 01:00 UTC
2027-01-20 09:00 = Wed, 20 Jan 2027 01:00:00 GMT | Tue, 19 Jan 2027 17:00:00 -0800 (PST)
2027-01-20 09:00 = Wed Jan 20 01:00:00 UTC 2027 | Jan 20 9am UTC+8 | 2027-01-20 09:00:00 +08:00
2027-01-20 09:00 = 2027 年 1 月 20 日 上午 9 点 | 2027-01-20 9am | 2027-01-20T09 | Jan 20 at 9
2027-01-21 10:00 = 半个月后
2027-01-31 23:59 = end of month | end of the month | this month | 月底 | 本月底 | 1月底前 | January
2027-02-05 23:59 = 下个月5号 | 5号 | the 5th of next month
2027-02-06 10:00 = in a month | 一个月后
2027-02-28 23:59 = next month | 下个月 | 下月底 | end of February | Feb 2027 | 2027-02 | 2月前
2027-03-03 23:59 = 03/03/2027
2027-07-06 10:00 = 半年后
2027-12-25 23:59 = 25/12/2027 | 12/25/2027 | 25.12.2027
2027-12-31 23:59 = 年底 | 今年年底 | end of the year | end of 2027 | 2027年内 | year-end
2028-01-05 23:59 = Jan 5 | 1月5日 | 明年1月5日
2028-02-29 23:59 = Feb 29
2027-01-06 12:00 = in a couple of hours | in 1-2 hours | 一两个小时后 | in an hour or two | in about 2 hours
2027-01-06 14:45 = quarter to 3pm | 下午差一刻三点 | 下午三点差十五分 | 15 minutes before 3pm
2027-01-06 15:05 = 下午三点过五分 | five past three in the afternoon | 下午的3点05分
2027-01-06 16:00 = 2-4pm | 14:00-16:00 | from 2pm to 4 | 下午2点到4点 | 9am Berlin time | 9am CET
2027-01-06 22:00 = 9am ET | 9am EST | 9:00 America/New_York | 6am Pacific | 纽约时间上午9点 | 9am Lima time
2027-07-06 21:00 = July 6 9am ET | July 6 9am EDT | July 6 6am PT | July 6 2pm London time
2027-07-06 22:00 = July 6 9am EST
2027-01-06 23:59 = 2 days before Friday | 周五前两天
2027-01-07 03:30 = 2027-01-07 3:30 | 明天3时30分 | tomorrow 03:30
2027-01-07 10:00 = this time tomorrow | 明天这个时候
2027-01-07 23:59 = next business day | 下一个工作日 | Jan 6-7
2027-01-11 17:00 = in 3 business days at 5pm
2027-01-11 23:59 = in 3 business days | within three working days | 三个工作日内 | 3個工作天後
2027-01-15 23:59 = 周一到周五 | 10到15号 | a week from Friday | 月中
2027-02-01 23:59 = 月初 | start of the month | early next month
2027-03-20 23:59 = 三月中旬
2027-03-31 23:59 = 三月月底 | 3月底 | 三月份的最后一天 | 三月下旬 | end of Q1 | end of the quarter | 本季度末
""")

STARTS = rows("""
2027-01-06 00:00 = today | 今天 | Wednesday
2027-01-06 18:00 = tonight | 今晚 | 下班后
2027-01-06 15:00 = after 3pm | 下午3点以后
2027-01-06 12:00 = in 2 hours | noon
2027-01-06 23:59 = EOD
2027-01-07 00:00 = tomorrow | 明天 | 从明天开始
2027-01-07 08:00 = tomorrow morning | 明早
2027-01-07 13:00 = tomorrow afternoon | 明天下午
2027-01-09 00:00 = 周末 | this weekend
2027-01-11 00:00 = next week | 下周 | Monday
2027-01-20 00:00 = 2027-01-20 | Jan 20
2027-01-06 14:00 = 2-4pm | 下午2点至4点
2027-01-06 09:00 = 9am-5pm
2027-01-06 10:05 = in 5-10 minutes
2027-01-11 00:00 = in 3 business days
2027-01-31 00:00 = end of month | 月底
2027-02-01 00:00 = next month | 下个月 | 下月初 | February
""")

REFUSALS = rows("""
no such day = Feb 30 | 2月30日 | 2027-02-29 | 2027-13-01 | 13/13/2027 | 32号 | 0/5 | 下个月30号
no such day = 2027-02-30T10:00Z | 9999-12-31 | 0001-01-01 | 0000年 | 13月 | 2027-W53-1
no such time = 25:00 | 24:01 | 9:60 | 13am | 25点 | 2027-01-20T25:00
3 April or March 4 = 3/4 | 03.04.2027 9am
5am or 5pm = Friday at 5
do not agree = Monday Jan 20 2027 | 1月20日周一 | today tomorrow | 上午15点 | 9am 10am
time zone = tomorrow 9am IST | 2027-01-20 09:00 CST
not a time = 12 | 2027 | | by | tomorrow maybe | 明天再说 | 1/2/27 | 1799200000 | UTC
not a time = after Friday | end of | tomorrow 9 | 9am XYZ | 9:00 +99:00
not a time = -5m | tomorrow and | in a few minutes | 9am Narnia time | 30 minutes before Friday
not a time = 3 days before | 廿十五日
3am or 3pm = 明天3点 | 3点一刻 | tomorrow at 3:30 | by 3 | half past three
too long = in 99999999999999999999 days | 999年后
""")

DURATIONS = rows("""
0 = 0s
30 = 30s | 30 Seconds | 三十秒 | 半分钟
300 = 5m | 5 mins | ５分鐘 | five minutes
900 = 一刻钟 | a quarter of an hour
1800 = 半小时 | half an hour | .5h
5400 = 1h30m | 1h 30m | 1.5h | ninety minutes | 90 min
5400 = 1 hour and 30 minutes | one and a half hours | 一个半小时
7200 = 2h | 2 hours | 两小时 | +2H
60480 = 0.7d
86400 = 1d | a day | 一天
129600 = 1.5d | 一天半 | 1d12h
604800 = 1w | 一周 | 1个星期
""")


@pytest.mark.parametrize("case", REQUIRED["cases"], ids=lambda case: case["text"])
def test_required_cases(case):
    if "refused" in case:
        with pytest.raises(Refused, match=case["refused"]):
            parse_deadline(case["text"], NOW)
    else:
        assert parse_deadline(case["text"], NOW).isoformat() == case["deadline"]


@pytest.mark.parametrize(("text", "answer"), DEADLINES)
def test_deadlines(text, answer):
    assert parse_deadline(text, NOW).isoformat(" ") == f"{answer}:00+08:00"


@pytest.mark.parametrize(("text", "answer"), STARTS)
def test_not_before_takes_the_start(text, answer):
    assert parse_not_before(text, NOW).isoformat(" ") == f"{answer}:00+08:00"


@pytest.mark.parametrize("parse", [parse_deadline, parse_not_before])
@pytest.mark.parametrize(("text", "reason"), REFUSALS)
def test_refusals_say_why(parse, text, reason):
    with pytest.raises(Refused, match=reason):
        parse(text, NOW)


def test_long_text_is_refused_and_not_echoed():
    with pytest.raises(Refused, match=r"^A time can have at most 200 characters"):
        parse_deadline("tomorrow" + " " * 200, NOW)


def test_answers_are_whole_seconds():
    assert parse_deadline("90s", NOW.replace(microsecond=5)) == NOW + timedelta(seconds=90)


@pytest.fixture(params=["zoneinfo", "tzlocal"])
def new_york(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "EST5EDT,M3.2.0,M11.1.0")
        time.tzset()
        yield ZoneInfo("America/New_York") if request.param == "zoneinfo" else tzlocal()
    time.tzset()


@pytest.mark.parametrize(
    ("now", "text", "answer"),
    [
        ("2026-12-01T10:00-05:00", "July 4", "2027-07-04T23:59:00-04:00"),
        ("2027-03-13T10:00-05:00", "in 24 hours", "2027-03-14T11:00:00-04:00"),
        ("2027-03-13T10:00-05:00", "in 1 day", "2027-03-14T10:00:00-04:00"),
        ("2027-03-13T10:00-05:00", "tomorrow 02:30", "2027-03-14T03:30:00-04:00"),
        ("2027-03-13T02:30-05:00", "1d", "2027-03-14T03:30:00-04:00"),
        ("2027-11-07T01:30-04:00", "1h", "2027-11-07T01:30:00-05:00"),
        ("2027-11-07T01:30-05:00", "10m", "2027-11-07T01:40:00-05:00"),
        ("2027-11-06T10:00-04:00", "tomorrow 01:30", "2027-11-07T01:30:00-04:00"),
        ("2027-03-13T10:00-05:00", "2027-03-14 02:30", "2027-03-14T03:30:00-04:00"),
        ("2027-07-01T10:00-04:00", "3pm EST", "2027-07-01T15:00:00-04:00"),
        ("2027-11-01T09:00-04:00", "Monday 17:00", "2027-11-01T17:00:00-04:00"),
        ("2027-11-05T09:00-04:00", "Monday 17:00", "2027-11-08T17:00:00-05:00"),
        ("2027-11-06T20:00-04:00", "18:00", "2027-11-07T18:00:00-05:00"),
        ("2027-01-31T10:00-05:00", "in a month", "2027-02-28T10:00:00-05:00"),
        ("2027-02-01T10:00-05:00", "31号", "2027-03-31T23:59:00-04:00"),
        ("2027-01-10T23:59:30-05:00", "Sunday", "2027-01-10T23:59:00-05:00"),
        ("2027-01-10T10:00-05:00", "next Monday", "2027-01-11T23:59:00-05:00"),
        ("2027-12-31T10:00-05:00", "下个月5号", "2028-01-05T23:59:00-05:00"),
    ],
)
def test_clock_changes_and_calendar_edges(new_york, now, text, answer):
    moment = parse_deadline(text, datetime.fromisoformat(now).astimezone(new_york))
    assert moment.isoformat() == answer
    assert moment.tzinfo is new_york


@pytest.mark.parametrize(("text", "seconds"), DURATIONS)
def test_durations(text, seconds):
    assert parse_duration(text) == timedelta(seconds=int(seconds))


@pytest.mark.parametrize(
    "text",
    [
        "30",
        "",
        "h",
        "-5m",
        "1h30",
        "5ms",
        "1 month",
        "半年",
        "两三天",
        "2 business days",
        "9" * 199 + "d",
    ],
)
def test_unusable_durations_are_refused(text):
    with pytest.raises(Refused):
        parse_duration(text)


@pytest.mark.parametrize(
    "text", ["Friday", "18:00", "2h", "月底", "15号", "next month", "tomorrow 9am"]
)
def test_relative_times(text):
    assert is_relative(text, NOW)


@pytest.mark.parametrize(
    "text", ["2027-01-20", "Jan 20 2pm", "三月月底", "2027-01-20T09:00Z", "end of 2027"]
)
def test_dates_are_not_relative(text):
    assert not is_relative(text, NOW)


def test_a_plain_duration_or_iso_time_needs_no_grammar():
    program = (
        "import sys; from datetime import UTC, datetime;"
        "from agent_todo_daemon.parsing.times import parse_deadline, parse_duration;"
        "parse_duration('5m'); now = datetime.now(UTC);"
        "parse_deadline('2h', now); parse_deadline('2027-01-20T09:00:00+08:00', now);"
        "assert not {'dateutil', 'cn2an', 'dataclasses'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


FRAGMENTS = st.one_of(
    st.sampled_from([text for text, _ in DEADLINES + REFUSALS + DURATIONS]),
    st.text("0123456789:-/.+ 零一两十百千半个年月日周点分前后", max_size=6),
    st.text(max_size=6),
)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(
    st.lists(FRAGMENTS, max_size=3).map(" ".join),
    st.sampled_from([parse_deadline, parse_not_before]),
)
def test_any_text_gives_a_moment_or_a_refusal(text, parse):
    try:
        moment = parse(text, NOW)
    except Refused as refusal:
        refusal.render("en")
    else:
        assert moment.tzinfo is NOW.tzinfo
