"""The owner's commands: `--hold`, `note`, `reopen`, `move`, `skip` and `unblock --all`."""

import pytest

from agent_todo_daemon.actions import steering
from agent_todo_daemon.agents.locate import Locator
from agent_todo_daemon.errors import Refused
from tests.support.home import todo, write
from tests.support.limits import as_openclaw, stored


@pytest.fixture
def trio(home):
    return home.agents("a", "b", "c")


def dispatch(ws, to, *flags):
    return ws("dispatch", "Review", "--to-agent", to, *flags, "--json").json["id"]


def open_titles(ws):
    return [t["title"] for t in ws.stored if t["status"] in ("pending", "running")]


def test_a_held_task_or_plan_waits_for_unblock(ws):
    task = ws.add("Risky", "--hold")
    plan = ws("plan", "Plan", "--steps", "one", "--hold", "--json").json["id"]
    assert ws.next_title() is None
    assert f"unblock {task[:8]}" in ws("why", task).out
    ws("unblock", task, "--note", "Go ahead")
    assert "Go ahead" in ws("start").out
    ws("done", task), ws("unblock", plan)
    assert ws.next_title() == "Plan / step 1: one"


def test_only_an_agents_hold_raises_an_alert(home, ws):
    home.settings("alerts: ['json://127.0.0.1:1']")
    assert not stored(ws, ws.add("Mine", "--hold")).get("alerts_owed")
    with as_openclaw():
        assert stored(ws, ws.add("May I?", "--hold"))["alerts_owed"]


def test_a_held_hand_off_brings_no_follow_up_and_is_held_once(trio):
    a, b, c = trio
    task = dispatch(a, "b", "--hold")
    assert (a.next_title(), b.next_title()) == (None, None)
    assert f"--agent b unblock {task[:8]}" in a("why", task).out
    b("unblock", task)
    a("move", task, "--to-agent", "c")
    assert c.next_title() == "Review"


def test_a_hold_lasts_through_every_move(trio):
    a, b, c = trio
    task = a.add("Risky", "--hold")
    for holder in b, c, b, a, b:
        a("move", task, "--to-agent", holder.path.name)
        assert [ws.next_title() for ws in trio] == [None] * 3
    b("unblock", task)
    assert b.next_title() == "Risky"


def test_a_hold_is_for_the_first_occurrence_only(ws, clock):
    ws("unblock", task := ws.add("Chore", "--repeat", "@daily", "--hold"))
    ws("done", task)
    assert ws.stored[-1]["status"] == "pending"


def test_a_note_reaches_the_next_brief_and_frees_nothing(ws):
    ws("block", task := ws.add())
    ws("note", task, "Use the blue key")
    assert ws.status_of(task) == "blocked"
    ws("unblock", task), ws("run-pending", "--claim")
    ws("note", task, "And the red one")
    assert all(note in ws.inbox for note in ("Use the blue key", "And the red one"))
    ws("start")
    assert "only a later attempt" in ws("note", task, "Too late").out
    assert "empty" in ws("note", task, " ", status=1).err
    ws("done", task)
    assert "reopen" in ws("note", task, "Over", status=1).err


@pytest.mark.parametrize("is_sent", [True, False])
def test_a_note_at_the_sender_reaches_the_receiver(trio, is_sent):
    a, b, _ = trio
    first = a.add()
    task = dispatch(a, "b", *([] if is_sent else ["--depends-on", first]))
    a("note", task, "Mind the tests")
    a("done", first)
    assert "Mind the tests" in b("start").out


@pytest.mark.parametrize("ending", [["done", "--note"], ["cancel", "--reason"]])
def test_reopen_gives_new_attempts_and_tells_of_the_earlier_result(ws, ending):
    ws("start", task := ws.add())
    assert "still open" in ws("reopen", task, status=1).err
    ws(ending[0], task, ending[1], "First draft")
    again = ws("reopen", task, "--note", "Too short", "--json").json
    assert (again["status"], again["attempts"], again["completed_at"]) == ("pending", 0, "")
    assert all(text in ws("start").out for text in ("First draft", "Too short"))
    assert ws("done", task, "--note", "Second", "--json").json["result"] == "Second"


def test_reopen_finds_a_task_in_the_archive(ws):
    ws("done", task := ws.add())
    old = ws.stored[0]
    ws.store(old, *(old | {"id": f"{n:08}", "completed_at": "2999-01-01"} for n in range(200)))
    ws("cancel", ws.add())
    assert task not in [each["id"] for each in ws.stored]
    ws("reopen", task)
    assert ws("start", "--json").json["id"] == task


def test_reopening_a_cancelled_plan_brings_back_its_steps(ws):
    plan = ws("plan", "P", "--steps", "one; two; three", "--json").json
    ws("done", plan["steps"][0]["id"]), ws("cancel", plan["id"]), ws("reopen", plan["id"])
    assert [t["status"] for t in ws.stored] == ["pending", "done", "pending", "pending"]


def test_reopening_an_old_occurrence_does_not_double_its_series(ws, clock):
    ws("done", task := ws.add("Chore", "--repeat", "@daily"))
    ws("reopen", task), ws("done", task)
    assert open_titles(ws) == ["Chore"]


@pytest.mark.parametrize("ending", ["done", "cancel"])
@pytest.mark.parametrize("ended_at", [0, 1])
def test_a_hand_off_is_reopened_at_its_receiver_and_reports_again(trio, ending, ended_at):
    a, b, _ = trio
    task = dispatch(a, "b")
    (b if ending == "done" else trio[ended_at])(ending, task)
    a("reopen", task, "--note", "Look again")
    assert open_titles(a) == []
    assert "Look again" in b("start").out
    b("done", task, "--note", "Second look")
    assert (a.show(task)["result"], open_titles(a)) == ("Second look", ["b finished: Review"])


def test_a_moved_task_keeps_its_id_history_and_dependants(trio):
    a, b, _ = trio
    task = a.add("Build")
    a.add("Deploy", "--depends-on", task)
    a("progress", task, "--note", "Half way")
    moved = a("move", task, "--to-agent", "b", "--json").json
    assert (moved["id"], moved["owner_agent_id"], a.next_title()) == (task, "b", None)
    assert "delegated to b" in a("done", task, status=1).err
    assert " progress Half way\n" in b("show", task).out
    assert "Half way" in b("start").out
    b("done", task, "--note", "Built")
    assert "Built" in a("start").out


@pytest.mark.parametrize("route", ["ba", "bab", "bcb", "bcab", "bb", "a", "bcbcac"])
@pytest.mark.parametrize("is_dispatched", [False, True])
def test_after_any_moves_just_one_agent_has_the_task(trio, route, is_dispatched):
    a, by_name = trio[0], {ws.path.name: ws for ws in trio}
    task = dispatch(a, "c", "--no-follow-up") if is_dispatched else a.add("Review")
    holder = trio[2] if is_dispatched else a
    for number, name in enumerate(route):
        holder("progress", task, "--note", f"note {number}")
        (holder if number % 2 else a)("move", task, "--to-agent", name)
        holder = by_name[name]
        assert [ws for ws in trio if open_titles(ws)] == [holder]
    holder("start", task), holder("fail", task), holder("edit", task, "--not-before", "")
    brief = holder("start").out
    assert [brief.count(f"note {n}") for n in range(len(route))] == [1] * len(route)
    holder("done", task, "--note", "At last")
    assert a.show(task)["result"] == "At last"
    log = todo("log", "--json").json
    notes = [event["note"] for event in log if event["event"] in ("progress", "done", "cancelled")]
    assert sorted(notes) == ["At last", *(f"note {n}" for n in range(len(route)))]


def test_a_move_keeps_a_wait_for_a_time_and_the_dependencies(trio):
    a, b, c = trio
    first = a.add("First")
    waiting, dependent = a.add("Later"), a.add("Second", "--depends-on", first)
    a("wait", waiting, "--until", "2h")
    for task in waiting, dependent:
        a("move", task, "--to-agent", "b")
    assert b.next_title() is None
    b("move", waiting, "--to-agent", "c")
    assert c.next_title() is None
    a("done", first, "--note", "The first result")
    assert "The first result" in b("start").out


def test_a_task_that_is_held_back_can_be_moved_home_or_on(trio):
    a = trio[0]
    first = a.add("First")
    home_again, onward = (dispatch(a, "b", "--depends-on", first) for _ in range(2))
    a("move", home_again, "--to-agent", "a"), a("move", onward, "--to-agent", "c")
    a("done", first)
    assert [[t["id"] for t in ws.stored if t["status"] == "pending"] for ws in trio] == [
        [home_again],
        [],
        [onward],
    ]


def test_a_moved_series_goes_on_with_its_new_agent(trio, clock):
    a, b, _ = trio
    a("move", task := a.add("Chore", "--repeat", "@daily"), "--to-agent", "b")
    b("done", task)
    assert (open_titles(a), open_titles(b)) == ([], ["Chore"])


def test_what_cannot_be_moved_says_why_and_stays(home, trio):
    a, b, _ = trio
    home.settings("agents: {a: {checks: {tests: [sh]}}}")
    plan = a("plan", "P", "--steps", "one", "--json").json["id"]
    checked = a.add("Checked", "--check", "tests")
    assert "open steps" in a("move", plan, "--to-agent", "b", status=1).err
    assert "no check named" in a("move", checked, "--to-agent", "b", status=1).err
    assert "The known agents" in a("move", checked, "--to-agent", "nobody", status=1).err
    assert b.stored == []


def test_skip_leaves_out_one_occurrence_by_any_id_of_the_series(ws, clock):
    task = ws("plan", "Chore", "--steps", "one", "--repeat", "daily", "--json").json["id"]
    assert "2027-01-05T09:00" in ws("skip", task).out
    assert "2027-01-06T09:00" in ws("skip", task).out
    assert open_titles(ws) == ["Chore", "Chore / step 1: one"]
    assert "does not repeat" in ws("skip", ws.add(), status=1).err


def test_skip_goes_on_from_now_when_runs_were_missed_or_one_is_blocked(ws, clock):
    ws("block", task := ws.add("Chore", "--repeat", "daily"))
    clock.advance(days=3, hours=2)
    assert "2027-01-08T09:00" in ws("skip", task).out


def test_a_dispatched_series_is_skipped_at_its_sender(trio, clock):
    a, b, _ = trio
    task = dispatch(a, "b", "--repeat", "daily")
    assert "Skip it there" in b("skip", task, status=1).err
    a("skip", task)
    assert [(t["status"], t["not_before"][:10]) for t in b.stored] == [
        ("cancelled", "2027-01-04"),
        ("pending", "2027-01-05"),
    ]
    assert open_titles(a) == []


@pytest.mark.parametrize("act", [steering.cancel, steering.skip])
def test_an_exact_id_never_reaches_a_later_occurrence(ws, clock, act):
    ws("done", task := ws.add("Chore", "--repeat", "daily"))
    with pytest.raises(Refused, match="already done"):
        act(Locator(print, str(ws.path)).agent(), task, is_exact=True)
    assert [each["status"] for each in ws.stored] == ["done", "pending"]


def out_of_attempts(ws):
    ws("start", task := ws.add("Flaky", "--max-attempts", "1"))
    ws("fail", task)
    return task


@pytest.mark.parametrize("language", ["en", "zh"])
def test_unblock_all_retries_only_what_ran_out_of_attempts(home, trio, language):
    home.settings(f"language: {language}")
    a, b, _ = trio
    spent = out_of_attempts(a)
    out_of_attempts(b), a.add("Held", "--hold"), a("block", a.add(), "--reason", "Which one?")
    assert [task["id"] for task in a("unblock", "--all", "--json").json] == [spent]
    assert (open_titles(a), open_titles(b)) == (["Flaky"], [])
    a("unblock", status=2), a("unblock", spent, "--all", status=2)


@pytest.mark.parametrize(
    "reason", ["out of attempts after 1; the last: no key", "1 次尝试已用完；最后一次：no key"]
)
def test_a_typed_reason_does_not_make_a_task_out_of_attempts(ws, reason):
    ws("start", failed := ws.add())
    ws("fail", failed, "--reason", "no key")
    for task in (failed, ws.add(), out_of_attempts(ws)):
        ws("block", task, "--reason", reason)
    assert ws("unblock", "--all", "--json").json == []


@pytest.mark.parametrize(
    "stored",
    [
        {"attempt": {"blocked_for": "attempts"}, "blocked_reason": "in any words"},
        {"attempt": {}, "blocked_reason": "out of attempts after 1; the last: no key"},
        {"attempt": {}, "blocked_reason": "1 次尝试已用完；最后一次：no key"},
    ],
    ids=["today", "up to 0.2.0", "up to 0.2.0, in Chinese"],
)
def test_each_stored_form_of_a_task_out_of_attempts_is_known(ws, stored):
    ws.amend(spent := out_of_attempts(ws), **stored)
    ws("start", asked := ws.add())
    ws("block", asked, "--reason", "Which key?")
    ws.amend(asked, attempt={})
    assert [task["id"] for task in ws("unblock", "--all", "--json").json] == [spent]


def test_unblock_all_with_no_queue_named_covers_the_fleet(trio):
    a, b, c = trio
    spent = [out_of_attempts(a), out_of_attempts(c)]
    write(b.tasks_file, "{")
    freed = todo("unblock", "--all", "--json")
    assert [task["id"] for task in freed.json] == spent
    assert str(b.tasks_file) in freed.err
