"""Which result page to fetch next, so that a site is emptied in the fewest requests."""

from olera_scrapy.planner.planner import Planner
from olera_scrapy.planner.steps import Query, Step

__all__ = ["Planner", "Query", "Step"]
