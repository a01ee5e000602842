"""Watching on Linux. This uses the layer below watchdog's observer, which has a thread a folder."""

from __future__ import annotations

import os

from watchdog.observers.inotify_c import (
    CallbackId,
    InotifyConstants,
    InotifyEvent,
    InotifyFD,
    Mask,
    WatchDescriptor,
)

from agent_todo_daemon.daemon.watcher.folder import Folder

_WRITES = InotifyConstants.IN_CREATE | InotifyConstants.IN_MODIFY | InotifyConstants.IN_MOVED_TO
_REMOVALS = InotifyConstants.IN_DELETE | InotifyConstants.IN_MOVED_FROM
_MASK = Mask(_WRITES | _REMOVALS | InotifyConstants.IN_MOVE_SELF)


class InotifyWatches:
    """Any number of folders on one inotify instance."""

    def __init__(self) -> None:
        self._callbacks: dict[Folder, _Callback] = {}

    def add(self, folder: Folder) -> None:
        callback, path = _Callback(folder), os.fsencode(folder.path)
        callback.watch = InotifyFD.get_instance().add_callback(path, _MASK, callback, callback.id)
        self._callbacks[folder] = callback

    def remove(self, folder: Folder) -> None:
        if callback := self._callbacks.pop(folder, None):
            InotifyFD.get_instance().remove_callbacks([(callback.watch, callback.id)])

    def stop(self) -> None:
        for folder in list(self._callbacks):
            self.remove(folder)


class _Callback:
    """watchdog's `WatchCallback` for one folder."""

    watch: WatchDescriptor

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self.id = CallbackId(id(self))

    def on_event(self, event: InotifyEvent) -> None:
        if event.is_move_self:
            self._folder.report_all(is_removal=True)
        else:
            self._folder.report(os.fsdecode(event.name), bool(event.mask & _REMOVALS))

    def on_watch_deleted(self, wd: WatchDescriptor) -> None:
        self._folder.report_all(is_removal=True)

    def on_queue_overflow(self) -> None:
        """`on_events_lost` follows."""

    def on_events_lost(self) -> None:
        self._folder.report_all(is_removal=False)
