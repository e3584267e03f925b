"""Reading CSV, TSV, JSON Lines and xlsx as people really save them."""

from olera_scrapy.store.files.listings import read_listings
from olera_scrapy.store.files.values import read_values

__all__ = ["read_listings", "read_values"]
