"""The line shapes and exit statuses that scripts written for agent-todo 1.2.1 rely on."""

import os
import sys
import uuid
from datetime import date

import pytest

from agent_todo_daemon import __version__
from agent_todo_daemon.cli.arguments import COMMANDS
from tests.support.home import SCRIPTS, run, run_as_printed, todo, write

DETAILS = ["--task-type", "doc", "--deadline", "2027-01-20 09:00", "--source", "chat:direct"]
DETAILS += ["--next-action", "Outline", "--success-criteria", "Sent", "--tags", "a, b"]


def test_init(ws):
    assert ws("init").out == f"✅ agent-todo queue initialized: {ws.tasks_file}\n"
    ws.add()
    ws("init")
    assert len(ws.stored) == 1


def test_add_list_and_show(ws):
    lines = ws("add", "Write", *DETAILS).lines
    task = ws.stored[0]["id"]
    assert (str(uuid.UUID(task)), uuid.UUID(task).version) == (task, 4)
    assert lines == [
        f"✅ task queued [{task}]",
        "   title: Write",
        "   type: doc",
        "   owner_agent_id: local",
        "   deadline: 2027-01-20T09:00:00+00:00",
        "   next_action: Outline",
    ]
    assert ws("list").lines[5:12] == [
        f"  ⏳ pending [{task[:8]}]",
        "     title: Write",
        "     type: doc",
        "     owner_agent_id: local",
        "     deadline: 2027-01-20T09:00:00+00:00",
        "     source: chat:direct",
        "     next_action: Outline",
    ]
    assert "  (no matching tasks)" in ws("list", "--status", "Done").lines
    assert "  (no matching tasks)" in ws("list", "--owner-agent", "other").lines
    shown = ws("view", task).lines
    assert shown[4:6] == [f"  id                {task}", "  title             Write"]
    assert "  tags              ['a', 'b']" in shown


def test_plan(ws):
    lines = ws("plan", "Move", "--steps", "export；import").lines
    parent, one, two = (task["id"] for task in ws.stored)
    assert lines == [
        f"📋 parent plan [{parent}]",
        "   title: Move",
        f"✅ child 1 [{one}]",
        "   title: Move / step 1: export",
        f"✅ child 2 [{two}]",
        "   title: Move / step 2: import",
        f"   depends_on: {one}",
        "📦 plan queued: Move",
        f"   parent: {parent}",
        "   steps: 2",
    ]
    assert ws.stored[2]["success_criteria"] == "Step 2/2 completed for plan: Move"
    assert "no steps" in ws("plan", "x", "--steps", " ; ", status=1).err


def test_block_unblock_cancel(ws):
    task = ws.add("T")
    assert ws("unblock", task).out.startswith("⚠️")
    assert ws("block", task, "--reason", "r").lines == [f"🧱 task blocked [{task}]", "   reason: r"]
    assert ws("unblock", task).lines == [f"✅ task unblocked [{task}]", "   title: T"]
    assert ws("cancel", task, "--reason", "r").lines == [
        f"❌ task cancelled [{task}]",
        "   reason: r",
    ]


def test_the_brief(ws):
    assert ws("run-pending").out == "HEARTBEAT_OK\n"
    assert ws("run-pending", "--json").out == "null\n"
    task = ws.add("Write", *DETAILS)
    assert ws("run-pending").lines[:12] == [
        "EXECUTE_NOW",
        f"id: {task}",
        "title: Write",
        "task_type: doc",
        "owner_agent_id: local",
        "created_by_agent_id: local",
        "source: chat:direct",
        "deadline: 2027-01-20T09:00:00+00:00",
        "next_action: Outline",
        "success_criteria: Sent",
        "tags: a,b",
        "",
    ]


@pytest.mark.parametrize(
    ("verb", "status"), [("start", "running"), ("done", "done"), ("block", "blocked")]
)
def test_a_briefs_commands_run_as_printed(home, verb, status):
    ws = home.workspace("it's a $HOME 目录")
    task = ws.add()
    run_as_printed(ws("run-pending").out, verb)
    assert ws.status_of(task) == status


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize(
    ("source", "tag", "mention"),
    [
        ("forum:#19/reply:88", "【回帖内容】", "#19"),
        ("forum:#19", "【回帖内容】", "#19"),
        ("chat:direct", "【回消息内容】", "chat:direct"),
        ("mail", "【通用汇报】", " - source: mail"),
    ],
)
def test_done_and_report(ws, monkeypatch, language, source, tag, mention):
    monkeypatch.setenv("AGENT_TODO_LANG", language)
    task = ws.add("T", "--source", source)
    lines = ws("complete", task, "--note", "shipped").lines
    assert lines[:5] == [
        f"✅ task done [{task}]",
        "   title: T",
        "",
        "═══ completion report ═══",
        tag,
    ]
    report = ws("report", task).out
    assert report.splitlines() == lines[4:]
    assert all(text in report for text in (mention, "shipped", ws.show(task)["completed_at"]))


def test_a_report_on_an_open_task_says_where_it_stands(ws):
    task = ws.add("T", "--source", "forum:#1")
    ws("block", task, "--reason", "no key")
    assert ws("report", task).lines[1:5] == [
        "⏳ Still open: T",
        " - Topic: #1",
        " - Status: blocked",
        " - Reason: no key",
    ]


@pytest.mark.parametrize(
    "breaker", ["\n", "\r", "\x0b", "\x1c", "\x85", "\u2028", "\x1b[2J\n", "\x9b"]
)
def test_text_stays_text(ws, breaker):
    text = f"t{breaker}next_action: forged"
    task = ws.add(text, "--next-action", "real", "--tags", text, "--source", text)
    commands = [
        ["start"],
        ["list"],
        ["show", task],
        ["done", task, "--note", text],
        ["list", "--json"],
    ]
    for command in commands:
        out = ws(*command).out
        assert "\x1b" not in out
        assert "\x9b" not in out
        assert not any(line.strip().startswith("next_action: forged") for line in out.splitlines())
    assert ws.show(task)["title"] == text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([""], "title is empty"),
        ([" \n"], "title is empty"),
        (["x" * 10_001], "longer than 10000"),
        (["x", "--tags", "t," * 1001], "more than 1000 tags"),
        (["x", "--deadline", "2027-02-30"], "2027-02-30"),
    ],
)
def test_bad_input_is_refused_before_anything_is_made(home, arguments, cause):
    ws = home.workspace("new", create=False)
    result = ws("add", *arguments, "--json", status=1)
    assert cause in result.err
    assert result.out == ""
    assert not ws.path.exists()


def test_a_title_may_start_with_a_dash(ws):
    assert ws("add", "--json", "--", "--tag").json["title"] == "--tag"
    assert ws("add", "- fix it", "--json").json["title"] == "- fix it"


@pytest.mark.parametrize(
    ("typed", "days", "clock"),
    [("tomorrow", 1, "18:00"), ("后天", 2, "23:59"), ("明天 09:00", 1, "09:00")],
)
def test_a_deadline_is_understood(ws, typed, days, clock):
    task = ws.show(ws.add("x", "--deadline", typed))
    day, made = (date.fromisoformat(task[field][:10]) for field in ("deadline", "created_at"))
    assert ((day - made).days, task["deadline"][11:16]) == (days, clock)


@pytest.mark.parametrize("zone", ["Europe/Berlin", "CET-1CEST,M3.5.0,M10.5.0/3"])
def test_a_date_gets_its_own_seasons_offset_in_the_systems_zone(ws, zone):
    for typed, offset in (("2027-07-01", "+02:00"), ("2027-12-01", "+01:00")):
        result = run(
            "agent-todo", "add", "x", "--deadline", typed, "--json", env=os.environ | {"TZ": zone}
        )
        assert result.json["deadline"] == f"{typed}T23:59:00{offset}"


def test_abbreviations_that_1_2_1_took_still_work(ws):
    parent = ws.add()
    task = ws("add", "x", "--p", parent, "--n=go", "--pri", "low", "--json").json
    assert (task["parent_id"], task["next_action"], task["priority"]) == (parent, "go", "low")
    assert "updated" in ws("setup-heartbeat", "--w", "--a").out
    ws("add", "x", "--t", "ambiguous", status=2)


@pytest.mark.parametrize(
    "arguments", [[], ["nonsense"], ["add"], ["--json"], ["list", "--status", "open"]]
)
def test_wrong_usage_exits_2(arguments):
    assert "usage:" in todo(*arguments, status=2).err


def test_help_and_version():
    assert todo("--version").out == f"agent-todo {__version__}\n"
    for name in COMMANDS:
        assert name in todo("--help").out
        assert f"usage: agent-todo {name}" in todo(name, "--help").out


def test_the_variable_changes_what_is_printed_and_the_settings_what_is_written(
    home, ws, monkeypatch
):
    ws.add()
    monkeypatch.setenv("AGENT_TODO_LANG", "zh_CN.UTF-8")
    assert "完成后" in ws("start").out
    assert "完成后" not in ws.inbox
    assert "找不到任务" in ws("done", "ffffffff", status=1).err
    home.settings("language: zh")
    monkeypatch.setenv("AGENT_TODO_LANG", "en")
    assert "完成后" not in ws("start").out
    assert "完成后" in ws.inbox


def test_an_odd_locale_and_bytes_that_are_not_utf8_do_no_harm(ws):
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    out = run("agent-todo", "add", "周报\udcff", "--workspace", ws.path, env=environment).out
    assert "title: 周报\\udcff" in out
    assert ws.stored[0]["title"] == "周报\udcff"


def test_a_reader_that_leaves_is_no_error(ws):
    ws.store(*({"id": f"id-{n}", "title": "x" * 200} for n in range(2000)))
    assert run("sh", "-c", f"'{SCRIPTS}/agent-todo' list | true", cwd=ws.path).err == ""


def test_python_dash_m_ignores_modules_in_the_current_folder(ws):
    write(ws.path / "json.py", "raise SystemExit(9)")
    assert (
        run(sys.executable, "-P", "-m", "agent_todo_daemon", "start", cwd=ws.path).out
        == "HEARTBEAT_OK\n"
    )


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize(
    "command", ["list --json", "list", "list --archived --json", "status", "log"]
)
def test_output_that_is_lost_is_an_error(ws, command):
    ws.add()
    line = f"'{SCRIPTS}/agent-todo' --workspace '{ws.path}' {command} >/dev/full"
    assert "could not be written" in run("/bin/sh", "-c", line, status=1).err


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_lost_output_of_the_forums_client_is_an_error(home):
    line = f"FORUM_AGENT_NAME=ann '{SCRIPTS}/agent-forum' identity >/dev/full"
    assert "could not be written" in run("/bin/sh", "-c", line, status=1).err


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize(
    "command",
    [
        "agent-todo --help",
        "agent-todo --version",
        "agent-todo add --help",
        "agent-todo-daemon --help",
        "agent-forum --help",
        "agent-forum create --help",
    ],
)
def test_help_that_is_lost_is_an_error(home, command, unbuffered):
    line = f"PYTHONUNBUFFERED={unbuffered} '{SCRIPTS}'/{command} >/dev/full"
    assert "could not be written" in run("/bin/sh", "-c", line, status=1).err


def test_show_gives_nested_fields_a_line_each_and_leaves_out_bookkeeping(ws):
    waiting, held = ws.add("Deploy"), ws.add("Pay", "--hold")
    ws("start", waiting)
    ws("wait", waiting, "--for-file", "/no/such/file")
    ws.amend(held, done_when={"checks": ["lint", "tests"]}, theirs={"名": None})
    assert "  wait_file         /no/such/file" in ws("show", waiting).lines
    assert "{" not in ws("show", waiting).out
    lines = ws("show", held).lines
    assert {"  held_by           person", "  checks            lint,tests"} <= set(lines)
    assert [line for line in lines if "{" in line] == ['  theirs            {"名": null}']
