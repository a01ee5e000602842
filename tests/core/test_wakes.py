from datetime import timedelta

import pytest

from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.wakes import WakeLog, next_wake
from agent_todo_daemon.workspace.encoding import decode_queue


@pytest.fixture
def wakes_in(ws, clock):
    """Let minutes pass as the daemon would, and return those in which a wake is sent."""
    log = WakeLog()

    def wakes_in(minutes, step=1, **policy):
        sent = []
        for minute in range(0, minutes, step):
            ws("run-pending", "--claim")
            queue = Queue(decode_queue(ws.tasks_file.read_bytes())[0])
            log.rewind(clock.now.timestamp())
            wake = next_wake(queue, log, Policy(**policy), clock.now)
            if wake and wake.due <= clock.now.timestamp():
                log.note(wake, clock.now.timestamp())
                sent.append(minute)
            clock.advance(minutes=step)
        return sent

    return wakes_in


def test_an_unanswered_wake_repeats_after_5_20_and_60_minutes_and_then_daily(ws, wakes_in):
    ws.add(), ws.add()
    assert wakes_in(85, step=5) == [0, 5, 25]
    assert wakes_in(3 * 1440, step=60) == [0, 1440, 2880]


def test_the_count_belongs_to_the_agent_and_only_its_word_resets_it(ws, wakes_in):
    first = ws.add()
    assert wakes_in(6) == [0, 5]
    urgent = ws.add("urgent", "--priority", "urgent")
    assert wakes_in(2) == []
    ws("cancel", urgent)
    assert wakes_in(2) == []
    ws("done", first)
    ws.add()
    assert wakes_in(6) == [0, 5]


def test_an_agent_told_to_go_on_gets_30_seconds_to_do_so(ws, clock):
    first, second = ws.add(), ws.add()

    def seconds_to_wake():
        ws("run-pending", "--claim")
        queue = Queue(decode_queue(ws.tasks_file.read_bytes())[0])
        return max(0, next_wake(queue, WakeLog(), Policy(), clock.now).due - clock.now.timestamp())

    ws("done", first)
    assert seconds_to_wake() == 30
    clock.advance(seconds=1)
    ws("done", second)
    ws.add()
    assert seconds_to_wake() == 0


def test_a_started_task_gets_one_reminder_for_each_silence(ws, wakes_in):
    task = ws.add()
    ws("start")
    assert wakes_in(100, step=10) == [30]
    ws("progress", task)
    assert wakes_in(100, step=10) == [30]


def test_the_hourly_cap_holds_however_willing_the_agent_is(ws, wakes_in, clock):
    sent = []
    for _ in range(3):
        task = ws.add()
        sent += wakes_in(1, max_wakes_per_hour=2)
        ws("done", task)
    assert len(sent) == 2
    ws.add()
    assert wakes_in(58, max_wakes_per_hour=2) == [57]


def test_no_wake_when_idle_or_outside_active_hours(ws, wakes_in):
    ws("init")
    assert wakes_in(2) == []
    ws.add()
    assert wakes_in(10, active_hours="08:10-09:00", timezone="UTC") == [8]


def test_a_clock_set_back_delays_no_wake(ws, wakes_in, clock):
    ws("done", ws.add())
    task = ws.add()
    assert wakes_in(1) == [0]
    clock.now -= timedelta(days=30)
    assert wakes_in(6) == [0, 5]
    ws("done", task)
    ws.add()
    assert wakes_in(1) == [0]
