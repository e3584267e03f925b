"""Applying a site's rule to its kept pages, the newest first, and correcting its listings."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from olera_scrapy.errors import InputError
from olera_scrapy.files.warc import WarcFolder, WarcRecord
from olera_scrapy.harvest.corrector import Corrector, Runs
from olera_scrapy.harvest.kept import NOTE_TYPE, KeptNote, site_mark
from olera_scrapy.harvest.rereading import Rereader, Unfit
from olera_scrapy.harvest.review import stamp_of
from olera_scrapy.harvest.rulebook import SiteRule
from olera_scrapy.store import corrections
from olera_scrapy.store.repository import Repository
from olera_scrapy.store.sites import SiteMemory


@dataclass
class Reextracted:
    counts: Counter[str] = field(default_factory=Counter)
    unfit: str = ""
    """The newest page that the rule does not fit, and why."""


class KeptPages:
    """The notes of an archive, by site."""

    def __init__(self, archive: WarcFolder) -> None:
        self.archive = archive
        self._notes: dict[str, list[tuple[bool, float, str]]] = defaultdict(list)
        self._runs: dict[str, dict[float, str]] = defaultdict(dict)
        self.unreadable = 0
        for record in archive.scan():
            if record.content_type == NOTE_TYPE:
                try:
                    self._index(record)
                except (ValueError, KeyError, TypeError):
                    self.unreadable += 1

    def _index(self, record: WarcRecord) -> None:
        data = json.loads(record.body)
        if "run" in data:
            self._runs[data["site"]][data["run"]] = record.id
        else:
            note = KeptNote.load(data)
            self._notes[data["site"]].append((note.is_detail, -note.at, record.id))

    def has(self, site: str) -> bool:
        return bool(self._notes[site_mark(site)])

    def runs(self, site: str) -> set[float]:
        """When the jobs started of which nothing is missing."""
        return {
            at for at, record in self._runs[site_mark(site)].items() if self.archive.is_in_whole_file(record)
        }

    def notes(self, site: str) -> Iterator[tuple[KeptNote, str]]:
        """With the id of the page's record. Lists come before detail pages, each the newest first."""
        # A file may be there twice, as a copy.
        for *_, record_id in sorted(set(self._notes[site_mark(site)])):
            if record := self.archive[record_id]:
                yield KeptNote.load(json.loads(record.body)), record.refers_to


def reextract(site: str, rule: SiteRule, kept: KeptPages, repository: Repository) -> Reextracted:
    """The database is written once, at the end."""
    database, domain, tally = repository.database, repository.domain, Reextracted()
    _require_rest(site, repository)
    with database.read() as connection:
        rows, runs = corrections.site_rows(connection, site), corrections.site_runs(connection, site)
    stamp = [(row.id, row.seen_at, row.changed_at) for row in rows]
    reader = Rereader(rule.current, domain, (row.values for row in rows))
    notes = (note for note, _ in kept.notes(site))
    corrector = Corrector(site, rule.current, domain, rows, Runs(runs, kept.runs(site)), notes)
    for note, page_id in kept.notes(site):
        record, reading = kept.archive[page_id], None
        try:
            reading = reader.read(record, note) if record else None
        except Unfit as why:
            tally.unfit = tally.unfit or f"{record and record.uri}: {why}"
        tally.counts["read" if reading else "unfit" if record else "missing"] += 1
        corrector.take(note, reading)
    found = corrector.finish(may_join=not rule.is_repaired)
    with database.write() as connection:
        now = [(row.id, row.seen_at, row.changed_at) for row in corrections.site_rows(connection, site)]
        if now != stamp or corrections.site_runs(connection, site) != runs:
            raise InputError(
                f"{site} was crawled or imported meanwhile. Nothing was changed. Run this again."
            )
        corrections.store(connection, domain, site, found, stamp_of(rule) if rule.is_repaired else "")
    tally.counts.update(corrector.counts, corrected=len(found.changed), added=len(found.added))
    tally.counts.update(joined=len(found.doubles), listings=len(rows))
    return tally


def _require_rest(site: str, repository: Repository) -> None:
    if SiteMemory(repository.database, site).is_being_crawled():
        raise InputError(f"A crawl of {site} is running, with the rule that it began with. Let it end first.")
