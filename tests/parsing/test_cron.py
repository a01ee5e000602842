from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.parsing import cron
from agent_todo_daemon.parsing.repeats import as_cron
from tests.support.home import cases

CASES = cases("cron.json")


@pytest.mark.parametrize("case", [c for c in CASES if "next" in c], ids=lambda case: case["why"])
def test_runs_as_cron_does(case):
    moment = datetime.fromisoformat(case["after"]).astimezone(ZoneInfo(case["timezone"]))
    runs = []
    for _ in case["next"]:
        moment = cron.next_run(as_cron(case["cron"]), moment)
        runs.append(moment.isoformat())
    assert runs == case["next"]


@pytest.mark.parametrize(
    "expression",
    [c["cron"] for c in CASES if "refused" in c]
    + ["@reboot", "* * * *", "*/0 * * * *", "0 0 31 4,6 *", "² * * * *", "1," * 400 + "1 * * * *"],
)
def test_refuses_what_cannot_run(expression):
    with pytest.raises(Refused, match="not a schedule"):
        as_cron(expression)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("*/10 * * * * *", "2027-01-01T12:00:10+00:00"),
        ("@WEEKLY", "2027-01-03T00:00:00+00:00"),
        ("0  9\t* JAN Mon", "2027-01-04T09:00:00+00:00"),
        ("0 9 * * SAT-MON", "2027-01-02T09:00:00+00:00"),
        ("0 9 * * 3,6-2/2", "2027-01-02T09:00:00+00:00"),
        ("0 22-2 * NOV-FEB *", "2027-01-01T22:00:00+00:00"),
        ("0 0 29 2 *", "2028-02-29T00:00:00+00:00"),
    ],
)
def test_other_spellings(expression, expected):
    after = datetime.fromisoformat("2027-01-01T12:00:00+00:00")
    assert cron.next_run(as_cron(expression), after).isoformat() == expected


@pytest.mark.parametrize(
    ("words", "expression"),
    [
        ("every weekday at 8", "0 8 * * 1-5"),
        ("每個工作日8點", "0 8 * * 1-5"),
        ("daily", "0 9 * * *"),
    ],
)
def test_a_setting_takes_words(words, expression):
    assert as_cron(words) == expression


@pytest.mark.parametrize(
    "words", ["every 90 minutes", "every other Friday", "3 days after done", "daily at 9am UTC"]
)
def test_a_setting_refuses_what_cron_cannot_say(words):
    with pytest.raises(Refused, match="that cron can keep"):
        as_cron(words)
