"""huey and pueue, each with its default settings, asked to create a file."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.home import SCRIPTS, Home, wait_until

PUEUE = shutil.which("pueue")
TOUCH = shutil.which("touch")
_HUEY_APP = """
from huey import SqliteHuey
huey = SqliteHuey(filename="huey.db")
@huey.task()
def mark(path):
    open(path, "w").close()
"""


def huey_enqueue(place: Path, waiting: int = 0) -> list[str]:
    """Set up huey in the folder, and return the command that queues the making of `mark`."""
    (place / "app.py").write_text(_HUEY_APP)
    filling = f"import app\nfor _ in range({waiting}): app.mark('mark')"
    subprocess.run([sys.executable, "-c", filling], cwd=place, check=True)
    return [sys.executable, "-c", "import app; app.mark('mark')"]


@contextmanager
def huey_consumer(home: Home, place: Path) -> Iterator[list[str]]:
    command = huey_enqueue(place)
    with _running([str(SCRIPTS / "huey_consumer"), "app.huey"], home, place):
        yield command


@contextmanager
def pueue_daemon(home: Home, place: Path) -> Iterator[list[str]]:
    assert PUEUE
    home.environment["PATH"] += os.pathsep + os.defpath  # It runs each task through `sh`.
    with _running([f"{PUEUE}d"], home, place):
        wait_until(lambda: list(home.path.rglob("*.socket")))
        yield [PUEUE, "add", f"{TOUCH} mark"]


@contextmanager
def _running(arguments: list[str], home: Home, place: Path) -> Iterator[None]:
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(arguments, cwd=place, env=home.environment, **quiet)
    try:
        yield
    finally:
        process.kill()
        process.wait()
