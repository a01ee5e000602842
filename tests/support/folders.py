"""Where a test's files go: into memory if the system allows it, since a save to disk takes milliseconds."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.home import ROOT

MEMORY = "/dev/shm"
# These depend on how a disk behaves, as in using an inode's number again, or write a great deal.
ON_DISK = [
    ROOT / "tests" / name
    for name in (
        "agents/test_queue_cache.py",
        "daemon/test_changes.py",
        "daemon/test_watcher.py",
        "e2e/test_daemon.py",
        "faults",
        "real_openclaw",
        "workspace",
    )
]


def _is_memory_usable():
    """A container's is often small, and forbids the running of programs."""
    with suppress(OSError):
        found = os.statvfs(MEMORY)
        has_room = found.f_bavail * found.f_frsize > 2**30
        return has_room and not found.f_flag & os.ST_NOEXEC and os.access(MEMORY, os.W_OK)
    return False


@pytest.fixture
def tmp_path(request, tmp_path_factory):
    """Replaces pytest's. It is kept only if the test fails, and no later test gets its name."""
    in_memory = _is_memory_usable() and not any(map(request.path.is_relative_to, ON_DISK))
    parent = MEMORY if in_memory else tmp_path_factory.getbasetemp()
    path = Path(tempfile.mkdtemp(prefix="pytest-", dir=parent)).resolve()
    failures = request.session.testsfailed
    yield path
    if request.session.testsfailed == failures:
        shutil.rmtree(path, ignore_errors=True)
    else:
        print(f"The test's files are in {path}")
