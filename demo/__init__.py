"""`make demo`: the real daemon and board, on a throw-away fleet of scripted agents."""
