from datetime import UTC, datetime, timedelta

import pytest

from tests.support.home import todo


def plan(ws, *flags):
    value = ws("plan", "Plan", "--steps", "one; two", *flags, "--json").json
    return value["id"], *(step["id"] for step in value["steps"])


def test_the_order_is_priority_then_steps_then_deadline_then_age(ws):
    ws.add("low", "--priority", "low", "--deadline", "1h")
    ws.add("older")
    ws.add("newer")
    ws.add("due later", "--deadline", "2d")
    ws.add("due soon", "--deadline", "2h")
    ws("plan", "plan", "--steps", "a")
    ws.add("high", "--priority", "HIGH")
    ws.add("urgent", "--priority", "urgent")
    order = []
    while task := ws("start", "--json").json:
        order.append(task["title"])
        ws("done", task["id"])
    assert order == [
        "urgent",
        "high",
        "plan / step 1: a",
        "due soon",
        "due later",
        "older",
        "newer",
        "plan",
        "low",
    ]


def test_looking_changes_nothing_and_a_second_claim_writes_nothing(ws):
    task = ws.add()
    before = ws.snapshot()
    brief = ws("run-pending").out
    assert ws.snapshot() == before
    assert ws("run-pending", "--claim").out == brief == ws.inbox
    claimed = ws.snapshot()
    assert ws("run-pending", "--claim").out == brief
    assert ws.snapshot() == claimed
    shown = ws.show(task)
    assert (shown["status"], shown["started_at"]) == ("running", "")
    assert shown["claimed_at"] == shown["last_attempt_at"] != ""


def test_higher_priority_displaces_a_claim_but_not_a_start(ws):
    first = ws.add("first")
    ws("run-pending", "--claim")
    ws.add("high", "--priority", "high")
    assert ws("start", "--json").json["title"] == "high"
    assert ws.status_of(first) == "pending"
    ws.add("urgent", "--priority", "urgent")
    assert ws("run-pending", "--claim", "--json").json["title"] == "high"


def test_start_displaces_a_claim_and_is_refused_beside_a_start(ws):
    first, second = ws.add("first"), ws.add("second")
    ws("run-pending", "--claim")
    assert ws("start", second).out == ws("start", second).out == ws.inbox
    assert ws.status_of(first) == "pending"
    assert "Another task has been started" in ws("start", first, status=1).err


def test_start_refuses_what_is_not_ready(ws):
    first = ws.add()
    second = ws.add("second", "--depends-on", first)
    assert "not ready" in ws("start", second, status=1).err
    ws("block", first, "--reason", "no key")
    assert "is blocked (no key)" in ws("start", first, status=1).err
    assert ws("start").out == "HEARTBEAT_OK\n"
    ws("done", first)
    assert "already done" in ws("start", first, status=1).err


@pytest.mark.parametrize("ending", ["done", "block", "cancel"])
def test_the_brief_leaves_the_inbox_with_no_daemon(ws, ending):
    task = ws.add()
    ws("start")
    assert ws.inbox.startswith(f"EXECUTE_NOW\nid: {task}\n")
    ws(ending, task)
    assert ws.inbox == "HEARTBEAT_OK\n"


def test_a_short_id_works_everywhere(ws):
    first = ws.add("first")
    second = ws.add("second", "--depends-on", first[:8], "--priority", "high")
    assert ws.show(second[:4].upper() if first[:4] != second[:4] else second)["depends_on"] == [
        first
    ]
    ws("done", first[:8])
    assert ws.next_title() == "second"


def test_a_short_id_that_1_2_1_stored_works(ws):
    ws.store(
        {"id": "abcd1234-x", "status": "done"},
        {"id": "ffff", "title": "t", "depends_on": ["abcd1234"]},
    )
    assert ws("start", "--json").json["depends_on"] == ["abcd1234-x"]


def test_an_id_must_be_long_enough_and_unique(ws):
    ws.store({"id": "abcd1"}, {"id": "abcd2"})
    assert "abcd1, abcd2" in ws("done", "abcd", status=1).err
    assert "four characters" in ws("done", "abc", status=1).err
    assert "four characters" in ws("start", "", status=1).err


@pytest.mark.parametrize("flag", ["--depends-on", "--parent-id"])
def test_a_link_to_nothing_is_refused(ws, flag):
    ws.add()
    assert "not found" in ws("add", "x", flag, "4276b64a", status=1).err
    assert len(ws.stored) == 1


def test_a_cancelled_dependency_blocks_and_unblock_drops_it(ws):
    first = ws.add()
    second = ws.add("second", "--depends-on", first)
    ws("cancel", first)
    assert "cancelled" in ws.show(second)["blocked_reason"]
    assert "nothing can wait" in ws("add", "x", "--depends-on", first, status=1).err
    freed = ws("unblock", second, "--json").json
    assert (freed["depends_on"], freed["blocked_reason"], freed["result"]) == ([], "", "")
    assert ws.next_title() == "second"


def test_a_second_done_keeps_the_first_result(ws):
    task = ws.add()
    first = ws("done", task, "--note", "first", "--json").json
    assert ws("done", task, "--json").json == first
    assert "first result stands" in ws("done", task, "--note", "second").err
    assert ws.show(task)["result"] == "first"
    ws("cancel", task, status=1)
    ws("block", task, status=1)


def test_done_after_cancel_is_refused_and_its_note_kept(ws):
    task = ws.add()
    ws("cancel", task, "--reason", "not needed")
    assert "was cancelled" in ws("done", task, "--note", "did it anyway", status=1).err
    assert (ws.status_of(task), ws.show(task)["result"]) == ("cancelled", "not needed")
    assert "did it anyway" in ws("show", task).out


def test_a_plan_waits_for_its_dependencies(ws):
    approval = ws.add("approval")
    ws("block", approval)
    plan(ws, "--depends-on", approval)
    assert ws.next_title() is None
    ws("done", approval)
    assert ws.next_title() == "Plan / step 1: one"


def test_a_plan_waits_for_a_blocked_step_and_wraps_up_with_the_results(ws):
    parent, one, two = plan(ws)
    ws("block", one)
    assert ws.next_title() is None
    ws("done", one, "--note", "exported")
    ws("done", two, "--note", "imported")
    brief = ws("start").out
    assert f"id: {parent}" in brief
    assert "- Plan / step 1: one [done] exported\n- Plan / step 2: two [done] imported" in brief


def test_cancelling_a_plan_cancels_its_open_steps(ws):
    parent, one, two = plan(ws)
    ws("done", one)
    ws("start")
    ws("cancel", parent)
    assert [ws.status_of(task) for task in (one, two)] == ["done", "cancelled"]
    assert ws.inbox == "HEARTBEAT_OK\n"


def test_blocking_a_plan_holds_its_steps(ws):
    parent, _, _ = plan(ws)
    ws("run-pending", "--claim")
    ws("block", parent)
    assert ws("run-pending", "--claim").out == "HEARTBEAT_OK\n"


def test_a_task_blocked_on_its_own_subtask_lets_that_run(ws):
    parent = ws.add()
    ws("start")
    ws.add("subtask", "--parent-id", parent)
    ws("block", parent)
    assert ws.next_title() == "subtask"


def test_a_plan_added_while_a_task_runs_waits_its_turn(ws):
    ws.add("running")
    ws("run-pending", "--claim")
    plan(ws)
    assert ws("run-pending", "--claim", "--json").json["title"] == "running"
    assert [task["status"] for task in ws.stored].count("running") == 1


def test_a_circle_is_refused_but_a_sequel_is_not_one(ws):
    parent = ws.add("parent")
    after = ws.add("after", "--depends-on", parent)
    assert (
        "wait for itself"
        in ws("add", "x", "--parent-id", parent, "--depends-on", after, status=1).err
    )
    ws.add("sequel", "--parent-id", parent, "--depends-on", parent)
    assert ws.next_title() == "parent"


def test_nothing_new_is_taken_outside_active_hours(home, ws):
    claimed, waiting = ws.add("claimed"), ws.add("waiting")
    ws("run-pending", "--claim")
    hour = (datetime.now(UTC) + timedelta(hours=6)).hour
    home.settings(f"defaults: {{active_hours: {hour}-{hour + 1}}}")
    assert ws("start", "--json").json["id"] == claimed
    ws("done", claimed)
    assert ws("start").out == ws("run-pending", "--claim").out == "HEARTBEAT_OK\n"
    assert "active hours" in ws("start", waiting, status=1).err


@pytest.mark.parametrize(("ending", "status"), [("cancel", "cancelled"), ("done", "done")])
@pytest.mark.parametrize(
    "command", [["add"], ["plan", "--steps", "a"], ["dispatch", "--to-agent", "ops"]]
)
def test_a_key_of_a_finished_task_does_not_say_queued(home, command, ending, status):
    ws, ops = home.agents("main", "ops")
    task = ws(*command, "T", "--key", "k", "--json").json["id"]
    (ops if ending == "done" and "ops" in command else ws)(ending, task)
    count, again = len(ws.stored), ws(*command, "T", "--key", "k").out
    assert f"already {status}" in again
    assert not any(word in again for word in ("queued", "dispatched"))
    assert len(ws.stored) == count


def test_unknown_fields_with_the_names_of_our_methods_are_only_data(ws):
    unknown = dict.fromkeys(["clear", "reset", "take", "stored", "on_change", "is_started"], 1)
    ws.amend(task := ws.add(), **unknown)
    for command in "start", "show", "why", "block", "unblock", "done", "reopen":
        ws(command, task)
    assert unknown.items() <= ws.stored[0].items()


def test_pause_works_on_a_fresh_install():
    assert todo("pause", "--json").json == {"agent_id": "local", "paused": True}
    todo("add", "T")
    assert todo("start").out == "HEARTBEAT_OK\n"
    todo("resume")
    assert "title: T" in todo("start").out
