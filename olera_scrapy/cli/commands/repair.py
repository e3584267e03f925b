"""`olera repair`"""

from typing import TYPE_CHECKING, Annotated

import typer

from olera_scrapy.cli import options
from olera_scrapy.errors import InputError, RuleError

if TYPE_CHECKING:
    from olera_scrapy.cli.inspection import Inspection
    from olera_scrapy.page import Page


def command(
    site: options.Site,
    pages: options.SamplePages = None,
    accept: Annotated[
        bool,
        typer.Option("--accept", help="Make the waiting repair, or a rule in the database, the rule file."),
    ] = False,
    db: options.Db = options.DEFAULT_DB,
    rules: options.Rules = options.DEFAULT_RULES,
    set_: options.Settings = None,
) -> None:
    """Mend a rule whose site has changed, and show the change.

    The repair is kept beside the rule, as SITE.repair.toml, and crawls use it until you accept or delete it.
    """
    from olera_scrapy.cli.inspection import examine
    from olera_scrapy.harvest.rulebook import name_for
    from olera_scrapy.site import site_of

    with examine(site, rules, db) as inspection:
        try:
            if not accept:
                _repair(inspection, site, inspection.pages(pages or (), options.parse_settings(set_)))
            elif not inspection.site.name:
                path = inspection.rulebook.save(name_for(site_of(site) or ""), inspection.site.rule)
                print(f"The rule from the database is now {path}")
            elif inspection.site.repair:
                print(f"Accepted: {inspection.rulebook.accept(inspection.site)}")
            else:
                raise InputError(f"{site} has no repair that waits. Make one with: olera repair {site}")
        except OSError as error:
            raise RuleError(f"Cannot write to {rules}: {error}. Give --rules a folder of your own.") from None


def _repair(inspection: "Inspection", name: str, sample: "dict[str, list[Page]]") -> None:
    from dataclasses import replace

    from olera_scrapy.discovery.repair import diff, repair
    from olera_scrapy.harvest.outcome import printable

    site, rule = inspection.site, inspection.site.current
    for part, pages in sample.items():
        if inspection.symptoms(part, pages):
            mended = repair(getattr(rule, part), pages, inspection.domain, inspection.known)
            rule = replace(rule, origin="repaired")
            rule = replace(rule, detail=mended) if part == "detail" else replace(rule, results=mended)
    if rule is site.rule:
        print(f"{name}: the rule fits, and needs no repair.")
        return
    print(*map(printable, diff(site.rule, rule).splitlines()), sep="\n")
    if site.name:
        path = inspection.rulebook.save_repair(site, rule)
        print(f"Crawls use {path} from now on. To make it the rule: olera repair {name} --accept")
    elif inspection.memory:
        inspection.memory.keep_rule(rule.dumps())
        print("The repaired rule is kept in the database, where the learned one was.")
