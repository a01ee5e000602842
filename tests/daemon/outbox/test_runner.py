"""The outbox alone, with a channel that does what no real one should."""

from queue import SimpleQueue
from types import SimpleNamespace

import pytest

from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.daemon import faults
from agent_todo_daemon.daemon.background import Background
from agent_todo_daemon.daemon.outbox import Delivery, Outbox, Rejected, Retry, Sent, Source
from agent_todo_daemon.errors import Refused
from agent_todo_daemon.language import Phrase


class Channel:
    """`owed` maps each key to its outcome, or to the error that sending it raises."""

    name, longest_retry = "forum", 3600.0

    def __init__(self, **owed):
        self.owed = owed
        self.tried = []

    def pending(self, source):
        return [Delivery(key, key, None) for key in self.owed]

    def send(self, source, deliveries):
        for delivery in deliveries:
            self.tried.append(delivery.key)
            if isinstance(outcome := self.owed[delivery.key], Exception):
                raise outcome
            yield outcome

    def acknowledge(self, source, queue, delivery, outcome, now):
        self.owed.pop(delivery.key, None)


class Loop:
    def __init__(self, channel):
        self._calls = SimpleQueue()
        self._background = Background(self._calls.put, lambda _: None)
        self.outbox = Outbox(self._background)
        self.outbox.follow([channel], ["/ws"])

    def make_pass(self, is_saved=True):
        news = self.outbox.acknowledgements("/ws")
        if is_saved:
            for acknowledge in news:
                acknowledge(None, None)
            self.outbox.note_written("/ws", news)
        agent = SimpleNamespace(workspace="/ws", spec=SimpleNamespace(id="coder"))
        self.outbox.send(Source(agent, None, Queue([])))
        while self._background.has_jobs:
            self._calls.get(timeout=20)()


@pytest.fixture
def no_delay(monkeypatch):
    monkeypatch.setattr(faults.Backoff, "holds_until", lambda _: None)


@pytest.fixture
def long_delay(monkeypatch):
    monkeypatch.setattr(faults, "SHORTEST_RETRY", 3600)


def test_one_that_makes_the_channel_raise_holds_up_no_other(no_delay):
    channel = Channel(first=Refused("Down."), second=Refused("Down."), good=Sent())
    loop = Loop(channel)
    for _ in range(4):
        loop.make_pass()
    assert list(channel.owed) == ["first", "second"]
    assert loop.outbox.faults() == ["forum: Down."]


def test_what_was_sent_or_rejected_is_not_sent_again_while_the_queue_cannot_be_saved(no_delay):
    channel = Channel(sent=Sent(), rejected=Rejected(Phrase("topic not found")))
    loop = Loop(channel)
    for is_saved in (False, False, True):
        loop.make_pass(is_saved)
    assert (channel.tried, channel.owed, loop.outbox.faults()) == (["sent", "rejected"], {}, [])


def test_a_fault_ends_when_its_delivery_is_no_longer_owed(long_delay):
    channel = Channel(stuck=Retry(Refused("Down.")))
    loop = Loop(channel)
    loop.make_pass()
    assert loop.outbox.faults() == ["forum: Down."]
    channel.owed.clear()
    loop.make_pass()
    assert loop.outbox.faults() == []


def test_new_settings_end_a_back_off_and_the_same_do_not(long_delay):
    old, new = Channel(stuck=Retry(Refused("Wrong token."))), Channel(stuck=Sent())
    loop = Loop(old)
    for channel in (old, old, new):
        loop.outbox.follow([channel], ["/ws"])
        loop.make_pass()
    assert (old.tried, new.tried, loop.outbox.faults()) == (["stuck"], ["stuck"], [])
