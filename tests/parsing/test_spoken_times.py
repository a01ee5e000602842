import json
import re
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_todo_daemon.parsing.times import find_time

REQUIRED = json.loads((Path(__file__).parents[1] / "cases/spoken-times.json").read_text("utf-8"))
# Monday 4 January 2027, 14:00, in Shanghai.
NOW = datetime.fromisoformat(REQUIRED["now"]).astimezone(ZoneInfo(REQUIRED["timezone"]))


# The wait for something to finish is not a time, and `capture` sets it.
@pytest.mark.parametrize("case", [c for c in REQUIRED["captured"] if "finishes" not in c["text"]])
def test_required_cases(case):
    found = find_time(case["text"], NOW)
    assert not (found and found.is_unclear)
    for name in case.keys() - {"text"}:
        moment = found and getattr(found, name)
        assert (moment and f"{moment:%Y-%m-%d %H:%M}") == case[name]


def rows(table):
    """Each line is an answer, then `=`, then the sentences that give it, parted by `|`."""
    lines = (line.split("=") for line in table.strip().splitlines())
    return [(text.strip(), answer.strip()) for answer, texts in lines for text in texts.split("|")]


def said(found):
    if found is None:
        return "none"
    parts = [
        found.not_before and f"{found.not_before:%m-%d %H:%M}",
        found.deadline and f"by {found.deadline:%m-%d %H:%M}",
        found.repeat,
        found.is_unclear and "unclear",
    ]
    return " ".join(filter(None, parts))


TIMES_TO_ACT = rows("""
01-04 14:15 = Retrying in 15 minutes, then I'll send the summary. | I'll look again in about fifteen minutes. | I'll retry in ~15 min. | 我一刻钟后再试。 | 我過15分鐘再看。
01-04 15:00 = I'll ping you at 3. | I'll call you at three. | I'll check back in an hour. | I'll do it around 3ish. | 我三点提醒你。 | 我會在下午三點整通知你。 | I'll wait until 3pm and retry.
01-04 15:30 = I'll ping you at 3:30. | I'll ping you at half past three. | I'll call at three thirty. | 我3点半叫你。 | 我一个半小时后回来看。
01-04 14:45 = I'll ping you at a quarter to three. | 我差一刻三点提醒你。 | 我三点差一刻提醒你。 | I'll look in forty-five minutes.
01-04 16:00 = I'll check in a couple of hours. | I'll remind you an hour before your meeting at 5pm. | Your call is at 5pm, and I'll remind you an hour before. | 我两小时后再看。
01-04 16:30 = 我会在下午5点的会议前30分钟提醒你。 | 下午5点开会，我会提前半小时提醒你。 | 我會在下午五點開會前半小時提醒你。 | I'll ping you half an hour before the 5pm call.
01-04 17:00 = The meeting is at 5pm and I'll remind you then. | I'll remind you to call the bank at 5pm. | I'll send the 3pm report at 5. | I'll ping you at 9am London time. | I'll ping you at 10:00 CET.
01-04 20:00 = I'll run it tonight at 8, after traffic drops. | I'll do it today at 8. | 今晚八点我来发。 | I'll do it at 8 this evening. | 推文我来排版，今晚八点定时发。
01-05 00:00 = I'll restart it at midnight. | 我今晚12点重启。
01-05 09:00 = I'll send yesterday's logs tomorrow. | Tomorrow, I'll send it. | 明天我把剩下的写完。 | 我明天檢查你的代碼。 | I can't reach it today, so I'll retry tomorrow. | 我明天修复登录的问题。 | I'll do it the next business day.
01-05 09:00 = I'll ping you tomorrow at 9am your time. | I'll ping you at 10am Tokyo time tomorrow. | 我会在北京时间明天上午9点提醒你。 | I'll do that tomorrow. | 明天上午九点提醒你，我记下了。 | I'll book the room tomorrow. | 报告我明天发你。
01-05 15:00 = Tomorrow I'll call you at 3. | I'll remind you **tomorrow** at **3 PM**. | 我明天下午3點提醒你開會。 | I'll remind you tomorrow at 3pm about Friday's demo. | 明天我会在下午3点提醒你。 | I'll remind you tomorrow to call her at 3pm.
01-05 22:00 = 我会在美东时间明天上午9点发出。 | I'll send it tomorrow at 9am Eastern. | I'll send it tomorrow at 9am (New York time). | 我會在明天早上9點（紐約時間）發出。
01-06 09:00 = I'll follow up in 2 business days. | 我两个工作日后再催。 | I'll do it the day after tomorrow. | 我後天再看。
01-07 14:00 = I'll follow up in 3 days. | 我三天后再问。
01-08 09:00 = I'll remind you on Friday to collect the receipts. | 我周五再催他们一次。 | I'll ping you Fri. | I'll remind you the day before Saturday.
01-11 09:00 = I'll send the invites on Monday. | 我下周一交付。 | I'll hold off until Monday. | 我下禮拜一處理。
01-15 09:00 = I'll pay it on the 15th. | 我15号提醒你交房租。 | I'll do it next Friday. | I'll ping you on Jan 15.
01-31 09:00 = 我月底提醒你。 | I'll remind you at the end of the month.
02-01 09:00 = 我月初提醒你。 | 我下个月初再看。 | I'll do it at the start of next month.
06-07 10:15 = Saved for **Monday, June 7 at 10:15** — I'll nudge you to chase the landlord.
01-04 15:00 = I'll take another look at 3. | I'll pick it up at 3. | I'll call Tokyo at 3pm. | 我明天不在，今天下午3点提醒你。
01-04 22:00 = 我准备今晚10点切流量。 | I'll ping you at 9am in New York.
01-05 09:00 = 我明天执行。 | 我明天 sync 一下。 | 我明天各发一次。 | I'll start tomorrow. | I'll email London tomorrow. | 我明天执行每日备份。 | I'll run the weekly report tomorrow. | 今天来不及了，明天接着弄。
01-08 09:00 = I'll note that and will ping you on Friday. | If there's nothing from them by Friday, I'll chase. | 如果周五前还没回复，我就去催。
01-04 22:05 = Logged at 14:05, next dose is at 22:05, and I'll message you then.
01-05 07:00 = 挂号系统明天 7:00 放号，到点我去抢
01-04 19:20 = 垃圾車晚上七點半到，我七點二十叫你
01-05 19:00 = It leaves tomorrow at 8pm, so I'll call you at 7.
07-05 21:00 = I'll post it on July 5 at 9am ET.
""")

LIMITS_AND_RANGES = rows("""
by 01-04 15:00 = I'll push a fix within the hour. | I'll send it by 3. | I'll have it ready in an hour. | 我一小时内给你。 | I'll do it in the next hour. | 我三点前发你。
by 01-04 14:10 = Give me ten minutes to rerun it. | I'll reply in the next 10 minutes. | 给我十分钟。
by 01-04 17:00 = I'll send it before your 5pm meeting. | I'll send it no later than 5pm. | I'll finish today, by 5pm. | 我会在下午5点的会之前发给你。 | I'll send it by 5pm at the latest.
by 01-04 17:00 = I'll get it merged before 5pm. | Give me until 5pm. | 预算表最晚下午5点我交上去。
by 01-04 18:00 = 我下班前给你。 | I'll send it by COB. | I'll patch it this afternoon. | 我来修复登录问题，今天下班前提 PR。
by 01-04 23:59 = I'll fix it today. | I'll send it EOD. | 我今天改完。 | I'll get to it by the end of the day. | I'll do it by tonight.
by 01-05 12:00 = I'll send it by noon. | I'll send it tomorrow by noon. | I'll have it by tomorrow morning. | 我明天中午前发你。
by 01-05 12:00 = I'll have it by tomorrow lunchtime.
by 01-05 18:00 = ETA tomorrow. | I'll have it by tomorrow. | 我最晚明天给你。
by 01-06 23:59 = I'll reply within 2 business days. | 我两个工作日内回复。
by 01-08 23:59 = I'll add retries by Friday. | 收到！我立即着手，并在本周五前输出报告。 | I'll start today and finish by Friday. | 我週五之前完成。
by 01-10 23:59 = I'll refresh them this week. | I'll do it by the end of the week. | 我本周内完成。
01-04 18:00 by 01-04 23:59 = I'll rerun it tonight. | I'll check the weather for tomorrow tonight. | 我今晚补完。 | I'll post it this evening.
01-05 08:00 by 01-05 12:00 = I'll pick this back up in the morning. | I'll sort it out first thing tomorrow. | 今天来不及了，我明天一早接着弄。 | 我明早给你。
01-05 09:00 by 01-05 12:00 = I'll start tomorrow at 9 and finish by noon. | I'll do it tomorrow between 9 and noon.
01-05 14:00 by 01-05 16:00 = I'll migrate it tomorrow between 2 and 4pm. | I'll run it from 2 to 4 tomorrow. | I'll run it tomorrow 2-4pm. | 我明天下午2到4点迁移。 | 我明天兩點到四點之間處理。 | I'll do it between 14:00 and 16:00 tomorrow.
01-05 15:00 by 01-05 16:00 = 我明天下午三四点给你。
01-04 23:00 by 01-05 01:00 = I'll run it between 11pm and 1am. | 我今晚11点到凌晨1点迁移。
01-04 14:05 by 01-04 14:10 = I'll look in 5 to 10 minutes. | I'll look in 5–10 min. | 我5到10分钟后回复。 | I'll look in five or ten minutes.
01-06 14:00 by 01-07 14:00 = 我两三天后再看。 | I'll look in 2-3 days.
01-09 09:00 by 01-10 23:59 = I'll do it this weekend. | 翻譯我週末來做。 | I'll do it over the weekend.
01-11 09:00 by 01-17 23:59 = I'll pick it up next week. | 我下周一定处理。
""")

REPEATS = rows("""
0 18 * * 0 = I'll send a summary every Sunday evening. | 我每週日晚上發總結給你。 | Every Sunday evening, I'll send a summary.
0 8 * * * = I'll send you a digest every morning. | 我每天早上8点提醒你。 | I'll send you a daily summary at 8am. | Every day I'll send the weather at 8. | I'll check it daily at 8am.
0 15 * * 1-5 = I'll remind you every weekday at 3. | 我每个工作日3点提醒你。 | I'll remind you at 3pm on weekdays.
0 9 * * 1,4 = I'll remind you on Mondays and Thursdays. | 我每周一和周四提醒你。
*/10 * * * * = I'll check every 10 minutes until it finishes. | 我每隔十分钟看一次。 | 我每十分钟看一次，直到它跑完。
0 9 * * * = I'll start every day at 9. | 以后我每天都会提醒你。 | I'll check once a day.
*/30 * * * * = I'll keep you posted every 30 min until it's through.
0 9 1 * * = I'll remind you on the 1st of every month. | 我每月1号提醒你交房租。
every 2 weeks on Fri at 09:00 from 2027-01-08 = I'll send it every other Friday.
""")

NOT_ITS_TIME = rows("""
none = I'll send the 3pm report. | I'll go through yesterday's logs. | I'll draft the agenda for tomorrow's meeting. | I'll move the call to Friday. | I'll book a table at 7pm. | I'll reschedule it from Monday to Friday.
none = I'll look at 3 options. | I'll warn you if it passes 90%. | I'll cap it at 5. | I'll raise the timeout by 10 minutes. | I'll set the timeout to 30 seconds. | I'll fix the 2nd one. | I may retry. | I'll upgrade to 3.11.
none = I'll tell Bob that the demo is at 3pm. | I'll find out why it failed at 3am. | I'll pull the logs from this morning. | I'll summarise the last 2 hours. | I'll do it now. | I'll restore backup-2027-01-05.tar. | I'll run `sleep 5m`.
none = I'll write the weekly report. | I'll check each file. | I'll set up a job to run every day at 9. | I'll tell you every time it fails. | I'll fix the nightly build. | Good morning, I'll take a look. | I'll open port 8080. | I'll do it in a second pass.
none = I'll add it to the Friday release. | The deploy is at 5pm, so I'll freeze the branch. | I'll cover 3/4 of them. | I'll look at the Tokyo data. | I'll let you know when it finishes. | I'll get to it shortly. | I'll work on it for an hour.
none = I'll reserve a table for two on Friday. | I'll prepare the agenda for the meeting on Thursday. | I'll watch it for the next hour. | I'll tell Bob that tomorrow is off. | I'll delete accounts after 30 days of silence.
none = 接下來我會修改部署腳本。 | 接下來我會修改部署腳本，再重跑一次 pipeline。
none = 我来订周四下午2点的会议室。 | 我看一下昨天的日志。 | 我把会议改到周五。 | 我来准备明天的材料。 | 我再快一点。 | 我补充两点建议。 | 我写一下周报。 | 我来改前端。 | 我晚点看。 | 我去重启3号机。 | 我把超时改成30秒。
none = 我来整理每日报告。 | 我检查每个文件。 | 我说明天气的影响。 | 我會把明天要用的資料準備好。 | 我十分确定能修好。 | 我马上处理。 | 我来写初稿。 | 会议是明天3点，我来准备材料。
unclear = I'll look in a few minutes. | I'll do it after lunch. | I'll do it tomorrow after lunch. | I'll do it Tuesday or Wednesday. | I'll ping you at 9am IST. | I'll ping you at 9am Narnia time. | I'll ping you at 9am XYZT.
unclear = I'll remind you 30 minutes before your meeting. | I'll send it after your 5pm meeting. | I'll have it by tomorrow's standup. | I'll do it on 3/4. | I'll do it on Feb 30. | I'll do it today at 9am. | I'll do it next sprint.
unclear = I'll remind you every day until Friday. | I'll remind you every day for a week. | I'll check twice a day. | 我过几天再看。 | 我春节后处理。 | 我会在火星时间明天9点发出。 | 我周二或周三给你。 | 我每天提醒你，直到周五。
""")


@pytest.mark.parametrize(
    ("text", "answer"), TIMES_TO_ACT + LIMITS_AND_RANGES + REPEATS + NOT_ITS_TIME
)
def test_what_a_promise_says(text, answer):
    assert said(find_time(text, NOW)) == answer


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("I'll remind you  on Thursday at 3PM to pay.", "on Thursday at 3PM"),
        ("我會在明天 ９ 點前發給你。", "在明天 ９ 點前"),
        ("I'll look in a few minutes.", "in a few minutes"),
    ],
)
def test_the_phrase_is_as_written(text, phrase):
    assert find_time(text, NOW).phrase == phrase


@pytest.mark.parametrize(
    "piece", ["at 9 ", "1", "一", "每", "明天到", "“", "`a", "a ", "1-", "ﷺ", "1h"]
)
def test_a_huge_sentence_gives_no_time(piece):
    assert said(find_time("I'll " + piece * 100_000, NOW)) in ("none", "unclear")


WORDS = sorted(
    {
        word
        for text, _ in TIMES_TO_ACT + LIMITS_AND_RANGES + REPEATS + NOT_ITS_TIME
        for word in re.findall(r"[!-~]+ ?|..", text)
    }
)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=8).map("".join))
def test_any_sentence_gives_a_usable_answer(text):
    if found := find_time(text, NOW):
        assert found.is_unclear != bool(found.not_before or found.deadline or found.repeat)
        assert found.not_before is None or found.not_before > NOW
