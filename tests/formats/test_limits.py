"""A stored queue with each kind of wait, a check, a chain and both kinds of hold."""

from pathlib import Path

import pytest

from tests.support.home import write
from tests.support.limits import as_agent, held, stored


@pytest.fixture
def ws(home, clock):
    home.settings("defaults: {max_chain: 1, checks: {report: [sh, -c, 'test -f report.pdf']}}")
    (ws,) = home.agents("coder")
    write(ws.tasks_file, Path(__file__).with_name("tasks-limits.json").read_bytes())
    return ws


@pytest.fixture
def ids(ws):
    return {task["title"]: task["id"] for task in ws.stored}


def test_the_waits_go_on(ws, ids, clock):
    for title, text in {
        "Time": "until 2027-01-04T09:00",
        "Task": f"task {ids['Held'][:8]} ends",
        "File": "/nonexistent/report.pdf exists",
        "Check": "the check 'report' passes",
    }.items():
        assert text in ws("why", ids[title]).out
    brief = ws("start", ids["Process"]).out
    assert all(text in brief for text in ("has exited", "Look at job 7"))
    clock.advance(days=7)
    assert "waited for 7d" in ws("why", ids["File"]).out


def test_the_check_the_holds_and_the_count_still_apply(ws, ids):
    assert "The check 'report' failed" in ws("done", ids["Checked"], status=1).err
    ws("start", ids["Checked"])
    with as_agent(ws, ids["Checked"]):
        assert "held for a person" in ws("unblock", ids["Held"], status=1).err
        another = ws.add()
    assert held(ws) == [ids["Loop"], another]
    assert stored(ws, another)["origin"]["request"] == ids["Request"]
    ws("unblock", ids["Loop"])
    assert held(ws) == [another]
