"""Each change of price and availability is kept, and nothing else passes for one."""

import csv
import io
import json
import time
from datetime import datetime

import pytest
from openpyxl import load_workbook

from olera_scrapy.cli.moments import parse_moment
from olera_scrapy.domain.values import normalise
from olera_scrapy.errors import InputError
from olera_scrapy.store.changes import changes, latest_passes
from olera_scrapy.store.repository import Listing
from olera_scrapy.store.sql import rows
from tests.support.processes import olera

SALT = {"title": "Salt", "author": "Ann Lee", "price": "5"}
SAND = {"title": "Sand", "author": "Bo Ek", "price": "7"}
ALL = ("title", "author", "price", "availability")


def listed(repository, since=None):
    since = latest_passes(repository.database)["a"] if since is None else since
    return [
        (each.change, each.values["title"], each.old["price"], each.then["price"])
        for each in changes(repository.database, "a", since)
    ]


@pytest.fixture
def night(repository):
    """One whole pass. `details` are by title."""

    def run(*records, fields=None, repair="", details=None):
        since, domain = time.time(), repository.domain
        with repository.database.write() as connection:
            listings = [Listing("a", raw, normalise(raw, domain)) for raw in records]
            repository.add(connection, listings, since=since, repair=repair, fields=fields)
        for one in list(repository.listings("a")):
            if raw := (details or {}).get(one.values["title"]):
                more = Listing("a", raw, normalise(raw, domain), key=one.key, detail=True)
                with repository.database.write() as connection:
                    repository.add(connection, [more], since=since, repair=repair, fields=fields)
        with repository.database.write() as connection:
            repository.mark_gone(connection, "a", since, repair=repair)
        return listed(repository)

    return run


def test_new_repriced_gone_and_back(repository, night):
    assert night(SALT, SAND) == [("new", "Salt", None, "5.00"), ("new", "Sand", None, "7.00")]
    assert night(SALT | {"price": "6"}) == [
        ("price", "Salt", "5.00", "6.00"),
        ("gone", "Sand", "7.00", "7.00"),
    ]
    assert night(SALT | {"price": "6"}) == []
    assert night(SALT | {"price": "6"}, SAND | {"price": "8"}) == [("back", "Sand", "7.00", "8.00")]
    repository.rebuild()
    assert [each[0] for each in listed(repository, 0)] == ["new", "new", "price", "gone", "back"]
    repository.rebuild(forget=["a"])
    assert night(SAND) == listed(repository, 0) == [("new", "Sand", None, "7.00")]


def test_a_failed_transaction_leaves_no_history(repository, night):
    night(SALT)
    with pytest.raises(KeyError), repository.database.write() as connection:
        repository.add(connection, [Listing("a", SAND, normalise(SAND, repository.domain))])
        raise KeyError
    assert listed(repository) == listed(repository, 0) == [("new", "Salt", None, "5.00")]


def test_a_badge_that_comes_and_goes_is_a_change_and_a_hidden_price_is_remembered(night):
    night(SALT, fields=ALL)
    sold_out = {"title": "Salt", "author": "Ann Lee", "availability": "Sold out"}
    assert night(sold_out, fields=ALL) == [("availability", "Salt", "5.00", None)]
    assert [each[:3] for each in night(SALT | {"price": "6"}, fields=ALL)] == [
        ("price", "Salt", "5.00"),
        ("availability", "Salt", "5.00"),
    ]


@pytest.mark.parametrize("has_rule", [True, False])
def test_a_field_that_a_rule_gains_or_loses_is_no_change(repository, night, has_rule):
    bare, full = (
        {"title": "Salt", "author": "Ann Lee"},
        SALT | {"availability": "In stock", "publisher": "Tor"},
    )
    night(bare, fields=bare if has_rule else None)
    for record in (full, bare, full):
        assert night(record, fields=record if has_rule else None) == []
    with repository.database.read() as connection:
        assert rows(connection, "SELECT price FROM history ORDER BY id")[-1] == ("5.00",)


def test_a_detail_page_completes_a_listing_and_later_reprices_it(night):
    bare = {"title": "Salt", "author": "Ann Lee"}
    assert night(bare, fields=ALL, details={"Salt": {"price": "5"}}) == [("new", "Salt", None, "5.00")]
    assert night(bare, SAND, fields=ALL, details={"Salt": {"price": "6"}})[1:] == [
        ("price", "Salt", "5.00", "6.00")
    ]
    late = {"Sand": {"availability": "Sold out"}, "Salt": {"price": "6", "availability": "Sold out"}}
    assert night(bare, SAND, fields=ALL, details=late) == [("availability", "Salt", "6.00", "6.00")]


def test_what_is_back_has_the_price_that_its_own_page_gives_now(night):
    salt, sand = ({"title": one["title"], "author": one["author"]} for one in (SALT, SAND))
    night(salt, sand, details={"Salt": {"price": "5"}})
    night(sand)
    assert night(salt, sand, details={"Salt": {"price": "6"}}) == [("back", "Salt", "5.00", "6.00")]


def test_a_sole_hit_that_a_list_then_links_to_has_not_changed(night):
    sand = SAND | {"url": "http://a.test/2"}
    night(sand, SALT | {"availability": "In stock"}, fields=(*ALL, "url"))
    assert night(sand, SALT | {"url": "http://a.test/1"}, fields=(*ALL, "url")) == []


def test_a_rejected_repair_takes_its_history_back_and_an_accepted_one_keeps_it(repository, night):
    first = night(SALT, SAND)
    assert len(night(SALT | {"price": "3.99"}, {"title": "Shipping"}, repair="r")) == 3
    repository.take_back("a")
    assert listed(repository, 0) == first
    kept = night(SALT | {"price": "6"}, SAND, repair="r")
    repository.keep_written("a")
    night(SALT | {"price": "9"}, SAND, repair="r2")
    repository.take_back("a")
    assert listed(repository, 0) == first + kept


def test_what_a_repair_misread_is_dropped_when_another_rule_reads_it(repository, night):
    first = night(SALT, SAND)
    night(SALT | {"price": "3.99"}, SAND | {"price": "8"}, repair="r")
    assert night(SALT, SAND | {"price": "8"}) == []
    repository.take_back("a")
    assert listed(repository, 0) == [*first, ("price", "Sand", "7.00", "8.00")]


def test_the_command_lists_an_import_in_each_format(tmp_path):
    def run(*arguments, status=0):
        return olera(*arguments, cwd=tmp_path, status=status)

    for price in ("$9.00", "$7.50"):
        (tmp_path / "north.csv").write_text(f"title,isbn,price\n=Salt,0441172695,{price}\nSand,,$3\n")
        run("import", "north.csv")
    done = run("changes")
    (row,) = map(json.loads, done.stdout.splitlines())
    assert list(row.values())[:6] == ["price", "north", "9780441172696", "=Salt", "7.50", "9.00"]
    assert list(row)[:6] == ["change", "site", "isbn", "title", "price", "old_price"]
    assert "north: 1 price in the pass that began" in done.stderr
    sheet = csv.DictReader(io.StringIO(run("changes", "--since", "yesterday", "--format", "csv").stdout[1:]))
    assert [(each["change"], each["title"], each["isbn"], each["old_price"]) for each in sheet] == [
        ("new", "'=Salt", "978-0441172696", ""),
        ("new", "Sand", "", ""),
        ("price", "'=Salt", "978-0441172696", "9.00"),
    ]
    run("changes", "--site", "north", "-o", "out.xlsx")
    assert list(load_workbook(tmp_path / "out.xlsx").active.values)[1][4:6] == (7.5, 9)
    assert "The sites are: north" in run("changes", "--site", "south", status=1).stderr


NOW = datetime(2026, 3, 18, 9, 30)


@pytest.mark.parametrize(
    ("meant", "typed"),
    [
        (
            "2026-03-14",
            "2026-03-14|2026/3/14|20260314|14.3.2026|14.03.26|14/03/2026|3/14/26|14-Mar-26|Mar 14",
        ),
        (
            "2026-03-14",
            "14 March 2026|March 14th, 2026|Sat, 14 Mar 2026|14. März 2026|2026年3月14日|Saturday",
        ),
        ("2026-03-14 18:00", "2026-03-14T18:00|2026-03-14 6pm|14 March 2026, 18:00:00|3/14/2026 6:00 PM"),
        ("2026-03-01", "2026-03|March 2026|3/2026|march"),
        ("2026-03-04", "4.3.2026"),
        ("2025-12-24", "24 Dec"),
        ("2026-03-17", " Yesterday "),
        ("2026-03-18 06:00", "6:00|today at 6am"),
        ("2026-03-11 09:30", "7 days ago|7d|last week|a week ago|1 week|last 7 days"),
        ("2026-03-14 17:00Z", "2026-03-14T18:00:00+01:00|2026-03-14T17:00:00Z|2026-03-14 17:00 UTC"),
    ],
)
def test_dates_as_people_type_them(meant, typed):
    for text in typed.split("|"):
        assert parse_moment(text, NOW) == datetime.fromisoformat(meant).astimezone(), text


def test_a_bad_or_ambiguous_date_is_refused_with_the_remedy():
    with pytest.raises(InputError, match="Write 2026-04-03 or 2026-03-04"):
        parse_moment("03/04/2026", NOW)
    bad = (
        "|soon|2026-02-30|2026-13|31/31/2026|30 Feb|26-03-14|3/4|7|1 Marhc 2026|before 2026|2026-03-14 25:00"
    )
    for text in (*bad.split("|"), "9999 years ago", "1773446400", "2026-03-14-15"):
        with pytest.raises(InputError, match="Write it as"):
            parse_moment(text, NOW)
