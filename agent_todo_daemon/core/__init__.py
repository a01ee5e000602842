"""Rules only. Nothing here touches a file, the clock or the network."""
