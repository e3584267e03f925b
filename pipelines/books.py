"""The book pipelines, in the order in which spiders/settings.py runs them.

To change one, give it a `process_item(self, item)` that edits the item or raises DropItem, and then
returns `super().process_item(item)`.
"""

from olera_scrapy.crawler import DeduplicationPipeline, FeedbackPipeline, IntegrationPipeline


class BookDeduplication(DeduplicationPipeline):
    """Drops a listing that an earlier query of this run has brought."""


class BookIntegration(IntegrationPipeline):
    """Stores each listing, and merges it with the other shops' listings of the same edition."""


class BookFeedback(FeedbackPipeline):
    """Turns each new title, author and publisher into queries."""
