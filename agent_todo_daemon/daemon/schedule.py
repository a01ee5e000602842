"""Cron ticks. There is one job for each distinct schedule, however many agents share it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from datetime import UTC, datetime

from apscheduler.executors.debug import DebugExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.parsing.cron import next_run


def schedule_of(policy: Policy) -> str:
    """Return a name that is the same for all agents that tick together."""
    return f"{policy.schedule} {policy.timezone}"


class CrontabTrigger(BaseTrigger):  # type: ignore[misc]
    """An APScheduler trigger that keeps to cron's rules.

    APScheduler's own CronTrigger numbers weekdays and treats clock changes unlike cron.
    """

    def __init__(self, policy: Policy) -> None:
        self._expression = policy.schedule
        self._zone = policy.zone()

    def get_next_fire_time(self, previous: datetime | None, now: datetime) -> datetime:
        # Counting from now makes the runs missed in a suspend one, without listing them all.
        after = max(previous or now, now, key=datetime.timestamp)
        return next_run(self._expression, after.astimezone(self._zone)).astimezone(UTC)


class Ticker:
    """Gives the ticks of all the agents' schedules.

    `on_tick` gets the schedule's name, on the scheduler's thread.
    """

    def __init__(self, on_tick: Callable[[str], None]) -> None:
        self._on_tick = on_tick
        self._scheduler = BackgroundScheduler(
            timezone=UTC,
            executors={"default": DebugExecutor()},  # Runs in place: a tick only posts a message.
            job_defaults={"misfire_grace_time": None, "coalesce": True},
        )
        self._scheduler.start()

    def follow(self, policies: Iterable[Policy]) -> None:
        """Keep the jobs that are still wanted, so that a reload skips no tick."""
        wanted = {schedule_of(policy): policy for policy in policies}
        existing = {job.id for job in self._scheduler.get_jobs()}
        for name in existing - wanted.keys():
            self._scheduler.remove_job(name)
        for name in wanted.keys() - existing:
            self._scheduler.add_job(self._on_tick, CrontabTrigger(wanted[name]), [name], id=name)

    def notice_clock_jump(self, went_back: bool) -> None:
        """The scheduler sleeps by a clock that neither a suspend nor a new time affects."""
        if went_back:
            for job in self._scheduler.get_jobs():
                job.reschedule(job.trigger)
        self._scheduler.wakeup()

    def stop(self) -> None:
        self._scheduler.shutdown()
