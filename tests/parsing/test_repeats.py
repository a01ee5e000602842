from datetime import datetime
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.parsing.repeats import (
    check_repeat,
    counts_from_done,
    describe,
    is_more_often_than_daily,
    read_repeat,
    runs_after,
)
from agent_todo_daemon.parsing.times import is_relative, parse_deadline
from tests.parsing.test_spoken_times import NOW, REQUIRED, rows

STORED = rows("""
0 9 * * * = daily | every day | Everyday at 9am | once a day | 每天 | 每日9点 | 每天一次 | each day at nine | every day at 9am Beijing time | every day 9:00
0 8 * * 1-5 = weekdays at 8 | Mon-Fri 8am | every business day at 08:00 | every day at 8 except weekends | Monday to Friday at 8 | 工作日早上八点 | 每週一至週五8點 | 周一到周五早上8点 | every weekday morning | 每天8点，周末除外
0 9 * * 1 = weekly | every week | Mondays | every week on Monday | 每周 | 每星期一 | 每個禮拜一上午九點 | 每周一次 | 每周一9点
0 9 * * 1,3,5 = every Mon, Wed and Fri | mon/wed/fri at 9 | 每周一三五 | 每周一、三、五9点 | 每周一、周三和周五
0 11 * * 1 = 每周一十一点 | 每周一11点 | 每周一 11:00
0 13 * * 1 = 每周一下午 | 每周一下午一点
0 10 * * 6,7 = every weekend at 10 | 每周末10点 | 每个周末上午10点 | Saturdays and Sundays at 10am
0 9,17 * * * = every day at 9am and 5pm | twice a day at 9 and 17:00 | 每天上午9点和下午5点 | daily at 9, 17
0 14,17 * * * = 每天下午2点和5点 | every day at 2 and 5pm
0 8,18 * * * = every morning and evening | 每天早晚
0 22 * * * = every night at 10 | nightly at 10pm | 每晚10点 | 每天晚上十点
0 0 * * * = every day at midnight | 每天0点 | 每晚12点
0 1 * * 6 = every Friday night at 1am | 每周六凌晨1点
0 * * * * = hourly | every hour | 每小时 | 每隔一小时 | every 60 minutes | every hour on the hour | 每小时整点
30 * * * * = every hour at :30 | hourly at half past | 每小时30分 | 每小时的第30分钟
*/30 * * * * = every half hour | every 30 min | 每半小时 | 每隔30分鐘 | every half an hour
* * * * * = every minute | 每分钟
*/10 * * * * * = every 10 seconds
0 */2 * * * = every 2 hours | every other hour | 每两小时 | 每2个小时一次
*/15 9-16 * * 1-5 = every 15 minutes from 9am to 5pm on weekdays | every 15 minutes between 9 and 5 on weekdays | 工作日9点到17点每15分钟 | every 15 minutes during business hours on weekdays
0 9-17 * * * = every hour from 9 to 17 | hourly 9:00-17:00 | 每天9点到17点每小时
0 9 1 * * = monthly | on the 1st of every month | first day of the month | 每月1号 | 每月初 | 每個月一號 | first of every month
0 9 1,15 * * = every month on the 1st and 15th | 每月1号和15号 | 每月1、15号 | twice a month on the 1st and 15th
0 9 L * * = last day of the month | on the last day of every month | end of each month | 每月最后一天 | 每月月底 | 每月底 | 每个月末
0 17 LW * * = last business day of the month at 5pm | 每月最后一个工作日17点
0 9 * * 2#2 = every second Tuesday of the month | 2nd Tuesday of every month | 每月第二个周二 | monthly on the second Tuesday
0 9 * * 5L = last Friday of the month | 每月最后一个周五
0 9 1 1,4,7,10 * = quarterly | 每季度
0 9 L 3,6,9,12 * = end of every quarter | 每季度末
0 9 1 2,4,6,8,10,12 * = every other month | 每两个月
0 9 3 3 * = every year on March 3 | every March 3rd | 每年3月3日 | annually on 3 March
@daily = @daily
30 8 * * FRI-SUN = 30  8 * * FRI-SUN
every 90 minutes from 2027-01-04T15:30:00+08:00 = every 90 minutes | 90m | every 1.5 hours | 每90分钟 | 每隔一个半小时 | every hour and a half
every 5 hours from 2027-01-04T19:00:00+08:00 = every 5h
every 2 days at 09:00 from 2027-01-05 = every other day | 每隔一天 | 隔天 | 每两天
every 3 days at 09:00 from 2027-01-05 = every 3 days at 9 | every third day | 每三天
every 3 days at 20:00 from 2027-01-04 = every three days at 8pm
every 2 weeks on Fri at 09:00 from 2027-01-08 = every other Friday | every 2 weeks on Friday | biweekly on Fridays | 每隔一周的周五 | 隔周五 | 每两周的周五 | 每两周周五 | every second Friday | alternate Fridays
every 2 weeks on Mon at 09:00 from 2027-01-11 = 每隔两周 | fortnightly | every other week | 每两周一次
every 2 weeks on Fri at 09:00 from 2027-01-15 = every other Friday starting Jan 15 | every 2 weeks starting next Friday | 从下周五开始每两周
every 5 months on day 15 at 09:00 from 2027-01-15 = every 5 months on the 15th
every 1 day at 09:00,17:30 from 2027-01-04 = every day at 9 and 17:30
every 1 day at 09:00 America/New_York from 2027-01-04 = every day at 9am ET
every 1 week on Mon at 09:00 America/Los_Angeles from 2027-01-04 = each Monday at 9am PT
0 9,17 * * 1-5 = twice a day on weekdays at 9am and 5pm
3 days after done = 3 days after done | every 3 days after completion | three days after it's done | 完成后3天 | 每次完成三天後 | 3 days after the last one is done
2 hours after done = 2h after done
""")

REFUSED = [
    *("", "every", "sometimes", "9am", "tomorrow", "every blue moon", "every 0 minutes", "每"),
    *("every day at 3", "每天3点", "every day at 25:00", "twice a day", "every day until Friday"),
    *("every Monday at 9 and Friday at 5pm", "every February 30", "every 3 days for a week"),
    *("every month on the 32nd", "every 999999999 days", "every day every week", "每两三天"),
    *(
        "first business day of the month",
        "every Friday the 13th",
        "every day until 5pm",
        "every day at 9am IST",
    ),
    *("every " * 100_000, "1," * 100_000),
]


def first_runs(stored, after, count=2):
    return [f"{run:%Y-%m-%d %H:%M}" for run in islice(runs_after(stored, after), count)]


@pytest.mark.parametrize("case", REQUIRED["repeat"], ids=lambda case: case["text"])
def test_required_cases(case):
    assert first_runs(read_repeat(case["text"], NOW), NOW) == case["first_runs"]


@pytest.mark.parametrize("case", REQUIRED["series"], ids=lambda case: case["deadline"])
def test_each_run_reads_the_deadline_anew(case):
    zone = ZoneInfo(case.get("timezone", REQUIRED["timezone"]))
    now = datetime.fromisoformat(case["now"]).astimezone(zone)
    assert is_relative(case["deadline"], now)
    runs = islice(runs_after(case["repeat"], now), 2)
    deadlines = [f"{parse_deadline(case['deadline'], run):%Y-%m-%d %H:%M}" for run in runs]
    assert deadlines == case["deadlines"]


@pytest.mark.parametrize(("text", "stored"), STORED)
def test_stored_form(text, stored):
    assert read_repeat(text, NOW) == stored
    assert read_repeat(stored, NOW.replace(year=2030)) == stored
    assert counts_from_done(stored) == stored.endswith("done")


@pytest.mark.parametrize("text", REFUSED, ids=lambda text: text[:40])
def test_what_cannot_be_read_whole_is_refused(text):
    with pytest.raises(Refused):
        read_repeat(text, NOW)


@pytest.mark.parametrize(
    "stored",
    [
        "daily",
        "0 0 30 2 *",
        "every 90 minutes from 2027-01-04T14:00",
        "every 2 weeks on Fry at 09:00 from 2027-01-08",
        "every 2 days at 25:00 from 2027-01-08",
        "every 1 day at 09:00 ../Nowhere from 2027-01-08",
        "every 12 months on day 30 at 09:00 from 2027-02-01",
        "999999999 months after done",
    ],
)
def test_a_spoiled_stored_form_is_refused(stored):
    with pytest.raises(Refused):
        check_repeat(stored)


@pytest.mark.parametrize(
    ("stored", "runs"),
    [
        (
            "every 90 minutes from 2027-01-04T00:00:00+01:00",
            ["2027-03-27 13:30", "2027-03-27 15:00"],
        ),
        ("every 20 hours from 2027-03-27T12:00:00+01:00", ["2027-03-28 09:00", "2027-03-29 05:00"]),
        ("every 3 days at 09:00 from 2027-01-05", ["2027-03-30 09:00", "2027-04-02 09:00"]),
        ("every 2 days at 02:30 from 2027-03-26", ["2027-03-28 03:00", "2027-03-30 02:30"]),
        (
            "every 2 weeks on Mon,Fri at 09:00 from 2027-01-08",
            ["2027-03-29 09:00", "2027-04-02 09:00"],
        ),
        (
            "every 5 months on day L at 09:00 from 2027-01-31",
            ["2027-06-30 09:00", "2027-11-30 09:00"],
        ),
        (
            "every 1 day at 09:00 America/New_York from 2027-01-04",
            ["2027-03-27 14:00", "2027-03-28 15:00"],
        ),
        ("3 days after done", ["2027-03-30 12:00", "2027-04-02 12:00"]),
    ],
)
def test_runs_keep_to_their_anchor_across_a_clock_change(stored, runs):
    assert first_runs(stored, datetime(2027, 3, 27, 12, tzinfo=ZoneInfo("Europe/Berlin"))) == runs


@pytest.mark.parametrize(
    ("stored", "english", "chinese"),
    [
        ("0 8 * * 1-5", "at 08:00 on Monday through Friday", "每周一至周五 08:00"),
        ("30 8 * * FRI-SUN", "at 08:30 on Friday, Saturday, and Sunday", "每周五至周日 08:30"),
        ("@daily", "at 00:00 every day", "每天 00:00"),
        ("*/15 * * * *", "every 15 minutes", "每15分钟"),
        ("*/45 * * * *", "every 45th minute of every hour", "每小时的第0、45分"),
        (
            "0 9 13 * fri",
            "at 09:00 on the 13th day of month and on Friday",
            "每月13日以及每周五 09:00",
        ),
        ("0 9 * * 5L", "at 09:00 on the last Friday of the month", "每月最后一个周五 09:00"),
        ("3 days after done", "3 days after each run is done", "每次完成3天后"),
        (
            "every 90 minutes from 2027-01-04T15:30:00+08:00",
            "every 90 minutes, from 2027-01-04 15:30",
            "每90分钟，从 2027-01-04 15:30 起",
        ),
        (
            "every 2 weeks on Fri at 09:00 from 2027-01-08",
            "every 2 weeks on Friday at 09:00, from 2027-01-08",
            "每2周的周五 09:00，从 2027-01-08 起",
        ),
    ],
)
def test_in_words(stored, english, chinese):
    assert (describe(stored, "en"), describe(stored, "zh")) == (english, chinese)


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("daily", False),
        ("30 2 * * *", False),
        ("every 24 hours", False),
        ("1 day after done", False),
        ("every 23 hours", True),
        ("0 9,17 * * 1", True),
        ("2h after done", True),
    ],
)
def test_more_often_than_daily(text, answer):
    now = datetime(2027, 3, 25, 12, tzinfo=ZoneInfo("Europe/Berlin"))
    assert is_more_often_than_daily(read_repeat(text, now), now) is answer


WORDS = sorted(
    {
        word
        for text, _ in STORED
        for word in (text.split() if text.isascii() else (text[:2], text[2:]))
    }
)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.sampled_from(["every", "每", ""]), st.lists(st.sampled_from(WORDS), max_size=4))
def test_any_words_give_a_schedule_that_runs_or_a_refusal(opening, words):
    try:
        stored = read_repeat(" ".join([opening, *words]), NOW)
    except Refused as refusal:
        refusal.render("zh")
    else:
        assert next(runs_after(stored, NOW)) > NOW
        assert describe(stored, "en") != describe(stored, "zh")
