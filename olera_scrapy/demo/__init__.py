"""Three small bookshops on 127.0.0.1."""
