"""How an agent's turn is started, watched and stopped."""
