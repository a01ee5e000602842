"""All that this project knows about OpenClaw."""

# The generations. OLD reads HEARTBEAT.md; NEW, from 2026.8 on, does not.
OLD = "old"
NEW = "new"

# What decides where OpenClaw's files are. OPENCLAW_CONFIG is agent-todo's own name for the config.
PATH_VARIABLES = (
    "OPENCLAW_CONFIG",
    "OPENCLAW_CONFIG_PATH",
    "OPENCLAW_HOME",
    "OPENCLAW_STATE_DIR",
    "OPENCLAW_WORKSPACE_DIR",
)
LOCATION_VARIABLES = (*PATH_VARIABLES, "OPENCLAW_PROFILE", "OPENCLAW_INCLUDE_ROOTS")


def plain_id(name: str) -> str:
    """Return an agent's id as OpenClaw spells it, or "" if nothing of it is left."""
    import re

    name = name.strip().lower()
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", name):
        return name
    return re.sub(r"[^a-z0-9_-]+", "-", name).strip("-")[:64]
