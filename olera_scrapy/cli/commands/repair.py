"""`olera repair`"""

from typing import TYPE_CHECKING, Annotated

import typer

from olera_scrapy.cli import options
from olera_scrapy.errors import InputError, LearnError, RuleError

if TYPE_CHECKING:
    from olera_scrapy.cli.inspection import Inspection
    from olera_scrapy.page import Page

SAMPLED = 6


def command(
    site: options.Site,
    pages: options.SamplePages = None,
    accept: Annotated[
        bool,
        typer.Option("--accept", help="Make the waiting repair, or a rule in the database, the rule file."),
    ] = False,
    reject: Annotated[
        bool, typer.Option("--reject", help="Remove the waiting repair, and take back what it has stored.")
    ] = False,
    detail: options.DetailPages = False,
    db: options.Db = options.DEFAULT_DB,
    rules: options.Rules = options.DEFAULT_RULES,
    set_: options.Settings = None,
) -> None:
    """Mend a rule whose site has changed, and show the change.

    The repair is kept beside the rule, as SITE.repair.toml, and crawls use it until you accept or reject it.
    """
    from olera_scrapy.cli.inspection import examine

    if accept and reject:
        raise InputError("--accept and --reject contradict each other. Give one of them.")
    with examine(site, rules, db) as inspection:
        try:
            if accept:
                _accept(inspection, site)
            elif reject:
                _reject(inspection, site, db)
            else:
                _repair(
                    inspection,
                    site,
                    inspection.pages(pages or (), options.parse_settings(set_), detail, SAMPLED),
                )
        except OSError as error:
            raise RuleError(f"Cannot write to {rules}: {error}. Give --rules a folder of your own.") from None


def _accept(inspection: "Inspection", name: str) -> None:
    from olera_scrapy.harvest.review import keep_written
    from olera_scrapy.harvest.rulebook import name_for

    site = inspection.site
    if not site.name:
        path = inspection.rulebook.save(name_for(inspection.host), site.current)
        print(f"The rule from the database is now {path}")
    elif site.repair:
        path = inspection.rulebook.accept(site)
        print(f"Accepted: {path}. The rule that it replaces is kept as {path}.bak")
    else:
        raise InputError(f"{name} has no repair that waits. Make one with: olera repair {name}")
    if inspection.repository:
        keep_written(inspection.host, inspection.repository)


def _reject(inspection: "Inspection", name: str, db: str) -> None:
    from olera_scrapy.harvest.review import reject

    site, repository = inspection.site, inspection.repository
    if not site.repair and not (repository and repository.pending_repair(inspection.host)):
        raise InputError(f"{name} has no repair that waits, so there is nothing to reject.")
    taken = reject(inspection.rulebook, site, inspection.host, repository)
    if repository:
        print(f"Rejected. {taken:,} listings that the repair had changed or added are taken back.")
    else:
        print(
            f"Rejected. There is no database {db}: the next crawl takes back what the repair wrote to its own."
        )
    print("A crawl would find the same repair again, so first teach the rule anew with `olera learn`.")


def _repair(inspection: "Inspection", name: str, sample: "dict[str, list[Page]]") -> None:
    from dataclasses import replace

    from olera_scrapy.discovery.proof import prove
    from olera_scrapy.discovery.repair import diff
    from olera_scrapy.harvest.outcome import printable
    from olera_scrapy.harvest.rulebook import database_text

    site, rule, faded, proofs = inspection.site, inspection.site.current, [], []
    for part, pages in sample.items():
        found = inspection.findings(part, pages)
        faded += found.faded
        if not found.drifted:
            continue
        try:
            repair = prove(
                getattr(rule, part), found.drifted, found.readable, inspection.domain, inspection.stored
            )
        except LearnError as error:
            raise LearnError(
                f"Cannot repair the rule: {printable(error.cause)}.",
                "Give more pages, or teach the rule again with `olera learn --field NAME=VALUE`.",
            ) from None
        if repair.adds and repair.lost:
            print(
                printable(
                    f"On pages of the second kind, the new rule does not read: {', '.join(repair.lost)}"
                )
            )
        proofs.append(f"The new rule for {part} was tested on {repair.evidence}.")
        rule = replace(rule, origin="repaired")
        rule = (
            replace(rule, detail=repair.extractor)
            if part == "detail"
            else replace(rule, results=repair.extractor)
        )
    if rule is site.rule:
        if faded:
            raise LearnError(
                f"Cannot repair the rule: {printable('; '.join(faded))}, and nothing on the pages looks like it.",
                "If they do show it, teach it with `olera learn --improve --field NAME=VALUE`.",
            )
        print(f"{name}: the rule fits, and needs no repair.")
        return
    print(*map(printable, diff(site.rule, rule).splitlines()), *proofs, sep="\n")
    if site.name:
        where = str(inspection.rulebook.save_repair(site, rule))
    else:
        assert inspection.memory
        inspection.memory.keep_rule(database_text(replace(site, repair=rule)))
        where = "the repair, which is kept in the database,"
    print(f"Crawls use {where} from now on. Next: olera repair {name} --accept, or --reject")
