"""What a brief holds, and that its commands belong to its own attempt."""

import pytest

from tests.support.fleet import notes
from tests.support.home import run, run_as_printed


def test_a_runs_brief_is_short(openclaw):
    (ws,) = openclaw.agents("ops")
    ws.add("Count the files")
    run("agent-todo-daemon", "--once")
    (brief,) = openclaw.heard
    (command,) = [line for line in brief.splitlines() if str(ws.path) in line]
    assert (brief.count(str(ws.path)), brief.count("Count the files")) == (1, 1)
    assert len(brief) - len(command) < 600
    run("/bin/sh", "-c", command.partition(": ")[2], cwd="/")
    assert ws.next_title() == "TITLE"


def test_notes_and_results_stay_within_20_000_characters(openclaw):
    (ws,) = openclaw.agents("ops", defaults={"retry_after": 0})
    sources = [ws.add(f"Source {n}") for n in range(20)]
    for number, source in enumerate(sources):
        ws("done", source, "--note", f"begin-{number} {'结果 ' * 9_000} end-{number}")
    task = ws.add("Sum up", "--depends-on", ",".join(sources))
    for number in range(20):
        ws("progress", task, "--note", f"note-{number} {'x' * 30_000}")
    ws("fail", task, "--reason", "It timed out")
    by_command = ws("run-pending").out
    run("agent-todo-daemon", "--once")
    for brief in (by_command, *openclaw.heard):
        earlier = brief[brief.index("An earlier attempt") :]
        assert 15_000 < len(earlier) <= 20_000
        for part in ("begin-0", "end-19", "note-19", "failed: It timed out", "characters cut]"):
            assert part in earlier
        assert f"agent-todo show {task[:8]}" in earlier


@pytest.mark.parametrize("verb", ["fail", "block", "progress", "wait"])
def test_a_command_from_an_attempt_that_is_over_does_not_hit_the_next(home, ws, verb):
    home.settings("defaults: {retry_after: 0}")
    task = ws.add()
    old_brief = ws("start").out
    ws.amend(task, lease_began_at="2020-01-01T00:00:00+00:00")
    assert "attempt: 2" in ws("start").out
    with pytest.raises(AssertionError, match="attempt"):
        run_as_printed(old_brief, verb)
    assert (ws.status_of(task), ws.show(task)["attempts"]) == ("running", 2)
    assert len(notes(ws.show(task), "late note")) == (verb != "wait")
    run_as_printed(old_brief, "done")
    assert ws.status_of(task) == "done"


def test_the_briefs_wait_command_runs_as_printed(ws):
    task = ws.add()
    run_as_printed(ws("start").out, "wait")
    assert (ws.status_of(task), ws.show(task)["attempts"], ws.next_title()) == ("pending", 0, None)
