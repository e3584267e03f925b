"""What the studio's controls do to a draft. The work itself is the wrapper's."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from olera_scrapy.discovery import discover
from olera_scrapy.discovery.offers import has_terms
from olera_scrapy.errors import InputError, LimitError
from olera_scrapy.page import Page
from olera_scrapy.web.studio.data_sheets import column_id, named_paths, with_rule
from olera_scrapy.web.studio.drafts import Draft
from olera_scrapy.web.studio.drill_down import drilled_by_example
from olera_scrapy.web.studio.enclosing import enclosed
from olera_scrapy.web.studio.offers import with_offers
from olera_scrapy.web.studio.parts import MOST_PAGES, Opened, RulePart, opened
from olera_scrapy.web.studio.storage import recent_pages
from olera_scrapy.web.workspace import Workspace
from olera_scrapy.wrapper import Workbench
from olera_scrapy.wrapper.offers.words import PRICE, TERMS

T = TypeVar("T")
LONGEST_NAME = 60


@dataclass(frozen=True)
class Order:
    """One request to change a draft."""

    workspace: Workspace
    draft: Draft
    given: Mapping[str, object]
    upload: bytes = b""

    def get(self, key: str, kind: type[T], default: T | None = None) -> T:
        value = self.given.get(key, default)
        if not isinstance(value, kind):
            raise InputError(f"The request needs {key!r}, as {kind.__name__}. Reload the page.")
        return value

    def several(self, key: str, kind: type[T]) -> list[T]:
        return [replace(self, given={key: each}).get(key, kind) for each in self.get(key, list, [])]

    @property
    def part_name(self) -> str:
        return "detail" if self.given.get("part") == "detail" else "results"

    @property
    def is_detail(self) -> bool:
        return self.part_name == "detail"

    @property
    def part(self) -> RulePart:
        return self.draft.parts[self.part_name]

    @property
    def page(self) -> Opened:
        return self.part.page(self.get("page", str))

    @property
    def slot(self) -> str:
        return self.get("slot", str)


def _adding(order: Order, pages: Sequence[Opened]) -> RulePart:
    return order.part.adding(pages, trial=order.given.get("use") == "trial")


def _open(order: Order, page: Page, label: str) -> Opened:
    return opened(page, label, order.draft.domain, detail=order.is_detail)


def fetch(order: Order) -> RulePart:
    urls = list(dict.fromkeys(filter(None, order.several("urls", str))))
    if not 0 < len(urls) <= MOST_PAGES:
        raise LimitError(f"Give from 1 to {MOST_PAGES} addresses, with blanks between them.")
    return _adding(order, [_open(order, order.draft.fetcher.get(url), url) for url in urls])


def file(order: Order) -> RulePart:
    page = Page(order.upload, order.draft.base.start or "")
    return _adding(order, [_open(order, page, order.get("name", str))])


def samples(order: Order) -> RulePart:
    site, shown = order.get("site", str), {each.page.html for each in order.part.pages}
    pages = [it for it in recent_pages(order.workspace, site, order.draft) if it.page.html not in shown]
    if not pages:
        raise InputError(f"{site!r} has no recent result page that is not open already. Open one by address.")
    return _adding(order, pages)


def enclose(order: Order) -> RulePart:
    page, start, end = order.page, order.get("start", int), order.get("end", int)
    if not 0 <= start < end <= len(page.page.html):
        raise InputError("That block is not on the page. Enclose another.")
    part = order.part.showing(page)
    part = replace(part, extractor=_without(part.bench, order).extractor)
    clicked = order.get("at", int) if "at" in order.given else None
    domain, single = order.draft.domain, order.is_detail or None
    return enclosed(part, page, (start, end), domain, clicked=clicked, single=single)


def _without(bench: Workbench, order: Order) -> Workbench:
    for number in sorted(set(order.several("templates", int)), reverse=True):
        bench = bench.remove_template(number)
    return bench


def find(order: Order) -> RulePart:
    pages = [each.page for each in order.part.training]
    return order.part.holding(discover(pages, order.draft.domain, single=order.is_detail or None)).reopened()


def _names(order: Order) -> dict[str, str]:
    names = order.get("names", dict)
    if not all(isinstance(it, str) and it.isprintable() and len(it) <= LONGEST_NAME for it in names.values()):
        raise InputError(f"A column's name is plain text of up to {LONGEST_NAME} characters. Shorten it.")
    return {slot: text.strip() for slot, text in names.items()}


def name(order: Order) -> RulePart:
    return replace(order.part, extractor=order.part.bench.named(_names(order)).extractor)


def name_data(order: Order) -> RulePart:
    part, names = order.part, _names(order)
    page = order.page if "page" in order.given else None
    for sheet in with_rule(page.data if page else (), part.paths):
        own = {it: names.pop(key) for it in sheet.columns if (key := column_id(sheet, it)) in names}
        if own:
            shown = page.page if page else Page("")
            paths = named_paths(
                part.paths, sheet, own, part.signatures, shown, order.draft.domain, single=order.is_detail
            )
            part = replace(part, paths=paths)
    if names:
        raise InputError("That column is not in the page's data. Reload the page.")
    return part


def drill_down(order: Order) -> RulePart:
    if fields := order.several("fields", str):
        return order.part.with_bench(drilled_by_example(order.part, order.slot, fields, order.draft.domain))
    return order.part.worked(
        lambda bench: bench.drill_down(order.slot, order.get("encoding", str, "") or None)
    )


def repeat(order: Order) -> RulePart:
    """What repeats with a price or a seller is the whole offer."""
    domain, headings = order.draft.domain, (it for sheet in order.part.bench.sheets for it in sheet.headings)
    field = domain.fields.get(next((it.name for it in headings if it.id == order.slot), ""))
    if field and field.name in (PRICE, *TERMS) and has_terms(domain):
        return with_offers(order.part, domain)
    return order.part.worked(lambda bench: bench.repeat(order.slot))


def notice(action: str, order: Order, before: RulePart) -> str:
    """What an action did that the spreadsheet does not make plain."""
    if action == "repeat" and order.part.offers == before.offers:
        if not any(len(row.get(order.slot, ())) > 1 for row in _texts(order.part)):
            return "No record on these pages has several values here. Where one has, all will be read."
    elif action == "name":
        named = _names(order)
        old, new = (
            [{k: v for k, v in row.items() if k not in named} for row in _texts(it)]
            for it in (before, order.part)
        )
        if old != new:
            return "To read this column, records had to be aligned anew, and other cells changed. Look them over."
    return ""


def _texts(part: RulePart) -> list[dict[str, list[str]]]:
    rows = (row for sheet in part.bench.sheets for row in sheet.rows)
    return [{slot: [it.text for it in cells] for slot, cells in row.cells.items()} for row in rows]


def threshold(order: Order) -> RulePart:
    bench = order.part.bench
    for number in order.several("templates", int):
        bench = bench.set_threshold(number, order.get("percent", int) / 100)
    return replace(order.part, origin="given").with_bench(bench)


ACTIONS: Mapping[str, Callable[[Order], RulePart]] = {
    "fetch": fetch,
    "file": file,
    "samples": samples,
    "learn-page": lambda order: order.part.learning(order.page),
    "close-page": lambda order: order.part.without(order.page),
    "enclose": enclose,
    "find": find,
    "remove": lambda order: order.part.worked(lambda bench: _without(bench, order)),
    "name": name,
    "name-data": name_data,
    "repeat": repeat,
    "undo-repeat": lambda order: replace(order.part, origin="given").worked(
        lambda bench: bench.undo_repeat(order.slot)
    ),
    "offers": lambda order: with_offers(order.part, order.draft.domain),
    "undo-offers": lambda order: replace(order.part, offers=None),
    "drill-down": drill_down,
    "undo-drill": lambda order: order.part.worked(lambda bench: bench.undo_drill(order.slot)),
    "roll-up": lambda order: order.part.worked(
        lambda bench: bench.roll_up(order.slot, order.get("last", str))
    ),
    "undo-roll-up": lambda order: order.part.worked(lambda bench: bench.undo_roll_up(order.slot)),
    "threshold": threshold,
}
