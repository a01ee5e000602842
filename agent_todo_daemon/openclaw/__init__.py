"""All that this project knows about OpenClaw."""
