"""Concepts, their labels in several languages, and value normalisers. Each domain is one data file."""

from olera_scrapy.domain.model import Concept, Domain, Field, Record, load_domain

__all__ = ["Concept", "Domain", "Field", "Record", "load_domain"]
