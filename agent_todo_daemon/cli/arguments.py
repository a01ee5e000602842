"""The commands of `agent-todo` and their flags."""

from __future__ import annotations

from agent_todo_daemon.core.task import DELEGATED, PRIORITIES, STATUSES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Argument = tuple[str, dict[str, Any]]


_COMMAS = str.maketrans("，、\n", ",,,")


class Command:
    """One command. `handler` is "module.function" in this package, imported only when run."""

    def __init__(self, handler: str, summary: str, *arguments: Argument) -> None:
        self.handler = handler
        self.summary = summary
        self.arguments = arguments


def _text(name: str, metavar: str, help: str, **options: Any) -> Argument:
    return name, {"metavar": metavar, "help": help, "default": ""} | options


def _detail(name: str, metavar: str, help: str, **options: Any) -> Argument:
    """A flag that is None unless given, since `edit` takes an empty value as "clear it"."""
    return _text(name, metavar, help, default=None, **options)


def _switch(name: str, help: str) -> Argument:
    return name, {"action": "store_true", "help": help}


def _choice(name: str, choices: tuple[str, ...], help: str, **options: Any) -> Argument:
    return name, {"choices": choices, "type": str.lower, "help": help} | options


def _comma_list(text: str) -> list[str]:
    return [item.strip() for item in text.translate(_COMMAS).split(",") if item.strip()]


def _list(name: str, metavar: str, help: str) -> Argument:
    """A flag that may be given several times, and adds up."""
    return _detail(name, metavar, help, type=_comma_list, action="extend")


_ID = _text("id", "ID", "a task's id, or at least its first four characters")
_TITLE = _text("title", "TITLE", "what is to be done; put -- before one that starts with -")
_REASON = _text("--reason", "TEXT", "why")
_ATTEMPT = _detail("--attempt", "N", "do nothing if this attempt is over; briefs give it", type=int)
_NOTE = _text("--note", "TEXT", "a word for the task's next brief")
_SINCE = _text("--since", "WHEN", "such as 2h, 7d, yesterday or 2027-01-20")
_HOLD = _switch("--hold", "do not begin it until a person runs unblock")
_DETAILS = (
    _detail("--task-type", "TYPE", "any word (default: general)"),
    _detail("--deadline", "WHEN", "such as tomorrow 9am, Friday, 2h, 2027-01-20 or 明天"),
    _detail("--source", "SOURCE", "where it came from, such as forum:#19 or chat:direct"),
    _detail("--next-action", "TEXT", "the first thing to do (default: the title)"),
    _detail("--success-criteria", "TEXT", "how to tell that it is done"),
    _list("--tags", "A,B", "labels"),
    _detail("--parent-id", "ID", "the plan that this is a step of"),
    _list("--depends-on", "ID,ID", "tasks that must be done first"),
    _choice("--priority", PRIORITIES, "default: normal"),
    _detail("--not-before", "WHEN", "do not begin it earlier"),
    _detail("--repeat", "SCHEDULE", "such as 'every weekday at 9' or '0 9 * * 1-5'; off ends it"),
    _detail("--lease", "DURATION", "how long it may run without a word, such as 30m"),
    _detail("--max-attempts", "N", "how often it is tried before it is blocked"),
    _list("--check", "NAME", "a check from the settings that must pass before it is done"),
)
_KEY = _detail("--key", "KEY", "add nothing if a task with this key exists; print that one")
_NEW_TITLE = _detail("--title", "TITLE", "a new title")
DETAIL_NAMES = [flag[2:].replace("-", "_") for flag, _ in (*_DETAILS, _KEY, _HOLD)]
EVERYWHERE = (
    _text("--workspace", "DIR", "use the queue in this folder"),
    _text("--agent", "ID", "use this agent's queue"),
    _text("--config", "FILE", "use this settings file"),
    _switch("--json", "print one JSON value and nothing else"),
)

COMMANDS = {
    "add": Command("adding.add", "queue a task", _TITLE, *_DETAILS, _KEY, _HOLD),
    "plan": Command(
        "adding.plan",
        "queue a task with steps that run in order",
        _TITLE,
        _text(
            "--steps",
            "'A; B'",
            "the steps, separated by semicolons or lines",
            required=True,
            action="append",
            default=None,
        ),
        *_DETAILS,
        _KEY,
        _HOLD,
    ),
    "dispatch": Command(
        "adding.dispatch",
        "queue a task for another agent",
        _TITLE,
        _text("--to-agent", "ID", "who is to do it; agent@host on another machine", required=True),
        _switch("--no-follow-up", "add no task here when it ends or is blocked"),
        *_DETAILS,
        _KEY,
        _HOLD,
    ),
    "capture": Command(
        "capture.capture",
        "queue the first-person promises in a reply",
        _text("text", "TEXT", "default: standard input", nargs="?", default=None),
        _text("--source", "SOURCE", "where the reply was made, such as chat:direct"),
        _switch("--dry-run", "only print the tasks that would be made"),
    ),
    "post-reply": Command(
        "capture.post_reply",
        "capture, as the skill's hooks/post_reply.sh calls it",
        _text("text", "TEXT", "the reply, unless REPLY_CONTENT holds it", nargs="?"),
    ),
    "start": Command(
        "work.start",
        "begin a task and print its brief",
        _text("id", "ID", "default: the current or next task", nargs="?", default=None),
    ),
    "run-pending": Command(
        "work.run_pending",
        "print the brief of the current or next task",
        _switch("--claim", "also mark it running"),
    ),
    "done": Command(
        "work.done",
        "finish a task, once its checks pass",
        _ID,
        _text("--note", "TEXT", "the result"),
        (_ATTEMPT[0], _ATTEMPT[1] | {"help": "ignored, since a late done still counts"}),
    ),
    "progress": Command(
        "work.progress",
        "report on a task, which renews its lease",
        _ID,
        _text("--note", "TEXT", "how far it has come"),
        _ATTEMPT,
    ),
    "fail": Command("work.fail", "end an attempt, to be tried again later", _ID, _REASON, _ATTEMPT),
    "block": Command(
        "work.block", "set a task aside until it is unblocked", _ID, _REASON, _ATTEMPT
    ),
    "wait": Command(
        "work.wait",
        "put a task aside, at no cost, until the first of these comes",
        _ID,
        _text("--until", "WHEN", "a time, such as 10m or tomorrow 9am"),
        _text("--for-task", "ID", "the end of another task in this queue"),
        _text("--for-file", "PATH", "a file that does not exist yet"),
        _text("--for-pid", "N", "the exit of a process"),
        _text("--for-check", "NAME", "a check from the settings passing"),
        _NOTE,
        _ATTEMPT,
    ),
    "unblock": Command(
        "steering.unblock",
        "put a blocked, held or waiting task back in line",
        (_ID[0], _ID[1] | {"nargs": "?"}),
        _NOTE,
        _switch("--all", "every task that ran out of attempts"),
    ),
    "note": Command(
        "steering.note",
        "leave a word for a task's next brief",
        _ID,
        _text("text", "TEXT", "the note"),
    ),
    "reopen": Command("steering.reopen", "send finished work back", _ID, _NOTE),
    "move": Command(
        "steering.move",
        "give a task to another agent",
        _ID,
        _text("--to-agent", "ID", "an agent on this machine", required=True),
    ),
    "skip": Command("steering.skip", "leave out one occurrence of a series", _ID),
    "cancel": Command(
        "steering.cancel", "drop a task and its open steps, or end a series", _ID, _REASON, _ATTEMPT
    ),
    "edit": Command(
        "adding.edit",
        "change an open task; an empty value clears a detail",
        _ID,
        _NEW_TITLE,
        *_DETAILS,
    ),
    "pause": Command("steering.pause", "hold the agent's claims and wakes"),
    "resume": Command("steering.resume", "end a pause, and try a failing agent at once"),
    "list": Command(
        "queries.list_tasks",
        "list tasks",
        _choice(
            "--status",
            (*STATUSES, DELEGATED, ""),
            "only those with this status; repeat it for several",
            metavar="STATUS",
            action="append",
            default=[],
        ),
        _text(
            "--owner-agent",
            "ID",
            "only those that this agent owns; repeat it for several",
            action="append",
            default=[],
        ),
        _text(
            "--tag",
            "A,B",
            "only those with all these tags",
            type=_comma_list,
            action="extend",
            default=[],
        ),
        _text(
            "--search",
            "WORDS",
            "only those with all these words in their texts or notes",
            action="append",
            default=[],
        ),
        _switch("--repeating", "only the open occurrence of each series"),
        _switch("--archived", "list the old finished tasks instead"),
    ),
    "show": Command("queries.show", "print every field of a task", _ID),
    "why": Command("queries.why", "say what a task waits for, and what would free it", _ID),
    "report": Command("queries.report", "print a task's report, ready to post", _ID),
    "status": Command(
        "status.status",
        "show what each agent is doing, and what needs a person",
        _switch("--watch", "keep it up to date"),
    ),
    "log": Command("activity.log", "say what happened; by default in the last day", _SINCE),
    "usage": Command("activity.usage", "sum the runs and tokens; by default today's", _SINCE),
    "setup": Command(
        "setup.setup",
        "install the skills, the OpenClaw plugin and the service",
        _switch("--yes", "do not ask first"),
        _switch("--no-service", "leave the service out"),
        _switch("--undo", "take it all out again"),
    ),
    "chat-event": Command("chat.event", "take an event from the OpenClaw plugin"),
    "mcp": Command("mcp.serve", "serve the queue to an MCP client, over standard input and output"),
    "completion": Command(
        "help.completion",
        "print the script that completes commands in a shell",
        _choice("shell", ("bash", "zsh", "fish"), "the shell"),
    ),
    "init": Command("adding.init", "create the queue"),
    "agents": Command(
        "agents.agents", "list the agents and their workspaces", _choice("action", ("list",), "")
    ),
    "setup-heartbeat": Command(
        "install.setup_heartbeat",
        "put the queue's block into HEARTBEAT.md, or the heartbeat scratch",
        _switch("--write", "write it; without this, only say what would change"),
        _switch("--all", "in every agent's workspace"),
        _switch("--dry-run", "write nothing, even with --write"),
    ),
    "install-skill": Command(
        "install.install_skill",
        "teach an agent the queue, and replace agent-todo 1.2.1's scripts",
        _switch("--all", "in every agent's workspace"),
    ),
    "config": Command(
        "agents.check_config",
        "check the settings and OpenClaw's config",
        _choice("action", ("check",), ""),
    ),
    "service": Command(
        "service.service",
        "run the daemon under systemd or launchd",
        _choice("action", ("install", "uninstall", "print"), ""),
    ),
    "doctor": Command(
        "doctor.doctor",
        "check the queues, the config and the daemon",
        _switch("--repair", "set a damaged queue aside and restore its last good copy"),
        _switch("--wake", "prove with a harmless task that the agent wakes; costs one turn"),
    ),
}
GROUPS = {
    "add work": ("add", "plan", "dispatch", "capture"),
    "do it": ("start", "progress", "done", "fail", "block", "wait", "run-pending"),
    "steer it": ("edit", "note", "unblock", "reopen", "move", "skip", "cancel", "pause", "resume"),
    "look": ("status", "list", "show", "why", "report", "log", "usage", "agents"),
    "set up": ("setup", "service", "install-skill", "setup-heartbeat", "init", "config", "doctor"),
    "connect other programs": ("mcp", "completion", "post-reply", "chat-event"),
}
ALIASES = {"complete": "done", "view": "show"}
