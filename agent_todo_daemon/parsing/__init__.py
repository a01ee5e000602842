"""Text to values: times, promises, schedules and steps. Nothing here reads a file or a clock."""
