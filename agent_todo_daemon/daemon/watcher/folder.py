"""A watched folder, and what a way of watching must offer."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Protocol

from agent_todo_daemon.workspace.store import PAUSED

OnChange = Callable[[str, bool], None]


class Folder:
    """One watched folder, and for each subject the names in it that matter.

    A name maps to whether it is a folder that has yet to be made.
    """

    def __init__(self, path: str, on_change: OnChange) -> None:
        self.path = path
        self.names: dict[str, dict[str, bool]] = {}
        self.inode: int | None = None
        self._on_change = on_change

    def report(self, name: str, is_removal: bool) -> None:
        # `resume` removes a file, and work should start at once.
        is_resume = os.path.join(self.path, name).endswith(f"/{PAUSED}")
        for subject, names in self.names.copy().items():
            if name in names:
                self._on_change(subject, is_removal and not is_resume)

    def report_all(self, is_removal: bool) -> None:
        if is_removal:
            self.inode = None  # A folder made in its place may well get the same number.
        for subject in self.names.copy():
            self._on_change(subject, is_removal)

    def report_new_folders(self, subject: str) -> None:
        awaited = [name for name, is_awaited in self.names.get(subject, {}).items() if is_awaited]
        if any(os.path.isdir(os.path.join(self.path, name)) for name in awaited):
            self._on_change(subject, False)


class Watches(Protocol):
    """Tells folders of their changes, but never of reads: each pass would then ask for another."""

    def add(self, folder: Folder) -> None: ...

    def remove(self, folder: Folder) -> None:
        """Do nothing if the folder is not watched."""

    def stop(self) -> None: ...
