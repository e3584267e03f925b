"""How a site's harvest went, and why it stopped."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING

from olera_scrapy.harvest.forecast import Forecast

if TYPE_CHECKING:
    from olera_scrapy.store.reports import SiteReport
    from olera_scrapy.wrapper import Way

NAMED_FAILURES = 5


class Reason(StrEnum):
    COMPLETE = "complete"
    SATURATED = "saturated"
    NO_MORE_QUERIES = "no_more_queries"
    EXHAUSTED = "exhausted"
    ANSWERED = "answered"
    COVERED = "covered"
    INCOMPLETE = "incomplete"
    BUDGET = "budget"
    INTERRUPTED = "interrupted"
    UNREACHABLE = "unreachable"
    ROBOTS = "robots"
    BLOCKED = "blocked"
    LOGIN = "login"
    NO_FORM = "no_form"
    NO_RECORDS = "no_records"
    DRIFT = "drift"
    ERROR = "error"


EXPLAINED = {
    Reason.COMPLETE: "Complete: the site has listed its whole stock.",
    Reason.SATURATED: "Saturated: further queries bring next to nothing new.",
    Reason.NO_MORE_QUERIES: "Every known value has been asked. More can be given with --values.",
    Reason.EXHAUSTED: "Every page that could be found has been read. Nothing proves that to be the whole stock.",
    Reason.ANSWERED: "Answered: each wanted book is found, or is not stocked.",
    Reason.COVERED: "Covered: the share of the stock that was asked for is reached, by estimate.",
    Reason.INCOMPLETE: "Incomplete: some pages failed. The next run tries them again.",
    Reason.BUDGET: "The request budget is spent. The next run resumes.",
    Reason.INTERRUPTED: "Interrupted. The next run resumes.",
}
"""The normal ends. Any other reason is a failure, and comes with a message of its own."""


class Stop(Exception):
    """Ends the harvest of one site."""

    def __init__(self, reason: Reason, message: str = "") -> None:
        super().__init__(message or EXPLAINED[reason])
        self.reason = reason


@dataclass
class Outcome:
    """A live view of one site's harvest in this run."""

    site: str
    counts: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    """What the user should know: a learned rule, a repair, a form that is not used."""
    way: "Way | None" = None
    """The way in that was taken."""
    wanted_hosts: list[str] = field(default_factory=list)
    """Hosts that a page wanted scripts or data from, and that are not allowed."""
    diff: str = ""
    """What the last repair changed."""
    repair: str = ""
    """The stamp of the repair that is in use and not accepted, so that what it writes can be taken back."""
    activity: str = ""
    """What the harvest is waiting for, such as "learning a rule"."""
    coverage: float | None = None
    reason: Reason | None = None
    message: str = ""
    plural: str = "records"
    account: "SiteReport | None" = None
    """That of the whole pass, once this run has ended."""
    forecast: Forecast = field(default_factory=Forecast)

    @property
    def failed(self) -> bool:
        return self.reason is not None and self.reason not in EXPLAINED

    @property
    def is_clean(self) -> bool:
        return self.account is not None and replace(self.account, stop_reason=self.reason).is_clean


def valid_share(counts: Mapping[str, int]) -> float | None:
    """The crawler paper's measure: the share of result pages that held records."""
    return counts.get("pages/valid", 0) / counts["pages"] if counts.get("pages") else None


def printable(text: str) -> str:
    """Text from a page, with nothing that could steer a terminal or forge a log line."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def summary(outcome: Outcome) -> str:
    counts, share = outcome.counts, valid_share(outcome.counts)
    valid = "" if share is None else f", {share:.1%} valid"
    rows = [
        ("Forms", f"{counts['forms/found']:,} found, {counts['forms/filled']:,} filled"),
        ("Queries", f"{counts['queries']:,}"),
        ("Pages", f"{counts['pages']:,}{valid}"),
        ("Requests", f"{counts['requests']:,}"),
        (f"New {outcome.plural}", f"{counts['books/new']:,}"),
        ("New listings", f"{counts['listings/new']:,}"),
        ("Duplicates", f"{counts['listings/duplicate']:,}"),
    ]
    occasional = {
        "details": "Detail pages",
        "spared": "Spared",
        "pages/not_modified": "Not modified",
        "listings/changed": "Changed",
        "listings/gone": "Gone",
        "listings/out_of_stock": "Out of stock",
        "listings/unusable": "Unusable",
        "listings/other": f"No {outcome.plural}",
        "fallbacks": "Loose fits",
        "retries": "Retries",
        "pages/error": "Error pages",
        "controls": "Controls",
        "pages/failed": "Failed pages",
        "refused/offsite": "Off-site",
        "refused/robots": "Forbidden",
        "refused/limit": "Past a limit",
    }
    rows += [(label, f"{counts[key]:,}") for key, label in occasional.items() if counts[key]]
    if outcome.coverage is not None:
        rows.append(("Coverage", f"{outcome.coverage:.1%} (estimated)"))
    if not counts["pages"] and not counts["details"]:
        rows = [row for row in rows if row[0] in ("Forms", "Requests")]
    if "wanted/found" in counts:
        results = (f"{counts[f'wanted/{name}']:,} {name}" for name in ("found", "not_stocked", "failed"))
        rows.append(("Wanted", ", ".join(results).replace("_", " ")))
    if way := outcome.way:
        unused = () if way.kind == "search" else ("Forms",) if counts["queries"] else ("Forms", "Queries")
        rows = [("Source", printable(str(way))), *(row for row in rows if row[0] not in unused)]
    rows += [("Note", printable(note)) for note in outcome.notes]
    if account := outcome.account:
        rows += [("Failed", printable(failure)) for failure in account.failures[:NAMED_FAILURES]]
        if (more := len(account.failures) - NAMED_FAILURES) > 0:
            rows.append(("Failed", f"{more:,} more pages, which `olera report` lists."))
        rows += [("Warning", printable(finding)) for finding in account.findings]
    rows.append(("Verdict", "Clean" if outcome.is_clean else "Not clean"))
    rows.append(("Stopped", printable(outcome.message)))
    diff = [f"    {printable(line)}" for line in outcome.diff.splitlines()]
    return "\n".join([outcome.site, *diff, *(f"  {label:<13} {text}" for label, text in rows)])
