"""The agents that the daemon serves, kept in step with the settings and OpenClaw's config."""

from __future__ import annotations

import logging
import os
import resource
from collections.abc import Iterator
from contextlib import suppress

from agent_todo_daemon.agents.discovery import LoadedConfig, load_config
from agent_todo_daemon.agents.locate import last_good_stays, remember
from agent_todo_daemon.agents.registry import Origin, unresolved_error
from agent_todo_daemon.daemon.background import Background
from agent_todo_daemon.daemon.context import Context
from agent_todo_daemon.daemon.faults import FaultLog
from agent_todo_daemon.daemon.reconciler import Reconciler
from agent_todo_daemon.errors import StorageError
from agent_todo_daemon.language import one_line
from agent_todo_daemon.paths import local_workspace, make_folder

log = logging.getLogger(__name__)

_OTHER_FILES = 512


class Reconcilers:
    """All the reconcilers. `by_workspace` has one for each workspace that is served."""

    def __init__(self, origin: Origin, background: Background, is_once: bool) -> None:
        self._origin = origin
        self._config_faults = FaultLog()
        self.by_workspace: dict[str, Reconciler] = {}
        self.context = Context(load_config(origin, needs_secrets=True), background, is_once)
        self.context.on_gateway_connected.append(self._retry_runs)
        self._adopt(self.context.loaded)

    def __iter__(self) -> Iterator[Reconciler]:
        return iter(self.by_workspace.values())

    def introduce(self) -> None:
        for reconciler in self:
            _introduce(reconciler)

    def reload(self, was_asked: bool) -> list[Reconciler]:
        """Read the files again, and return the reconcilers that are no longer needed."""
        old, before = self.context.loaded, self.by_workspace
        loaded = load_config(self._origin, old.settings, old.config, needs_secrets=True)
        self.context.follow(loaded)
        self._adopt(loaded)
        if not loaded.faults:
            log.info("reloaded the settings and OpenClaw's config")
        elif was_asked:
            log.info("read the files again, and one is still at fault")
        for workspace, reconciler in self.by_workspace.items():
            if workspace not in before:
                _introduce(reconciler)
        return [before[workspace] for workspace in before if workspace not in self.by_workspace]

    def config_paths(self) -> list[str]:
        """A linked file can change at either end of the link."""
        paths = self.context.loaded.config_files
        return [*paths, *map(os.path.realpath, paths)]

    def faults(self) -> list[str]:
        """Return the workspaces' standing faults."""
        return [
            line for each in self if each.faults.log.standing for line in each.faults.log.lines()
        ]

    def _retry_runs(self) -> None:
        for reconciler in self:
            reconciler.runs.retry_now()

    def _adopt(self, loaded: LoadedConfig) -> None:
        registry, before, self.by_workspace = loaded.registry, self.by_workspace, {}
        for workspace, spec in registry.workspaces().items():
            if any(sharer.policy.enabled for sharer in registry.sharing(workspace)):
                reconciler = before.get(workspace) or Reconciler(spec, self.context)
                reconciler.assign(spec)
                self.by_workspace[workspace] = reconciler
        _allow_open_files(len(self.by_workspace))
        if local_workspace() in self.by_workspace:
            with suppress(StorageError):  # `add` says why, if it is ever wanted.
                make_folder(local_workspace())
        if not loaded.faults:
            remember(registry)
        faults = [f if loaded.config is None else last_good_stays(f) for f in loaded.faults]
        skipped = [unresolved_error(*pair) for pair in registry.unresolved.items()]
        self._config_faults.update(faults + skipped + loaded.unknown_names())


def _allow_open_files(workspaces: int) -> None:
    """Each workspace's lock keeps a file open."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = workspaces + _OTHER_FILES
    if 0 <= soft < wanted:
        with suppress(OSError, ValueError):
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (wanted if hard < 0 else min(wanted, hard), hard)
            )


def _introduce(reconciler: Reconciler) -> None:
    workspace = reconciler.agent.workspace
    state = "serving" if os.path.isdir(workspace) else "waiting for the folder"
    log.info("%s: %s %s", one_line(reconciler.agent.spec.id), state, one_line(workspace))
    if workspace == local_workspace():
        command = f'{reconciler.agent.command} add "Say hello"'
        print(f"To add a task, run this in another terminal:\n\n  {command}\n", flush=True)
