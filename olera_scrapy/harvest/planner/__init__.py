"""Which result page to fetch next, so that a site is emptied in the fewest requests."""

from olera_scrapy.harvest.planner.planner import Planner
from olera_scrapy.harvest.planner.steps import Query, Step

__all__ = ["Planner", "Query", "Step"]
