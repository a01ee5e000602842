"""Calls through `openclaw gateway call`, which has its own credentials and takes seconds."""

from __future__ import annotations

import asyncio
import json
import re
import signal
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.language import shortened
from agent_todo_daemon.openclaw.config import dig
from agent_todo_daemon.openclaw.gateway.errors import Rejected, Unanswered, Unreachable
from agent_todo_daemon.openclaw.program import TIME_LIMIT, OpenClaw, complaint
from agent_todo_daemon.processes import Exit, Processes

_MOST_AT_ONCE = 2  # Each takes 200 to 400 MB.
_REJECTION = re.compile(r"GatewayClientRequestError: (.*)")


class CommandLine:
    """Makes the calls. Other users can read their parameters, which are arguments."""

    def __init__(self) -> None:
        self._slots = asyncio.Semaphore(_MOST_AT_ONCE)

    async def request(
        self, openclaw: OpenClaw, method: str, params: Mapping[str, Any], timeout: float
    ) -> Any:
        arguments = ["gateway", "call", method, "--params", json.dumps(params)]
        arguments += ["--timeout", str(round(timeout * 1000))]
        only_waits = method == "agent.wait"
        if only_waits:
            arguments.append("--expect-final")
        async with nullcontext() if only_waits else self._slots:
            value, ended = await _run(openclaw, method, arguments, timeout + TIME_LIMIT)
        if ended.status == 0 and dig(value, "ok") is not False:
            return value
        said = complaint(value, ended)
        if dig(value, "error", "type") == "gateway_request_error":
            raise Rejected(method, said, str(dig(value, "error", "code") or ""))
        if rejection := _REJECTION.search(said):
            raise Rejected(method, rejection[1])
        if ended.status < 0 or "gateway timeout" in said:
            raise Unanswered(method)
        raise Unreachable(shortened(said.partition("\n")[0].rstrip("."), 300))


async def _run(
    openclaw: OpenClaw, method: str, arguments: list[str], limit: float
) -> tuple[Any, Exit]:
    processes = Processes()
    result: Future[tuple[Any, Exit]] = Future()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(replace(openclaw, processes=processes).attempt(arguments, limit))
        except Refused as error:
            ran_out = "limit" in error.cause.values
            result.set_exception(
                Unanswered(method) if ran_out else Unreachable(str(error.cause)[:-1], error.remedy)
            )

    # Not a pool's thread: a pool has few, and the process would wait for them before it exits.
    thread = threading.Thread(target=run, name="openclaw", daemon=True)
    thread.start()
    try:
        return await asyncio.wrap_future(result)
    except asyncio.CancelledError:
        while thread.is_alive():  # It may not have started the program yet.
            processes.signal_all(signal.SIGKILL)
            await asyncio.sleep(0.01)
        raise
