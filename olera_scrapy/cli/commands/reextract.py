"""olera reextract"""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from olera_scrapy.cli import options
from olera_scrapy.errors import InputError

if TYPE_CHECKING:
    from olera_scrapy.harvest.reextraction import Reextracted

_REMARKS = {
    "joined": "Listings that had been stored twice, and are now one: {}.",
    "missing": "Pages that are damaged or missing, and were not read: {}.",
    "outdated": "Listings that were seen again on a page that could not be read here, and keep their offers: {}.",
    "unread": "Listings that the rule no longer finds on their pages, and that stay as they are: {}.",
    "deleted": "Records whose listings are no longer in this database, and were not added again: {}.",
    "not added": "Records that were not added, as they may have gone since, or hold a secret: {}.",
}


def command(
    sites: Annotated[
        list[str], typer.Argument(metavar="SITE|URL...", help="Rule files' stems, or the sites' addresses.")
    ],
    archive: Annotated[
        Path,
        typer.Option(
            metavar="DIR", envvar="OLERA_ARCHIVE", help="The folder in which crawls kept the pages."
        ),
    ],
    db: options.Db = options.DEFAULT_DB,
    rules: options.Rules = options.DEFAULT_RULES,
) -> None:
    """Apply today's rule to the kept pages, and correct the listings. Sends no request.

    Exits with 1 if the rule fits none of a site's pages.
    """
    from contextlib import ExitStack

    from olera_scrapy.cli.inspection import examine
    from olera_scrapy.files.warc import WarcFolder
    from olera_scrapy.harvest.reextraction import KeptPages, reextract
    from olera_scrapy.harvest.rulebook import Rulebook
    from olera_scrapy.store.database import Database

    folder, stems, failed = WarcFolder(archive.expanduser()), Rulebook(rules).names(), False
    Database.open(db, create=False).close()
    with ExitStack() as stack:
        names = dict.fromkeys(name if name in stems else _as_address(name) for name in sites)
        found = [stack.enter_context(examine(name, rules, db)) for name in names]
        kept = KeptPages(folder)
        for path in folder.damaged:
            typer.echo(
                f"Warning: {path} has a record that is cut off or damaged. Its whole records are read.",
                err=True,
            )
        if kept.unreadable:
            typer.echo(f"Warning: {kept.unreadable:,} notes in the archive cannot be read.", err=True)
        for each in found:
            if not each.host:
                raise InputError(f"The rule {each.site.name} names no site. Add start = URL to it.")
            if not kept.has(each.host):
                raise InputError(
                    f"{archive} has no page that a rule has read on {each.host}. Name the folder that "
                    "OLERA_ARCHIVE was set to when the site was crawled."
                )
        for each in found:
            assert each.repository
            tally = reextract(each.host, each.site, kept, each.repository)
            _report(each.host, tally)
            failed |= not tally.counts["read"]
    if failed:
        raise InputError("No kept page could be read. Test the rule with `olera check`, or teach it anew.")


def _as_address(name: str) -> str:
    """`olera changes` and `olera export` name a site by its host."""
    is_host = re.fullmatch(r"[\w-]+([.:][\w-]+)+", name) and not name.endswith(".toml")
    return f"http://{name}/" if is_host else name


def _report(site: str, tally: "Reextracted") -> None:
    counts = tally.counts
    same = counts["listings"] - counts["corrected"] - counts["joined"]
    typer.echo(
        f"{site}: {counts['read']:,} pages read. "
        f"Listings: {counts['corrected']:,} corrected, {counts['added']:,} added, {same:,} unchanged."
    )
    if tally.unfit:
        typer.echo(f"  Pages that the rule does not fit: {counts['unfit']:,}, such as {tally.unfit}.")
    for name, remark in _REMARKS.items():
        if counts[name]:
            typer.echo("  " + remark.format(f"{counts[name]:,}"))
