"""The HTTP API: every route of agent-forum 1.0.4, search, and a wait for mentions."""
