"""The end of a repair: accepted, and what it wrote stays; or rejected, and that is taken back."""

from olera_scrapy.errors import InputError
from olera_scrapy.harvest.rulebook import Rulebook, SiteRule, database_text, fingerprint, stored_rule
from olera_scrapy.store.repository import Repository
from olera_scrapy.store.sites import SiteMemory


def stamp_of(site: SiteRule) -> str:
    """It names both rules, so that a later run can tell what has become of the repair."""
    return f"{fingerprint(site.rule)}>{fingerprint(site.current)}"


def keep_written(site: str, repository: Repository) -> None:
    repository.keep_written(site)
    SiteMemory(repository.database, site).end_review(accepted=True)


def reject(rulebook: Rulebook, found: SiteRule, site: str, repository: Repository | None) -> int:
    """Gives the number of listings taken back. Raises OSError if the folder cannot be written."""
    memory = SiteMemory(repository.database, site) if repository else None
    if memory and memory.is_being_crawled():
        raise InputError(f"A crawl of {site} is running, and would go on using the repair. Stop it first.")
    # If this is cut short after the repair is gone, the next crawl takes the listings back.
    rulebook.remove_repair(found.name)
    if memory and memory.rule():
        memory.keep_rule(None if found.name else database_text(SiteRule("", found.rule)))
    return _take_back(site, repository) if repository else 0


def settle_lapsed(found: SiteRule | None, site: str, repository: Repository) -> str:
    """Before a crawl joins a pass: deal with what a repair wrote that is no longer there. Gives a note."""
    stamp, memory = repository.pending_repair(site), SiteMemory(repository.database, site)
    if stamp is None or memory.is_being_crawled():
        return ""
    found = stored_rule(site, found, memory)
    if found and found.is_repaired:
        return ""
    original, _, repair = stamp.partition(">")
    # It was moved over the rule by hand, or accepted with another database at hand.
    if (
        found
        and (now := fingerprint(found.rule)) != original
        and (now == repair or found.rule.origin == "repaired")
    ):
        keep_written(site, repository)
        return ""
    taken = _take_back(site, repository)
    return (
        f"The rule's repair is gone and was not accepted, so what it wrote is taken back: {taken:,} listings."
    )


def _take_back(site: str, repository: Repository) -> int:
    # The pages that the repair read are done in the ledger, and an open pass would not ask them again.
    written = repository.pending_repair(site) is not None
    SiteMemory(repository.database, site).end_review(accepted=False, restart=written)
    return repository.take_back(site)
