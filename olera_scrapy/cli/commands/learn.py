"""olera learn"""

from __future__ import annotations

from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urljoin

import typer

from olera_scrapy.cli.options import DomainName
from olera_scrapy.errors import InputError, LearnError, RuleError

if TYPE_CHECKING:
    from olera_scrapy.domain.model import Domain, Record
    from olera_scrapy.page import Page
    from olera_scrapy.wrapper import RecordExtractor, Rule


def command(
    pages: Annotated[
        list[str], typer.Argument(metavar="PAGE...", help="Saved pages or URLs. The first has the example.")
    ],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="RULE", help="The rule file to write.")],
    url: Annotated[
        str | None, typer.Option("--url", metavar="URL", help="Where the pages were saved from.")
    ] = None,
    fields: Annotated[
        list[str] | None,
        typer.Option(
            "--field", metavar="NAME=VALUE", help="A value of the example. Repeat a name for a list."
        ),
    ] = None,
    enclose: Annotated[str | None, typer.Option(metavar="CSS", help="The block of one record.")] = None,
    first: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The text that the block starts with.")
    ] = None,
    last: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The text that the block ends with.")
    ] = None,
    detail: Annotated[
        bool, typer.Option("--detail", help="Teach the detail pages of the site in RULE.")
    ] = False,
    improve: Annotated[
        bool, typer.Option("--improve", help="Add these pages, and any example, to what RULE knows.")
    ] = False,
    start: Annotated[
        str | None, typer.Option(metavar="URL", help="Where a crawl starts. [default: the site's root]")
    ] = None,
    single: Annotated[
        bool | None,
        typer.Option("--single/--list", help="Whether a page has one record. [default: found out]"),
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(metavar="0..1", help="How similar a record must be. [default: found out]")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="The scheme for an enclosed block. [default: text-tag]")
    ] = None,
    domain: DomainName = None,
    explain: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FIELD", help="With no example, show the evidence for this field. May be repeated."
        ),
    ] = None,
) -> None:
    """Learn a rule file from pages, with one example record or none."""
    from olera_scrapy.discovery.learning import learn
    from olera_scrapy.domain.model import load_domain
    from olera_scrapy.harvest.fetch import Fetcher, load_pages
    from olera_scrapy.harvest.rule_copies import overwrite
    from olera_scrapy.site import site_of
    from olera_scrapy.wrapper import (
        Example,
        Extractor,
        Rule,
        Workbench,
        load_rule,
        offer_reader,
        offers_of,
        parts_of,
        with_paths,
    )

    for option, address in (("--url", url), ("--start", start)):
        if address is not None and not site_of(address):
            raise InputError(f"{option} {address!r} is no web address. Write it as https://host/path.")
    values = _values(fields or [])
    old = load_rule(output) if detail or improve else _replaced(output)
    base = (old.detail if detail else old.results) if old and improve else None
    if improve and base is None:
        raise InputError(f"{output} has no rule for detail pages yet. Leave out --improve.")
    domain = domain or (old.domain if old else "books")
    _check_explainable(
        explain or [], load_domain(domain), is_taught=bool(values or improve or enclose or first or last)
    )
    loaded = load_pages(pages, url, Fetcher(base, prefers_json=not (base or enclose or first or last)))
    if not loaded[0].html.strip():
        raise InputError(f"{pages[0]} is empty. Save it again, or give another page.")
    block = _block(loaded[0], enclose, first, last)
    single = True if detail and single is None else single
    if block and not values:
        signatures, paths = parts_of(base or Extractor(()))
        bench = Workbench(loaded, signatures)
        bench = bench.enclose(*block, encoding=encoding or "text-tag", threshold=threshold, single=single)
        new = Rule(
            with_paths(bench.extractor, paths, offer_reader(base)),
            start=urljoin(loaded[0].url, "/") if site_of(loaded[0].url) else None,
        )
    elif encoding:
        raise InputError("--encoding is for a block that is enclosed without --field. Leave it out.")
    else:
        examples = [Example(values, block=block)] if values else None
        new = learn(
            loaded, examples, domain=load_domain(domain), base=base, single=single, threshold=threshold
        )
    records = [record for page in loaded for record in new.extract(page)]
    if lost := [name for name in values if not any(name in it for one in records for it in offers_of(one))]:
        raise LearnError(
            f"No rule was found that reads {lost[0]}={values[lost[0]][0]!r}, so nothing was written. Give the whole "
            "value as the page shows it, in single quotes if it has a $, or choose another record."
        )
    if improve and not records and new.results.fields:
        raise LearnError("The rule finds no record on these pages. Give one of theirs with --field.")
    rule = replace(new, domain=domain, start=start or new.start)
    if old and detail:
        rule = replace(old, detail=new.results, domain=domain, start=start or old.start or new.start)
    elif old:
        rule = _in_place_of(old, rule, start)
    if copy := overwrite(output, rule):
        advice = "" if improve or (detail and old and not old.detail) else " To add to a rule, use --improve."
        typer.echo(f"The rule that this replaces is kept as {copy}.{advice}")
    if new.results.fields:
        _report(new.results, records, len(loaded))
        _warn_of_names(rule, list(values), load_domain(domain))
    else:
        typer.echo(f"No slot has a name yet. See them, and name them, with: olera show {output} PAGE...")
    if explain:
        _explain(explain, new, loaded, load_domain(domain), single)
    typer.echo(f"Wrote {output}.")
    if not rule.start:
        typer.echo("It has no start URL, so it can extract but not crawl. Give --url or --start.")


def _values(fields: list[str]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for field in fields:
        name, _, value = field.partition("=")
        if not name.strip() or not value.strip():
            raise InputError(f'--field {field!r} needs a name and a value, as in --field "title=Dune".')
        values.setdefault(name.strip(), []).append(value)
    return values


def _in_place_of(old: Rule, new: Rule, start: str | None) -> Rule:
    """The way in is kept, unless it leads to another site, or to HTML where the new rule reads data."""
    from olera_scrapy.site import site_of
    from olera_scrapy.wrapper import reads_data

    sites = {site_of(it or "") for it in (old.start, old.way and old.way.url)}
    is_same_kind = reads_data(new.results) == reads_data(old.results)
    kept_start = old.start and (not new.start or (site_of(new.start) in sites and is_same_kind))
    start = start or (old.start if kept_start else new.start)
    way = old.way if is_same_kind and old.start in (None, start) else None
    if old.way and not way:
        typer.echo("The rule's [source] does not lead to such pages. The next crawl looks for a way in.")
    return replace(old, results=new.results, domain=new.domain, origin=new.origin, start=start, way=way)


def _replaced(output: Path) -> Rule | None:
    """The rule that is being learned again: all but its results is kept."""
    from olera_scrapy.wrapper import load_rule

    try:
        return load_rule(output) if output.is_file() and output.stat().st_size else None
    except RuleError as error:
        raise InputError(f"{error}\nIt was not overwritten. Delete it, or give another -o.") from None
    except OSError as error:
        raise InputError(f"Cannot write {output}: {error.strerror}. Give another -o.") from None


def _block(page: Page, css: str | None, first: str | None, last: str | None) -> tuple[int, int] | None:
    from olera_scrapy.wrapper import block_by_css, block_by_text

    if page.kind != "html" and (css, first, last) != (None, None, None):
        raise InputError(
            f"{page.kind.upper()} has no block to enclose. Give one record's values with --field."
        )
    if first is None and last is None:
        return None if css is None else block_by_css(page, css)
    if css is not None:
        raise InputError("--enclose and --first/--last both say which block. Use one of the two.")
    return block_by_text(page, first or "", last or "")


def _warn_of_names(rule: Rule, taught: list[str], domain: Domain) -> None:
    """Any name can be extracted, but only the domain's mean something to a crawl."""
    for name in taught:
        if name not in domain.fields and (near := get_close_matches(name.lower(), domain.fields, 1, 0.75)):
            typer.echo(
                f"Warning: {domain.plural} have no field {name!r}. Did you mean {near[0]!r}?", err=True
            )
    keys = [it.name for it in domain.fields.values() if it.role in ("name", "identifier")]
    if keys and not {*rule.results.fields, *(rule.detail.fields if rule.detail else ())} & set(keys):
        typer.echo(
            f"Warning: the rule has no {' or '.join(keys)}, so a crawl will store nothing. Teach one with --field.",
            err=True,
        )


def _report(extractor: RecordExtractor, records: list[Record], pages: int) -> None:
    """What the rule finds, so that a wrong one is seen at once."""
    found = f"{len(records):,} record{'s' * (len(records) != 1)}"
    typer.echo(f"Found {found} on {pages} page{'s' * (pages > 1)}.")
    width = max(map(len, extractor.fields), default=0)
    for name in extractor.fields:
        values = [record[name] for record in records if name in record]
        shown = f", such as {values[-1]!r}" if values else ""
        profile = extractor.profiles.get(name)
        sure = f" (confidence {profile.confidence:.2f})" if profile and profile.confidence else ""
        typer.echo(f"  {name:{width}}  in {len(values):,}{shown[:80]}{'...' * (len(shown) > 80)}{sure}")


def _check_explainable(fields: list[str], domain: Domain, *, is_taught: bool) -> None:
    if fields and is_taught:
        raise InputError("--explain is for a rule that is learned with no example. Leave it out.")
    weighed = [it.name for it in domain.fields.values() if it.kind not in ("url", "image")]
    if unknown := [name for name in fields if name not in weighed]:
        raise InputError(
            f"--explain {unknown[0]!r} names no field that is weighed. Give one of: {', '.join(weighed)}."
        )


def _explain(fields: list[str], rule: Rule, pages: list[Page], domain: Domain, single: bool | None) -> None:
    from olera_scrapy.discovery.explanation import candidates
    from olera_scrapy.wrapper import offer_reader, parts_of
    from olera_scrapy.wrapper.paths.path import path_text

    (signatures, groups), is_html = parts_of(rule.results), pages[0].kind == "html"
    try:
        found = candidates(pages, domain, fields, single)
    except LearnError:
        found = {}
    for name in fields:
        sources = ["the visible text"] * (name in signatures.fields) + [
            f"{'embedded ' * is_html}data at {path_text(group.records)}/{group.fields[name]}"
            for group in groups
            if name in group.fields
        ]
        if (reader := offer_reader(rule.results)) and name in reader.fields:
            sources = ["the offers under each title"]
        typer.echo(
            f"{name} is read from {', or else '.join(sources)}." if sources else f"{name} is not read."
        )
        for it in found.get(name, ()):
            typer.echo(f"  {it.chance:4.0%}  {', '.join(repr(value[:40]) for value in it.values[:3])}")
            for feature, weight in it.evidence:
                if abs(weight) >= 0.1:
                    typer.echo(f"      {weight:+5.1f}  {feature}")
        if not found.get(name):
            typer.echo(f"  Nothing in the {'visible text' if is_html else 'records'} can be it.")
