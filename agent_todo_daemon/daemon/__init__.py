"""The long-running process, and its installation as a service."""
