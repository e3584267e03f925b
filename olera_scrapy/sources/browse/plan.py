"""How one site is browsed, as its rule file keeps it."""

from dataclasses import dataclass

from olera_scrapy.site import same_site
from olera_scrapy.wrapper import Way

NAMED, COUNTED = "named", "counted"


@dataclass(frozen=True)
class Plan:
    lists: tuple[str, ...]
    """Pages that are read to their ends, whatever they bring."""
    sitemaps: tuple[str, ...]
    """Feeds too."""
    records: tuple[str, ...]
    """The patterns of the records' addresses."""
    whole: str = ""
    """Whether the lists hold everything: as they are NAMED so, or if the total that they have COUNTED is met."""

    def way(self, why: str) -> Way:
        settings = {"lists": [*self.lists], "sitemaps": [*self.sitemaps], "records": [*self.records]}
        kept = {key: value for key, value in {**settings, "whole": self.whole}.items() if value}
        return Way("browse", (*self.lists, *self.sitemaps)[0], why, kept)

    @classmethod
    def of(cls, way: Way, start: str) -> "Plan":
        """Raises RuleError if the settings are wrong."""
        table = way.table("lists sitemaps records whole")
        lists, sitemaps, records = (table.texts(key) for key in ("lists", "sitemaps", "records"))
        for key, urls in (("lists", lists), ("sitemaps", sitemaps), ("url", (way.url or start,))):
            if not all(same_site(start, url) for url in urls):
                table.fail(key, f"leaves the site. Give whole addresses like {start}")
        if not all(pattern.startswith("/") for pattern in records):
            table.fail(
                "records", 'must be patterns that begin with a slash, like "/books/*.html". Correct it'
            )
        lists = lists or (() if sitemaps else (way.url or start,))
        return cls(lists, sitemaps, records, table.choice("whole", (NAMED, COUNTED), ""))
