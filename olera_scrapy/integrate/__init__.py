"""Whether two listings are the same thing, and which of their values to believe."""
