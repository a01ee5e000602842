"""Random lives of a queue, checked against a model that knows only the promises to users."""

from dataclasses import dataclass, field
from datetime import timedelta

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from agent_todo_daemon.core import lifecycle
from agent_todo_daemon.core.drafts import amend, draft, enqueue, enqueue_plan
from agent_todo_daemon.core.explain import explain
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import PRIORITIES
from agent_todo_daemon.core.upkeep import settle
from agent_todo_daemon.errors import Refused
from agent_todo_daemon.workspace.encoding import decode_queue, encode_queue
from tests.support.clock import MONDAY_AT_EIGHT

POLICY = Policy(timezone="UTC", lease=3600, max_attempts=2, retry_after=600)
ANY_TASK = st.integers(0, 50)
has_tasks = precondition(lambda machine: machine.model)


@dataclass
class Expected:
    needs: set = field(default_factory=set)
    plan: str = ""
    earliest: object = MONDAY_AT_EIGHT
    result: str | None = None
    is_cancelled: bool = False
    starts: int = 0

    @property
    def is_open(self):
        return self.result is None and not self.is_cancelled


class Lives(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.now = MONDAY_AT_EIGHT
        self.stored = encode_queue([], {})
        self.is_paused = False
        self.model = {}

    def read(self):
        return Queue(decode_queue(self.stored)[0], is_paused=self.is_paused)

    def command(self, act):
        """As a real command: through the stored bytes, and saving only what is marked changed."""
        queue = self.read()
        settle(queue, POLICY, self.now)
        try:
            value = act(queue)
        except Refused:
            return None
        settle(queue, POLICY, self.now)
        if queue.changes:
            self.stored = encode_queue(queue.tasks, {})
        for event, task in queue.events:
            if event == "started":
                self.check_start(task.id)
        return value or True

    def check_start(self, task_id):
        expected = self.model[task_id]
        assert expected.is_open
        expected.starts += 1
        assert expected.starts <= POLICY.max_attempts
        for holder in filter(None, (expected, self.model.get(expected.plan))):
            if holder.is_open:
                assert self.now >= holder.earliest
                assert all(self.model[need].result is not None for need in holder.needs)
        # A step that was made to depend on its plan is a sequel, and comes after it.
        steps = [s for s in self.model.values() if s.plan == task_id and task_id not in s.needs]
        assert not any(step.is_open for step in steps)

    def pick(self, number):
        return list(self.model)[number % len(self.model)]

    @rule(
        priority=st.sampled_from(PRIORITIES),
        needs=st.lists(ANY_TASK, max_size=2),
        hours=st.sampled_from([0, 0, 3]),
        steps=st.sampled_from([0, 0, 0, 2]),
    )
    def add(self, priority, needs, hours, steps):
        needs = [self.pick(number) for number in needs if self.model]
        details = {"priority": priority, "depends_on": needs, "not_before": f"{hours}h"}
        task = draft("task", details, POLICY, self.now)

        def act(queue):
            if steps:
                enqueue_plan(queue, task, ["step"] * steps, self.now)
            else:
                enqueue(queue, task, self.now)
            return queue

        if queue := self.command(act):
            self.model[task.id] = Expected(set(needs), earliest=self.now + timedelta(hours=hours))
            before = set()
            for step in queue.steps_of(task):
                self.model[step.id], before = Expected(before, plan=task.id), {step.id}
        else:
            assert any(self.model[need].is_cancelled for need in needs)

    @rule()
    def claim(self):
        self.command(lambda queue: lifecycle.claim(queue, POLICY, self.now))

    @rule()
    def start(self):
        self.start_next()

    def start_next(self):
        def act(queue):
            if task := lifecycle.claim(queue, POLICY, self.now):
                lifecycle.start(queue, task, POLICY, self.now)
            return task

        return self.command(act)

    @has_tasks
    @rule(
        number=ANY_TASK, move=st.sampled_from([lifecycle.progress, lifecycle.fail, lifecycle.block])
    )
    def report(self, number, move):
        self.command(lambda q: move(q, q.find(self.pick(number)), "note", POLICY, self.now))

    @rule()
    def fail_the_running_task(self):
        for task in self.read().with_status("running"):
            self.report(list(self.model).index(task.id), lifecycle.fail)

    @has_tasks
    @rule(number=ANY_TASK, note=st.sampled_from(["a", "b"]))
    def done(self, number, note):
        task_id = self.pick(number)
        expected = self.model[task_id]
        is_taken = self.command(
            lambda q: lifecycle.finish(q, q.find(task_id), note, POLICY, self.now)
        )
        assert bool(is_taken) != expected.is_cancelled
        if expected.is_open:
            expected.result = note

    @has_tasks
    @rule(number=ANY_TASK)
    def cancel(self, number):
        task_id = self.pick(number)
        self.command(lambda q: lifecycle.cancel(q, q.find(task_id), "", POLICY, self.now))
        if self.model[task_id].is_open:
            for other_id, other in self.model.items():
                other.is_cancelled |= other.is_open and task_id in (other_id, other.plan)

    @has_tasks
    @rule(number=ANY_TASK)
    def unblock(self, number):
        task_id = self.pick(number)

        def act(queue):
            if queue.find(task_id).status == "blocked":
                expected = self.model[task_id]
                expected.starts = 0
                expected.needs = {n for n in expected.needs if not self.model[n].is_cancelled}
            lifecycle.unblock(queue, queue.find(task_id), "", self.now)

        self.command(act)

    @has_tasks
    @rule(number=ANY_TASK, need=ANY_TASK)
    def edit(self, number, need):
        task_id, details = self.pick(number), {"depends_on": [self.pick(need)]}
        if self.command(lambda q: amend(q, q.find(task_id), details, POLICY, self.now)):
            self.model[task_id].needs = {self.pick(need)}

    @rule(minutes=st.sampled_from([1, 11, 61, 200]))
    def time_passes(self, minutes):
        self.now += timedelta(minutes=minutes)

    @rule(is_paused=st.sampled_from([False, False, True]))
    def pause(self, is_paused):
        self.is_paused = is_paused

    @invariant()
    def at_most_one_task_runs(self):
        assert len(self.read().with_status("running")) <= 1

    @invariant()
    def nothing_is_lost_and_no_result_changes(self):
        tasks = self.read().tasks
        assert [task.id for task in tasks] == list(self.model)
        for task in tasks:
            expected = self.model[task.id]
            assert (task.result if task.status == "done" else None) == expected.result
            assert (task.status == "cancelled") == expected.is_cancelled

    def teardown(self):
        """With a willing agent and enough time, what does not end is explained by a block."""
        self.is_paused = False
        for _ in range(2 * len(self.model) + 1):
            self.now += timedelta(days=1)
            if (task := self.start_next()) is not True:
                self.done(list(self.model).index(task.id), "a")
        queue = self.read()
        settle(queue, POLICY, self.now)
        for task in queue.tasks:
            if not task.is_finished:
                assert "`agent-todo unblock " in str(explain(queue, task, POLICY, self.now))


TestLives = Lives.TestCase
TestLives.settings = settings(max_examples=120, stateful_step_count=40)
