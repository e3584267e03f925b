"""Whether two listings are the same book, and which of their values to believe."""

from olera_scrapy.integrate.books import same_book

__all__ = ["same_book"]
