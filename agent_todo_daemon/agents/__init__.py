"""Who the agents are, and what the daemon knows of them."""
