"""The tools. Their docstrings and the descriptions of their arguments are what a model reads."""

import logging
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from agent_todo_daemon.actions import adding, commands, queries, steering
from agent_todo_daemon.actions.dispatch import dispatch_by_name
from agent_todo_daemon.actions.waiting import FLAGS, read_wait
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.locate import Locator
from agent_todo_daemon.chats.sight import Sight
from agent_todo_daemon.cli.mcp.client import Client
from agent_todo_daemon.core.explain import explain
from agent_todo_daemon.core.task import Task, all_fields
from agent_todo_daemon.errors import AgentTodoError

log = logging.getLogger(__name__)

Json = dict[str, Any]
Id = Annotated[str, Field(description="A task's id, or at least its first four characters")]
Title = Annotated[str, Field(description="What is to be done, for a reader with no context")]
Action = Annotated[str, Field(description="Instructions and context, if the title is not enough")]
Criteria = Annotated[str, Field(description="How to tell that it is done")]
Deadline = Annotated[str, Field(description="Such as 'tomorrow 9am', '2h' or '2027-01-20'")]
Priority = Literal["low", "normal", "high", "urgent"]
Needs = Annotated[Sequence[str], Field(description="Ids of tasks whose results this one needs")]
Key = Annotated[str, Field(description="A call with a key that was used before adds nothing")]
Checks = Annotated[Sequence[str], Field(description="Your owner's checks that it must pass")]
Hold = Annotated[bool, Field(description="Do not begin it until a person agrees")]
Session = Annotated[str, Field(description="Leave this out")]  # OpenClaw's plugin fills it in.

_ALWAYS_GIVEN = ("id", "title", "priority")
_GIVEN_IF_SET = (
    "deadline",
    "not_before",
    "repeat",
    "depends_on",
    "parent_id",
    "delegated_to",
    "result",
)
_MOST_LISTED = 100


class Tools:
    """One agent's tools. `agent_id` picks among agents that share the workspace."""

    def __init__(self, workspace: str, config: str, agent_id: str = "") -> None:
        self._agent_id = agent_id
        self._attempts: dict[str, int] = {}
        self._client = Client()
        self._workspace = workspace
        self._config = config

    def add_task(
        self,
        title: Title,
        next_action: Action = "",
        success_criteria: Criteria = "",
        deadline: Deadline = "",
        priority: Priority = "normal",
        depends_on: Needs = (),
        not_before: Annotated[str, Field(description="The earliest time to begin it")] = "",
        repeat: Annotated[str, Field(description="Such as 'every weekday at 9'")] = "",
        source: Annotated[str, Field(description="Where it came from, such as forum:#19")] = "",
        key: Key = "",
        check: Checks = (),
        hold: Hold = False,
        session: Session = "",
    ) -> Json:
        """Queue work for yourself to do later. Use it before you promise anything."""
        return _short(adding.add(self._agent(), title, **self._details(locals())))

    def add_plan(
        self,
        title: Title,
        steps: Annotated[list[str], Field(description="The steps, in order")],
        deadline: Deadline = "",
        priority: Priority = "normal",
        depends_on: Needs = (),
        key: Key = "",
        check: Checks = (),
        hold: Hold = False,
        session: Session = "",
    ) -> Json:
        """Queue work that has steps. Each becomes a task, and the plan comes last, to wrap up."""
        details = self._details(locals(), "steps")
        texts = [step.strip() for step in steps if step.strip()]
        plan, added = adding.plan(self._agent(), title, texts, **details)
        return _short(plan) | {"steps": list(map(_short, added))}

    def dispatch_task(
        self,
        to_agent: Annotated[str, Field(description="An agent's id; id@host on another machine")],
        title: Title,
        next_action: Action = "",
        success_criteria: Criteria = "",
        deadline: Deadline = "",
        priority: Priority = "normal",
        depends_on: Needs = (),
        key: Key = "",
        check: Checks = (),
        hold: Hold = False,
        session: Session = "",
    ) -> Json:
        """Hand work to another agent. Do not poll for the result: it arrives in the brief of any
        task of yours that depends on this one, or else as a follow-up task.
        """
        details = self._details(locals(), "to_agent")
        warnings: list[AgentTodoError] = []
        task, _ = dispatch_by_name(self._agent(warnings.append), to_agent, title, **details)
        return _short(task) | ({"warnings": list(map(str, warnings))} if warnings else {})

    def start_task(self, task_id: Id = "", session: Session = "") -> Json:
        """Begin the named task, or with no id the current or next one, and get its brief. `task`
        is null if there is nothing to do. In place of the commands that the brief lists, you can
        call report_progress and end_task.
        """
        agent = self._agent_for(session, task_id)
        queue, task = commands.start(agent, task_id or None, bool(self._agent_id))
        self._attempts = {task.id: task.attempt_serial} if task else {}
        self._client.has_taken_work |= bool(task)
        return {"task": task and _short(task), "brief": agent.brief(queue, task)}

    def report_progress(
        self,
        task_id: Id,
        note: Annotated[str, Field(description="How far you are")],
        session: Session = "",
    ) -> Json:
        """Report on long work. Without a word for a whole lease, a task is taken back and tried
        again. A later attempt sees these notes.
        """
        agent = self._agent_for(session, task_id)
        return _short(commands.progress(agent, task_id, note, self._attempt(task_id)))

    def end_task(
        self,
        task_id: Id,
        note: Annotated[str, Field(description="The result, or else the reason")],
        outcome: Literal["done", "failed", "blocked", "cancelled"] = "done",
        session: Session = "",
    ) -> Json:
        """End your work on a task. `failed` has it tried again later, `blocked` sets it aside for
        a person, and `cancelled` drops it. `done` is refused, with the reason, until the task's
        checks pass. If `more_work` is true, call start_task next.
        """
        agent = self._agent_for(session, task_id)
        if outcome == "cancelled":
            return _short(steering.cancel(agent, task_id, note, self._attempt(task_id)))
        if outcome == "done":
            task, can_go_on = commands.done(agent, task_id, note)
        else:
            end = commands.fail if outcome == "failed" else commands.block
            task, can_go_on = end(agent, task_id, note, self._attempt(task_id))
        self._attempts = {}
        return _short(task) | {"more_work": can_go_on}

    def wait_task(
        self,
        task_id: Id,
        until: Annotated[str, Field(description="A time, such as '10m' or 'tomorrow 9am'")] = "",
        for_task: Annotated[str, Field(description="The id of a task that must end")] = "",
        for_file: Annotated[str, Field(description="A file that must come to exist")] = "",
        for_pid: Annotated[int, Field(description="A process that must exit")] = 0,
        for_check: Annotated[str, Field(description="An owner's check that must pass")] = "",
        note: Annotated[str, Field(description="What you will need to know then")] = "",
        session: Session = "",
    ) -> Json:
        """Put a task aside until the first of these comes, in place of polling or sleeping. It
        costs no attempt, and you get the task again.
        """
        typed = {name: str(value) for name, value in locals().items() if value and name in FLAGS}
        agent = self._agent_for(session, task_id, for_task)
        policy = agent.owner_of(agent.store.read().find(task_id)).policy
        what = read_wait(typed, agent.workspace, policy, agent.now())
        task, can_go_on = commands.wait(agent, task_id, what, note, self._attempt(task_id))
        self._attempts = {}
        return _short(task) | {"more_work": can_go_on}

    def list_tasks(
        self,
        search: Annotated[str, Field(description="Words that must all be in the task")] = "",
        finished: Annotated[bool, Field(description="List finished tasks, not open ones")] = False,
        session: Session = "",
    ) -> Json:
        """List your tasks, oldest first: at most the newest 100, of `total`."""
        agent = self._agent()
        sight = Sight.of(agent, session)
        tasks = [
            task
            for task in queries.current(agent).tasks
            if task.is_finished == finished
            and queries.has_words(task, search)
            and not sight.hides(task)
        ]
        return {"tasks": list(map(_short, tasks[-_MOST_LISTED:])), "total": len(tasks)}

    def show_task(self, task_id: Id, session: Session = "") -> Json:
        """Get all of one task, with its history, and in `why` what it is waiting for."""
        agent = self._agent_for(session, task_id)
        queue = queries.settled(agent)
        task = queue.find(task_id)
        why = explain(queue, task, agent.policy, agent.now()).render(agent.policy.language)
        return (
            {name: value for name, value in all_fields(task).items() if value}
            | _short(task)
            | {"why": why}
        )

    def _agent(self, warn: Callable[[AgentTodoError], None] = log.warning) -> Agent:
        """Open the queue for each call, since the settings may change while the server runs."""
        locator = Locator(warn, self._workspace, config=self._config)
        return locator.agent_at(self._workspace, self._agent_id)

    def _agent_for(self, session: str, *task_ids: str) -> Agent:
        """Open the queue, unless one of these tasks belongs to a chat other than the session's."""
        agent = self._agent()
        Sight.of(agent, session).check(agent, task_ids)
        return agent

    def _attempt(self, task_id: str) -> int | None:
        """A word on the task that was started here speaks for that attempt only."""
        return next((n for id_, n in self._attempts.items() if id_.startswith(task_id)), None)

    def _details(self, arguments: Json, *others: str) -> Json:
        """The arguments of a tool have the names of a task's details."""
        details = {n: v for n, v in arguments.items() if v and n not in ("self", "title", *others)}
        session = details.pop("session", "")
        agent = self._agent_for(session, *details.get("depends_on", ()))
        return details | {"caller": self._client.caller(session, agent.spec.policy)}


def _short(task: Task) -> Json:
    """Every word that a model reads costs money."""
    fields = all_fields(task)
    chosen = (*_ALWAYS_GIVEN, *(name for name in _GIVEN_IF_SET if fields[name]))
    return {name: fields[name] for name in chosen} | {"status": task.shown_status}
