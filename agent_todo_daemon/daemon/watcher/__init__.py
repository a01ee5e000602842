"""File events, reduced to "this workspace needs a pass". The sweep finds what they miss."""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Iterable
from functools import cache

from agent_todo_daemon.daemon.watcher.folder import Folder, OnChange, Watches

log = logging.getLogger(__name__)


class Watcher:
    """Reports changes to files by subject, such as the workspace that they belong to.

    `on_change(subject, is_removal)` runs on another thread, and must only post a message.
    """

    def __init__(self, on_change: OnChange) -> None:
        self._on_change = on_change
        self._folders: dict[str, Folder] = {}
        self._followed: dict[str, set[str]] = {}
        self._has_failed = False
        self._watches = _watches_for_this_system()

    def follow(self, subject: str, paths: Iterable[str]) -> None:
        """Report on these files from now on. Call again whenever their folders may have changed."""
        wanted = _names_by_folder(paths)
        for path in self._followed.pop(subject, set()) - wanted.keys():
            del self._folders[path].names[subject]
            if not self._folders[path].names:
                self._watches.remove(self._folders.pop(path))
        for path, names in wanted.items():
            watched = self._folders.setdefault(path, Folder(path, self._on_change))
            watched.names[subject] = names
            self._renew(watched)
            watched.report_new_folders(subject)  # One may have come before the watch began.
            self._followed.setdefault(subject, set()).add(path)

    def stop(self) -> None:
        self._watches.stop()

    def _renew(self, folder: Folder) -> None:
        """A watch stays with the folder that it was put on, even one deleted or renamed away."""
        try:
            inode = os.stat(folder.path).st_ino
            if inode != folder.inode:
                self._watches.remove(folder)
                folder.inode = inode
                self._watches.add(folder)
        except (FileNotFoundError, NotADirectoryError):
            folder.inode = None
        except (OSError, RuntimeError) as error:
            if not self._has_failed:
                log.warning("cannot watch %s (%s); the sweep covers it", folder.path, error)
            self._has_failed = True


def _watches_for_this_system() -> Watches:
    if sys.platform == "linux":
        from agent_todo_daemon.daemon.watcher.inotify import InotifyWatches

        return InotifyWatches()
    from agent_todo_daemon.daemon.watcher.observer import ObserverWatches

    return ObserverWatches()


def _names_by_folder(paths: Iterable[str]) -> dict[str, dict[str, bool]]:
    """For a file whose folder does not exist yet, the nearest that does is watched."""
    is_folder, real = cache(os.path.isdir), cache(os.path.realpath)
    wanted: dict[str, dict[str, bool]] = {}
    for path in paths:
        folder, name = os.path.split(path)
        while not is_folder(folder):
            folder, name = os.path.split(folder)
        wanted.setdefault(real(folder), {})[name] = folder != os.path.dirname(path)
    return wanted
