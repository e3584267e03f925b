"""The ways into a catalogue. Each is a `harvest.source.Source`."""
