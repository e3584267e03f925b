"""Rules in the making, each with its history. They live in memory until they are saved."""

from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import replace
from secrets import token_urlsafe
from threading import Lock
from urllib.parse import urljoin

from starlette.exceptions import HTTPException

from olera_scrapy.discovery.profiles import profiled
from olera_scrapy.domain import Domain, Record
from olera_scrapy.harvest.fetch import Fetcher
from olera_scrapy.harvest.rulebook import SiteRule, name_for
from olera_scrapy.site import site_of
from olera_scrapy.web.studio.parts import RulePart
from olera_scrapy.wrapper import Extractor, RecordExtractor, Rule

MOST_DRAFTS = 50
MOST_STEPS = 200


def _parts(rule: Rule) -> dict[str, RulePart]:
    return {
        "results": RulePart().holding(rule.results),
        "detail": RulePart().holding(rule.detail or Extractor(())),
    }


class Draft:
    """`base` is the rule as it was opened or last saved. Its form hints and its domain are carried along."""

    def __init__(self, base: Rule, domain: Domain) -> None:
        self.id = token_urlsafe(9)
        self.base, self.domain = base, domain
        self.name = ""
        self.file_text: str | None = None
        """What the rule's file held when it was last read or written."""
        self.waiting: SiteRule | None = None
        """The rule and its repair, while that is under review."""
        self.earlier: list[Record] = []
        """Records that the rule stored before that repair."""
        self.fetcher = Fetcher()
        self.lock = Lock()
        self.version = 0
        self._saved = _parts(base)
        self._history = [self._saved]
        self._position = 0

    @property
    def parts(self) -> Mapping[str, RulePart]:
        return self._history[self._position]

    @property
    def has_changes(self) -> bool:
        return not all(part.reads_as(self._saved[name]) for name, part in self.parts.items())

    def change(self, name: str, part: RulePart, *, undoable: bool = True) -> None:
        kept = self._history[: self._position + undoable][-MOST_STEPS:]
        self._history = [*kept, {**self.parts, name: part}]
        self._position = len(kept)
        self.version += 1

    def can_move(self, steps: int) -> bool:
        return 0 <= self._position + steps < len(self._history)

    def move(self, steps: int) -> None:
        """Undo with -1, redo with 1."""
        if self.can_move(steps):
            self._position += steps
            self.version += 1

    def settle(self, name: str, rule: Rule, file_text: str) -> None:
        """Note that the rule is saved."""
        self.name, self.base, self.file_text, self.waiting = name, rule, file_text, None
        self._saved = dict(self.parts)

    def go_back_to(self, rule: Rule) -> None:
        """Hold this rule in place of its repair, to which no undo leads back."""
        self.base, self.waiting, self._saved = rule, None, _parts(rule)
        parts = {key: it.holding(self._saved[key].whole).reopened() for key, it in self.parts.items()}
        self._history, self._position = [parts], 0
        self.version += 1

    def rule(self) -> Rule:
        if not self.has_changes:
            return self.base
        results, detail = self._finished("results"), self._finished("detail")
        # With no list to read, a crawl browses to each record's own page, and reads that as its result.
        results, detail = (results, detail) if results else (detail, None)
        urls = (each.page.url for part in self.parts.values() for each in part.pages)
        start = self.base.start or next((urljoin(url, "/") for url in urls if site_of(url)), None)
        return replace(
            self.base, results=results or Extractor(()), detail=detail, origin="taught", start=start
        )

    def _finished(self, name: str) -> RecordExtractor | None:
        """A changed part gets new profiles, by which a crawl notices drift."""
        part = self.parts[name]
        if part.is_empty:
            return None
        if part.reads_as(self._saved[name]):
            is_alone = self._saved["results"].is_empty
            return self.base.results if name == "results" or is_alone else self.base.detail
        return profiled(part.whole, part.bench.pages)

    def why_not_saved(self) -> str:
        """Or "", if it can be."""
        if all(part.is_empty for part in self.parts.values()):
            return "There is no rule yet. Enclose a record and name a column."
        for name, part in self.parts.items():
            kind = name.removesuffix("s")
            if not (part.is_empty or part.extractor.fields or part.paths):
                return f"The rule reads nothing from {kind} pages. Enclose a record and name a column."
            lists = (it for it in part.extractor.templates if not it.single)
            if not part.reads_as(self._saved[name]) and not all(it.fields for it in lists):
                return "A template has no named column, so its records would be lost. Name one, or remove it."
        return ""

    def proposed_name(self, rule: Rule) -> str:
        site = site_of(rule.start or "")
        return self.name or (name_for(site) if site else "")


class Drafts:
    """The drafts that were used last."""

    def __init__(self) -> None:
        self._drafts: OrderedDict[str, Draft] = OrderedDict()
        self._lock = Lock()

    def add(self, draft: Draft) -> None:
        with self._lock:
            self._drafts[draft.id] = draft
            if len(self._drafts) > MOST_DRAFTS:
                # Rather one with which no work is lost.
                idle = (key for key, old in self._drafts.items() if not old.has_changes and old is not draft)
                del self._drafts[next(idle, next(iter(self._drafts)))]

    def get(self, draft_id: str) -> Draft:
        with self._lock:
            if draft_id not in self._drafts:
                raise HTTPException(
                    404,
                    f"This draft is gone: the studio keeps the last {MOST_DRAFTS}, and only while it runs. "
                    "Open the rule or its pages again.",
                )
            self._drafts.move_to_end(draft_id)
            return self._drafts[draft_id]

    def unsaved(self) -> list[Draft]:
        """Those with changes that would be lost, the latest first."""
        with self._lock:
            drafts = list(reversed(self._drafts.values()))
        return [draft for draft in drafts if draft.has_changes]
