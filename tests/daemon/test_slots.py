from hypothesis import given
from hypothesis import strategies as st

from agent_todo_daemon.daemon.slots import AT_ONCE, RunSlots

LOW, NORMAL, HIGH, URGENT = range(4)


class Line:
    """Acts as the workspaces do: each that is called takes its slot and starts a run."""

    def __init__(self, limit, **urgencies):
        self.called, self.running, self.started = [], [], []
        self.slots = RunSlots(limit, self.called.append)
        for name, urgency in urgencies.items():
            self.slots.leave(name, urgency)
        assert self.called == []
        self.slots.open()
        self.serve()

    def serve(self):
        while self.called:
            name = self.called.pop(0)
            if name not in self.running and self.slots.is_waiting(name) and self.slots.take(name):
                self.running.append(name)
                self.started.append(name)
                self.slots.occupy(name)

    def end(self, name, urgency=None):
        self.running.remove(name)
        self.slots.leave(name, urgency)
        self.serve()


def test_the_most_urgent_go_first_and_equals_take_turns():
    line = Line(2, a=NORMAL, b=NORMAL, c=URGENT, d=NORMAL)
    assert line.running == ["c", "a"]
    line.end("a", NORMAL)
    line.end("c")
    line.end("b")
    assert line.started == ["c", "a", "b", "d", "a"]


def test_an_urgent_task_does_not_wait_behind_a_long_line():
    line = Line(1, **{f"agent-{n}": NORMAL for n in range(50)})
    for _ in range(30):
        line.end(line.running[0], NORMAL)
    line.slots.leave("alarm", URGENT)
    line.end(line.running[0], NORMAL)
    assert line.running == ["alarm"]


def test_a_nudge_goes_before_even_one_that_is_overdue():
    line = Line(1, meek=LOW, loud=URGENT)
    for urgency in (URGENT, URGENT, AT_ONCE, URGENT):
        line.end("loud", urgency)
    assert line.started == ["loud"] * 4 + ["meek"]


def test_a_free_slot_is_not_taken_from_one_who_waits_for_it():
    slots = RunSlots(1, lambda _: None)
    slots.open()
    assert (slots.take("a"), slots.take("b"), slots.take("a")) == (True, False, True)
    slots.leave("b", LOW)
    assert (slots.take("a"), slots.take("b")) == (False, True)


def test_a_run_that_is_found_again_counts_even_past_the_limit():
    line = Line(1, a=NORMAL, b=NORMAL)
    line.slots.occupy("found")
    line.end("a")
    assert line.running == []
    line.slots.leave("found")
    line.serve()
    assert line.running == ["b"]


@given(st.integers(1, 3), st.lists(st.integers(LOW, URGENT), min_size=1, max_size=8))
def test_no_slot_is_idle_or_overbooked_and_nobody_starves(limit, urgencies):
    wanted = {str(number): urgency for number, urgency in enumerate(urgencies)}
    line = Line(limit, **wanted)
    for _ in range(4 * len(wanted)):
        assert len(line.running) == min(limit, len(wanted))
        line.end(line.running[0], wanted[line.running[0]])
    assert set(line.started) == set(wanted)
