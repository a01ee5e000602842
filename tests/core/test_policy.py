from datetime import datetime

import pytest

from agent_todo_daemon.core.policy import Policy

at = datetime.fromisoformat


@pytest.mark.parametrize(
    ("hours", "clock", "is_active"),
    [
        ("09:00-18:00", "08:59", False),
        ("09:00-18:00", "09:00", True),
        ("09:00-18:00", "18:00", False),
        ("22:00-06:00", "23:30", True),
        ("22:00-06:00", "05:59", True),
        ("22:00-06:00", "06:00", False),
        ("18:00-24:00", "23:59", True),
        ("18:00-24:00", "00:00", False),
    ],
)
def test_active_hours_go_by_the_settings_zone(hours, clock, is_active):
    policy = Policy(active_hours=hours, timezone="Asia/Shanghai")
    assert policy.is_active(at(f"2027-01-06T{clock}+08:00").astimezone()) is is_active


def test_the_next_opening_follows_a_clock_change():
    policy = Policy(active_hours="09:00-18:00", timezone="America/New_York")
    assert policy.next_opening(at("2027-03-13T20:00-05:00")) == at("2027-03-14T09:00-04:00")
    assert policy.next_opening(at("2027-03-13T08:00-05:00")) == at("2027-03-13T09:00-05:00")
