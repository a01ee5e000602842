"""What is served to browsers. Only the `forum` package and templates know about the forum."""
