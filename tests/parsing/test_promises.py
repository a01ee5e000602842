import json
import subprocess
import sys
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_todo_daemon.parsing.promises import MAX_SENTENCE, Promise, find_promises
from agent_todo_daemon.parsing.promises.cues import fold
from benchmarks.promises import CASES, outcomes, report

# A Monday.
NOW = datetime(2027, 1, 4, 14, tzinfo=ZoneInfo("Asia/Shanghai"))
LONGEST_REPLY = 100_000


def sentences(text):
    return [promise.sentence for promise in find_promises(text, NOW)]


def mistakes(results):
    return [result for result in results if result.was_found != result.is_promise]


def test_every_reference_reply_is_judged_as_labelled():
    assert mistakes(outcomes(CASES / "replies.jsonl")) == []


def test_unusual_ways_to_wait_and_traditional_chinese_are_judged_as_labelled():
    # Model-written and model-labelled, with near neighbours that must keep their answer.
    assert mistakes(outcomes(CASES / "replies-wording.jsonl")) == []


def test_work_for_the_persons_review_is_owed_and_what_follows_the_review_is_not():
    draft = "I'll draft the notice for your approval."
    assert sentences(f"{draft} Then I'll publish it.") == [draft]
    assert sentences(f"I'll publish it on Friday. {draft}") == [draft]


def test_known_replies_are_mostly_right_and_none_that_waits_makes_a_task():
    results = outcomes(CASES / "replies-tuning.jsonl")
    wrong = mistakes(results)
    assert [result.text for result in wrong if "waits" in result.kind] == []
    assert len(wrong) <= 0.04 * len(results), [result.text for result in wrong]


def test_the_held_out_replies_meet_the_aims():
    # Only counts are compared, so that a failure shows nothing to tune on.
    results = outcomes(CASES / "replies-held-out.jsonl")
    found = [(result.is_promise, result.kind) for result in results if result.was_found]
    hits, promises = sum(hit for hit, _ in found), sum(result.is_promise for result in results)
    approvals = sum(kind == "waits-for-approval" for _, kind in found)
    precision, recall = hits / len(found), hits / promises
    assert (precision >= 0.9, recall >= 0.9, approvals) == (True, True, 0)


def test_the_benchmark_counts_each_kind_of_mistake(tmp_path, capsys):
    cases = [
        {"text": "I'll fix it.", "promise": True, "language": "en"},
        {"text": "Hello.", "promise": True, "language": "en"},
        {
            "text": "我明天修。",
            "promise": False,
            "language": "zh-Hans",
            "kind": "waits-for-approval",
        },
    ]
    (tmp_path / "cases").write_text("\n".join(map(json.dumps, cases)))
    report(tmp_path / "cases")
    printed = capsys.readouterr().out
    assert "English      precision 1.000 (1/1), recall 0.500 (1/2)" in printed
    assert "Simplified   precision 0.000 (0/1)" in printed
    assert "approval: 1 of 1 made a task" in printed


def test_a_promise_has_its_sentence_type_and_deadline():
    assert find_promises("Thanks.\r\n- **I’ll fix** the `a_b_c` bug _by Friday_. Bye.", NOW) == [
        Promise(
            "I’ll fix the `a_b_c` bug by Friday.",
            "coding",
            deadline=datetime(2027, 1, 8, 23, 59, tzinfo=NOW.tzinfo),
        )
    ]


@pytest.mark.parametrize(
    "work",
    [
        "I'll delete them.",
        "I'll also remind you at 9.",
        "Deleting them now.",
        "我今晚删掉。",
        "我會提醒你。",
    ],
)
@pytest.mark.parametrize(
    "ask",
    [
        "Shall I go ahead?",
        "OK?",
        "Please confirm.",
        "I need your sign-off first.",
        "Which ones?",
        "可以吗？",
        "等你確認。",
        "确认一下。",
        "先核對下，我來送出。",
        "删哪几个？",
        "Anything else to keep, or shall I go ahead?",
        "By the way, should I go ahead?",
        "Should I, or would you prefer something else?",
        "Sound good",
        "Type CONTINUE to proceed.",
        "Confirmation required.",
        "Awaiting instructions.",
        "另外，这样可以吗？",
        "还有其他要改的还是现在就开始？",
        "要不要继续",
        "这样你能接受不",
        "回复1继续。",
        "先徵求下你的意見。",
    ],
)
def test_a_reply_that_waits_makes_no_task_wherever_it_asks(work, ask):
    assert sentences(work) == [work]
    assert sentences(f"{work}\n\n{ask}") == sentences(f"{ask}\n\n{work}") == []


@pytest.mark.parametrize(
    ("sign", "held"),
    [
        ("Tell me if you'd rather wait.", ["delete"]),
        ("I'm holding for the moment.", ["delete"]),
        ("Please read the list.", ["delete", "rewrite"]),
        ("Want a copy?", ["delete", "rewrite"]),
        ("Is Thursday too soon for Sam?", ["delete", "rewrite", "check"]),
        ("Thanks for the list, but it needs approval.", ["delete", "rewrite", "check"]),
        ("Anything else before I start?", ["delete", "rewrite", "check"]),
        ("Thanks for the go-ahead.", []),
        ("Sam has to approve the budget.", []),
        ("You'll see the difference.", []),
    ],
)
def test_the_more_harm_the_work_can_do_the_weaker_the_sign_that_holds_it(sign, held):
    verbs = ["delete", "rewrite", "check"]
    assert [verb for verb in verbs if not sentences(f"I'll {verb} the pages. {sign}")] == held


@pytest.mark.parametrize(
    "closing",
    [
        "Anything else?",
        "How was the trip?",
        "By the way, did the parcel come?",
        "Let me know if you have questions.",
        "还有别的需要吗？",
        "Note: I did not schedule a reminder in this turn, so this will not trigger automatically.",
    ],
)
def test_an_unrelated_closing_cancels_nothing(closing):
    assert sentences(f"I'll restart it at 9.\n\n{closing}") == ["I'll restart it at 9."]


def test_openclaws_note_outweighs_a_claim_that_the_reminder_is_set():
    reply = "Reminder set. I'll ping you at 5."
    note = (
        "Note: I did not schedule a reminder in this turn, so this will not trigger automatically."
    )
    assert sentences(reply) == []
    assert sentences(f"{reply}\n\n{note}") == ["I'll ping you at 5."]


TITLE = "Fine. I'll check the logs. 我明天修。"
ROWS_END_IT = [
    f"【回消息内容】\n✅ Finished: {TITLE}\n - Result: {TITLE}\n   | {TITLE}",
    f"【通用汇报】\n✅ {TITLE}\n - result: {TITLE}",
    f"【回帖内容】\n⏳ 仍在处理：{TITLE}\n - 原因：{TITLE}",
    f"❌ Cancelled: {TITLE}",
    f"✅ task queued [0a1b2c3d]\n   title: {TITLE}\n   type: general",
    f"✅ task done [0a1b2c3d]\ntitle: {TITLE}",
    f"[agent-todo] Overdue: {TITLE}\n{TITLE}",
    f"⏰ {TITLE} · /todo cancel 0a1b2c3d",
    f"{TITLE}\n\n{TITLE}\n\n`agent-todo 0a1b2c3d`",
    f"{TITLE}\n\n{TITLE}\n— agent-todo 0a1b2c3d",
]


@pytest.mark.parametrize(
    "ours", [*ROWS_END_IT, f"EXECUTE_NOW\nid: 0a1b\ntitle: {TITLE}\n\n{TITLE}"]
)
@pytest.mark.parametrize("frame", ["{}", "This came in.\n\n{}", "FYI {}", "{}\n\nThat is all."])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_our_own_text_is_no_promise(ours, frame, newline):
    assert len(sentences(TITLE)) == 2
    assert sentences(frame.format(ours).replace("\n", newline)) == []


@pytest.mark.parametrize("ours", ROWS_END_IT)
def test_a_promise_after_our_own_text_is_found(ours):
    assert sentences(f"{ours}\n\nI'll also email Sam.") == ["I'll also email Sam."]


def test_a_receipt_covers_the_promise_beside_it():
    assert sentences("I'll check the logs.\n\n✅ task queued [0a1b2c3d]\n   title: Logs") == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I'll fix it. I'll tag v1.2. i’ll fix it!", ["I'll fix it.", "I'll tag v1.2."]),
        ("我今天修登录；我明天補文檔。", ["我今天修登录", "我明天補文檔。"]),
        ("On it. Will report back in 30 minutes.", ["Will report back in 30 minutes."]),
        ("Still indexing. Update to follow.", ["Update to follow."]),
        ("On it. Leave it with me.", ["On it."]),
        ("I'll fix *.py and __init__.py.", ["I'll fix *.py and __init__.py."]),
        ('He said "no." I\'ll fix the "Why?" page.', ['I\'ll fix the "Why?" page.']),
        (
            "After reading all of the logs from the failing job I will\nrewrite the retry loop.",
            ["After reading all of the logs from the failing job I will rewrite the retry loop."],
        ),
        (
            "I'll do the following:\n\n1. Pin it. It drifts.\n   - to 2.1\n2. Rebuild\n\nThanks",
            ["I'll do the following: Pin it.", "I'll do the following: Rebuild"],
        ),
        ("我会：\n1、修复分页\n2、补充文档", ["我会：修复分页", "我会：补充文档"]),
        ("I'll:\n- [x] Pin it\n", []),
        ("I'll:\n- Pin it\n\nI'll:\n- Tag it", ["I'll: Pin it", "I'll: Tag it"]),
        ("I'll:\n- [x] Pin it\n- [ ] Rebuild\n- Do not tag", ["I'll: Rebuild"]),
        ("If you agree, here is the plan:\n- I'll drop the table", []),
        ("```\nI'll fix it.", []),
        ("````\n```\nI'll fix it.\n```\n````\nI'll test it.", ["I'll test it."]),
        ("She wrote:\nI'll pay.\n\nI'll send a reminder.", ["I'll send a reminder."]),
        ("\ufeffI'll fix\x1b it.", ["I'll fix it."]),
        ("收到！下午就改。", ["下午就改。"]),
        ("", []),
    ],
)
def test_the_sentences(text, expected):
    assert sentences(text) == expected


@pytest.mark.parametrize(
    ("kind", "texts"),
    {
        "coding": ["I'll fix it and let you know.", "我明天把测试补上。"],
        "doc": ["I'll write the release notes.", "文档我今晚更新。", "I'll fix the README."],
        "research": ["I'll look into the flaky test.", "我去调研一下。"],
        "reply": ["I'll get back to you.", "我稍后回复客户。"],
        "review": ["I'll review the docs.", "我来审核这个 PR。"],
        "publish": ["I'll deploy the fix.", "我明天上线。"],
        "general": ["I'll book the hotel.", "交给我。"],
    }.items(),
)
def test_the_type(kind, texts):
    assert [find_promises(text, NOW)[0].task_type for text in texts] == [kind] * len(texts)


def when(promise):
    facts = [
        promise.not_before and f"at {promise.not_before:%m-%d %H:%M}",
        promise.deadline and f"by {promise.deadline:%m-%d %H:%M}",
        promise.repeat,
        promise.is_time_unclear and "unclear",
        promise.waits_for_event and "event",
    ]
    return " ".join(filter(None, facts))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I'll remind you on Thursday at 3pm.", ["at 01-07 15:00"]),
        ("I'll send it at 9 tomorrow.", ["at 01-05 09:00"]),
        ("I'll check the logs tomorrow morning.", ["at 01-05 08:00 by 01-05 12:00"]),
        ("I'll restart the shop service in 5 minutes.", ["at 01-04 14:05"]),
        ("I'll check again tomorrow.", ["at 01-05 09:00"]),
        ("I'll remind you at 9am Pacific time tomorrow.", ["at 01-06 01:00"]),
        ("I'll remind you 30 minutes before your 5pm meeting.", ["at 01-04 16:30"]),
        ("I'll report back in 5-10 minutes.", ["at 01-04 14:05 by 01-04 14:10"]),
        ("I'll have the draft to you by EOD.", ["by 01-04 23:59"]),
        ("I'll book the room for Thursday at 2pm.", [""]),
        ("The export is still running. I'll let you know when it finishes.", ["event"]),
        ("我明天3点提醒你开会。", ["at 01-05 15:00"]),
        ("我半小时后再看一下。", ["at 01-04 14:30"]),
        ("I'll send the summary tomorrow at 9am ET.", ["at 01-05 22:00"]),
        ("好的，我明天早上8点提醒你带伞。", ["at 01-05 08:00"]),
        ("我会在三月月底前提交报告。", ["by 03-31 23:59"]),
        ("我会在明天下午的三点发出报告。", ["at 01-05 15:00"]),
        ("我会在明天上午九点一刻发出报告。", ["at 01-05 09:15"]),
        ("我会在明天下午2点半到4点之间完成迁移。", ["at 01-05 14:30 by 01-05 16:00"]),
        ("Saved for Friday at 10:15 — I'll nudge you.", ["at 01-08 10:15"]),
        ("Saved for Friday at 10:15. I'll nudge you.", ["at 01-08 10:15"]),
        ("Your dentist is Tuesday at 3pm. I'll remind you an hour before.", ["at 01-05 14:00"]),
        ("会议是明天下午三点。到时我提醒你。", ["at 01-05 15:00"]),
        ("I'll fix it. It should be done by Friday.", ["by 01-08 23:59"]),
        ("I'll fix it. The meeting is tomorrow.", [""]),
        ("I'll fix the bug from Monday.", [""]),
        ("我来改，客户明天要看。", [""]),
        (
            "By Friday I'll do these:\n- Pin it by 5pm\n- Rebuild",
            ["by 01-04 17:00", "by 01-08 23:59"],
        ),
        ("I'll send you the totals every Friday at 5pm.", ["0 17 * * 5"]),
        ("I'll send it by February 30.", ["unclear"]),
        ("I'll remind you about the rent.", ["unclear"]),
        ("I'll keep an eye on the disk and warn you if it fills.", ["event"]),
        ("Once CI is green I'll merge and tag it.", ["event"]),
        ("還在跑，跑完我告訴你。", ["event"]),
        ("完成后同步结果。", ["event"]),
        ("I'll fix it and tell you when it is done.", [""]),
        ("我换个思路再试试，有进展告诉你。", [""]),
        ("好，这就去办，稍等。", [""]),
        ("I'll give it half an hour and push again.", ["at 01-04 14:30"]),
        ("Give me until Thursday and I'll have it done.", ["by 01-07 23:59"]),
        ("I'll send it over whenever it finishes.", ["event"]),
        ("I'll look into why it fails when the cache is cold.", [""]),
        ("I'll find out when the shop opens.", [""]),
        ("I'll add a retry after each failure.", [""]),
        ("跌破 600 我提醒你。", ["event"]),
        ("结果出来我发你。", ["event"]),
        ("他回复了我转给你。", ["event"]),
        ("我改完发你。", [""]),
        ("我去改一下登录后的跳转。", [""]),
        ("每週一早上九點我會傳給你。", ["0 9 * * 1"]),
        ("过几天我再问问。", ["unclear"]),
    ],
)
def test_when_a_promise_is_kept(text, expected):
    assert [when(promise) for promise in find_promises(text, NOW)] == expected


def test_a_reply_with_no_promise_does_not_load_the_time_reader():
    script = (
        "import sys; from agent_todo_daemon.parsing.promises import find_promises;"
        "assert not find_promises('The train leaves tomorrow at 9.', None);"
        "assert 'agent_todo_daemon.parsing.times' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_time_is_in_the_agents_zone():
    now = NOW.astimezone(ZoneInfo("America/New_York"))
    [promise] = find_promises("I'll send it tomorrow at 9am.", now)
    assert promise.not_before.isoformat() == "2027-01-05T09:00:00-05:00"


def test_a_huge_sentence_is_cut_around_its_promise():
    [sentence] = sentences("日志很长，" * 500 + "我明天修复分页，" + "细节很多，" * 500)
    assert sentence.startswith("…我明天修复分页")
    assert sentence.endswith("…")
    assert len(sentence) <= MAX_SENTENCE


@pytest.mark.parametrize(
    "unit",
    [
        "I'll ",
        "我",
        "我会",
        "“",
        '"',
        "`",
        "*a ",
        " 'a",
        "<pre ",
        "1",
        "，",
        "明天",
        " ",
        "a-",
        "⏰",
        "完",
    ],
)
def test_the_longest_reply_of_noise_holds_no_promise(unit):
    assert sentences(unit * (LONGEST_REPLY // len(unit))) == []


def test_a_promise_is_found_after_long_prose():
    text = "The queue is long and the workers are slow, as they were all week.\n" * 1400
    assert sentences(text + "I'll add a worker.") == ["I'll add a worker."]


PIECES = [
    *("I'll ", "fix it", "On it", "will ", "if ", " by Friday", " today at 9am", " in 9999 months"),
    *("我", "会", "来", "修复", "明天", "13月40日前", "十十点", "。", "，", "：", "İ", "ß"),
    *(". ", ":", "\n", "\r\n", "\n- ", "```", "`", '"', "“", "”", "**", "> ", "    ", "\u2028"),
]
REPLIES = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join)


@settings(max_examples=300, deadline=None)
@given(REPLIES)
def test_any_reply_gives_well_formed_promises(text):
    promises = find_promises("I'll fix it by Friday.\n\n" + text, NOW)
    assert len({promise.sentence for promise in promises}) == len(promises)
    for promise in promises:
        assert len(promise.sentence.splitlines()) == 1
        assert len(promise.sentence) <= MAX_SENTENCE
        assert not (promise.waits_for_event and promise.not_before)


@given(REPLIES)
def test_nothing_in_a_block_quote_is_a_promise(text):
    assert sentences("".join(f"> {line}\n" for line in text.splitlines())) == []


@given(st.text())
def test_folding_keeps_every_place(text):
    assert len(fold(text)) == len(text)


@pytest.mark.parametrize(
    "text", ["我三月月底前交报告", "我三月底前交报告", "我三月三十一号前交报告"]
)
def test_a_date_in_chinese_numerals_marks_a_promise(text):
    (promise,) = find_promises(text, NOW)
    assert f"{promise.deadline:%F}" == "2027-03-31"


@pytest.mark.parametrize(
    "text",
    [
        "I'll review your agreement tomorrow.",
        "I'll fix the OK button.",
        "I see what you meant. I'll fix it tonight.",
        "Sam okayed it. I'll deploy at 5pm.",
        "之前的做法不妥，我今晚改。",
        "我明天去征求大家的意见。",
    ],
)
def test_a_word_of_consent_that_asks_for_nothing_holds_nothing_back(text):
    assert len(sentences(text)) == 1
