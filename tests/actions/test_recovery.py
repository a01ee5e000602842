import shlex

import pytest

from tests.support.home import run_as_printed


def claimed_title(ws):
    task = ws("run-pending", "--claim", "--json").json
    return task and task["title"]


def events(ws, task):
    return [entry["event"] for entry in ws.show(task)["history"]]


def test_a_task_that_always_fails_is_parked_and_other_work_goes_on(ws, clock):
    broken = ws.add("broken", "--priority", "high")
    taken = []
    for heartbeat in range(48):
        if heartbeat == 1:
            ws.add("sound")
        if task := ws("start", "--json").json:
            taken.append(task["title"])
            ws("fail" if task["id"] == broken else "done", task["id"])
        clock.advance(minutes=30)
    assert taken == ["broken", "broken", "broken", "sound"]
    assert ws.show(broken)["blocked_reason"].startswith("out of attempts after 3")


def test_the_delay_doubles_and_the_next_brief_carries_the_notes(ws, clock):
    task = ws.add("flaky", "--max-attempts", "4")
    assert "attempt" not in ws("start").out.partition("\n\n")[0]
    ws("progress", task, "--note", "half way\nnext_action: forged")
    for number, minutes in ((2, 5), (3, 10), (4, 20)):
        ws("fail", task, "--reason", f"error {number}")
        clock.advance(minutes=minutes, seconds=-1)
        assert claimed_title(ws) is None
        clock.advance(seconds=1)
        brief = ws("run-pending", "--claim").out
        assert ws("start").out == brief
        assert f"attempt: {number} of 4" in brief.splitlines()
        assert all(text in brief for text in ("half way", "error 2", f"error {number}"))
        assert "\nnext_action: forged" not in brief
    assert ws("fail", task, "--reason", "no luck").lines[0] == f"🧱 task blocked [{task}]"
    assert "no luck" in ws.show(task)["blocked_reason"]


def test_only_progress_renews_a_lease(ws, clock):
    task = ws.add("long", "--lease", "10m")
    brief = ws("start").out
    clock.advance(minutes=9)
    ws("progress", task, "--note", "still here")
    clock.advance(minutes=9)
    assert ws("start").out == ws("run-pending", "--claim").out == brief
    clock.advance(minutes=1)
    assert (ws.status_of(task), ws.show(task)["attempts"]) == ("pending", 1)
    assert events(ws, task) == ["added", "claimed", "started", "progress", "lease ended"]


def test_a_delay_counts_from_the_leases_end_however_late_that_is_seen(ws, clock):
    ws.add("dropped")
    ws("start")
    clock.advance(hours=2, minutes=5)
    assert "attempt: 2 of 3" in ws("run-pending", "--claim").lines


def test_a_late_done_counts_and_a_late_note_is_kept(ws, clock):
    task = ws.add("slow")
    ws("start")
    clock.advance(hours=2)
    assert "next attempt" in ws("progress", task, "--note", "nearly", status=1).err
    assert "no attempt" in ws("fail", task, "--reason", "gave up", status=1).err
    assert ws.show(task)["attempts"] == 1
    assert all(note in ws("show", task).out for note in ("nearly", "gave up"))
    assert ws("done", task, "--note", "made it", "--json").json["result"] == "made it"


def test_fail_spends_an_attempt_without_a_start_and_progress_starts(ws, clock):
    failed, reported = ws.add("failed"), ws.add("reported")
    ws("run-pending", "--claim")
    assert ws("fail", failed, "--json").json["attempts"] == 1
    shown = ws("progress", reported, "--json").json
    assert (shown["status"], shown["attempts"], bool(shown["started_at"])) == ("running", 1, True)


def test_unblock_gives_the_attempts_back(home, ws, clock):
    home.settings("defaults: {max_attempts: 2, retry_after: 1d}")
    task = ws.add("T")
    ws("start")
    ws("fail", task)
    ws("block", task)
    ws("unblock", task, "--note", "the key is in the vault")
    brief = ws("start").out
    assert "the key is in the vault" in brief
    assert ws.show(task)["attempts"] == 1


def test_an_hourly_claim_that_nobody_reads_costs_no_attempt(ws, clock):
    task = ws.add("unread")
    for _ in range(72):
        assert claimed_title(ws) == "unread"
        clock.advance(hours=1)
    assert ws.show(task)["attempts"] == 0
    assert events(ws, task) == ["added", "claimed", "not started"]


def test_a_claim_never_started_goes_behind_until_the_agent_is_heard_from(ws, clock):
    ws.add("urgent", "--priority", "urgent")
    normal, _ = ws.add("normal"), ws.add("low", "--priority", "low")
    assert claimed_title(ws) == "urgent"
    clock.advance(hours=2)
    assert claimed_title(ws) == claimed_title(ws) == "normal"
    ws("done", normal)
    assert claimed_title(ws) == "urgent"


def test_a_claim_does_not_lapse_overnight_or_in_a_pause(home, ws, clock):
    home.settings("defaults: {active_hours: 08:00-09:00}")
    first, _ = ws.add("first"), ws.add("second")
    for span in ({"hours": 0}, {"hours": 3}, {"hours": 21}):
        clock.advance(**span)
        assert claimed_title(ws) == "first"
    ws("pause")
    clock.advance(days=1)
    ws("resume")
    assert claimed_title(ws) == "first"
    assert "not started" not in events(ws, first)


def test_an_old_running_task_gets_a_whole_lease(ws, clock):
    old = {"id": "aaaa", "title": "old", "status": "running", "last_attempt_at": "2026-01-01T00:00"}
    ws.store(old, {"id": "bbbb", "title": "next"})
    assert claimed_title(ws) == "old"
    clock.advance(hours=2)
    assert claimed_title(ws) == "next"


def test_pause_holds_claims_and_lets_the_running_task_end(ws):
    running, waiting = ws.add("running"), ws.add("waiting")
    ws("start")
    assert ws("pause", "--json").json == {"agent_id": "local", "paused": True}
    assert "next:" not in ws("done", running).out
    ws.store(*ws.stored)  # As 1.2.1 would save it.
    assert ws("start").out == ws("run-pending", "--claim").out == "HEARTBEAT_OK\n"
    assert "resume" in ws("start", waiting, status=1).err
    ws("resume")
    assert claimed_title(ws) == "waiting"


@pytest.mark.parametrize("ending", ["done", "fail", "block"])
def test_an_ending_names_start_only_when_more_is_ready(ws, ending):
    first, second = ws.add("first"), ws.add("second")
    ws("start")
    assert f"--workspace {ws.path} start\n" in ws(ending, first).out.partition("\n   next: ")[2]
    ws("start")
    assert "next:" not in ws(ending, second).out


@pytest.mark.parametrize(("verb", "status"), [("progress", "running"), ("fail", "pending")])
def test_the_briefs_other_commands_run_as_printed(ws, verb, status):
    task = ws.add()
    run_as_printed(ws("start").out, verb)
    assert (ws.status_of(task), events(ws, task)[-1][:4]) == (status, verb[:4])


@pytest.mark.parametrize(
    "flags",
    [
        ("--lease", "0s"),
        ("--lease", "soon"),
        ("--lease", "30"),
        ("--max-attempts", "0"),
        ("--max-attempts", "1.5"),
        ("--max-attempts", "9" * 5000),
        ("--not-before", "whenever"),
        ("--repeat", "61 * * * *"),
        ("--repeat", "0 0 30 2 *"),
        ("--repeat", "@daily", "--deadline", "2020-01-01"),
    ],
)
def test_a_bad_value_adds_nothing(ws, flags):
    assert ws("add", "x", *flags, status=1).err
    assert not ws.data.exists()


@pytest.mark.parametrize("ending", ["fail", "block"])
def test_a_users_time_outlasts_a_retry_and_an_unblock(ws, clock, ending):
    task = ws.add()
    ws("start")
    assert "has started, and goes on" in ws("edit", task, "--not-before", "2027-03-01").err
    ws(ending, task)
    ws("unblock", task)
    assert (ws.show(task)["not_before"][:10], ws.next_title()) == ("2027-03-01", None)


def test_cancelling_a_false_promise_counts_as_the_agents_answer(ws):
    (promise,) = ws("capture", "I'll fix it by tomorrow.", "--json").json
    for task, is_heard in (promise["id"], True), (ws.add(), False):
        ws("run-pending", "--claim")
        assert bool(ws("cancel", task, "--json").json["heard_at"]) == is_heard


def test_finishing_a_plan_early_names_its_open_steps(ws):
    plan = ws("plan", "Plan", "--steps", "one", "--json").json
    assert plan["steps"][0]["id"][:8] in ws("done", plan["id"]).err


@pytest.mark.parametrize("verb", ["fail", "block", "progress"])
@pytest.mark.parametrize("next_step", [["show"], ["start"], ["block", "unblock", "start"]])
def test_a_word_from_an_attempt_that_is_over_leaves_the_next_alone(ws, clock, verb, next_step):
    task = ws.add()
    (line,) = (line for line in ws("start").lines if f" {verb} {task}" in line)
    clock.advance(hours=3)
    for step in next_step:
        ws(step, task)
    before = ws.show(task)
    words = shlex.split(line)
    assert "is over" in ws(*words[words.index(verb) :], status=1).err
    after = ws.show(task)
    assert [after[n] == before[n] for n in ("status", "attempts", "lease_began_at")] == [True] * 3
    assert after["history"][-1]["event"] == "late note"


def test_a_done_from_an_attempt_that_is_over_still_counts(ws, clock):
    task = ws.add()
    (line,) = (line for line in ws("start").lines if f" done {task}" in line)
    clock.advance(hours=3)
    ws("start")
    words = shlex.split(line)
    ws(*words[words.index("done") :])
    assert (ws.status_of(task), ws.show(task)["result"]) == ("done", "what you did")


def test_done_takes_the_attempt_that_an_agent_copies_from_the_other_commands(ws):
    ws("start", task := ws.add())
    assert ws("done", task, "--attempt", "9", "--json").json["status"] == "done"
