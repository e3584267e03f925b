"""What the browsed pages of a pass add up to: whether they are the whole stock."""

from collections import defaultdict
from dataclasses import dataclass, field

from olera_scrapy.harvest.context import Context
from olera_scrapy.sources.browse.links import Promise
from olera_scrapy.sources.browse.plan import NAMED, Plan
from olera_scrapy.sources.browse.visitor import RECHECK, Note
from olera_scrapy.store.ledger import Entry, Result


@dataclass
class _Chain:
    """The pages of one list."""

    total: int | None = None
    has_ended: bool = False
    digests: set[int] = field(default_factory=set)


class Tally:
    def __init__(self, context: Context, plan: Plan) -> None:
        self._context, self._plan = context, plan
        self._chains: dict[str, _Chain] = defaultdict(_Chain)
        self._mapped: dict[str, int] = {}
        """How many records each sitemap names."""
        self._linked = self._read = self._blank = self._most_counted = 0
        self._is_beyond_lists = False
        """A record was found that the plan's lists do not have."""
        self._has_gap = self._has_map_gap = self._has_unlinked = False

    def saw_record(self, entry: Entry, result: Result) -> None:
        self._read += len(result.listings)
        self._blank += entry.form != RECHECK and result.outcome == "no-results"
        self._has_gap |= result.outcome == "error"
        self._has_gap |= entry.form == RECHECK and bool(result.listings)

    def saw_list(self, entry: Entry, result: Result, note: Note, has_new: bool, *, pays: bool) -> bool:
        """Returns whether the list goes on."""
        url = entry.url or ""
        self._read += len(result.listings)
        self._linked += note.fresh
        self._most_counted = max(self._most_counted, (note.links and result.total) or 0)
        self._has_unlinked |= has_new and not note.links
        self._is_beyond_lists |= url not in self._plan.lists and bool(
            note.fresh or (has_new and not note.links)
        )
        if note.kind == "sitemap":
            self._mapped[url] = note.links
        elif (note.promise == Promise.SITEMAP and note.kind != "feed") or (
            result.outcome == "error" and pays
        ):
            self._has_map_gap |= url not in self._plan.lists
        if url not in self._plan.lists and not (result.more or url in self._chains):
            return False
        chain, digest = self._chains[url], hash((note.digest, frozenset(result.listings)))
        chain.total = result.total if entry.number == 1 else chain.total
        if (note.links or result.listings) and digest in chain.digests:
            self._context.note(f"The pages of {url} go round in a circle, from page {entry.number:,} on.")
            return False
        chain.digests.add(digest)
        is_dead = note.kind == "dead" and chain.total is None
        chain.has_ended = not result.more and result.outcome != "error" and not is_dead
        return result.more

    def counts_more(self, result: Result, note: Note) -> bool:
        """Whether a list says that it has more records than the sitemaps and lists have named, as if they lag."""
        return bool(self._mapped and note.links and result.more) and (result.total or 0) > self._linked

    @property
    def _total(self) -> int | None:
        """What the one list that promises to be whole says that it holds."""
        lists = self._plan.lists
        return self._chains[lists[0]].total if self._plan.whole and len(lists) == 1 else None

    def coverage(self) -> float | None:
        total = self._total or sum(self._mapped.values()) - self._blank
        return min(1.0, self._read / total) if total > 0 and self._context.job.pass_number == 1 else None

    def is_whole(self, met: int, *, untried: bool) -> bool:
        """`met` listings were seen, or known to be unchanged. `untried` patterns of a sitemap may hold more."""
        context, total = self._context, self._total
        if harmful := context.outcome.counts["browse/harmful"]:
            context.note(
                f"{harmful:,} links among the {context.domain.plural} look like commands, and were left."
            )
        if total is not None and total > met:
            context.note(f"The site counts {total - met:,} more than could be read on its pages.")
            return False
        if self._has_gap or harmful or context.ledger.failures():
            return False
        is_mapped = sum(self._mapped.values()) >= max(self._linked, self._most_counted, 1)
        if is_mapped and not (self._has_map_gap or self._has_unlinked or untried):
            return True
        # A total that is far too low has counted something else.
        is_promised = self._plan.whole == NAMED or (total is not None and met <= 1.05 * total)
        have_ended = all(self._chains[url].has_ended for url in self._plan.lists)
        return is_promised and have_ended and not self._is_beyond_lists
