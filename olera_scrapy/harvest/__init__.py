"""Emptying one site: query planning, rules without an example, drift and repair."""
