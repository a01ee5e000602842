"""The forum. `client`, `mentions`, `rules` and `shapes` need only the standard library."""
