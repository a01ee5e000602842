"""Stopping a turn, and the commands that it has left running."""

from __future__ import annotations

import os
import re
import signal
import sys
import time
from collections.abc import Collection
from contextlib import suppress

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.openclaw import NEW
from agent_todo_daemon.openclaw.config import dig
from agent_todo_daemon.openclaw.gateway.client import Gateway
from agent_todo_daemon.openclaw.gateway.endpoint import is_local
from agent_todo_daemon.openclaw.gateway.errors import GatewayError, Rejected
from agent_todo_daemon.processes import Processes
from agent_todo_daemon.runtimes.openclaw.inquiry import RunState
from agent_todo_daemon.runtimes.openclaw.sessions import is_ours
from agent_todo_daemon.runtimes.openclaw.transcript import Turn

_START_TOLERANCE = 5  # Seconds between the gateway's note of a command's start and the system's.
_CLOCK_TOLERANCE = 1  # `ps` gives whole seconds.


def would_kill_spared(gateway: Gateway, turn: Turn, spared: Collection[int]) -> bool:
    """An abort kills the command that the turn is waiting for, with all that this has started."""
    since = turn.open_call_since
    if since is None or not is_local(gateway.installation.config):
        return False
    for pid in spared:
        with suppress(OSError, ValueError, Refused):
            if time.time() - _age(pid) > since - _CLOCK_TOLERANCE:
                return True
    return False


async def abort_at_once(gateway: Gateway, session: str, run_id: str) -> None:
    """Do what is safe without knowing whose turn the session is busy with."""
    if await gateway.generation() == NEW:
        try:
            await gateway.request("sessions.abort", {"key": session, "runId": run_id})
        except Rejected:  # As it is in the global session of any agent but the default one.
            await gateway.request("chat.abort", {"sessionKey": session, "runId": run_id})
    elif is_ours(session):
        await _interrupt(gateway, session)


async def abort(gateway: Gateway, session: str, state: RunState, has_begun: bool) -> None:
    if await gateway.generation() == NEW or is_ours(session):
        await abort_at_once(gateway, session, state.turn.ids[-1])
        return
    # An interruption hits whichever turn is going, and drops the messages that wait behind it.
    is_present = state.turn.is_last and (state.turn.is_found or has_begun)
    if is_present and not state.others_are_waiting:
        await _interrupt(gateway, session)


async def _interrupt(gateway: Gateway, session: str) -> None:
    """The older generation's `sessions.abort` misses our turns. This one begins no new turn."""
    await gateway.request("sessions.steer", {"key": session, "message": "/stop"})


async def stop_background_commands(
    gateway: Gateway, session: str, turn: Turn, spared: Collection[int]
) -> None:
    """A command goes to the background after ten seconds, and no abort reaches it there."""
    kept = {relative for pid in spared for relative in _lineage(pid)}
    if not (commands := [c for c in turn.background_commands if c.get("pid") not in kept]):
        return
    with suppress(GatewayError):
        if await gateway.generation() == NEW:
            # Told of any other end of the command, the gateway would give the agent a new turn.
            names = [command.get("sessionId") for command in commands]
            listed = await gateway.request(
                "tasks.list", {"sessionKey": session, "status": "running"}
            )
            mine = [task for task in dig(listed, "tasks") or [] if dig(task, "sourceId") in names]
            for task in mine:
                await gateway.request("tasks.cancel", {"taskId": task["id"]})
            commands = [
                c for c in commands if all(c.get("sessionId") != t["sourceId"] for t in mine)
            ]
    if is_local(gateway.installation.config):
        for command in commands:
            with suppress(OSError, LookupError, TypeError, ValueError, Refused):
                _kill(command["pid"], command["startedAt"] / 1000)


def _lineage(pid: int) -> list[int]:
    """Return the process, and each one whose end as a command would take it along."""
    import psutil

    with suppress(OSError, psutil.Error):
        parents = (parent.pid for parent in psutil.Process(pid).parents())
        return [pid, os.getpgid(pid), os.getsid(pid), *parents]
    return []


def _kill(pid: int, started_at: float) -> None:
    # The id may be another process's by now, or come from a container.
    is_same = abs(time.time() - _age(pid) - started_at) < _START_TOLERANCE
    if is_same and pid > 1 and os.getpgid(pid) == pid != os.getpgrp():
        os.killpg(pid, signal.SIGKILL)


def _age(pid: int) -> float:
    if sys.platform == "linux":
        with open(f"/proc/{pid}/stat", "rb") as file:
            ticks = int(file.read().rpartition(b")")[2].split()[19])
        return time.clock_gettime(time.CLOCK_BOOTTIME) - ticks / os.sysconf("SC_CLK_TCK")
    elapsed = Processes().run(["/bin/ps", "-o", "etime=", "-p", str(pid)], 5).out
    parts = reversed(re.split("[-:]", elapsed))
    return sum(int(part) * unit for part, unit in zip(parts, (1, 60, 3600, 86400), strict=False))
