"""Arguments in, one use case, text or JSON out."""
