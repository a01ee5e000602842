"""One side of a hand-off is renamed, removed or emptied while the task is open."""

import json
import shutil

import pytest

from tests.support.home import run, wait_for
from tests.support.relay import taken


def rename(machine, old, new):
    roster = [{"id": new, "workspace": f"~/{old}"}, {"id": "main", "workspace": "~/main"}]
    machine.openclaw(json.dumps({"agents": {"list": roster}}))
    wait_for(lambda: f'"{new}"' in (machine[old].data / "cache.json").read_text())


def reason_of(ws, task):
    record = ws.show(task)
    return record.get("handoff", {}).get("stranded") and record["blocked_reason"]


@pytest.fixture
def task(desk, server):
    desk.start()
    server.start()
    task = taken(desk["coder"], "reviewer@server")
    # A file that is deleted while the daemon is saving it would come back.
    wait_for(lambda: server["reviewer"].show(task)["delivered"].endswith("running"))
    return task


def test_the_result_returns_though_both_agents_were_renamed(desk, server, task):
    coder, reviewer = desk["coder"], server["reviewer"]
    withdrawn = taken(coder, "reviewer@server")
    rename(server, "reviewer", "critic")
    rename(desk, "coder", "author")
    coder("cancel", withdrawn)
    wait_for(lambda: reviewer.status_of(withdrawn) == "cancelled")
    reviewer("done", task, "--note", "Approved")
    wait_for(lambda: coder.show(task)["result"] == "Approved")
    assert "blocked" not in [entry["event"] for entry in coder.show(task)["history"]]


def test_a_removed_receiver_blocks_the_record_until_it_returns(desk, server, task):
    coder = desk["coder"]
    server.agents("main")
    assert wait_for(lambda: reason_of(coder, task)) == "its receiver reviewer@server is gone"
    assert "reviewer@server is blocked: Review" in [each["title"] for each in coder.stored]
    server.agents("reviewer", "main")
    wait_for(lambda: not reason_of(coder, task))
    server["reviewer"]("done", task)
    wait_for(lambda: coder.status_of(task) == "done")


def test_a_deleted_queue_blocks_the_record_until_it_is_repaired(desk, server, task):
    coder, reviewer = desk["coder"], server["reviewer"]
    reviewer.tasks_file.unlink()
    reason = wait_for(lambda: reason_of(coder, task))
    assert reason == "it is gone from the queue of its receiver reviewer@server"
    with server.entered():
        run("agent-todo", "doctor", "--repair", status=0)
    wait_for(lambda: not reason_of(coder, task))


def test_a_loss_while_both_are_off_is_noticed_and_unblock_offers_the_task_anew(desk, server, task):
    coder, reviewer = desk["coder"], server["reviewer"]
    desk.running.stop()
    server.running.stop()
    shutil.rmtree(reviewer.data)
    shutil.rmtree(server.path / ".local/state")
    server.start()
    desk.start()
    assert "gone from the queue" in wait_for(lambda: reason_of(coder, task))
    assert reviewer.stored == []
    coder("unblock", task)
    wait_for(lambda: task in reviewer.inbox)
    reviewer("done", task)
    wait_for(lambda: coder.status_of(task) == "done")


def test_a_deleted_workspace_blocks_old_and_new_hand_offs_and_a_move_saves_them(desk, server, task):
    coder = desk["coder"]
    server["reviewer"].path.rename(server.path / "elsewhere")
    later = coder.dispatch("reviewer@server")
    for each in (task, later):
        reason = wait_for(lambda each=each: reason_of(coder, each))
        assert reason == "the workspace of its receiver reviewer@server is gone"
    coder("move", task, "--to-agent", "main")
    wait_for(lambda: task in desk["main"].inbox)
    (server.path / "elsewhere").rename(server["reviewer"].path)
    wait_for(lambda: not reason_of(coder, later), timeout=60)


def test_a_restart_of_the_receiver_changes_no_record(desk, server, broker, task):
    history = desk["coder"].show(task)["history"]
    server.running.stop()
    server.start().wait_for_log("sent the report")
    wait_for(lambda: broker.messages_held() == 0)
    assert desk["coder"].show(task)["history"] == history
    assert len(server["reviewer"].stored) == 1
