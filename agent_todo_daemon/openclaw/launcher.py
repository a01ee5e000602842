"""Being run through one of the skill's scripts, which stand in for those of agent-todo 1.2.1."""

from __future__ import annotations

import os

LAUNCHER_VARIABLE = "AGENT_TODO_LAUNCHER"
SKILLS_FOLDER = "skills"

_SHARED_SKILL_HOMES = (".openclaw", ".clawdbot", ".agents")


def launching_skill() -> str:
    """Return the folder of the skill whose script started this process, or ""."""
    script = os.environ.get(LAUNCHER_VARIABLE)
    if not script:
        return ""
    # A script may be a link from a folder on the PATH. A linked skill belongs where its link is.
    folder = os.path.dirname(
        os.path.realpath(script) if os.path.islink(script) else os.path.abspath(script)
    )
    return os.path.dirname(folder) if os.path.basename(folder) == "hooks" else folder


def workspace_of_skill() -> str:
    """Return the workspace that the launching skill lies in. A shared skill lies in none."""
    home, skills = os.path.split(os.path.dirname(launching_skill()))
    is_shared = os.path.basename(home).partition("-")[0] in _SHARED_SKILL_HOMES or (
        os.path.exists(os.path.join(home, "openclaw.json"))
    )
    return home if skills == SKILLS_FOLDER and not is_shared else ""
