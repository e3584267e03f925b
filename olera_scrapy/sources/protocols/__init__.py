"""The protocols of libraries: OPDS, SRU and OAI-PMH."""
