"""The daemon's connections to other services. Each is imported only when it is set up."""
