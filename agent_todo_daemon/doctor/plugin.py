"""Whether promises that are made in chats are kept: the plugin's state, and why no task is made."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing

from agent_todo_daemon.actions import skills
from agent_todo_daemon.actions.setup import plugin_files, takes_plugin
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.discovery import LoadedConfig
from agent_todo_daemon.chats import rights
from agent_todo_daemon.chats.store import Chats
from agent_todo_daemon.doctor.checks import Finding
from agent_todo_daemon.errors import AgentTodoError, Refused
from agent_todo_daemon.openclaw import plugin_setup
from agent_todo_daemon.openclaw.chat_sessions import ask_guard
from agent_todo_daemon.openclaw.config import Config, dig
from agent_todo_daemon.openclaw.gateway.errors import GatewayError


def plugin_state(loaded: LoadedConfig) -> str:
    return "installed" if _is_installed(loaded) else "not installed"


def check_plugin(loaded: LoadedConfig, agents: list[Agent]) -> Iterator[Finding]:
    for path in skills.old_hooks(loaded, [agent.workspace for agent in agents]):
        yield Finding(
            Refused(
                "{path} is the old capture hook, whose tasks run without their chat's limits.",
                "`agent-todo setup` removes it, and installs the plugin in its place.",
                path=path,
            )
        )
    config = loaded.config or Config()
    if not _is_installed(loaded):
        if takes_plugin(loaded) and dig(config.document, "channels"):
            missing = Refused(
                "The plugin is not installed, so promises that are made in chats are not kept.",
                "Run `agent-todo setup`.",
            )
            yield Finding(missing, is_fault=False)
        return
    if fault := _outdated(loaded) or plugin_setup.obstacle(config, loaded.generation):
        yield Finding(fault)
    elif not_loaded := _not_loaded(loaded):
        yield Finding(not_loaded, is_fault=False)  # As it is between `setup` and a restart.
    yield from (Finding(reason, is_fault=False) for reason in _refusals(loaded, agents))


def _is_installed(loaded: LoadedConfig) -> bool:
    has_folder = os.path.isdir(plugin_setup.plugin_folder(loaded.location))
    return has_folder or plugin_setup.is_mentioned(loaded.config or Config())


def _outdated(loaded: LoadedConfig) -> AgentTodoError | None:
    try:
        if plugin_setup.has_files(loaded.location, plugin_files(loaded)):
            return None
    except AgentTodoError as error:
        return error
    return Refused(
        "The plugin in {path} is not that of this installation and these settings.",
        "Run `agent-todo setup`.",
        path=plugin_setup.plugin_folder(loaded.location),
    )


def _not_loaded(loaded: LoadedConfig) -> AgentTodoError | None:
    from agent_todo_daemon import async_thread
    from agent_todo_daemon.runtimes.openclaw import OpenClawRuntime

    try:
        with closing(OpenClawRuntime(loaded)) as runtime:
            async_thread.submit(ask_guard(runtime.gateway)).result()
    except GatewayError:
        return None  # That the gateway is down is said of each agent already.
    except Refused as error:
        return error
    return None


def _refusals(loaded: LoadedConfig, agents: list[Agent]) -> Iterator[AgentTodoError]:
    for spec in (agent.spec for agent in agents):
        if spec.openclaw and spec.policy.promises and spec.policy.enabled:
            try:
                rights.check_agent(spec)
            except Refused as error:
                yield error
    chats = Chats(loaded.registry.origin.settings)
    for chat in map(chats.chat, chats.ids()):
        if chat and chat.refusal:
            yield Refused("The last promise in a chat made no task. {reason}", reason=chat.refusal)
