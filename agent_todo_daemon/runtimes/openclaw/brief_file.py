"""The file that holds a brief when the message is an argument, which other users can read."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from agent_todo_daemon.errors import AgentTodoError, Refused
from agent_todo_daemon.language import Phrase
from agent_todo_daemon.openclaw import OLD, plain_id
from agent_todo_daemon.openclaw.config import Config, dig
from agent_todo_daemon.openclaw.roster import roster_entries
from agent_todo_daemon.runtimes.base import RunRequest
from agent_todo_daemon.runtimes.openclaw.sessions import is_from_a_chat, main_session, plain_name
from agent_todo_daemon.workspace.files import DATA_FOLDER, Files

_PROFILES_WITHOUT_FILES = ("messaging", "minimal")


def write_brief(request: RunRequest, config: Config, generation: str) -> str:
    """Write the file and return the message that names it, or say why that cannot work."""
    mode = _setting(config, request, "sandbox", "mode")
    is_main = request.session == main_session(config, request.agent_id)
    is_sandboxed = mode == "all" or (mode == "non-main" and not is_main)
    if obstacle := _obstacle(request, config, generation, is_sandboxed):
        raise Refused(
            "Without the gateway's credentials, this task cannot be given to {agent}: {obstacle}.",
            "Set OPENCLAW_GATEWAY_TOKEN or OPENCLAW_GATEWAY_PASSWORD for the daemon.",
            agent=request.agent_id,
            obstacle=obstacle,
        )
    files, name = Files(request.workspace), _name(request)
    text = request.message.encode(errors="backslashreplace")
    with files.replacing(name, text, durable=False, mode=0o600):
        pass
    path = name if is_sandboxed else files.path(name)  # A sandbox has the workspace elsewhere.
    return f"agent-todo has a message for you in this file. Read it, and do as it says:\n{path}"


def remove_brief(request: RunRequest) -> None:
    with suppress(AgentTodoError):
        Files(request.workspace).remove(_name(request))


def _name(request: RunRequest) -> str:
    return f"{DATA_FOLDER}/briefs/{plain_name(request.run_id)}.md"


def _obstacle(
    request: RunRequest, config: Config, generation: str, is_sandboxed: bool
) -> Phrase | None:
    if generation == OLD and is_from_a_chat(config, request.agent_id, request.session):
        return Phrase(
            "it comes from a chat, and the `openclaw` program would give it owner's tools"
        )
    if is_sandboxed and _setting(config, request, "sandbox", "workspaceAccess") != "rw":
        return Phrase("its sandbox hides the file that would hold the brief")
    has_no_files = _setting(config, request, "tools", "profile") in _PROFILES_WITHOUT_FILES
    if has_no_files and not _setting(config, request, "tools", "alsoAllow"):
        return Phrase("it has no tool to read the file that would hold the brief")
    return None


def _setting(config: Config, request: RunRequest, section: str, key: str) -> Any:
    own = roster_entries(config).get(plain_id(request.agent_id))
    shared = config.document if section == "tools" else dig(config.document, "agents", "defaults")
    value = dig(own, section, key) or dig(shared, section, key)
    return config.text(value) or value
