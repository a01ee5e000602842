import gc
import os
import time

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

from agent_todo_daemon.agents.agent import Agent
from tests.support.clock import Clock
from tests.support.folders import tmp_path
from tests.support.home import Home

__all__ = ["tmp_path"]

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")
# Hypothesis also draws on the constants of whichever modules are loaded, which varies by worker.
providers._get_local_constants = lambda: providers._local_constants

OUTSIDE_INFLUENCES = (
    "AGENT_TODO_",
    "OPENCLAW_",
    "XDG_",
    "TODO_DB",
    "NOTIFY_",
    "WATCHDOG_",
    "DBUS_",
)


def pytest_collection_finish():
    gc.freeze()  # Else each full collection would go through every module and test again.


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has its own HOME, and a PATH with no real OpenClaw or service manager."""
    for name in os.environ:
        if name.startswith(OUTSIDE_INFLUENCES):
            monkeypatch.delenv(name)
    home = Home(tmp_path.resolve() / "home")
    monkeypatch.setenv("HOME", str(home.path))
    monkeypatch.setenv("PATH", str(home.bin))
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.chdir(home.path)
    time.tzset()
    yield home
    home.stop_daemons()


@pytest.fixture
def clock(monkeypatch):
    """The time that commands run in this process see. It moves only when told to."""
    clock = Clock()
    monkeypatch.setattr(Agent, "now", lambda agent: agent.policy.local(clock.read()))
    return clock


@pytest.fixture
def ws(home):
    """A workspace outside any roster."""
    return home.workspace("ws")
