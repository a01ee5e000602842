"""When old sessions are deleted, which costs a real gateway more than a turn."""

import pytest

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
