"""The deployed project's item pipelines. They are yours to edit."""
