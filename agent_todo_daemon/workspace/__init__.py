"""One agent's files: the store, its archive, the inbox and the heartbeat block."""
