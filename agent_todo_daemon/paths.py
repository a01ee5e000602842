"""The user's folders, and small facts about files.

Paths are plain strings throughout the package, because `pathlib` is slow to import.
"""

from __future__ import annotations

import os
import sys
from datetime import datetime
from functools import cache

from agent_todo_daemon.errors import BadFile, storage_error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

MIB = 1024 * 1024


def config_home() -> str:
    return _user_folder("XDG_CONFIG_HOME", "~/.config")


def default_settings() -> str:
    return os.path.join(config_home(), "agent-todo", "config.yaml")


def local_workspace() -> str:
    return real(os.path.join(data_folder(), "workspace"))


def data_folder() -> str:
    return os.path.join(_user_folder("XDG_DATA_HOME", "~/.local/share"), "agent-todo")


def cache_folder() -> str:
    return os.path.join(_user_folder("XDG_CACHE_HOME", "~/.cache"), "agent-todo")


def state_folder() -> str:
    return os.path.join(_user_folder("XDG_STATE_HOME", "~/.local/state"), "agent-todo")


@cache
def state_file(settings: str, suffix: str) -> str:
    """Name a file in the state folder that belongs to the daemon for these settings."""
    return f"daemon-{file_name_for(real(settings))}.{suffix}"


def _user_folder(variable: str, default: str) -> str:
    chosen = os.environ.get(variable, "")
    return chosen if os.path.isabs(chosen) else os.path.expanduser(default)


def absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))


def real(path: str) -> str:
    return os.path.realpath(os.path.expanduser(path))


def naming_error(path: str) -> BadFile | None:
    """Say why this system can have no file of that name, if it cannot."""
    try:
        os.fsencode(path)
    except UnicodeEncodeError:
        return BadFile(
            "The path {path} cannot be written in this locale's encoding, {encoding}.",
            "Use a UTF-8 locale, or set PYTHONUTF8=1.",
            path=path,
            encoding=sys.getfilesystemencoding(),
        )
    return None


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def make_folder(path: str) -> None:
    """Make a folder if it is missing. Our own three are private from the start."""
    try:
        for own in (state_folder(), cache_folder(), data_folder()):
            if is_within(path, own):
                os.makedirs(own, 0o700, exist_ok=True)
        os.makedirs(path, exist_ok=True)
    except OSError as error:
        raise storage_error(path, error) from error


def file_name_for(key: str) -> str:
    """Return a short, stable name that stands for a long key."""
    import zlib

    return f"{zlib.crc32(os.fsencode(key)):08x}"


def time_stamp(moment: datetime | None = None) -> str:
    """Return the end of a name for a file that is set aside. Such names sort by age."""
    return f"{moment or datetime.now():%Y%m%dT%H%M%S.%f}"


def own_program(name: str = "agent-todo", module: str = "agent_todo_daemon") -> list[str]:
    """Return the arguments that run one of our programs from any folder, with any PATH."""
    script = os.path.join(os.path.dirname(sys.executable), name)
    # -P keeps a json.py in the current folder from being imported.
    return [script] if os.path.isfile(script) else [sys.executable, "-P", "-m", module]


def fingerprint(path: str) -> list[int] | None:
    """Return something that changes whenever the file does, or None if it is missing."""
    try:
        found = os.stat(path)
    except OSError:
        return None
    return [found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns]


def read_user_file(path: str, limit: int) -> bytes | None:
    """Return the bytes of a file outside any workspace, or None if it is missing."""
    try:
        with open(path, "rb") as file:
            return read_up_to(limit, file, path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise storage_error(path, error) from error


def read_up_to(limit: int, file: BinaryIO, path: str) -> bytes:
    # A device or a pipe has no size, and may have no end.
    return file.read(refuse_if_larger(limit, file, path) or limit)


def refuse_if_larger(limit: int, file: BinaryIO, path: str) -> int:
    """Return the size."""
    size = os.fstat(file.fileno()).st_size
    if size > limit:
        raise BadFile(
            "{path} is larger than the limit of {limit} MiB.",
            "Shorten it, or move it away.",
            path=path,
            limit=limit // MIB,
        )
    return size
