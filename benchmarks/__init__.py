"""Measurements of real processes, in a throw-away HOME. Run them with `make bench`."""
