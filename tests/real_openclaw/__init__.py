"""Tests against real OpenClaw gateways. `make test-openclaw` installs and runs them."""
