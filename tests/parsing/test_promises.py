from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_todo_daemon.parsing.promises import MAX_SENTENCE, Promise, find_promises
from agent_todo_daemon.parsing.promises.spelling import fold
from benchmarks.promises import CASES, measure, outcomes

# A Wednesday.
NOW = datetime(2027, 1, 6, 10, tzinfo=ZoneInfo("Asia/Shanghai"))
MEGABYTE = 1_000_000


def sentences(text):
    return [promise.sentence for promise in find_promises(text, NOW)]


@pytest.mark.parametrize("name", ["replies.jsonl", "replies-tuning.jsonl"])
def test_the_replies_that_the_rules_were_tuned_on(name):
    results = outcomes(CASES / name)
    hits = [result for result in results if result.is_promise and result.was_found]
    assert [result.text for result in results if result.was_found and not result.is_promise] == []
    # Some labels name a time that is past or that `parse_deadline` refuses, so not all can agree.
    assert sum(hit.deadline_agrees for hit in hits) >= 0.975 * len(hits)
    assert len(hits) >= 0.97 * sum(result.is_promise for result in results)


def test_the_benchmark_reports_each_language(capsys):
    measure()
    report = capsys.readouterr().out
    assert "replies.jsonl, 35 replies" in report
    assert "English  precision 1.000 (8/8)" in report
    assert "Chinese  precision 1.000 (9/9)" in report


def test_a_promise_has_its_sentence_type_and_deadline():
    assert find_promises("Thanks.\r\n- **I’ll fix** the `a_b_c` bug _by Friday_. Bye.", NOW) == [
        Promise(
            "I’ll fix the `a_b_c` bug by Friday.",
            "coding",
            datetime(2027, 1, 8, 23, 59, tzinfo=NOW.tzinfo),
            "by Friday",
        )
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I'll fix it. I'll tag v1.2. i’ll fix it!", ["I'll fix it.", "I'll tag v1.2."]),
        ("我今天修登录；我明天補文檔。", ["我今天修登录", "我明天補文檔。"]),
        ("On it. Will report back in 30 minutes.", ["Will report back in 30 minutes."]),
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
        ("I'll:\n- [x] Pin it\n- [ ] Rebuild\n- Do not tag", ["I'll: Rebuild"]),
        ("If you agree, here is the plan:\n- I'll drop the table", []),
        ("```\nI'll fix it.", []),
        ("````\n```\nI'll fix it.\n```\n````\nI'll test it.", ["I'll test it."]),
        ("She wrote:\nI'll pay.\n\nI'll send a reminder.", ["I'll send a reminder."]),
        ("\ufeffI'll fix\x1b it.", ["I'll fix it."]),
        ("收到！下午就改。", ["下午就改。"]),
        ("请先备份。下午再改。", []),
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


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("I'll start today and finish by Friday.", ["by Friday"]),
        ("I'll fix it. ETA tomorrow.", ["tomorrow"]),
        ("I'll fix it. The meeting is tomorrow.", [None]),
        ("I'll fix the bug from Monday.", [None]),
        ("I'll fix it, since the client arrives tomorrow.", [None]),
        ("I'll send it today at 9am.", [None]),
        ("I'll send it by February 30.", [None]),
        ("By Friday I'll do these:\n- Pin it today\n- Rebuild", ["today", "By Friday"]),
        ("我會在下週一前完成。", ["下週一前"]),
        ("我会整理周一的会议纪要。", [None]),
        ("我来改，客户明天要看。", [None]),
        ("我会在下月1号前退掉。", ["下月1号前"]),
        ("这周一定给你结果。", ["这周"]),
        ("好，我把提醒设到周四。", [None]),
    ],
)
def test_the_deadline_is_the_promises_own_and_still_ahead(text, phrases):
    assert [promise.deadline_phrase for promise in find_promises(text, NOW)] == phrases


def test_the_deadline_is_in_the_agents_zone():
    now = NOW.astimezone(ZoneInfo("America/New_York"))
    [promise] = find_promises("I'll send it tomorrow at 9am.", now)
    assert promise.deadline.isoformat() == "2027-01-06T09:00:00-05:00"


def test_a_huge_sentence_is_cut_around_its_promise():
    [sentence] = sentences("日志很长，" * 500 + "我明天修复分页，" + "细节很多，" * 500)
    assert sentence.startswith("…我明天修复分页")
    assert sentence.endswith("…")
    assert len(sentence) <= MAX_SENTENCE


@pytest.mark.parametrize(
    "unit", ["I'll ", "我", "我会", "“", '"', "`", "*a ", " 'a", "<pre ", "1", "，", "明天", " "]
)
def test_a_megabyte_of_noise_holds_no_promise(unit):
    assert sentences(unit * (MEGABYTE // len(unit.encode()))) == []


def test_a_promise_is_found_after_a_megabyte_of_prose():
    text = "The queue is long and the workers are slow, as they were all week.\n" * 15_000
    assert sentences(text + "I'll add a worker.") == ["I'll add a worker."]


PIECES = [
    *("I'll ", "fix it", "On it", "will ", "if ", " by Friday", " today at 9am", " in 9999 months"),
    *("我", "会", "来", "修复", "明天", "13月40日前", "十十点", "。", "，", "：", "İ", "ß"),
    *(". ", ":", "\n", "\r\n", "\n- ", "```", "`", '"', "“", "”", "**", "> ", "    ", "\u2028"),
]
REPLIES = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join)


@settings(max_examples=300)
@given(REPLIES)
def test_any_reply_gives_well_formed_promises(text):
    promises = find_promises("I'll fix it by Friday.\n\n" + text, NOW)
    assert len({promise.sentence for promise in promises}) == len(promises)
    for sentence, _, deadline, phrase in promises:
        assert len(sentence.splitlines()) == 1
        assert len(sentence) <= MAX_SENTENCE
        assert (deadline is None) == (phrase is None)
        assert deadline is None or deadline > NOW


@given(REPLIES)
def test_nothing_in_a_block_quote_is_a_promise(text):
    assert sentences("".join(f"> {line}\n" for line in text.splitlines())) == []


@given(st.text())
def test_folding_keeps_every_place(text):
    assert len(fold(text)) == len(text)
