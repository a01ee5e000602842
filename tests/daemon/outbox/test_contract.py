"""What holds for every channel, in a real daemon."""

import pytest

from tests.daemon.outbox.receivers import Alerts, Chat, Forum, Relay
from tests.support.daemon import QUICK_RETRIES
from tests.support.forks import START_DAEMON
from tests.support.home import run, run_forked, todo, wait_for

# Source text to run before the daemon starts.
SLOW_RETRIES = "from agent_todo_daemon.daemon import faults; faults.SHORTEST_RETRY = 3600"
WATCHING = """
import os
from agent_todo_daemon.daemon.outbox import Outbox, Retry, Sent
ended = Outbox._ended
def watch(self, channel, source, route, deliveries, outcomes, failure):
    for outcome in outcomes:
        {action}
    ended(self, channel, source, route, deliveries, outcomes, failure)
Outbox._ended = watch
"""
LOGGING_REFUSALS = WATCHING.format(
    action="isinstance(outcome, Retry) and os.write(2, b'turned down ')"
)
DYING_ONCE_SENT = WATCHING.format(action="isinstance(outcome, Sent) and os._exit(9)")


@pytest.fixture(params=[Alerts, Forum, Relay, Chat], ids=lambda kind: kind.__name__.lower())
def receiver(request, home):
    with request.param().opened(home) as receiver:
        yield receiver


def faults():
    return todo("status", "--json").json["daemon"]["faults"]


def test_one_that_is_refused_holds_up_no_other_and_arrives_once_it_is_accepted(home, receiver):
    receiver.refuse("unwelcome")
    receiver.owe("unwelcome")
    receiver.owe("beside it")
    daemon = home.daemon(first=[QUICK_RETRIES, LOGGING_REFUSALS])
    daemon.wait_for_log("turned down", times=3)
    receiver.owe("after it")
    wait_for(lambda: receiver.count("beside it") and receiver.count("after it"))
    assert (receiver.count("unwelcome"), receiver.is_owed()) == (0, True)
    assert (len(wait_for(faults)), daemon.log.count("WARNING")) == (1, 1)
    receiver.accept()
    wait_for(lambda: not receiver.is_owed() and not faults(), timeout=60)
    assert [receiver.count(word) for word in ("unwelcome", "beside it", "after it")] == [1, 1, 1]


def test_passes_and_other_deliveries_do_not_cut_a_back_off_short(home, receiver):
    receiver.refuse("unwelcome")
    daemon = home.daemon(first=[SLOW_RETRIES, LOGGING_REFUSALS])
    receiver.owe("before it")
    wait_for(lambda: receiver.count("before it"))
    receiver.owe("unwelcome")
    daemon.wait_for_log("turned down")
    receiver.owe("after it")
    wait_for(lambda: receiver.count("after it"))
    daemon.passes(receiver.witness)
    assert daemon.log.count("turned down") == 1


def test_once_delivers_and_acknowledges_so_that_the_next_run_sends_nothing(receiver):
    receiver.owe("the news")
    assert receiver.is_owed()
    assert ": sent " in run("agent-todo-daemon", "--once").err
    wait_for(lambda: receiver.count("the news"))
    assert ": sent " not in run("agent-todo-daemon", "--once").err
    wait_for(lambda: not receiver.is_owed())
    assert receiver.count("the news") == 1


def test_a_crash_before_the_acknowledgement_doubles_nothing(home, receiver):
    receiver.owe("the news")
    run_forked(f"{DYING_ONCE_SENT}\n{START_DAEMON}", "--once", status=9)
    wait_for(lambda: receiver.count("the news"))
    assert receiver.is_owed()
    home.daemon()
    wait_for(lambda: not receiver.is_owed())
    assert receiver.count("the news") == 1


def test_what_was_refused_is_sent_after_a_crash(home, receiver):
    receiver.refuse("unwelcome")
    receiver.owe("unwelcome")
    daemon = home.daemon(first=[SLOW_RETRIES, LOGGING_REFUSALS])
    daemon.wait_for_log("turned down")
    daemon.kill()
    receiver.accept()
    home.daemon()
    wait_for(lambda: not receiver.is_owed())
    assert receiver.count("unwelcome") == 1
