from datetime import UTC, datetime, timedelta

import pytest
from apscheduler.job import Job
from apscheduler.schedulers.background import BackgroundScheduler

from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.daemon.schedule import CrontabTrigger
from tests.support.home import cases


@pytest.mark.parametrize(
    "case", [c for c in cases("cron.json") if "next" in c], ids=lambda c: c["why"]
)
def test_the_trigger_fires_as_cron_does(case):
    trigger = CrontabTrigger(Policy(schedule=case["cron"], timezone=case["timezone"]))
    previous, now = None, datetime.fromisoformat(case["after"])
    for expected in case["next"]:
        previous = now = trigger.get_next_fire_time(previous, now)
        assert now == datetime.fromisoformat(expected)


def test_a_weeks_missed_runs_are_one():
    asleep = datetime(2027, 1, 1, tzinfo=UTC)
    trigger = CrontabTrigger(Policy(schedule="* * * * * *"))
    job = Job(BackgroundScheduler(timezone=UTC), trigger=trigger, next_run_time=asleep)
    assert job._get_run_times(asleep + timedelta(days=7)) == [asleep]
