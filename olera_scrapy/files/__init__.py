"""CSV, TSV, JSON Lines and xlsx: reading them as people really save them, and writing them."""

from olera_scrapy.files.listings import read_listings
from olera_scrapy.files.values import read_values

__all__ = ["read_listings", "read_values"]
