"""Rules in the making, each with its history. They live in memory until they are saved."""

from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import replace
from secrets import token_urlsafe
from threading import Lock
from urllib.parse import urljoin

from starlette.exceptions import HTTPException

from olera_scrapy.discovery.profiles import profiled
from olera_scrapy.domain import Domain
from olera_scrapy.harvest.fetch import Fetcher
from olera_scrapy.harvest.rulebook import name_for
from olera_scrapy.site import site_of
from olera_scrapy.web.studio.parts import RulePart
from olera_scrapy.wrapper import Extractor, LearnedExtractor, Rule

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
        self.repair_waits = False
        self.fetcher = Fetcher()
        self.lock = Lock()
        self.version = 0
        self._history = [_parts(base)]
        self._position = 0

    @property
    def parts(self) -> Mapping[str, RulePart]:
        return self._history[self._position]

    @property
    def has_changes(self) -> bool:
        saved = _parts(self.base)
        return not all(part.reads_as(saved[name]) for name, part in self.parts.items())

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
        self.name, self.base, self.file_text, self.repair_waits = name, rule, file_text, False
        saved = _parts(rule)
        self._history[self._position] = {
            key: part.holding(saved[key].whole) for key, part in self.parts.items()
        }

    def rule(self) -> Rule:
        results = self._finished("results") or Extractor(())
        rule = replace(self.base, results=results, detail=self._finished("detail"))
        if rule == self.base:
            return rule
        urls = (each.page.url for part in self.parts.values() for each in part.pages)
        start = next((urljoin(url, "/") for url in urls if site_of(url)), None)
        return replace(rule, origin="taught", start=rule.start or start)

    def _finished(self, name: str) -> LearnedExtractor | None:
        """A changed part gets new profiles, by which a crawl notices drift."""
        part, before = self.parts[name], _parts(self.base)[name]
        if not part.extractor.templates and not part.paths:
            return None
        if part.reads_as(before):
            return before.whole
        return profiled(part.whole, [each.page for each in part.training])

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
