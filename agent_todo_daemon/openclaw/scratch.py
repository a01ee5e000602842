"""The heartbeat scratch, which took the place of HEARTBEAT.md in OpenClaw 2026.8."""

from __future__ import annotations

from agent_todo_daemon.errors import NotFound
from agent_todo_daemon.openclaw.config import dig
from agent_todo_daemon.openclaw.program import OpenClaw


class Scratch:
    """The scratch as it was when read. This needs a running gateway."""

    def __init__(self, openclaw: OpenClaw, agent_id: str) -> None:
        self._openclaw = openclaw
        self._job = _heartbeat_job(openclaw, agent_id)
        stored = openclaw.run("cron", "scratch", self._job)
        self._revision = str(dig(stored, "currentRevision") or 0)
        self.data = str(dig(stored, "scratch", "content") or "").encode(errors="replace")

    def write(self, data: bytes) -> None:
        """OpenClaw refuses this if someone else has written since."""
        flags = ("--file", "-", "--expected-revision", self._revision)
        self._openclaw.run("cron", "scratch", self._job, *flags, text=data)


def _heartbeat_job(openclaw: OpenClaw, agent_id: str) -> str:
    for job in dig(openclaw.run("cron", "list", "--all"), "jobs") or ():
        if dig(job, "declarationKey") == f"heartbeat:{agent_id}":
            return str(job["id"])
    raise NotFound(
        "Agent '{id}' has no heartbeat, and this OpenClaw does not read HEARTBEAT.md.",
        "None is needed while the daemon runs: `agent-todo service install`. Otherwise set "
        "agents.entries.{id}.heartbeat.every in openclaw.json, and run this again.",
        id=agent_id,
    )
