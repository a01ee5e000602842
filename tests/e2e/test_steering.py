"""The daemon sets the right agent to work on a task that is shared or moved."""

import pytest

from tests.support.daemon import NO_SWEEPS
from tests.support.home import todo, wait_for
from tests.support.limits import script, turns, wait_for_status
from tests.support.runs import is_alive, wait_for_pid


@pytest.mark.parametrize(
    ("way", "ending"),
    [("run", "echo $name; echo TASK_DONE"), ("wake", 'todo done "$AGENT_TODO_TASK" --note $name')],
)
def test_of_agents_that_share_a_workspace_the_named_one_does_the_task(home, way, ending):
    shared = home.workspace("shared")
    home.settings(
        "agents:\n"
        + "".join(
            f"  {name}: {{workspace: ~/shared, {way}: [{script(home, name, f'name={name}; {ending}')}]}}\n"
            for name in ("alpha", "beta")
        )
    )
    home.daemon(first=[NO_SWEEPS])
    dispatch = "dispatch", "T", "--to-agent", "beta", "--no-follow-up"
    for command, name in [
        (["--agent", "beta", "add", "T"], "beta"),
        (["--agent", "alpha", *dispatch], "beta"),
        (["--agent", "alpha", "add", "T"], "alpha"),
    ]:
        task = todo(*command, "--json").json["id"]
        assert wait_for_status(shared, task, "done")["result"] == name


def test_a_move_stops_the_run_before_the_other_agent_begins(home):
    slow, quick = home.agents("slow", "quick")
    hangs = script(home, "hangs", "echo $$ >pid; exec /bin/sleep 100")
    looks = script(home, "looks", "kill -0 $(cat ../slow/pid) && echo Both at once; echo TASK_DONE")
    home.settings(f"agents: {{slow: {{run: [{hangs}]}}, quick: {{run: [{looks}]}}}}")
    home.daemon(first=[NO_SWEEPS])
    task = slow.add()
    wait_for_pid(slow.path / "pid")
    slow("move", task, "--to-agent", "quick")
    assert wait_for_status(slow, task, "done")["result"] == ""
    assert not is_alive(slow.path / "pid")
    assert turns(slow) == turns(quick) == [task]


def test_a_task_that_was_handed_on_is_also_stopped_first(home):
    boss, slow, quick = home.agents("boss", "slow", "quick")
    hangs = script(home, "hangs", "trap '' TERM; echo $$ >pid; exec /bin/sleep 100")
    looks = script(home, "looks", "kill -0 $(cat ../slow/pid) && echo Both at once; echo TASK_DONE")
    home.settings(
        f"agents: {{boss: {{wake: off}}, slow: {{run: [{hangs}]}}, quick: {{run: [{looks}]}}}}"
    )
    home.daemon(first=[NO_SWEEPS])
    task = boss("dispatch", "T", "--to-agent", "slow", "--json").json["id"]
    wait_for_pid(slow.path / "pid")
    boss("move", task, "--to-agent", "quick")
    assert wait_for_status(boss, task, "done")["result"] == ""
    wait_for(lambda: turns(quick) == [task])
