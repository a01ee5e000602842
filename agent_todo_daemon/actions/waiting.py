"""The waits that only the machine can tell the end of: for a file, and for a process."""

from __future__ import annotations

import os
from datetime import datetime

from agent_todo_daemon.core import waits
from agent_todo_daemon.core.details import known_check, read_start
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.errors import Refused
from agent_todo_daemon.language import Phrase
from agent_todo_daemon.pids import process_identity

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

FLAGS = ("until", "for_task", "for_file", "for_pid", "for_check")
_LONGEST_PATH = 4096
# Models add a reason, as in "10m (the build is slow)". Words cannot change a length of time or a
# process id, as they can an hour of the day. A further number might, so that is left to be refused.
_REMARK = r"[`*]*(?:\s*[(（—#]|\s+[-–]\s)\D*$"
_LENGTH = r"\d+ ?(?:[smhd]|(?:sec|min|second|minute|hour|day)s?|分钟|小时)"


def read_wait(typed: Mapping[str, str], folder: str, policy: Policy, now: datetime) -> waits.Wait:
    """`typed` has the values of `wait`'s flags. A relative path counts from `folder`."""
    until, task, file, pid, check = (typed.get(name, "").strip() for name in FLAGS)
    if pid and not (pid.isdecimal() and len(pid) < 10 and int(pid)):
        raise Refused("'{value}' is not a process id.", value=pid)
    if len(file) > _LONGEST_PATH or "\0" in file:
        raise Refused("That is not a path.")
    return waits.Wait(
        until=read_start(until, policy, now),
        task=task,
        file=file and os.path.normpath(os.path.join(folder, os.path.expanduser(file))),
        pid=int(pid or 0),
        process=process_identity(int(pid)) if pid else "",
        check=check and known_check(check, policy),
    )


def read_verdicts_wait(argument: str, folder: str, policy: Policy, now: datetime) -> waits.Wait:
    """Read what follows `TASK_WAIT`: a time, or the flags of `wait`."""
    import re

    first, *parts = re.split(
        r"(?:^|\s)--(until|for-task|for-file|for-pid|for-check|note)[\s=]", argument
    )
    typed = {"until": re.sub(r"(?i)^(?:until|for)\s", "", first.strip())}
    typed |= {flag.replace("-", "_"): v for flag, v in zip(parts[::2], parts[1::2], strict=True)}
    typed = {name: value.strip().rstrip(".。").strip("\"'`*") for name, value in typed.items()}
    for name, value in (("until", _LENGTH), ("for_pid", r"\d+")):
        if remarked := re.match(f"({value}){_REMARK}", typed.get(name, "")):
            typed[name] = remarked[1]
    return read_wait(typed, folder, policy, now)


def end_waits_that_are_over(queue: Queue, policy: Policy, now: datetime) -> None:
    for task in queue.unfinished():
        if "wait" not in task.stored or task.is_finished:
            continue
        if task.wait_file and os.path.exists(task.wait_file):
            waits.end(queue, task, Phrase("{path} exists", path=task.wait_file), policy, now)
        elif task.wait_pid and process_identity(task.wait_pid) != (task.wait_process or None):
            cause = Phrase("process {pid} has exited", pid=task.wait_pid)
            waits.end(queue, task, cause, policy, now)
