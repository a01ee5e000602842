import shutil

import pytest

from agent_todo_daemon.daemon.changes import ChangeDetector, ClaimGate
from agent_todo_daemon.workspace.files import Files
from tests.support.home import write

CHANGES = {
    "a task is added": lambda ws: ws.add(),
    "the queue is deleted": lambda ws: ws.tasks_file.unlink(),
    "the inbox is edited": lambda ws: write(ws.data / "inbox.md", "forged"),
    "the heartbeat file is made": lambda ws: write(ws.heartbeat, ""),
    "it is paused": lambda ws: ws("pause"),
    "the folder is deleted": lambda ws: shutil.rmtree(ws.path),
}


def detector_of(ws):
    detector = ChangeDetector(Files(str(ws.path)), ".agent-todo/inbox.md")
    assert detector.has_changed()
    detector.note()
    return detector


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_seen_until_it_is_noted(ws, change):
    ws.add()
    detector = detector_of(ws)
    CHANGES[change](ws)
    assert (detector.has_changed(), detector.has_changed()) == (True, True)
    detector.note()
    assert not detector.has_changed()


def test_reading_and_the_agents_own_files_are_no_change(ws):
    ws.add()
    detector = detector_of(ws)
    ws("list")
    write(ws.path / "notes.md", "mine")
    assert not detector.has_changed()
    detector.forget()
    assert (detector.has_changed(), detector.has_new_queue()) == (True, False)


def test_a_folder_that_appears_is_a_change_even_if_it_is_empty(home):
    ws = home.workspace("later", create=False)
    detector = detector_of(ws)
    assert (detector.has_changed(), detector.queue_written_at) == (False, 0)
    ws.path.mkdir()
    assert detector.has_changed()


def test_only_the_queue_makes_a_new_queue(ws):
    ws.add()
    detector = detector_of(ws)
    assert detector.queue_written_at == pytest.approx(ws.tasks_file.stat().st_mtime, abs=1)
    write(ws.heartbeat, "")
    assert not detector.has_new_queue()
    ws.add()
    assert detector.has_new_queue()


def test_the_gate_is_always_open_if_a_change_may_claim():
    assert ClaimGate().open_for_pass(claim_on_change=True)


def test_a_tick_opens_the_gate_for_one_pass():
    gate = ClaimGate()
    assert not gate.open_for_pass(claim_on_change=False)
    gate.pass_succeeded(wants_tick=True)
    assert gate.tick(may_have_news=False)
    assert [gate.open_for_pass(claim_on_change=False) for _ in range(2)] == [True, False]


def test_a_tick_with_nothing_to_claim_asks_for_no_pass():
    gate = ClaimGate()
    gate.pass_succeeded(wants_tick=False)
    assert [gate.tick(may_have_news=news) for news in (False, True)] == [False, True]


def test_a_pass_that_fails_spends_no_tick_and_earns_none():
    gate = ClaimGate()
    gate.open_for_pass(claim_on_change=False)
    gate.pass_failed()
    assert not gate.is_tick_owed
    gate.tick(may_have_news=True)
    gate.open_for_pass(claim_on_change=False)
    gate.pass_failed()
    assert gate.open_for_pass(claim_on_change=False)
