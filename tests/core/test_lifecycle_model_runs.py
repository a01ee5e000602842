"""Random lives of two agents with runs, waits, checks and moves.

The use cases are the real ones, on real files. Only the runtime, the check and the clock are ours.
Whatever the agents do, no task is lost or doubled, and the turns come to an end.
"""

import tempfile
from collections import Counter
from contextlib import ExitStack, suppress
from datetime import timedelta
from itertools import cycle
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from agent_todo_daemon.actions import adding, checks, commands, runs, steering
from agent_todo_daemon.actions.causes import PERSON, Caller
from agent_todo_daemon.actions.transaction import transaction
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.locate import Locator
from agent_todo_daemon.core import lifecycle, upkeep
from agent_todo_daemon.core.clock import NEVER
from agent_todo_daemon.core.waits import Wait
from agent_todo_daemon.errors import Refused
from agent_todo_daemon.runtimes.base import Ended, Ending
from tests.support.clock import Clock
from tests.support.home import write

MAX_CHAIN = 2
SETTINGS = f"""
timezone: UTC
defaults:
  {{max_chain: {MAX_CHAIN}, max_attempts: 2, max_wait: 1m, retry_after: 0, checks: {{ok: [sh]}}}}
agents: {{a: {{workspace: a}}, b: {{workspace: b}}}}
"""
# Between two times that a task is freed: 10 waits and 2 attempts, each with a nudge, and 3 losses.
TURNS_OF_A_ROUND = 2 * (10 + 2) + 3

ADDING = ["add", "add checked", "add held", "add hourly", "plan", "dispatch"]
STEERING = ["unblock", "unblock all", "reopen", "move", "cancel"]
REPORTS = ["done", "fail", "block", "wait"]
REPLIES = ["DONE"] * 3 + ["ASK", "FAILED", "DROP", "WAIT 1s", "WAIT --for-file /", "WAIT soonish"]
ENDS = [
    *(Ended(Ending.REPLIED, f"TASK_{verdict}") for verdict in REPLIES),
    Ended(Ending.REPLIED, "I forgot the verdict."),
    *(Ended(ending) for ending in (Ending.FAILED, Ending.LOST, Ending.UNAVAILABLE)),
]
AGENT, ANY_TASK = st.sampled_from("ab"), st.integers(0, 50)
# A command names the run's own task, or else any that the agent has.
COMMAND = st.tuples(st.sampled_from(ADDING + STEERING * 2 + REPORTS), st.none() | ANY_TASK)
TURN = st.tuples(st.lists(COMMAND, max_size=3), st.sampled_from(ENDS))


class Fleet(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.clock, self.stack = Clock(), ExitStack()
        folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        config = str(write(folder / "config.yaml", SETTINGS))
        for patch in (
            mock.patch("os.fsync"),
            mock.patch.object(Agent, "now", side_effect=self.clock.read),
            mock.patch.object(checks, "failure_by_the_settings", lambda _, t: self.check(t)),
        ):
            self.stack.enter_context(patch)
        self.agents = {name: Locator(lambda _: None, "", name, config).agent() for name in "ab"}
        self.live = {}
        self.known, self.held, self.passed = set(), set(), set()
        self.turns, self.grants = Counter(), 0
        self.is_work_good = False

    def check(self, task):
        if self.is_work_good:
            self.passed.add(task.id)
        return "The check failed." if task.checks and not self.is_work_good else ""

    def tasks(self, name):
        return self.agents[name].store.read().tasks

    def command(self, name, verb, task_id, caller):
        agent, other = self.agents[name], "b" if name == "a" else "a"
        details = {
            "add checked": {"check": ["ok"]},
            "add held": {"hold": True},
            "add hourly": {} if caller is PERSON else {"repeat": "@hourly"},
        }.get(verb, {}) | {"caller": caller}
        with suppress(Refused):
            match verb.split():
                case ["add", *_]:
                    task = adding.add(agent, "T", **details)
                    self.known.add(task.id)
                    self.held |= {task.id} if verb == "add held" else set()
                case ["plan"]:
                    self.known.add(adding.plan(agent, "T", ["step"], **details)[0].id)
                case ["dispatch"]:
                    self.known.add(adding.dispatch(agent, self.agents[other], "T", **details).id)
                case ["unblock", "all"]:
                    steering.unblock_all(agent, "", caller)
                case ["unblock" | "reopen"]:
                    getattr(steering, verb)(agent, task_id, "", caller)
                    self.held -= {task_id} if caller is PERSON else set()
                case ["move"]:
                    steering.move(agent, task_id, other, caller)
                case ["cancel"]:
                    steering.cancel(agent, task_id)
                case ["wait"]:
                    commands.wait(agent, task_id, Wait(file="/nowhere"))
                case _:
                    getattr(commands, verb)(agent, task_id)

    def pick(self, name, number):
        tasks = self.tasks(name)
        return tasks[number % len(tasks)].id if tasks else "none"

    def tell(self, name, **news):
        agent, now = self.agents[name], self.clock.read()
        seen = runs.RunNews(self.live[name].run.id, **news)
        with transaction(agent, now, lambda queue: runs.take_news(agent, queue, seen, now)):
            pass

    @initialize(habits=st.lists(TURN, min_size=1, max_size=3), is_work_good=st.booleans())
    def begin(self, habits, is_work_good):
        self.habits, self.is_work_good = habits, is_work_good
        for name, agent in self.agents.items():
            adding.init(agent)
            self.person(name, "add checked", 0)

    @rule(name=AGENT, verb=st.sampled_from(ADDING + STEERING * 2), number=ANY_TASK)
    def person(self, name, verb, number):
        self.grants += 1
        if verb in STEERING:
            self.turns.clear()
        self.command(name, verb, self.pick(name, number), PERSON)

    @rule(name=AGENT)
    def begin_run(self, name):
        agent, now = self.agents[name], self.clock.read()
        with transaction(agent, now) as queue:
            lifecycle.claim(queue, agent.policy, now)
            new = runs.open_next(agent, queue, lambda *_: runs.RunPlan("run"), now)
        if new:
            assert name not in self.live
            assert new.task.id not in self.held
            self.live[name] = new
            self.tell(name, accepted_at=now)
            self.turns[new.task.id] += 1
            # Since a person last steered, each agent may have freed it `max_chain` times.
            assert self.turns[new.task.id] <= TURNS_OF_A_ROUND * (1 + 2 * MAX_CHAIN)

    @rule(name=AGENT, turn=TURN)
    def end_run(self, name, turn):
        if name not in self.live:
            return
        (given, ended), task = turn, self.live[name].task
        caller = Caller(True, self.agents[name].workspace, task.id)
        for verb, number in given:
            self.command(name, verb, task.id if number is None else self.pick(name, number), caller)
        self.tell(name, ended=ended, check_failure=self.check(task))
        del self.live[name]

    @rule(minutes=st.sampled_from([0.5, 200]), is_work_good=st.booleans())
    def time_passes(self, minutes, is_work_good):
        self.clock.advance(minutes=minutes)
        self.is_work_good = is_work_good

    @invariant()
    def each_task_is_with_just_one_agent(self):
        everywhere = [task for name in self.agents for task in self.tasks(name)]
        self.known |= {task.id for task in everywhere}
        for task_id in self.known:
            halves = [task for task in everywhere if task.id == task_id]
            own = [task for task in halves if not task.delegated_to and not task.moved_to]
            assert halves
            assert len(own) == 1 or not any(task.delivered for task in halves if task.is_delegated)
            assert len(own) <= 1
        # Every request may cause `max_chain` tasks at each agent, and each of those has one step.
        assert len(self.known) <= self.grants * 2 * (2 + 2 * 2 * MAX_CHAIN * 2)

    @invariant()
    def one_task_runs_and_none_is_done_unchecked(self):
        for name in self.agents:
            tasks = self.tasks(name)
            assert sum(task.status == "running" for task in tasks) <= 1
            assert sum(bool(task.open_run) for task in tasks) == (name in self.live)
            assert {t.id for t in tasks if t.checks and t.status == "done"} <= self.passed

    def teardown(self):
        with self.stack:
            if self.grants:
                self.leave_the_agents_to_their_habits()

    def leave_the_agents_to_their_habits(self):
        """With no person about, they come to rest, and all that is open waits for one."""
        habits = cycle(self.habits)
        while True:
            before = self.turns.total()
            for name in self.agents:
                self.end_run(name, next(habits))
                self.begin_run(name)
            self.each_task_is_with_just_one_agent()
            self.one_task_runs_and_none_is_done_unchecked()
            if self.turns.total() == before and not self.live and not self.skip_to_what_is_due():
                break
        for name, agent in self.agents.items():
            for task in self.tasks(name):
                is_plan = any(not s.is_finished for s in agent.store.read().steps_of(task))
                assert task.is_finished or task.status == "blocked" or is_plan or task.parent_id
                if task.delegated_to and task.delivered:
                    theirs = self.agents[task.delegated_to].store.read().find(task.id)
                    assert theirs.is_finished == task.is_finished

    def skip_to_what_is_due(self):
        now = self.clock.read()
        queues = [(agent.store.read(), agent.policy) for agent in self.agents.values()]
        if any(lifecycle.claim(queue, policy, now) for queue, policy in queues):
            return True  # One agent's last pass has given the other some work.
        due = min(upkeep.next_due(queue, policy, now) for queue, policy in queues)
        if due < NEVER:
            self.clock.now = due + timedelta(seconds=1)
        return due < NEVER


TestFleet = Fleet.TestCase
TestFleet.settings = settings(max_examples=12, stateful_step_count=20)


@pytest.mark.parametrize(
    ("given", "reply"),
    [
        (["add", "dispatch", "plan", "add hourly"], "TASK_DONE"),
        (["move"], ""),
        (["done", "reopen"], ""),
        (["block", "unblock"], ""),
        (["wait", "unblock"], ""),
        (["fail", "unblock all"], ""),
        ([], "TASK_WAIT 1s"),
        ([], "TASK_WAIT --for-file /"),
        ([], "No verdict."),
    ],
)
def test_an_agent_with_one_bad_habit_comes_to_rest(given, reply):
    fleet = Fleet()
    fleet.begin([([(verb, None) for verb in given], Ended(Ending.REPLIED, reply))], True)
    fleet.teardown()
    assert fleet.turns.total() > 2
