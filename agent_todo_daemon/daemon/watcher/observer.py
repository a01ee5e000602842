"""Watching through watchdog's observer, which on macOS is FSEvents."""

from __future__ import annotations

import os
from contextlib import suppress

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from agent_todo_daemon.daemon.watcher.folder import Folder

_WANTED: list[type[events.FileSystemEvent]] = [
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    # On macOS watchdog drops the event for a new folder, and keeps only this one for its parent.
    events.DirModifiedEvent,
    events.DirMovedEvent,
    events.EventsLostEvent,
    events.FileCreatedEvent,
    events.FileDeletedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
]


class ObserverWatches:
    """One of the observer's watches for each folder."""

    def __init__(self) -> None:
        self._watches: dict[Folder, ObservedWatch] = {}
        self._observer = Observer()
        self._observer.start()

    def add(self, folder: Folder) -> None:
        handler = _Handler(folder)
        self._watches[folder] = self._observer.schedule(handler, folder.path, event_filter=_WANTED)

    def remove(self, folder: Folder) -> None:
        with suppress(KeyError, OSError):
            self._observer.unschedule(self._watches.pop(folder))

    def stop(self) -> None:
        self._observer.stop()
        self._observer.join()


class _Handler(events.FileSystemEventHandler):
    """Passes the observer's events on to one folder."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder

    def dispatch(self, event: events.FileSystemEvent) -> None:
        folder = self._folder
        source, destination = os.fsdecode(event.src_path), os.fsdecode(event.dest_path)
        is_removal = event.event_type == events.EVENT_TYPE_DELETED or bool(destination)
        if isinstance(event, events.DirModifiedEvent):
            for subject in folder.names.copy():
                folder.report_new_folders(subject)
        elif source == folder.path:
            folder.report_all(is_removal)
        else:
            folder.report(os.path.basename(source), is_removal)
            folder.report(os.path.basename(destination), False)
