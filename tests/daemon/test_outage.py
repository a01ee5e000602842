from types import SimpleNamespace

import pytest

from agent_todo_daemon.agents.state import AgentState
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.daemon.outage import Outage
from agent_todo_daemon.runtimes.base import Ended, Ending

OPS = SimpleNamespace(id="ops", policy=Policy())
REFUSED = Ended(Ending.UNAVAILABLE, error="401", did_work=False)


@pytest.fixture
def state():
    return AgentState("/settings", "/workspace")


def test_runs_that_keep_being_lost_back_off_and_the_second_is_reported(state):
    outage = Outage(state)
    outage.note_end(OPS, Ended(Ending.LOST), was_accepted=True, is_old=False)
    assert (outage.holds_until() > 0, outage.alerts("ops")) == (True, [])
    outage.note_end(OPS, Ended(Ending.LOST), was_accepted=True, is_old=False)
    assert state.wakes.failure == "its runs end with no reply"


@pytest.mark.parametrize("ending", [Ending.LOST, Ending.UNAVAILABLE])
def test_what_our_own_restart_cost_is_no_outage(state, ending):
    outage = Outage(state)
    outage.note_end(OPS, Ended(ending), was_accepted=ending is Ending.LOST, is_old=True)
    assert (outage.holds_until(), state.wakes.failure) == (0, "")


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("was_accepted", [False, True])
def test_acceptance_ends_a_gateways_failure_and_not_a_providers(state, language, was_accepted):
    spec = SimpleNamespace(id="ops", policy=Policy(language=language))
    Outage(state).note_end(spec, REFUSED, was_accepted, is_old=False)
    Outage(state).note_acceptance()
    assert ("401" in state.wakes.failure) == was_accepted


def test_the_alert_stands_until_a_run_has_ended_well(state):
    outage = Outage(state)
    outage.note_end(OPS, REFUSED, was_accepted=True, is_old=False)
    outage.note_work(OPS)
    assert (state.wakes.failure, len(outage.alerts("ops"))) == ("", 1)
    outage.note_end(OPS, Ended(Ending.REPLIED), was_accepted=True, is_old=False)
    assert (outage.alerts("ops"), outage.is_on) == ([], False)


def test_a_run_that_is_out_of_sight_is_a_failure_until_it_is_seen_again(state):
    outage = Outage(state)
    outage.note_sight(OPS, "no gateway")
    assert state.wakes.failure == "its run is out of sight: no gateway"
    assert len(outage.alerts("ops")) == 1
    outage.note_sight(OPS, "")
    assert state.wakes.failure == ""
