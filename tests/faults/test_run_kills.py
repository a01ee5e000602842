"""Whenever the daemon is killed, each task reaches the model once, and its verdict is kept."""

import os
import random
import time

import pytest

from tests.support.fleet import CommandFleet, GatewayFleet
from tests.support.gateway import NEW, OLD
from tests.support.home import wait_for
from tests.support.script import Exec

KILLS = int(os.environ.get("FAULT_KILLS", 40)) // 10
SEED = int(os.environ.get("FAULT_SEED", 1))


def model(messages):
    """It works for a moment, and forgets the verdict of every other task."""
    role, text = messages[-1]
    if role == "tool":
        return "Did it." if "title: even" in messages[0][1] else "Did it.\nTASK_DONE"
    return Exec("sleep 0.02") if text.startswith("EXECUTE_NOW") else "TASK_DONE"


@pytest.mark.parametrize("runtime", [NEW, OLD, "run"])
def test_sigkill_at_random_moments_of_runs(home, runtime):
    chooser, titles = random.Random(SEED), []
    with CommandFleet(home) if runtime == "run" else GatewayFleet(home, runtime) as fleet:
        workspaces = fleet.agents("a", "b", defaults={"max_wakes_per_hour": 10_000})
        fleet.script(model)
        for _ in range(KILLS):
            for ws in workspaces:
                for kind in ("even", "odd"):
                    titles.append(f"{kind} {len(titles)}")
                    ws.add(titles[-1])
            heard = len(fleet.heard)
            daemon = fleet.daemon()
            wait_for(lambda heard=heard: len(fleet.heard) > heard, 60)
            time.sleep(chooser.uniform(0, 0.2))
            daemon.kill()
        fleet.daemon()

        def stored():
            return [task for ws in workspaces for task in ws.stored]

        wait_for(lambda: all(task["status"] in ("done", "blocked") for task in stored()), 120)
        assert {(task["result"], task["attempts"]) for task in stored()} == {("Did it.", 1)}
        assert sorted(fleet.titles) == sorted(titles)
