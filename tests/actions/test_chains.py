"""What counts towards `max_chain`, and what an agent at work may not undo."""

import pytest

from tests.support.limits import as_agent, as_openclaw, held, stored


@pytest.fixture
def pair(home, clock):
    home.settings("defaults: {max_chain: 2, checks: {ok: [sh, -c, ':']}}")
    return home.agents("main", "ops")


@pytest.fixture
def ws(pair):
    return pair[0]


def started(ws, *flags):
    task = ws.add("Request", *flags)
    ws("start", task)
    return task


def drain(ws, clock=None, limit=10):
    """Do all that comes up, and return how much that was."""
    for count in range(limit):
        if clock:
            clock.advance(days=1)
        if not (task := ws("start", "--json").json):
            return count
        ws("done", task["id"])
    return limit


def test_siblings_count_together_and_each_grant_frees_max_chain_of_them(ws, home):
    home.settings("alerts: ['json://127.0.0.1:1']\ndefaults: {max_chain: 2}")
    with as_agent(ws, started(ws)):
        made = [ws.add() for _ in range(5)]
    assert held(ws) == made[2:]
    assert [task["id"] for task in ws.stored if task.get("alerts_owed")] == [made[2]]
    assert "may be a loop" in ws("why", made[3]).out
    ws("unblock", made[2])
    assert held(ws) == [task["id"] for task in ws.stored if task.get("alerts_owed")] == made[4:]


def test_one_unblock_gives_a_loop_between_two_agents_a_whole_round_at_both(pair):
    def go_round():
        for turn in range(20):
            ws, other = pair if pair[0].next_title() else reversed(pair)
            if not (task := ws("start", "--json").json):
                return turn
            with as_agent(ws, task["id"]):
                ws("dispatch", "T", "--to-agent", other.path.name, "--no-follow-up")
                ws("done", task["id"])
        pytest.fail("The loop did not end.")

    pair[0].add()
    assert go_round() == 1 + 2 + 2
    pair[1]("unblock", *held(pair[1]))
    assert go_round() == 2 + 2


def test_each_request_has_a_count_of_its_own(ws):
    for _ in range(3):
        with as_agent(ws, task := started(ws)):
            ws.add(), ws.add()
            ws("done", task)
    assert not held(ws)


def test_a_plan_counts_as_one_and_a_held_plan_holds_its_steps(ws):
    with as_agent(ws, task := started(ws)):
        plans = [ws("plan", "P", "--steps", "a; b; c", "--json").json["id"] for _ in range(3)]
    ws("done", task)
    assert held(ws) == plans[2:]
    assert drain(ws, limit=20) == 8


def test_the_count_outlives_the_archive(ws):
    with as_agent(ws, first := started(ws)):
        second = ws.add()
        ws("done", first), ws("start", second)
        third = ws.add()
        ws("done", second), ws("start", third)
    ws.store(stored(ws, third))
    with as_agent(ws, first):
        assert [ws.add()] == held(ws)


def test_work_that_is_only_claimed_is_a_cause_too(ws):
    task = ws.add()
    ws("run-pending", "--claim")
    with as_agent(ws, task):
        assert stored(ws, ws.add())["origin"]["request"] == task


def test_an_agent_in_a_shell_of_its_own_can_say_that_it_is_one(ws):
    task = started(ws)
    with as_agent(ws, "any"):
        assert stored(ws, ws.add())["origin"]["request"] == task


def test_a_captured_promise_counts(ws):
    with as_agent(ws, started(ws)):
        ws("capture", "I'll fix the login. I'll update the docs. I'll restart the server.")
        ws.add(), ws.add()
    assert held(ws)


@pytest.mark.parametrize(
    ("repeat", "by_agent", "runs"),
    [("@hourly", True, 2), ("@daily", True, 10), ("@hourly", False, 10)],
)
def test_only_an_agents_series_that_runs_more_often_than_daily_counts(
    ws, clock, repeat, by_agent, runs
):
    task = started(ws)
    with as_agent(ws, task if by_agent else ""):
        ws.add("Chore", "--repeat", repeat)
    ws("done", task)
    assert drain(ws, clock) == runs


@pytest.mark.parametrize("way", ["add", "edit", "capture"])
def test_an_agents_series_counts_though_it_had_no_task_at_hand(ws, clock, way):
    task = ws.add() if way == "edit" else None
    with as_openclaw():
        if way == "capture":
            ws("capture", "I'll check the queue depth every hour.")
        else:
            ws(way, task or "Chore", "--repeat", "@hourly")
    assert drain(ws, clock) == 3
    ws("unblock", *held(ws))
    assert drain(ws, clock) == 2


def test_each_occurrence_of_a_persons_series_may_cause_max_chain_tasks(ws, clock):
    ws.add("Chore", "--repeat", "@hourly", "--priority", "high")
    for _ in range(3):
        clock.advance(hours=1)
        with as_agent(ws, task := ws("start", "--json").json["id"]):
            ws.add(), ws.add()
            ws("done", task)
    assert not held(ws)


def test_a_persons_series_stays_theirs_when_an_agent_frees_it(ws, clock):
    chore = ws.add("Chore", "--repeat", "@hourly")
    ws("block", chore)
    with as_agent(ws, task := started(ws)):
        ws("unblock", chore), ws("done", task)
    assert drain(ws, clock) == 10


def with_live_run(ws, session):
    task = started(ws)
    ws.amend(task, runs=[{"id": "r", "session": session, "attempt": 1}])
    return task


@pytest.mark.parametrize(
    ("run_session", "session", "is_counted"),
    [
        ("agent:main:agent-todo:1", "agent:main:agent-todo:1", True),
        ("agent:main:agent-todo:1", "", True),  # With no plugin, sessions cannot be told apart.
        ("agent:main:agent-todo:1", "agent:main:telegram:direct:42", False),
        ("agent:main:agent-todo:1", "agent:ops:main", False),
        ("", "agent:main:main", False),
        ("", "", False),
    ],
)
def test_during_a_run_only_that_run_is_counted(ws, run_session, session, is_counted):
    with_live_run(ws, run_session)
    with as_openclaw(session):
        assert ("origin" in stored(ws, ws.add())) == is_counted


def test_a_session_is_counted_from_any_folder_into_any_queue(pair):
    ws, ops = pair
    task = with_live_run(ws, session := "agent:main:agent-todo:1")
    with as_openclaw(session):
        assert stored(ops, ops.add())["origin"]["request"] == task


def test_what_a_run_left_behind_counts_for_its_own_task(ws):
    earlier = with_live_run(ws, "")
    ws.amend(earlier, status="done", runs=[{"id": "r", "attempt": 1, "outcome": "done"}])
    with_live_run(ws, "")
    with as_agent(ws, earlier):
        assert stored(ws, ws.add())["origin"]["request"] == earlier


@pytest.mark.parametrize("command", [["unblock"], ["move", "--to-agent", "ops"], ["start"]])
def test_an_agent_at_work_cannot_free_what_is_held(ws, command):
    by_person = ws.add("Risky", "--hold")
    with as_agent(ws, started(ws)):
        by_chain = [ws.add() for _ in range(3)][-1]
        for task in by_person, by_chain:
            assert "Task" in ws(command[0], task, *command[1:], status=1).err
            assert ws.status_of(task) == "blocked"
            ws("cancel", task)
            assert "held for a person" in ws("reopen", task, status=1).err
    assert ws("reopen", by_person, "--json").json["status"] == "pending"


def test_agents_cannot_move_a_task_back_and_forth_for_ever(pair):
    task = pair[0].add()
    for number in range(5):
        holder, other = pair[number % 2], pair[1 - number % 2]
        holder("start", task)
        with as_agent(holder, task):
            moved = holder("move", task, "--to-agent", other.path.name, status=int(number == 4))
    assert "may be a loop" in moved.err
    assert holder.status_of(task) == "running"
    holder("move", task, "--to-agent", "ops")


def test_an_agent_at_work_cannot_give_itself_endless_attempts_or_drop_a_check(ws):
    task = started(ws, "--check", "ok")
    with as_agent(ws, task):
        assert "at most 3" in ws("add", "x", "--max-attempts", "999", status=1).err
        assert "at most 3" in ws("edit", task, "--max-attempts", "999", status=1).err
        assert "Only a person" in ws("edit", task, "--check", "", status=1).err
    ws("edit", task, "--check", "", "--max-attempts", "999")
    assert "done_when" not in stored(ws, task)
