"""The deployed project's spiders and settings. They are yours to edit."""
