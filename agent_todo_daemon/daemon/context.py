"""What all the workspaces of one daemon share."""

from __future__ import annotations

import os
from collections.abc import Callable

from agent_todo_daemon.agents.discovery import LoadedConfig
from agent_todo_daemon.agents.registry import AgentSpec
from agent_todo_daemon.daemon.background import Background
from agent_todo_daemon.daemon.outbox import Outbox
from agent_todo_daemon.daemon.shared_slots import SharedSlots
from agent_todo_daemon.daemon.slots import RunSlots
from agent_todo_daemon.runtimes.command import CommandRuntime
from agent_todo_daemon.runtimes.openclaw import OpenClawRuntime


class Context:
    """The config in force, the runtimes, and the runners that work beside the loop.

    `on_gateway_connected` are called on the loop's thread.
    """

    def __init__(self, loaded: LoadedConfig, background: Background, is_once: bool) -> None:
        self.loaded = loaded
        self.background = background
        self.is_once = is_once
        self.only_task = ""  # Set for `doctor --wake`, which must start no other work.
        self.outbox = Outbox(background)
        limit, on_turn = loaded.settings.max_runs, background.ask_for_pass
        settings = loaded.registry.origin.settings
        self.slots = SharedSlots(limit, on_turn, settings) if is_once else RunSlots(limit, on_turn)
        self.on_gateway_connected: list[Callable[[], None]] = []
        self.openclaw = OpenClawRuntime(loaded, lambda: background.call_soon(self._connected))

    def follow(self, loaded: LoadedConfig) -> None:
        self.loaded = loaded
        self.slots.limit = loaded.settings.max_runs
        self.openclaw.follow(loaded)

    def connect_if_needed(self) -> None:
        """Have the gateway's connection ready for the first task. `--once` waits for a task."""
        loaded = self.loaded
        specs = (spec for spec in loaded.registry.specs if spec.policy.enabled)
        if not self.is_once and any(loaded.runtime_for(spec) == "openclaw" for spec in specs):
            self.openclaw.connect()

    def command_runtime(self, spec: AgentSpec, arguments: tuple[str, ...]) -> CommandRuntime:
        registry = self.loaded.registry
        inbox = registry.spec_at(spec.workspace).policy.inbox
        variables = {
            "AGENT_TODO_INBOX": os.path.join(spec.workspace, inbox),
            # So that it finds agent-todo under cron, or from a checkout.
            "PATH": os.pathsep.join([*os.get_exec_path(), os.path.dirname(registry.program[0])]),
        }
        return CommandRuntime(arguments, os.environ | variables)

    def _connected(self) -> None:
        for callback in self.on_gateway_connected:
            callback()
