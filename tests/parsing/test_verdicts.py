import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_todo_daemon.parsing.verdicts import Reading, Verdict, read_reply

DECORATED = [
    *("{}", "{}.", "{}!", "{}。", "{}:", "  {}  ", "\u200b{}", "\xa0{}", "{} ✅", "✅ {}", "✔️ {}"),
    *("**{}**", "**{}.**", "**{}**.", "*{}*", "_{}_", "__{}__", "***{}***", "`{}`", "**`{}`**"),
    *("```{}```", "[{}]", "[[{}]]", "({})", "<{}>", "<{}/>", "【{}】", "「{}」", '"{}"', "“{}”"),
    *("# {}", "### **{}**", "- {}", "* {}", "* **{}**", "• {}", "1. {}", "- [x] {}", "-> {}"),
    *("--- {} ---", "=== {} ===", "| {} |", "<b>{}</b>", "<verdict>{}</verdict>"),
]


@pytest.mark.parametrize("form", DECORATED)
def test_a_verdict_counts_whatever_its_case_and_decoration(form):
    for verdict in Verdict:
        spellings = [verdict.lower(), verdict.title(), *map(verdict.replace, "____", " -＿_")]
        for word in [*spellings, verdict.replace("_", "\\_"), verdict.replace("_", ": ")]:
            line = form.format(word)
            for reply in (f"It is so.\n\n{line}\n", f"\ufeff{line}\r\nIt is so."):
                assert read_reply(reply) == Reading(verdict, "It is so."), reply


@pytest.mark.parametrize(
    ("line", "note"),
    [
        ("TASK_DONE: all 3 pass.", "all 3 pass."),
        ("TASK_DONE - all 3 pass.", "all 3 pass."),
        ("TASK_DONE — all 3 pass.", "all 3 pass."),
        ("TASK_DONE. All 3 pass.", "All 3 pass."),
        ("**TASK_DONE:** all *3* pass.", "all *3* pass."),
        ("**TASK_DONE: all 3 pass.**", "all 3 pass."),
        ("<b>TASK_DONE</b> all 3 pass.", "all 3 pass."),
        ("`TASK_DONE` `make` passes.", "`make` passes."),
        ("TASK_DONE: .env is written.", ".env is written."),
        ("TASK_DONE: -5 degrees.", "-5 degrees."),
        ("TASK_DONE：已部署。", "已部署。"),
        ("TASK_DONE已部署。", "已部署。"),
        ("TASK_DONE: deployed. TASK_DONE", "deployed."),
    ],
)
def test_what_follows_a_verdict_on_its_line_is_part_of_the_note(line, note):
    assert read_reply(line) == Reading(Verdict.DONE, note)


@pytest.mark.parametrize(
    "line",
    [
        *("TASK_WAIT 10m", "task_wait: 10m", "**TASK_WAIT** 10m", "**TASK_WAIT 10m**"),
        *("`TASK_WAIT 10m`", "TASK_WAIT(10m)", "TASK_WAIT <10m>", "TASK_WAIT=10m"),
        *("[TASK_WAIT 10m]", '"TASK_WAIT 10m"', "「TASK_WAIT 10m」", "<b>TASK_WAIT 10m</b>"),
    ],
)
def test_a_wait_has_an_argument(line):
    assert read_reply(f"Building.\n{line}") == Reading(Verdict.WAIT, "Building.", "10m")


@pytest.mark.parametrize("argument", ["10m", "2 hours", "10分钟", "--for-pid 42"])
def test_a_remark_after_the_argument_is_part_of_the_note(argument):
    for form in (" - {}", " — {}", " ({})", ", {}", ": {}", ". {}", "（{}）", " # {}"):
        reply = f"TASK_WAIT {argument}{form.format('it builds')}"
        assert read_reply(reply) == Reading(Verdict.WAIT, "it builds", argument)


@pytest.mark.parametrize(
    "argument",
    [
        "1h, 30m",
        "9am, Friday",
        "10m --for-pid 1",
        "--for-pid 42",
        "--for-file ./out_dir/a_b.txt",
        "--for-file 'a b'",
        "明天 09:00",
    ],
)
def test_the_argument_is_kept_as_written(argument):
    for form in ("TASK_WAIT {}", "`TASK_WAIT {}`", "TASK_WAIT: {}"):
        assert read_reply(form.format(argument)).argument == argument


@pytest.mark.parametrize(
    "reply",
    [
        "```\nTASK_DONE\n```",
        "~~~text\nTASK_DONE\n~~~",
        "````\n```\nTASK_DONE\n```\n````",
        "1. ```sh\n   TASK_DONE\n   ```",
        "```\nTASK_DONE",
        "The log:\n\n    TASK_DONE\n\tTASK_DONE",
        "You wrote:\n> TASK_DONE\n  >> TASK_DONE\n- > TASK_DONE",
        '"TASK_DONE" is what I will say later.',
        "“TASK_WAIT” takes a time, such as “10m”",
        "I cannot say TASK_DONE yet.",
        "Task done well is task done once.",
        "Task failed twice before.",
        "TASK_DONE_AT is unset.",
        "TASK_WAITING",
        "SUBTASK_DONE",
        "`task_done()` is never called.",
        "task_done.py is new.",
        "task_failed/a.log is empty.",
        "TASK_FAILED = 3",
        "| task_failed | 3 |",
        "The worker never calls `queue.task_done`.",
        "I renamed it to task_done",
    ],
)
def test_code_quotations_and_names_are_no_verdict_and_stay_whole(reply):
    assert read_reply(reply) == Reading(None, reply)


@pytest.mark.parametrize(
    "code", ["```sh\nmake\n```", "1. ```sh\n   make\n   ```", "- ```\n  make\n    ```", "```a```"]
)
def test_a_verdict_after_code_counts(code):
    assert read_reply(f"{code}\nTASK_DONE") == Reading(Verdict.DONE, code)


@pytest.mark.parametrize(
    "ending",
    [
        " TASK_DONE",
        " **TASK_DONE**.",
        " TASK_WAIT 10m",
        "\nVerdict: TASK_ASK",
        "\n**Status:** `TASK_DONE`",
    ],
)
def test_a_verdict_later_in_a_line_does_not_count_and_is_not_shown(ending):
    assert read_reply(f"Deployed.{ending}") == Reading(None, "Deployed.")


def test_of_several_the_last_counts_and_none_is_shown():
    reply = "TASK_WAIT 5m\nOn second thought:\nTASK_DONE\nWhich host?\nTASK_ASK\n> TASK_FAILED"
    note = "On second thought:\nWhich host?\n> TASK_FAILED"
    assert read_reply(reply) == Reading(Verdict.ASK, note)


@given(st.lists(st.sampled_from([*Verdict, *"\n *_>\"'<|:.a", "<b>", "10m", "    "])).map("".join))
def test_a_last_line_decides_whatever_came_before_it(text):
    assert read_reply(f"{text}\nTASK_ASK").verdict is Verdict.ASK
