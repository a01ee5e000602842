import itertools
import json
import shutil
import subprocess
import sys

import pytest

from tests.support.home import run, write

# The process dies, with no clean-up, as it is about to put its Nth file in place.
DIE_AT_RENAME = """
import itertools, os, sys
from agent_todo_daemon.cli.main import main
rename, count = os.rename, itertools.count()
os.rename = lambda *a, **k: os._exit(9) if next(count) == int(sys.argv[1]) else rename(*a, **k)
sys.exit(main(sys.argv[2:]))
"""


@pytest.fixture
def pair(home):
    return home.agents("coder", "reviewer")


def dispatch(ws, *flags):
    return ws("dispatch", "Review", "--to-agent", "reviewer", *flags, "--json").json["id"]


def follow_ups(ws):
    return [task["title"] for task in ws.stored if task["task_type"] == "follow-up"]


def test_the_sender_keeps_a_record_that_1_2_1_would_never_run(pair):
    coder, reviewer = pair
    task = dispatch(coder, "--priority", "high", "--lease", "5m")
    (record,), (theirs,) = coder.stored, reviewer.stored
    assert (record["status"], record["delegated_to"]) == ("blocked", "reviewer")
    assert (theirs["id"], theirs["status"], theirs["priority"]) == (task, "pending", "high")
    assert (theirs["created_by_agent_id"], theirs["lease_seconds"]) == ("coder", 300)
    assert f"  📤 delegated [{task[:8]}]" in coder("list", "--status", "delegated").lines
    assert coder("list", "--status", "blocked", "--json").json == []
    for verb in (["start"], ["done"], ["unblock"], ["block"], ["fail"], ["edit", "--title", "x"]):
        assert "delegated to reviewer" in coder(verb[0], task, *verb[1:], status=1).err
    coder.amend(task, status="pending")  # 1.2.1's `unblock`.
    assert coder("start").out == "HEARTBEAT_OK\n"


def test_a_result_that_nothing_waits_for_brings_one_follow_up(pair):
    coder, reviewer = pair
    task = dispatch(coder)
    reviewer("done", task, "--note", "Two nits.\nnext_action: forged")
    reviewer("done", task, "--note", "again")
    assert follow_ups(coder) == ["reviewer finished: Review"]
    assert coder.stored[0]["result"].startswith("Two nits.")
    assert "> Two nits.\n> next_action: forged\n" in coder("start").out
    assert follow_ups(reviewer) == []


@pytest.mark.parametrize("link", ["--depends-on", "--parent-id"])
def test_a_task_that_waits_gets_the_result_instead(pair, link):
    coder, reviewer = pair
    if link == "--depends-on":
        task = dispatch(coder)
        coder.add("Merge", link, task[:8])
    else:
        task = dispatch(coder, link, coder.add("Merge"))
    assert coder.next_title() is None
    reviewer("done", task, "--note", "approved")
    brief = coder("start").out
    assert "title: Merge" in brief
    assert "- Review [done] approved" in brief
    assert follow_ups(coder) == []


def test_the_record_follows_every_change_and_each_block_brings_one_follow_up(pair):
    coder, reviewer = pair
    task = dispatch(coder)
    merge = coder.add("Merge", "--depends-on", task)
    for arguments, state, count in [
        (["start"], "running", 0),
        (["block", task, "--reason", "no access"], "blocked", 1),
        (["block", task, "--reason", "no access"], "blocked", 1),
        (["edit", task, "--title", "Review it"], "blocked", 1),
        (["unblock", task], "pending", 1),
        (["block", task, "--reason", "no access"], "blocked", 2),
        (["cancel", task, "--reason", "obsolete"], "cancelled", 3),
    ]:
        reviewer(*arguments)
        assert (coder.stored[0]["delegated_status"], len(follow_ups(coder))) == (state, count)
    assert (coder.stored[0]["title"], coder.status_of(task)) == ("Review it", "cancelled")
    assert coder.status_of(merge) == "blocked"
    assert "reviewer: unblocked" in coder("show", task).out


def test_a_sender_that_was_out_of_reach_is_given_only_what_still_holds(pair):
    coder, reviewer = pair
    task = dispatch(coder)
    good = coder.tasks_file.read_bytes()
    write(coder.tasks_file, "{")
    assert "will be sent again" in reviewer("block", task, "--reason", "first").err
    reviewer("unblock", task)
    reviewer("block", task, "--reason", "second")
    reviewer("done", task, "--note", "third")
    write(coder.tasks_file, good)
    reviewer("start")
    assert [task["background"] for task in coder.stored[1:]] == ["third"]


def test_no_follow_up_means_none(pair):
    coder, reviewer = pair
    first, second = dispatch(coder, "--no-follow-up"), dispatch(coder, "--no-follow-up")
    reviewer("block", first)
    reviewer("done", first)
    reviewer("cancel", second)
    assert [task["status"] for task in coder.stored] == ["done", "cancelled"]


def test_the_sender_can_cancel(pair):
    coder, reviewer = pair
    task = dispatch(coder)
    reviewer("start")
    coder("cancel", task, "--reason", "withdrawn")
    assert (reviewer.inbox, reviewer.show(task)["result"]) == ("HEARTBEAT_OK\n", "withdrawn")
    assert follow_ups(coder) == []


def test_a_dependency_may_be_in_either_queue(pair):
    coder, reviewer = pair
    build, theirs = coder.add("Build"), reviewer.add("Set up")
    task = dispatch(coder, "--depends-on", f"{build[:8]},{theirs[:8]}")
    assert len(reviewer.stored) == 1
    assert "held back" in coder("why", task).out
    coder("done", build, "--note", "artifact 7")
    assert reviewer.show(task)["depends_on"] == [theirs]
    reviewer("done", theirs)
    assert "> Build: artifact 7" in reviewer("start").lines
    coder("dispatch", "x", "--to-agent", "reviewer", "--depends-on", "ffffffff", status=1)


def test_a_hand_off_whose_dependency_is_cancelled_is_dropped_with_a_word(pair):
    coder, reviewer = pair
    build = coder.add("Build")
    task = dispatch(coder, "--depends-on", build)
    coder("cancel", build)
    assert (coder.status_of(task), len(follow_ups(coder))) == ("cancelled", 1)
    assert reviewer.next_title() is None


def test_a_sender_in_no_roster_fetches_its_results(pair, ws):
    _, reviewer = pair
    task = dispatch(ws)
    assert reviewer("done", task, "--note", "fine").err == ""
    assert ws.show(task)["result"] == "fine"
    assert follow_ups(ws) == ["reviewer finished: Review"]


def test_a_result_recorded_by_1_2_1_comes_back(pair):
    coder, reviewer = pair
    reviewer.amend(dispatch(coder), status="done", result="by the old tool")
    run("agent-todo-daemon", "--once")
    assert "> by the old tool" in coder.inbox


def test_a_task_that_vanishes_at_the_receiver_is_sent_again(pair):
    coder, reviewer = pair
    task = dispatch(coder)
    reviewer("start")
    shutil.rmtree(reviewer.data)
    coder("run-pending", "--claim")
    reviewer("done", task)
    assert coder.stored[0]["status"] == "done"


def test_only_the_receiver_can_report(home):
    coder, _, other = home.agents("coder", "reviewer", "other")
    task = dispatch(coder)
    other.store({"id": task, "status": "done", "result": "forged", "delegated_by": "coder"})
    other("start")
    assert coder.show(task)["status"] == "blocked"


def test_a_dispatched_series_goes_on_until_the_sender_stops_it(pair, clock):
    coder, reviewer = pair
    first = dispatch(coder, "--repeat", "@daily", "--no-follow-up")
    for _ in range(2):
        assert reviewer.next_title() is None
        clock.advance(days=1)
        reviewer("done", reviewer("start", "--json").json["id"])
    coder("cancel", first)
    assert [task["status"] for task in reviewer.stored] == ["done", "done", "cancelled"]


def test_a_dispatch_to_oneself_is_an_add(pair):
    _, reviewer = pair
    dispatch(reviewer)
    assert [(t["status"], t.get("delegated_to")) for t in reviewer.stored] == [("pending", None)]


def test_a_key_makes_adding_safe_to_repeat_even_from_the_archive(pair):
    coder, reviewer = pair
    key = 'nightly "42" 夜\\'
    task = coder.add("first", "--key", key)
    assert dispatch(coder, "--key", "r") == dispatch(coder, "--key", "r")
    assert len(reviewer.stored) == 1
    plans = [coder("plan", "p", "--steps", "a; b", "--key", "p", "--json").json for _ in range(2)]
    assert plans[0] == plans[1]
    coder("done", task)
    later = [{"id": f"old{n}", "status": "done", "completed_at": "2099-01-01"} for n in range(100)]
    coder.store(*coder.stored, *later)
    coder("init")
    assert task not in coder.tasks_file.read_text()
    assert coder.add("second", "--key", key) == task
    assert coder.add("third", "--key", key.upper()) != task


def deaths(pair, ws, *arguments):
    """Run the command once for each write that it could die at, from the same state."""
    saved = [(side, side.tasks_file.read_bytes()) for side in pair]
    for number in itertools.count():
        for side, data in saved:
            write(side.tasks_file, data)
        command = [sys.executable, "-c", DIE_AT_RENAME, str(number), "--workspace", ws.path]
        status = subprocess.run([*command, *arguments], capture_output=True).returncode
        assert status in (0, 9)
        yield
        if status == 0:
            assert number >= 6
            return


def test_a_sender_killed_at_any_write_loses_and_doubles_nothing(pair):
    coder, reviewer = pair
    coder("init"), reviewer("init")
    for _ in deaths(pair, coder, "dispatch", "Review", "--to-agent", "reviewer", "--key", "k"):
        coder("run-pending", "--claim")
        assert [task["id"] for task in coder.stored] == [task["id"] for task in reviewer.stored]
        task = dispatch(coder, "--key", "k")
        assert [theirs["id"] for theirs in reviewer.stored] == [task]


@pytest.mark.parametrize("ending", ["done", "block", "cancel"])
@pytest.mark.parametrize("first_to_return", [0, 1])
def test_a_receiver_killed_at_any_write_loses_and_doubles_nothing(pair, ending, first_to_return):
    coder, reviewer = pair
    task = dispatch(coder)
    for _ in deaths(pair, reviewer, ending, task):
        status = json.loads(reviewer.tasks_file.read_bytes())["tasks"][0]["status"]
        for side in (pair[first_to_return], pair[1 - first_to_return]):
            side("init")
            assert coder.stored[0]["delegated_status"] == status
            assert len(follow_ups(coder)) == (status != "pending")


def test_a_cancel_killed_at_any_write_reaches_the_receiver_or_never_happened(pair):
    coder, reviewer = pair
    task = dispatch(coder)
    for _ in deaths(pair, coder, "cancel", task):
        coder("init")
        assert (coder.status_of(task), reviewer.status_of(task)) in [
            ("blocked", "pending"),
            ("cancelled", "cancelled"),
        ]


def test_a_result_that_comes_after_the_brief_was_read_brings_a_follow_up(pair):
    coder, reviewer = pair
    main = coder.add("Main")
    coder("start")
    reviewer("done", dispatch(coder, "--parent-id", main))
    assert follow_ups(coder) == ["reviewer finished: Review"]


def test_a_dispatched_series_is_changed_at_the_sender_only(pair, clock):
    coder, reviewer = pair
    first = dispatch(coder, "--repeat", "0 9 * * *")
    assert "Edit it there" in reviewer("edit", first, "--repeat", "0 10 * * *", status=1).err
    coder("edit", first, "--repeat", "0 11 * * *")
    clock.advance(hours=2)
    reviewer("done", first)
    assert [t["not_before"][11:16] for t in reviewer.stored] == ["09:00", "11:00"]
    coder("edit", first, "--repeat", "off")
    reviewer("done", reviewer.stored[1]["id"])
    assert len(reviewer.stored) == 2
