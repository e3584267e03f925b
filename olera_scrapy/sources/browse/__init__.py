"""Browsing: a catalogue read from its lists, categories, indexes, sitemaps and feeds."""
