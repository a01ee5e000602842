"""Deciding what an agent's `HEARTBEAT.md`, or its heartbeat scratch, should hold."""

from __future__ import annotations

import os
import re
import shlex
from enum import Enum

from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.openclaw import NEW, OLD
from agent_todo_daemon.openclaw.program import OpenClaw
from agent_todo_daemon.openclaw.scratch import Scratch
from agent_todo_daemon.paths import is_within, real
from agent_todo_daemon.workspace.heartbeat import HeartbeatFile, MarkedText, render_block

_COMMAND_OF_1_2_1 = re.compile(
    r"`AGENT_TODO_WORKSPACE=.{1,4096}? bash (.{1,4096}?) run-pending --claim`"
)


class Waking(Enum):
    """Whether the daemon can be counted on to bring the agent its briefs."""

    WORKS = "works"
    IS_OFF = "is off"
    FAILS = "fails"  # That includes a daemon that is about to exit.


def claim_command(agent: Agent, script: str = "") -> str:
    """With the skill's `script.sh`, return the command line that 1.2.1 wrote."""
    if not script:
        return f"{agent.command} run-pending --claim"
    if os.path.isabs(script) and is_within(script, agent.workspace):
        script = f"./{os.path.relpath(script, agent.workspace)}"
    variable = f"AGENT_TODO_WORKSPACE={shlex.quote(agent.workspace)}"
    return f"{variable} bash {shlex.quote(script)} run-pending --claim"


def script_in(skill: str) -> str:
    """Name the script through the real path of the workspace that it lies in, if any."""
    skills, name = os.path.split(skill)
    return os.path.join(real(skills), name, "script.sh")


def has_block(agent: Agent, text: MarkedText) -> bool:
    """Tell whether the text has our block once, in its own form or with 1.2.1's command line."""
    blocks = text.blocks
    return len(blocks) == 1 and blocks[0] == _block_for(agent, _script_named_in(blocks[0]))


def keeps_standing_block(agent: Agent, waking: Waking) -> bool:
    """OpenClaw 2026.8 and later does not read the file, and its doctor removes it."""
    mode = agent.policy.heartbeat
    if mode == "off" or agent.spec.openclaw == NEW or _has_no_heartbeat(agent):
        return False
    return mode == "always" or waking is Waking.FAILS or (mode, waking) == ("auto", Waking.IS_OFF)


def maintain_block(agent: Agent, waking: Waking, is_busy: bool) -> str:
    """Add, mend or remove the block as the policy asks. Return "wrote", "removed" or ""."""
    if agent.policy.heartbeat == "off":
        return ""
    file = HeartbeatFile(agent.files)
    if agent.spec.openclaw == NEW:
        is_wanted = bool(file.blocks)
    elif _has_no_heartbeat(agent):
        is_wanted = False
    else:
        is_wanted = is_busy or keeps_standing_block(agent, waking)
    if is_wanted and not has_block(agent, file):
        file.write(file.with_block(_block_for(agent)))
        return "wrote"
    # An empty file makes OpenClaw skip a heartbeat, and a missing one does not.
    if not is_wanted and (file.blocks or (agent.spec.openclaw == OLD and not file.exists)):
        file.write(file.without_block())
        return "removed"
    return ""


def set_up_block(agent: Agent, write: bool, script: str = "") -> bool:
    """Tell whether the block is missing or different, and put it right if asked to."""
    file = HeartbeatFile(agent.files)
    differs = file.blocks != [_block_for(agent, script)] if script else not has_block(agent, file)
    if differs and write:
        file.write(file.with_block(_block_for(agent, script)))
    return differs


def set_up_scratch(agent: Agent, write: bool, openclaw: OpenClaw) -> bool:
    """As `set_up_block`, for OpenClaw 2026.8 and later."""
    scratch = Scratch(openclaw, agent.spec.id)
    text = MarkedText(scratch.data, f"heartbeat:{agent.spec.id}")
    differs = not has_block(agent, text)
    if differs and write:
        scratch.write(text.with_block(_block_for(agent)))
    return differs


def _has_no_heartbeat(agent: Agent) -> bool:
    """A `run` command's workspace may be any project, where the file would be litter."""
    policy = agent.policy
    return bool(policy.run_command) and not agent.spec.openclaw and policy.heartbeat == "auto"


def _block_for(agent: Agent, script: str = "") -> str:
    inbox = agent.files.path(agent.policy.inbox)
    return render_block(inbox, claim_command(agent, script), agent.policy.language)


def _script_named_in(block: str) -> str:
    """The name is only compared. It comes from the workspace, so it is never opened."""
    try:
        match = _COMMAND_OF_1_2_1.search(block[:20_000])
        (script,) = shlex.split(match[1]) if match else [""]
    except ValueError:
        return ""
    return script if script.endswith("/script.sh") else ""
