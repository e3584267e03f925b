"""Files that a released version wrote open whole. The fixtures are never written again."""

import json
import shutil
from pathlib import Path

import pytest

from olera_scrapy import Page, load_rule
from olera_scrapy.domain.values import normalise
from olera_scrapy.store.database import Database
from olera_scrapy.store.repository import Listing, Repository
from olera_scrapy.wrapper import offers_of
from tests.support.processes import olera

FORMAT_1 = Path(__file__).parent / "fixtures" / "format-1"
FORMAT_2 = FORMAT_1.with_name("format-2")
REVISION_8 = FORMAT_2 / "revision-8"
REVISION_10 = FORMAT_2 / "revision-10"


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.fixture
def db(tmp_path):
    """A shop with detail pages after two passes, one whose budget ran out, and an imported listing."""
    return shutil.copy(FORMAT_1 / "olera.db", tmp_path)


def test_a_format_1_database_keeps_its_listings_and_books(db):
    then = lines((FORMAT_1 / "listings.jsonl").read_text("utf-8"))
    now = lines(olera("export", "--by", "listing", "--db", db).stdout)
    assert [{name: new.get(name) for name in old} for old, new in zip(then, now, strict=True)] == then
    (book,) = lines(olera("search", "mirstamir", "--author", "lind", "--json", "--db", db).stdout)
    assert (book["isbn"], sorted(book["sites"])) == ("9781000000016", ["127.0.0.1:33385", "stall"])


def test_a_format_1_database_keeps_its_ledger_and_label_value_table(db):
    reports = lines(olera("report", "--json", "--db", db).stdout)
    assert [(r["pass_number"], r["pages"], r["stop_reason"]) for r in reports] == [
        (2, 2, "complete"),
        (1, 1, "budget"),
    ]
    table = olera("values", "author", "--db", db).stdout
    assert "Woolf" in table
    assert "Scribe" in table


def test_a_listing_of_a_format_1_database_is_known_again(db):
    with Database.open(db) as database:
        repository = Repository(database)
        seen = [
            Listing(old.site, old.raw, normalise(old.raw, repository.domain, old.page))
            for old in repository.listings("127.0.0.1:39877")
        ]
        with database.write() as connection:
            added = repository.add(connection, seen)
    assert (added.new_listings, added.duplicates) == (0, 10)


def test_a_format_1_rule_reads_what_it_read():
    rule = load_rule(FORMAT_1 / "rule.toml")
    results, detail = (Page((FORMAT_1 / name).read_bytes()) for name in ("results.html", "detail.html"))
    first = {"title": "The Distant Lantern of Renrenka", "author": "Elif Haas, Greta Smith"}
    assert rule.extract(results) == [
        {"url": "/book/0", **first},
        {"url": "/book/1", "title": "The Broken Bridge of Mirstamir", "author": "Ines Lind"},
        {"url": "/book/2", "title": "The Northern Garden of Lovuto", "author": "Greta Ferrer"},
    ]
    assert rule.detail.extract(detail) == [
        {**first, "isbn": "9781000000009", "publisher": "Cedar Publishing"}
    ]
    assert (rule.start, rule.forms[0].concepts) == ("http://127.0.0.1:33385/", {"q": "keyword"})


def test_a_format_1_database_gets_an_undo_log(db):
    with Database.open(db) as database:
        repository = Repository(database)
        before = list(repository.listings())
        with database.write() as connection:
            marked = repository.mark_gone(connection, "stall", float("inf"), repair="stamp")
        assert repository.take_back("stall") == marked == 1
        assert list(repository.listings()) == before


def test_a_listing_of_a_format_1_database_is_known_again_with_another_field(db):
    with Database.open(db) as database:
        repository = Repository(database)
        stored = list(repository.listings("127.0.0.1:39877"))
        for old in stored:
            raw = old.raw | {"format": "Paperback"}
            with database.write() as connection:
                listing = Listing(old.site, raw, normalise(raw, repository.domain, old.page))
                assert repository.add(connection, [listing]).changed == 1
        assert repository.counts("127.0.0.1:39877").listings == len(stored)


def test_a_format_2_database_keeps_its_listings_and_its_undo_log(tmp_path):
    """That of format 1, with one more site whose rule was repaired."""
    db = shutil.copy(FORMAT_2 / "olera.db", tmp_path)
    then = lines((FORMAT_2 / "listings.jsonl").read_text("utf-8"))
    now = lines(olera("export", "--by", "listing", "--db", db).stdout)
    assert [{name: new.get(name) for name in old} for old, new in zip(then, now, strict=True)] == then
    with Database.open(db) as database:
        repository = Repository(database)
        assert (repository.pending_repair("market"), repository.take_back("market")) == ("first", 2)
        assert [each.values["price"] for each in repository.listings("market")] == ["5.00"]


def test_a_database_of_revision_8_keeps_its_offers_history_and_look_ups(tmp_path):
    """A marketplace after two passes and a look-up."""
    db = shutil.copy(REVISION_8 / "olera.db", tmp_path)
    commands = {"listings": ("export", "--by", "listing"), "changes": ("changes", "--since", "2020-01-01")}
    for name, command in commands.items():
        then = lines((REVISION_8 / f"{name}.jsonl").read_text("utf-8"))
        now = lines(olera(*command, "--db", db).stdout)
        assert [{name: new.get(name) for name in old} for old, new in zip(then, now, strict=True)] == then
    sheet = lines(olera("export", "--only", REVISION_8 / "wanted.csv", "--db", db).stdout)
    assert [row["result"] for row in sheet] == ["found", "not stocked"]


def test_a_rule_with_a_source_and_offers_reads_what_it_read():
    rule = load_rule(REVISION_8 / "rule.toml")
    records = rule.extract(Page((REVISION_8 / "results.html").read_bytes()))
    read = [(it["title"], offer["seller"]) for it in records for offer in offers_of(it)]
    stored = lines((REVISION_8 / "listings.jsonl").read_text("utf-8"))
    assert sorted(read) == sorted((it["title"], it["seller"]) for it in stored)
    assert rule.way.kind == "search"


def test_a_database_of_revision_10_keeps_its_decisions_record_ids_and_search(tmp_path):
    """Three catalogues after a split, a join and a pin."""
    db = shutil.copy(REVISION_10 / "olera.db", tmp_path)
    assert (
        "0 new, 0 changed, 5 already known"
        in olera("import", REVISION_10 / "holdings.csv", "--db", db).stdout
    )
    olera("rebuild", "--db", db)
    then, now = (
        lines((REVISION_10 / "books.jsonl").read_text("utf-8")),
        lines(olera("export", "--db", db).stdout),
    )
    assert [{name: new.get(name) for name in old} for old, new in zip(then, now, strict=True)] == then
    assert [
        book["book_id"] for book in lines(olera("search", "vinterflod", "--json", "--db", db).stdout)
    ] == [4]
