"""How a brief will reach each agent, or why none can."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from agent_todo_daemon.daemon.memory import Memory
from agent_todo_daemon.daemon.ring import wake_program
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.language import Phrase
from agent_todo_daemon.openclaw import NEW, OLD, habits
from agent_todo_daemon.openclaw.config import Config
from agent_todo_daemon.queue.agent import Agent
from agent_todo_daemon.queue.fleet import Fleet
from agent_todo_daemon.queue.heartbeat import Waking, keeps_standing_block
from agent_todo_daemon.workspace.heartbeat import HEARTBEAT, HeartbeatFile


@dataclass(frozen=True)
class Reach:
    """`way` is "openclaw", "command", "heartbeat", "inbox" or "none"."""

    way: str
    why: Phrase


class Survey:
    """Asks the gateway at most once, however many agents there are."""

    def __init__(self, fleet: Fleet, daemon_runs: bool) -> None:
        self._fleet = fleet
        self._config = fleet.config or Config()
        self._daemon_runs = daemon_runs

    def waking(self, agent: Agent) -> Waking:
        if not self._daemon_runs or not agent.policy.enabled or self._last_failure(agent):
            return Waking.FAILS
        return Waking.IS_OFF if self._fleet.way_to_wake(agent.member) == "off" else Waking.WORKS

    def reach(self, agent: Agent) -> Reach:
        way = self._fleet.way_to_wake(agent.member)
        if obstacle := self._obstacle(agent, way):
            return Reach("none", obstacle)
        if not agent.policy.enabled:
            no_wake = Phrase("it is not enabled in the settings")
        elif way == "off" and agent.policy.wake == "off":
            no_wake = Phrase("`wake` is off")
        elif way == "off" and agent.member.openclaw:
            no_wake = Phrase("the openclaw program is not on the PATH")
        elif way == "off":
            no_wake = Phrase("OpenClaw does not run it, and it has no `wake` command")
        elif not self._daemon_runs:
            no_wake = Phrase("the daemon is not running")
        else:
            return Reach(way, self._how_woken(agent, way))
        return self._without_wakes(agent, no_wake)

    def idle_cost(self, agent: Agent) -> AgentTodoError | None:
        """Name the user's own text in HEARTBEAT.md, if that is why idling costs model calls."""
        if agent.member.openclaw != OLD or not self._period(agent):
            return None
        with suppress(AgentTodoError):  # A file that cannot be read is reported as a fault.
            text = HeartbeatFile(agent.files).without_block().decode(errors="replace")
            if not habits.skips_heartbeat(text) and not keeps_standing_block(
                agent, self.waking(agent)
            ):
                return AgentTodoError(
                    "{path} has text outside our block, so each idle heartbeat calls the model.",
                    "OpenClaw's own template counts too. Leave only headings there to avoid it.",
                    path=agent.files.path(HEARTBEAT),
                )
        return None

    def _obstacle(self, agent: Agent, way: str) -> Phrase | None:
        if agent.member.openclaw and habits.is_sandboxed(self._config, agent.member.id):
            return Phrase(
                "it runs in a sandbox (sandbox.mode is all), where it cannot run agent-todo"
            )
        if way == "openclaw" and (trouble := self._gateway_trouble):
            return Phrase("no gateway answers. {cause}", cause=trouble.cause)
        if way == "command":
            try:
                wake_program(agent)
            except AgentTodoError as error:
                return error.cause
        return None

    def _how_woken(self, agent: Agent, way: str) -> Phrase:
        if way == "command":
            how = Phrase("the daemon runs {program}", program=wake_program(agent))
        else:
            how = Phrase("the daemon wakes it through OpenClaw's gateway")
        if failure := self._last_failure(agent):
            return Phrase("{how}, but the last wake failed. {failure}", how=how, failure=failure)
        return how

    def _without_wakes(self, agent: Agent, no_wake: Phrase) -> Reach:
        if not agent.member.openclaw:
            inbox = agent.files.path(agent.policy.inbox)
            return Reach(
                "inbox",
                Phrase(
                    "it must read {inbox} itself, since {no_wake}", inbox=inbox, no_wake=no_wake
                ),
            )
        if not (period := self._period(agent)):
            return Reach("none", Phrase("it has no heartbeat, and {no_wake}", no_wake=no_wake))
        if agent.member.openclaw == NEW:
            return Reach(
                "none",
                Phrase(
                    "{no_wake}, and this OpenClaw does not read HEARTBEAT.md. A heartbeat can, "
                    "once `agent-todo setup-heartbeat --write` has put the block into its scratch",
                    no_wake=no_wake,
                ),
            )
        if not self._will_have_block(agent):
            return Reach(
                "none",
                Phrase(
                    "{no_wake}, and HEARTBEAT.md has no block. "
                    "`agent-todo setup-heartbeat --write` adds it",
                    no_wake=no_wake,
                ),
            )
        return Reach(
            "heartbeat",
            Phrase(
                "on its heartbeat, every {period}, since {no_wake}", period=period, no_wake=no_wake
            ),
        )

    def _will_have_block(self, agent: Agent) -> bool:
        try:
            is_kept = self._daemon_runs and agent.policy.enabled and agent.policy.heartbeat != "off"
            return bool(HeartbeatFile(agent.files).blocks) or is_kept
        except AgentTodoError:
            return False

    def _period(self, agent: Agent) -> str:
        default_id = self._fleet.directory.default_id
        return habits.heartbeat_period(
            self._config, agent.member.id, default_id, self._fleet.generation
        )

    def _last_failure(self, agent: Agent) -> str:
        return Memory(self._fleet.directory.origin.settings, agent.workspace).wakes.failure

    @cached_property
    def _gateway_trouble(self) -> AgentTodoError | None:
        try:
            self._fleet.openclaw.check_gateway()
        except AgentTodoError as error:
            return error
        return None
