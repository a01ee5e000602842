"""The agents that the daemon serves, kept in step with the settings and OpenClaw's config."""

from __future__ import annotations

import logging
import os
from contextlib import suppress

from agent_todo_daemon.daemon.complaints import Complaints
from agent_todo_daemon.daemon.errands import Errands
from agent_todo_daemon.daemon.post import Post
from agent_todo_daemon.errors import StorageError
from agent_todo_daemon.language import one_line
from agent_todo_daemon.paths import local_workspace, make_folder
from agent_todo_daemon.queue.directory import Origin, unresolved_error
from agent_todo_daemon.queue.fleet import Fleet, load_fleet
from agent_todo_daemon.queue.locate import last_good_stays, remember

log = logging.getLogger(__name__)


class Staff:
    """`posts` maps each workspace that is served to its post."""

    def __init__(self, origin: Origin, errands: Errands) -> None:
        self._origin = origin
        self._errands = errands
        self._complaints = Complaints()
        self.posts: dict[str, Post] = {}
        self._adopt(load_fleet(origin))

    def introduce(self) -> None:
        for post in self.posts.values():
            _introduce(post)

    def reload(self, was_asked: bool) -> list[str]:
        """Read the files again, and return the workspaces that are no longer served."""
        before, posts_before = self.fleet, self.posts
        self._adopt(load_fleet(self._origin, before.settings, before.config))
        if not self.fleet.faults:
            log.info("reloaded the settings and OpenClaw's config")
        elif was_asked:
            log.info("read the files again, and one is still at fault")
        for workspace, post in self.posts.items():
            if workspace not in posts_before:
                _introduce(post)
        dropped = [workspace for workspace in posts_before if workspace not in self.posts]
        for workspace in dropped:
            posts_before[workspace].leave()
            log.info("%s: no longer serving %s", posts_before[workspace].name, one_line(workspace))
        return dropped

    def config_paths(self) -> list[str]:
        """A linked file can change at either end of the link."""
        paths = self.fleet.config_files
        return [*paths, *map(os.path.realpath, paths)]

    def has_faults(self) -> bool:
        return bool(self.fleet.faults) or any(p.complaints.standing for p in self.posts.values())

    def _adopt(self, fleet: Fleet) -> None:
        self.fleet = fleet
        directory = fleet.directory
        posts = {}
        for workspace, member in directory.workspaces().items():
            if member.policy.enabled:
                posts[workspace] = self.posts.get(workspace) or Post(fleet, member, self._errands)
                posts[workspace].assign(fleet, member)
        self.posts = posts
        if local_workspace() in posts:
            with suppress(StorageError):  # `add` says why, if it is ever wanted.
                make_folder(local_workspace())
        if not fleet.faults:
            remember(directory)
        faults = [
            fault if fleet.config is None else last_good_stays(fault) for fault in fleet.faults
        ]
        skipped = [unresolved_error(*pair) for pair in directory.unresolved.items()]
        self._complaints.update(faults + skipped + fleet.unknown_names())


def _introduce(post: Post) -> None:
    workspace = post.agent.workspace
    state = "serving" if os.path.isdir(workspace) else "waiting for the folder"
    log.info("%s: %s %s", post.name, state, one_line(workspace))
    if workspace == local_workspace():
        command = f'{post.agent.command} add "Say hello"'
        print(f"To add a task, run this in another terminal:\n\n  {command}\n", flush=True)
