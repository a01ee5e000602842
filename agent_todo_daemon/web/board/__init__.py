"""The board: the fleet as web pages, served by the daemon."""
