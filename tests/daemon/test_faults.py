import logging
import math
from types import SimpleNamespace

import pytest

from agent_todo_daemon.daemon import faults
from agent_todo_daemon.daemon.faults import GRACE_FOR_FAULT, GRACE_FOR_LOCK, Backoff, PassFaults
from agent_todo_daemon.errors import Busy, StorageError
from tests.support.daemon import Daemon
from tests.support.home import wait_for

FULL, LOCKED = StorageError("The disk is full."), Busy("It is locked.")
# The value is in the error's text, and not in the line of source that the stack shows.
CRASH = """
import os
from agent_todo_daemon.daemon import {module}
def crash(*arguments):
    if "healthy" not in str(arguments[0].workspace if {in_pass} else ""):
        raise KeyError(os.environ["VALUE"])
    return real(*arguments)
real, {module}.{name} = {module}.{name}, crash
"""


@pytest.fixture
def seconds(monkeypatch):
    clock = SimpleNamespace(now=1000.0)
    fake = SimpleNamespace(time=lambda: clock.now, monotonic=lambda: clock.now)
    monkeypatch.setattr(faults, "time", fake)
    return clock


def test_a_fault_that_soon_ends_is_never_logged(caplog):
    caplog.set_level(logging.INFO)
    passes = PassFaults("ops")
    assert passes.note([FULL], 0) == GRACE_FOR_FAULT
    assert passes.note([], GRACE_FOR_FAULT) == math.inf
    passes.note([FULL], 100)
    assert caplog.messages == []


def test_a_fault_that_lasts_is_logged_once_and_so_is_its_end(caplog):
    caplog.set_level(logging.INFO)
    passes = PassFaults("ops")
    assert [passes.note([FULL], now) for now in (0, 1, 2)] == [GRACE_FOR_FAULT, math.inf, math.inf]
    assert passes.log.lines() == ["ops: The disk is full."]
    passes.note([], 3)
    assert caplog.messages == ["ops: The disk is full.", "ops: in order again"]


def test_a_held_lock_is_tried_ever_less_often_and_named_late():
    passes = PassFaults("ops")
    delays = [passes.note([LOCKED], now) for now in (0, 1, GRACE_FOR_LOCK - 1)]
    assert (delays, passes.log.standing) == ([0.001, 0.5, 2], [])
    assert (passes.note([LOCKED], GRACE_FOR_LOCK), passes.log.standing) == (2, ["It is locked."])


def test_back_off_grows_to_its_limit_and_starts_anew_after_a_success(seconds):
    backoff = Backoff(longest=300)

    def next_delay():
        backoff.fail()
        began, seconds.now = seconds.now, backoff.holds_until()
        return round(seconds.now - began, 3)

    delays = [next_delay() for _ in range(40)]
    assert (delays[0], delays[-1], delays == sorted(delays)) == (2, 300, True)
    assert backoff.holds_until() is None
    backoff.fail()
    backoff.allow_one_try()
    assert (backoff.holds_until(), next_delay()) == (None, 300)
    backoff.reset()
    assert (backoff.is_failing, next_delay()) == (False, 2)


@pytest.mark.parametrize(
    ("module", "name", "in_pass"), [("reconciler", "reconcile", True), ("loop", "Watcher", False)]
)
def test_a_crash_logs_its_stack_once_and_no_values(home, module, name, in_pass):
    _, healthy = home.agents("broken", "healthy")
    first = [CRASH.format(module=module, name=name, in_pass=in_pass)]
    daemon = Daemon(home.path / "crash.log", [], first, env={"VALUE": "s3cret"})
    try:
        if in_pass:
            daemon.wait_for_log("broken: Unexpected KeyError")
            daemon.passes(healthy)
        else:
            wait_for(lambda: daemon.process.poll() == 1, 60)
    finally:
        daemon.kill()
    assert daemon.log.count("Traceback") == 1
    assert f"{module}.py" in daemon.log
    assert "in crash\nKeyError" in daemon.log
    assert "s3cret" not in daemon.log
