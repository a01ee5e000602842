"""What may follow `TASK_WAIT`."""

import os
from datetime import UTC, datetime, timedelta

import pytest

from agent_todo_daemon.actions.waiting import read_verdicts_wait
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.errors import Refused

NOW = datetime(2027, 1, 5, 10, tzinfo=UTC)


def read(argument):
    return read_verdicts_wait(argument, "/", Policy(), NOW)


@pytest.mark.parametrize(
    "argument",
    ["10m (the build is slow)", "`10m` — still running", "10 minutes - CI", "10分钟（等构建）"],
)
def test_a_remark_after_a_length_of_time_is_left_out(argument):
    assert read(argument).until == NOW + timedelta(minutes=10)


def test_a_remark_after_a_process_id_is_left_out():
    assert read(f"--for-pid {os.getpid()} (the build)").pid == os.getpid()


@pytest.mark.parametrize("argument", ["9am (Atlantis time)", "10m (or else 2h)"])
def test_words_that_may_change_the_time_are_not_left_out(argument):
    with pytest.raises(Refused):
        read(argument)
