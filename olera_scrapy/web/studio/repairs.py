"""A repair under review: what it reads beside what the rule did, and accepting or rejecting it."""

from collections.abc import Sequence
from typing import Any

from starlette.exceptions import HTTPException

from olera_scrapy.domain import Record
from olera_scrapy.domain.text import as_list
from olera_scrapy.errors import RuleError
from olera_scrapy.harvest import review
from olera_scrapy.harvest.rulebook import Rulebook, SiteRule, stored_rule
from olera_scrapy.site import site_of
from olera_scrapy.store.repository import Repository
from olera_scrapy.store.sites import SiteMemory
from olera_scrapy.web.studio.drafts import Draft
from olera_scrapy.web.workspace import Workspace
from olera_scrapy.wrapper import RecordExtractor

_RECORDS_SHOWN = 4


def site_name(site: SiteRule) -> str:
    return site_of(site.rule.start or "") or ""


def earlier_records(site: SiteRule, repository: Repository | None) -> list[Record]:
    """Some of those that the rule stored before its repair."""
    memory = SiteMemory(repository.database, site_name(site)) if repository else None
    return memory.records_before_repair()[:_RECORDS_SHOWN] if memory else []


def check_waiting(workspace: Workspace, waiting: SiteRule) -> None:
    """It may have been accepted, rejected, replaced or deleted since its tab was opened."""
    rulebook, repository = Rulebook(workspace.rules), workspace.repository()
    found = rulebook.load(waiting.name) if waiting.name in rulebook.names() else None
    if repository:
        found = stored_rule(site_name(waiting), found, SiteMemory(repository.database, site_name(waiting)))
    if not (found and found.repair and review.stamp_of(found) == review.stamp_of(waiting)):
        raise HTTPException(
            410,
            "This repair waits no longer: it was accepted, rejected, replaced or deleted since you opened it. "
            "Open the rule again from the studio's first page.",
        )


def reject(workspace: Workspace, draft: Draft) -> str:
    """Gives what was done, in words."""
    if not (waiting := draft.waiting):
        raise HTTPException(410, "No repair waits, so there is nothing to reject.")
    check_waiting(workspace, waiting)
    repository = workspace.repository()
    try:
        taken = review.reject(Rulebook(workspace.rules), waiting, site_name(waiting), repository)
    except OSError as error:
        raise RuleError(f"Cannot write to {workspace.rules}: {error.strerror}. Make it writable.") from None
    draft.go_back_to(waiting.rule)
    undone = (
        f"{taken:,} listings that it had changed or added are taken back."
        if repository
        else "The next crawl takes back what it wrote."
    )
    return f"The repair is rejected. {undone} A crawl would find it again, so teach the rule anew."


def comparison(draft: Draft) -> list[dict[str, Any]]:
    """For each part that the repair changes, its fields, the lost ones first, and records before and after."""
    if not draft.waiting:
        return []
    old, parts = draft.waiting.rule, []
    for name, before in (("results", old.results), ("detail", old.detail)):
        part = draft.parts[name]
        if before == part.whole or not (before or part.whole.fields):
            continue
        pages = [it.page for it in part.pages]
        after = [record for page in pages for record in part.whole.extract(page)]
        earlier = (name == "results" and draft.earlier) or [
            record for page in pages for record in (before.extract(page) if before else ())
        ]
        names = dict.fromkeys((*(before.fields if before else ()), *part.whole.fields))
        fields = [_field(it, before, part.whole, after, bool(pages)) for it in names]
        # A reader of offers has all their fields, also those that the site never showed.
        fields = [it for it in fields if it["before"] or it["after"]]
        order = ("lost", "fewer", "new", "kept")
        fields.sort(key=lambda it: order.index(it["change"]))
        parts.append(
            {
                "part": name,
                "fields": fields,
                "hasPages": bool(pages),
                "before": _some(earlier),
                "after": _some(after),
            }
        )
    return parts


def _field(
    name: str, old: RecordExtractor | None, new: RecordExtractor, records: Sequence[Record], has_pages: bool
) -> dict[str, Any]:
    before, after = _fill(name, old), _fill(name, new)
    if has_pages:
        after = sum(name in it for it in records) / max(1, len(records))
    change = "new" if not before else "lost" if not after else "fewer" if after < 0.7 * before else "kept"
    return {"name": name, "change": change, "before": before or 0, "after": after or 0}


def _fill(name: str, extractor: RecordExtractor | None) -> float | None:
    """In what share of the records the field was when the rule was made."""
    if not extractor or name not in extractor.fields:
        return None
    return extractor.profiles[name].fill if name in extractor.profiles else 1


def _some(records: Sequence[Record]) -> list[dict[str, list[str]]]:
    return [
        {name: [it[:200] for it in as_list(value)] for name, value in record.items()}
        for record in records[:_RECORDS_SHOWN]
    ]
