"""The process's one asyncio thread, which starts when it is first needed."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

_Result = TypeVar("_Result")

_starting = threading.Lock()
_loop: asyncio.AbstractEventLoop | None = None
_tasks: set[asyncio.Task[Any]] = set()  # The loop itself keeps only weak references.


def submit(work: Coroutine[Any, Any, _Result]) -> Future[_Result]:
    """Run a coroutine there, from any thread. Cancelling the future cancels the coroutine."""
    return asyncio.run_coroutine_threadsafe(_held(work), _running_loop())


def call_soon(callback: Callable[[], object]) -> None:
    """Call a function there, from any thread. It must not block."""
    _running_loop().call_soon_threadsafe(callback)


async def _held(work: Coroutine[Any, Any, _Result]) -> _Result:
    task = asyncio.current_task()
    assert task
    _tasks.add(task)
    task.add_done_callback(_tasks.discard)
    return await work


def _running_loop() -> asyncio.AbstractEventLoop:
    global _loop
    with _starting:
        if _loop is None:
            _loop = asyncio.new_event_loop()
            threading.Thread(target=_loop.run_forever, name="asyncio", daemon=True).start()
        return _loop
