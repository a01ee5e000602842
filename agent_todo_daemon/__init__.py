"""A durable task queue and daemon for OpenClaw agents."""

__version__ = "0.1.0"
