"""The planner, under the name that programs already import it by."""

from olera_scrapy.planner import Planner, Query, Step

__all__ = ["Planner", "Query", "Step"]
