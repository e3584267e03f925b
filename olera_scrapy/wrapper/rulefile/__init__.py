"""The TOML of a rule file."""
