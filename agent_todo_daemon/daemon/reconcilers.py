"""The agents that the daemon serves, kept in step with the settings and OpenClaw's config."""

from __future__ import annotations

import logging
import os
from contextlib import suppress

from agent_todo_daemon.agents.discovery import LoadedConfig, load_config
from agent_todo_daemon.agents.locate import last_good_stays, remember
from agent_todo_daemon.agents.registry import Origin, unresolved_error
from agent_todo_daemon.daemon.background import Background
from agent_todo_daemon.daemon.faults import FaultLog
from agent_todo_daemon.daemon.reconciler import Reconciler
from agent_todo_daemon.errors import StorageError
from agent_todo_daemon.language import one_line
from agent_todo_daemon.paths import local_workspace, make_folder

log = logging.getLogger(__name__)


class Reconcilers:
    """`posts` maps each workspace that is served to its post."""

    def __init__(self, origin: Origin, background: Background) -> None:
        self._origin = origin
        self._background = background
        self._complaints = FaultLog()
        self.reconcilers: dict[str, Reconciler] = {}
        self._adopt(load_config(origin))

    def introduce(self) -> None:
        for reconciler in self.reconcilers.values():
            _introduce(reconciler)

    def reload(self, was_asked: bool) -> list[str]:
        """Read the files again, and return the workspaces that are no longer served."""
        before, posts_before = self.loaded, self.reconcilers
        self._adopt(load_config(self._origin, before.settings, before.config))
        if not self.loaded.faults:
            log.info("reloaded the settings and OpenClaw's config")
        elif was_asked:
            log.info("read the files again, and one is still at fault")
        for workspace, reconciler in self.reconcilers.items():
            if workspace not in posts_before:
                _introduce(reconciler)
        dropped = [workspace for workspace in posts_before if workspace not in self.reconcilers]
        for workspace in dropped:
            posts_before[workspace].leave()
            log.info("%s: no longer serving %s", posts_before[workspace].name, one_line(workspace))
        return dropped

    def config_paths(self) -> list[str]:
        """A linked file can change at either end of the link."""
        paths = self.loaded.config_files
        return [*paths, *map(os.path.realpath, paths)]

    def has_faults(self) -> bool:
        return bool(self.loaded.faults) or any(p.faults.standing for p in self.reconcilers.values())

    def _adopt(self, loaded: LoadedConfig) -> None:
        self.loaded = loaded
        registry = loaded.registry
        reconcilers = {}
        for workspace, spec in registry.workspaces().items():
            if spec.policy.enabled:
                reconcilers[workspace] = self.reconcilers.get(workspace) or Reconciler(
                    loaded, spec, self._background
                )
                reconcilers[workspace].assign(loaded, spec)
        self.reconcilers = reconcilers
        if local_workspace() in reconcilers:
            with suppress(StorageError):  # `add` says why, if it is ever wanted.
                make_folder(local_workspace())
        if not loaded.faults:
            remember(registry)
        faults = [
            fault if loaded.config is None else last_good_stays(fault) for fault in loaded.faults
        ]
        skipped = [unresolved_error(*pair) for pair in registry.unresolved.items()]
        self._complaints.update(faults + skipped + loaded.unknown_names())


def _introduce(reconciler: Reconciler) -> None:
    workspace = reconciler.agent.workspace
    state = "serving" if os.path.isdir(workspace) else "waiting for the folder"
    log.info("%s: %s %s", reconciler.name, state, one_line(workspace))
    if workspace == local_workspace():
        command = f'{reconciler.agent.command} add "Say hello"'
        print(f"To add a task, run this in another terminal:\n\n  {command}\n", flush=True)
