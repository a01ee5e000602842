"""Reading and writing inside one folder whose contents cannot be trusted.

An agent can put a link or a pipe in place of any file in its workspace. So every path is
resolved, checked to lie inside, and then opened part by part without following links.
"""

from __future__ import annotations

import errno
import fcntl
import os
import stat
import time
from contextlib import contextmanager, suppress
from itertools import accumulate

from agent_todo_daemon.errors import Busy, StorageError, storage_error
from agent_todo_daemon.flush import flush
from agent_todo_daemon.paths import is_within, read_up_to

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import BinaryIO

DATA_FOLDER = ".agent-todo"

TASKS = f"{DATA_FOLDER}/tasks.json"
PRIVATE = 0o600
_TEMPORARY = ".agent-todo-tmp"
_FOLDER_FLAGS = os.O_RDONLY | os.O_DIRECTORY
_NO_SUCH_NAME = os.urandom(8).hex()
_FILE_FLAGS = os.O_NOFOLLOW | os.O_NONBLOCK  # Opening a pipe would otherwise hang.


class Files:
    """The files under `root`, named by relative paths. The root itself is never created here."""

    def __init__(self, root: str) -> None:
        self.root = root

    def path(self, name: str) -> str:
        return os.path.join(self.root, name)

    @contextmanager
    def reading(self, name: str) -> Iterator[BinaryIO | None]:
        """Open a file, or give None if it is missing."""
        with self._explaining(name):
            try:
                descriptor = self._open(name, os.O_RDONLY)
            except FileNotFoundError:
                descriptor = None
            if descriptor is None:
                yield None
            else:
                with open(descriptor, "rb") as file:
                    yield file

    def read(self, name: str, limit: int) -> bytes | None:
        with self.reading(name) as file:
            return read_up_to(limit, file, self.path(name)) if file else None

    def holds(self, name: str, data: bytes | None) -> bool:
        """Tell whether the file has exactly these bytes. None stands for a missing file."""
        with self.reading(name) as file:
            if file is None or data is None:
                return file is None and data is None
            return os.fstat(file.fileno()).st_size == len(data) and file.read(len(data) + 1) == data

    def update(self, name: str, data: bytes, may_be_missing: bool = False) -> bool:
        """Write a file that can be made again after a crash, if it differs. Tell if it did.

        It is quicker if the file `may_be_missing` for a moment, since ext4 starts to flush a
        file that is renamed over another.
        """
        if self.holds(name, data):
            return False
        with self.replacing(name, data, durable=False):
            if may_be_missing:
                with suppress(FileNotFoundError), self._parent(name, False) as (folder, leaf):
                    os.unlink(leaf, dir_fd=folder)
            return True

    def replace(self, name: str, data: bytes, is_program: bool = False) -> None:
        """Replace a file in one step. It is on disk when this returns."""
        with self.replacing(name, data, mode=0o777 if is_program else None):
            pass

    @contextmanager
    def replacing(
        self, name: str, data: bytes, durable: bool = True, mode: int | None = None
    ) -> Iterator[None]:
        """Write a temporary file, and put it in place unless the block raises an error.

        With a `mode`, the file is the user's: that is only for a new one, and the umask applies.
        """
        with self._explaining(name), self._parent(name, create=True) as (folder, leaf):
            temporary = f".{leaf}.{os.urandom(4).hex()}{_TEMPORARY}"
            try:
                flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
                with open(os.open(temporary, flags, mode or PRIVATE, dir_fd=folder), "wb") as file:
                    _inherit_access(file.fileno(), folder, leaf)
                    if mode is None:
                        _set_mode(file.fileno(), self._own_mode())
                    file.write(data)
                    file.flush()
                    if durable:
                        flush(file.fileno())
                yield
                os.rename(temporary, leaf, src_dir_fd=folder, dst_dir_fd=folder)
            except BaseException:
                with suppress(OSError):
                    os.unlink(temporary, dir_fd=folder)
                raise
            if durable:
                flush(folder)

    def remove(self, name: str) -> None:
        """Remove a file, or the link that stands in its place, if there is one."""
        with (
            self._explaining(name),
            suppress(FileNotFoundError),
            self._holder(name) as (folder, leaf),
        ):
            os.unlink(leaf, dir_fd=folder)
            flush(folder)

    def names_in(self, folder: str) -> list[str]:
        with (
            self._explaining(folder),
            suppress(FileNotFoundError),
            self._holder(f"{folder}/{_NO_SUCH_NAME}") as (opened, _),
        ):
            return os.listdir(opened)
        return []

    def match_modes(self, names: Iterable[str]) -> None:
        """Give these files the queue's mode, which its owner may have changed."""
        mode = self._own_mode()
        for name in names:
            with suppress(OSError, StorageError):
                found = os.lstat(self.path(name))
                if stat.S_ISREG(found.st_mode) and stat.S_IMODE(found.st_mode) != mode:
                    with self.reading(name) as file:
                        if file and found.st_nlink == 1:
                            os.fchmod(file.fileno(), mode)

    def _own_mode(self) -> int:
        """Return the mode for our files: the queue's if there is one, and else a private one."""
        try:
            return os.stat(self.path(TASKS)).st_mode & 0o666 | PRIVATE
        except OSError:
            return PRIVATE

    def remove_leftovers(self, folder: str) -> None:
        """Remove the temporary files of writers that were killed. None may be at work now."""
        with self._explaining(folder), self._holder(f"{folder}/{_NO_SUCH_NAME}") as (opened, _):
            for name in os.listdir(opened):
                if name.startswith(".") and name.endswith(_TEMPORARY):
                    with suppress(OSError):
                        os.unlink(name, dir_fd=opened)

    def move(self, name: str, new_name: str) -> None:
        """Rename a file or a folder. A link is moved, not followed."""
        with (
            self._explaining(name),
            self._holder(name) as (folder, leaf),
            self._holder(new_name, create=True) as (new_folder, new_leaf),
        ):
            os.rename(leaf, new_leaf, src_dir_fd=folder, dst_dir_fd=new_folder)

    def append_lines(self, name: str, data: bytes) -> None:
        """Append whole lines. They are on disk when this returns."""
        flags = os.O_RDWR | os.O_CREAT | os.O_APPEND
        with self._explaining(name), open(self._open(name, flags), "ab") as file:
            found = os.fstat(file.fileno())
            if found.st_nlink > 1:
                raise StorageError(
                    "{path} has a hard link, which may be outside the workspace.",
                    "Put a copy of the file in its place.",
                    path=self.path(name),
                )
            size = found.st_size
            if size and os.pread(file.fileno(), 1, size - 1) != b"\n":
                file.write(b"\n")  # A crash or a full disk cut the last line short.
            file.write(data)
            file.flush()
            flush(file.fileno())
            if not size:
                with self._parent(name, create=False) as (folder, _):
                    flush(folder)

    @contextmanager
    def locked(self, name: str, timeout: float) -> Iterator[int]:
        """Hold an exclusive lock on a file, after waiting up to `timeout` seconds for it."""
        give_up = time.monotonic() + timeout
        pause = 0.001
        while (descriptor := self._try_lock(name)) is None:
            if time.monotonic() >= give_up:
                raise Busy(
                    "Another process keeps {path} locked.",
                    "Try again. If it stays so, `lsof {path}` names the process.",
                    path=self.path(name),
                )
            time.sleep(pause)
            pause = min(pause * 1.5, 0.02)
        try:
            yield descriptor
        finally:
            os.close(descriptor)

    def _try_lock(self, name: str) -> int | None:
        with self._explaining(name):
            descriptor = self._open(name, os.O_RDWR | os.O_CREAT)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                # A lock on a file that has since been deleted would keep nobody out.
                if os.path.samestat(os.fstat(descriptor), os.stat(self.path(name))):
                    return os.dup(descriptor)
            except (BlockingIOError, FileNotFoundError):
                pass
            finally:
                os.close(descriptor)
        return None

    def _open(self, name: str, flags: int) -> int:
        creating = bool(flags & os.O_CREAT)
        with self._parent(name, create=creating) as (folder, leaf):
            is_new = creating and not os.access(leaf, os.F_OK, dir_fd=folder)
            descriptor = os.open(leaf, flags | _FILE_FLAGS, PRIVATE, dir_fd=folder)
            if is_new:
                _set_mode(descriptor, self._own_mode())
                _give_to_owner_of(os.fstat(folder), descriptor)
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.close(descriptor)
            raise OSError(errno.EINVAL, "Not a regular file")
        return descriptor

    @contextmanager
    def _parent(self, name: str, create: bool) -> Iterator[tuple[int, str]]:
        """Open the folder that holds a file, and give the file's name in it."""
        *parts, leaf = self._resolved(name)
        folder = os.open(self.root, _FOLDER_FLAGS)
        try:
            for part in parts:
                outer, folder = folder, _open_folder(folder, part, create)
                os.close(outer)
            yield folder, leaf
        finally:
            os.close(folder)

    def _resolved(self, name: str) -> list[str]:
        """Return the parts of a path from the root to the file that has no link in it."""
        parts = name.split("/")
        paths = accumulate([self.path(parts[0]), *parts[1:]], "{}/{}".format)
        if "" not in parts and ".." not in parts and not any(map(os.path.islink, paths)):
            return parts
        root = os.path.realpath(self.root)
        target = os.path.realpath(os.path.join(root, name))
        if not is_within(os.path.dirname(target), root):
            raise StorageError(
                "{path} leads out of the workspace through a link, to {target}.",
                "Put the real file or folder in place of the link.",
                path=self.path(name),
                target=target,
            )
        return target[len(root) :].lstrip("/").split("/")

    @contextmanager
    def _holder(self, name: str, create: bool = False) -> Iterator[tuple[int, str]]:
        """As `_parent`, but the last part of the name is not resolved."""
        folder_name, leaf = os.path.split(name)
        with self._parent(os.path.join(folder_name, _NO_SUCH_NAME), create) as (folder, _):
            yield folder, leaf

    @contextmanager
    def _explaining(self, name: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise storage_error(self.path(name), error) from error


def _open_folder(parent: int, name: str, create: bool) -> int:
    try:
        return os.open(name, _FOLDER_FLAGS | os.O_NOFOLLOW, dir_fd=parent)
    except FileNotFoundError:
        if not create:
            raise
    with suppress(FileExistsError):
        os.mkdir(name, 0o700 if name == DATA_FOLDER else 0o777, dir_fd=parent)
    flush(parent)
    folder = _open_folder(parent, name, create=False)
    _give_to_owner_of(os.fstat(parent), folder)
    return folder


def _inherit_access(descriptor: int, folder: int, leaf: str) -> None:
    try:
        replaced = os.stat(leaf, dir_fd=folder, follow_symlinks=False)
    except FileNotFoundError:
        _give_to_owner_of(os.fstat(folder), descriptor)
    else:
        _give_to_owner_of(replaced, descriptor)
        _set_mode(descriptor, replaced.st_mode & 0o777)


def _set_mode(descriptor: int, mode: int) -> None:
    with suppress(PermissionError):  # Some network and FAT file systems have no modes.
        os.fchmod(descriptor, mode)


def _give_to_owner_of(model: os.stat_result, descriptor: int) -> None:
    """Keep a daemon that runs as root from locking an agent out of its own files."""
    if os.geteuid() == 0 and model.st_uid != 0:
        with suppress(PermissionError):
            os.fchown(descriptor, model.st_uid, model.st_gid)
