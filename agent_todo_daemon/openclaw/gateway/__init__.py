"""Calls to OpenClaw's gateway: over its socket, or else through the `openclaw` program."""
