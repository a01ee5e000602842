"""How a brief will reach each agent, or why none can."""

from __future__ import annotations

from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property

from agent_todo_daemon.actions.heartbeat import Waking, keeps_standing_block, set_up_scratch
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.discovery import LoadedConfig
from agent_todo_daemon.agents.state import AgentState
from agent_todo_daemon.core.clock import age_text
from agent_todo_daemon.core.selection import running_task
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.language import Phrase, as_sentence
from agent_todo_daemon.openclaw import NEW, OLD, agent_settings
from agent_todo_daemon.openclaw.config import Config
from agent_todo_daemon.openclaw.generation import version_of
from agent_todo_daemon.runtimes.command import CommandRuntime
from agent_todo_daemon.runtimes.openclaw import OpenClawRuntime
from agent_todo_daemon.workspace.heartbeat import HEARTBEAT, HeartbeatFile


@dataclass(frozen=True)
class WakeRoute:
    """How a brief reaches an agent. `is_fault` is set if the daemon means to bring it, and cannot.

    `way` is "openclaw", "run", "command", "heartbeat", "inbox" or "none".
    """

    way: str
    why: Phrase
    is_fault: bool = False


class Survey:
    """Asks the gateway at most once, however many agents there are."""

    def __init__(self, loaded: LoadedConfig, daemon_runs: bool) -> None:
        self._loaded = loaded
        self._config = loaded.config or Config()
        self._daemon_runs = daemon_runs

    def waking(self, agent: Agent) -> Waking:
        if not self._daemon_runs or not agent.policy.enabled or self._last_failure(agent):
            return Waking.FAILS
        return Waking.IS_OFF if self._loaded.runtime_for(agent.spec) == "off" else Waking.WORKS

    def route(self, agent: Agent) -> WakeRoute:
        way = self._loaded.runtime_for(agent.spec)
        if obstacle := self._obstacle(agent, way):
            is_meant = agent.spec.policy.enabled and way != "off"
            return WakeRoute(
                "none", obstacle, is_meant and (self._daemon_runs or way != "openclaw")
            )
        if not agent.spec.policy.enabled:
            no_wake = Phrase("it is not enabled in the settings")
        elif way == "off" and agent.policy.wake == "off":
            no_wake = Phrase("`wake` is off")
        elif way == "off" and agent.spec.openclaw:
            no_wake = Phrase("the openclaw program is not on the PATH")
        elif way == "off":
            no_wake = Phrase("OpenClaw does not run it, and it has no `run` or `wake` command")
        elif not self._daemon_runs:
            no_wake = Phrase("the daemon is not running")
        else:
            return WakeRoute(way, self._how_woken(agent, way))
        return self._without_wakes(agent, no_wake)

    def failure(self, agent: Agent) -> AgentTodoError | None:
        """Return why the agent's last wake or run failed, if the daemon still serves it."""
        is_served = agent.policy.enabled and self._loaded.runtime_for(agent.spec) != "off"
        if not (is_served and (failure := self._last_failure(agent))):
            return None
        return AgentTodoError(
            "{agent}: {failure}",
            "Once that is mended, `agent-todo doctor --wake --agent {agent}` tries it at once.",
            agent=agent.spec.id,
            failure=as_sentence(failure),
        )

    def hidden_skill(self, agent: Agent) -> AgentTodoError | None:
        """Briefs need no skill, so this is no obstacle to receiving work."""
        if not agent.spec.openclaw:
            return None
        return agent_settings.hidden_skill(self._config, agent.spec.id)

    def idle_cost(self, agent: Agent) -> AgentTodoError | None:
        """Name the user's own text in HEARTBEAT.md, if that is why idling costs model calls."""
        if agent.spec.openclaw != OLD or not self._period(agent):
            return None
        with suppress(AgentTodoError):  # A file that cannot be read is reported as a fault.
            text = HeartbeatFile(agent.files).without_block().decode(errors="replace")
            program = self._loaded.openclaw.command if self._loaded.has_openclaw else ""
            is_skipped = agent_settings.skips_heartbeat(text, version_of(program, self._config))
            if not is_skipped and not keeps_standing_block(agent, self.waking(agent)):
                return AgentTodoError(
                    "{path} has text outside our block, so each idle heartbeat calls the model.",
                    "OpenClaw's own template counts too. Leave only headings there to avoid it.",
                    path=agent.files.path(HEARTBEAT),
                )
        return None

    def _obstacle(self, agent: Agent, way: str) -> Phrase | None:
        needs_shell = agent.spec.openclaw and not self._loaded.has_runs(agent.spec)
        if needs_shell and agent_settings.is_sandboxed(self._config, agent.spec.id):
            return Phrase(
                "it runs in a sandbox (sandbox.mode is all), where it cannot run agent-todo"
            )
        if way == "openclaw" and (trouble := self._gateway_trouble):
            return Phrase("no gateway answers. {cause}", cause=trouble.cause)
        if way in ("command", "run"):
            try:
                _program(agent)
            except AgentTodoError as error:
                return error.cause
        return None

    def _how_woken(self, agent: Agent, way: str) -> Phrase:
        if way == "openclaw":
            how = Phrase("the daemon wakes it through OpenClaw's gateway")
        else:
            how = Phrase("the daemon runs {program}", program=_program(agent))
        with suppress(AgentTodoError):
            task = running_task(agent.store.read())
            if task and task.open_run and task.started_at:
                age = age_text((agent.now() - task.started_at).total_seconds())
                return Phrase(
                    "{how}; {id} is running for {age}", how=how, id=task.short_id, age=age
                )
        return how

    def _without_wakes(self, agent: Agent, no_wake: Phrase) -> WakeRoute:
        if not agent.spec.openclaw:
            inbox = agent.files.path(agent.policy.inbox)
            return WakeRoute(
                "inbox",
                Phrase(
                    "it must read {inbox} itself, since {no_wake}", inbox=inbox, no_wake=no_wake
                ),
            )
        if not (period := self._period(agent)):
            return WakeRoute("none", Phrase("it has no heartbeat, and {no_wake}", no_wake=no_wake))
        if agent.spec.openclaw == NEW:
            if obstacle := self._scratch_obstacle(agent, no_wake):
                return WakeRoute("none", obstacle)
        elif not self._will_have_block(agent):
            return WakeRoute(
                "none",
                Phrase(
                    "{no_wake}, and HEARTBEAT.md has no block. "
                    "`agent-todo setup-heartbeat --write` adds it",
                    no_wake=no_wake,
                ),
            )
        return WakeRoute(
            "heartbeat",
            Phrase(
                "on its heartbeat, every {period}, since {no_wake}", period=period, no_wake=no_wake
            ),
        )

    def _scratch_obstacle(self, agent: Agent, no_wake: Phrase) -> Phrase | None:
        trouble = agent_settings.missing_route(self._config, agent.spec.id) or self._gateway_trouble
        try:
            if not trouble and set_up_scratch(agent, False, self._loaded.openclaw):
                return Phrase(
                    "{no_wake}, and this OpenClaw does not read HEARTBEAT.md. A heartbeat can, "
                    "once `agent-todo setup-heartbeat --write` has put the block into its scratch",
                    no_wake=no_wake,
                )
        except AgentTodoError as error:
            trouble = error
        if not trouble:
            return None
        return Phrase(
            "{no_wake}, and its heartbeat is no help. {cause} {remedy}",
            no_wake=no_wake,
            cause=trouble.cause,
            remedy=trouble.remedy,
        )

    def _will_have_block(self, agent: Agent) -> bool:
        try:
            is_kept = self._daemon_runs and agent.policy.enabled and agent.policy.heartbeat != "off"
            return bool(HeartbeatFile(agent.files).blocks) or is_kept
        except AgentTodoError:
            return False

    def _period(self, agent: Agent) -> str:
        default_id = self._loaded.registry.default_id
        return agent_settings.heartbeat_period(
            self._config, agent.spec.id, default_id, self._loaded.generation
        )

    def _last_failure(self, agent: Agent) -> str:
        return AgentState(self._loaded.registry.origin.settings, agent.workspace).wakes.failure

    @cached_property
    def _gateway_trouble(self) -> AgentTodoError | None:
        try:
            with closing(OpenClawRuntime(self._loaded)) as runtime:
                runtime.check()
        except AgentTodoError as error:
            return error
        return None


def _program(agent: Agent) -> str:
    policy = agent.spec.policy
    return CommandRuntime(policy.run_command or policy.wake_command, {}).program()
