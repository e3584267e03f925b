"""`olera repair`"""

from typing import TYPE_CHECKING, Annotated

import typer

from olera_scrapy.cli import options
from olera_scrapy.errors import InputError, RuleError

if TYPE_CHECKING:
    from olera_scrapy.cli.inspection import Patient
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

    with examine(site, rules, db) as patient:
        try:
            if not accept:
                _repair(patient, site, patient.pages(pages or (), options.parse_settings(set_)))
            elif not patient.site.name:
                path = patient.rulebook.save(name_for(site_of(site) or ""), patient.site.rule)
                print(f"The rule from the database is now {path}")
            elif patient.site.repair:
                print(f"Accepted: {patient.rulebook.accept(patient.site)}")
            else:
                raise InputError(f"{site} has no repair that waits. Make one with: olera repair {site}")
        except OSError as error:
            raise RuleError(f"Cannot write to {rules}: {error}. Give --rules a folder of your own.") from None


def _repair(patient: "Patient", name: str, sample: "dict[str, list[Page]]") -> None:
    from dataclasses import replace

    from olera_scrapy.discovery.repair import diff, repair
    from olera_scrapy.harvest.outcome import printable

    site, rule = patient.site, patient.site.current
    for part, pages in sample.items():
        if patient.symptoms(part, pages):
            mended = repair(getattr(rule, part), pages, patient.domain, patient.known)
            rule = replace(rule, origin="repaired")
            rule = replace(rule, detail=mended) if part == "detail" else replace(rule, results=mended)
    if rule is site.rule:
        print(f"{name}: the rule fits, and needs no repair.")
        return
    print(*map(printable, diff(site.rule, rule).splitlines()), sep="\n")
    if site.name:
        path = patient.rulebook.save_repair(site, rule)
        print(f"Crawls use {path} from now on. To make it the rule: olera repair {name} --accept")
    elif patient.memory:
        patient.memory.keep_rule(rule.dumps())
        print("The repaired rule is kept in the database, where the learned one was.")
