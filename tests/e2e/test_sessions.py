"""When old sessions are deleted, which costs a real gateway more than a turn."""

import pytest

from tests.support.daemon import QUICK_RETRIES
from tests.support.gateway import Refusal
from tests.support.home import wait_for

_FEW = "from agent_todo_daemon.daemon import sessions as s; s.KEPT, s._BATCH = 1, 2"


@pytest.mark.parametrize(("kept_while_busy", "most"), [(100, 9), (3, 6)])
def test_deleting_waits_until_the_agent_is_idle_or_has_too_many(
    home, openclaw, kept_while_busy, most
):
    (ws,) = openclaw.agents("ops")
    gateway, counts = openclaw.gateway, []

    def count_sessions(_):
        wait_for(lambda: len(gateway.sessions) <= most)
        counts.append(len(gateway.sessions))
        return "TASK_DONE"

    openclaw.script(count_sessions)
    tasks = [ws.add() for _ in range(9)]
    home.daemon(first=[_FEW, f"s.KEPT_WHILE_BUSY = {kept_while_busy}"])
    wait_for(lambda: all(task["status"] == "done" for task in ws.stored), 60)
    wait_for(lambda: len(gateway.sessions) <= 2)
    assert len(counts) == len(tasks)
    assert max(counts) >= most - 1
    assert f"agent:ops:agent-todo:{tasks[-1]}" in gateway.sessions


def test_a_deletion_that_failed_is_soon_tried_again(home, openclaw):
    (ws,) = openclaw.agents("ops")
    gateway = openclaw.gateway
    delete = gateway.answers["sessions.delete"]

    refusals = [Refusal("The gateway is restarting.")] * 2  # One whole batch.

    def refuse_at_first(params):
        if refusals:
            raise refusals.pop()
        return delete(params)

    gateway.answers["sessions.delete"] = refuse_at_first
    for _ in range(3):
        ws.add()
    home.daemon(first=[_FEW, QUICK_RETRIES])
    wait_for(lambda: len(gateway.called("sessions.delete")) >= 2, 60)
    # It takes a change to the queue, since an idle daemon makes no pass.
    wait_for(lambda: ws.add("Later", "--not-before", "1d") and len(gateway.sessions) == 1)
