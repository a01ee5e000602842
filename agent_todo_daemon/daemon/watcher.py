"""File events, reduced to "look at this". They only save time: the sweep misses nothing."""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from agent_todo_daemon.workspace.store import PAUSED

log = logging.getLogger(__name__)

# Never opens or closes, or each look at a file would ask for another.
_WANTED: list[type[events.FileSystemEvent]] = [
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
    events.EventsLostEvent,
    events.FileCreatedEvent,
    events.FileDeletedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
]

OnChange = Callable[[str, bool], None]


class _Folder(events.FileSystemEventHandler):
    """One watched folder, and for each subject the names in it that matter.

    A name maps to whether it is a folder that has yet to be made.
    """

    def __init__(self, path: str, on_change: OnChange) -> None:
        self.path = path
        self.names: dict[str, dict[str, bool]] = {}
        self.watch: ObservedWatch | None = None
        self.inode: int | None = None
        self._on_change = on_change

    def report_new_folders(self, subject: str) -> None:
        awaited = [name for name, is_awaited in self.names.get(subject, {}).items() if is_awaited]
        if any(os.path.isdir(os.path.join(self.path, name)) for name in awaited):
            self._on_change(subject, False)

    def dispatch(self, event: events.FileSystemEvent) -> None:
        if isinstance(event, events.DirModifiedEvent):
            for subject in self.names.copy():
                self.report_new_folders(subject)
            return
        source, destination = os.fsdecode(event.src_path), os.fsdecode(event.dest_path)
        is_removal = event.event_type == events.EVENT_TYPE_DELETED
        is_whole_folder = source == self.path
        if is_whole_folder and is_removal:
            self.inode = None  # A folder made in its place may well get the same number.
        for subject, names in self.names.copy().items():
            if os.path.basename(destination) in names:
                self._on_change(subject, False)
            elif is_whole_folder or os.path.basename(source) in names:
                # `resume` removes a file, and work should start at once.
                is_resume = source.endswith(f"/{PAUSED}")
                self._on_change(subject, not is_resume and (is_removal or bool(destination)))


class Watcher:
    """`on_change(subject, is_removal)` runs on another thread, and must only post a message."""

    def __init__(self, on_change: OnChange) -> None:
        self._on_change = on_change
        self._folders: dict[str, _Folder] = {}
        self._followed: dict[str, set[str]] = {}
        self._has_failed = False
        # On macOS watchdog drops the event for a new folder, and keeps only that for its parent.
        self._wanted = [*_WANTED, events.DirModifiedEvent] if sys.platform == "darwin" else _WANTED
        self._observer = Observer()
        self._observer.start()

    def follow(self, subject: str, paths: Iterable[str]) -> None:
        """Report on these files from now on. Call again whenever their folders may have changed."""
        wanted = _names_by_folder(paths)
        for path in self._followed.pop(subject, set()) - wanted.keys():
            del self._folders[path].names[subject]
            if not self._folders[path].names:
                self._unwatch(self._folders.pop(path))
        for path, names in wanted.items():
            watched = self._folders.setdefault(path, _Folder(path, self._on_change))
            watched.names[subject] = names
            self._renew(watched)
            watched.report_new_folders(subject)  # One may have come before the watch began.
            self._followed.setdefault(subject, set()).add(path)

    def stop(self) -> None:
        self._observer.stop()
        self._observer.join()

    def _renew(self, folder: _Folder) -> None:
        """A watch stays with the folder that it was put on, even one deleted or renamed away."""
        try:
            inode = os.stat(folder.path).st_ino
            if inode != folder.inode:
                self._unwatch(folder)
                folder.inode = inode
                folder.watch = self._observer.schedule(
                    folder, folder.path, event_filter=self._wanted
                )
        except (FileNotFoundError, NotADirectoryError):
            folder.inode = None
        except (OSError, RuntimeError) as error:
            if not self._has_failed:
                log.warning("cannot watch %s (%s); the sweep covers it", folder.path, error)
            self._has_failed = True

    def _unwatch(self, folder: _Folder) -> None:
        if folder.watch:
            with suppress(KeyError, OSError):
                self._observer.unschedule(folder.watch)
            folder.watch = None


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
