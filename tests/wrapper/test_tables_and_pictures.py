"""Cells that span rows, and pictures that load lazily."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from olera_scrapy.html.preformatted import source_of
from olera_scrapy.html.rowspans import spanned_cells
from olera_scrapy.wrapper import Workbench
from tests.support.layouts import BOOKS, page_of
from tests.wrapper.test_lists import TRAINING, UNSEEN, listing, taught


def grouped(books, sizes, place, closer="</td>"):
    """A table in which each group of rows shares a cell, and the records that it shows."""
    rows, records, rest = [], [], iter(books)
    for number, size in enumerate(sizes):
        for line, book in zip(range(size), rest, strict=False):
            cells = [f"<td>{book.name}{closer}", f"<td>${book.price}{closer}"]
            if line == 0:
                cells.insert(place, f"<td rowspan={size}>Shelf {'ABCDEFGH'[number]}{closer}")
            rows.append(f"<tr>{''.join(cells)}</tr>")
            records.append(
                {"shelf": f"Shelf {'ABCDEFGH'[number]}", "title": book.title, "price": f"${book.price}"}
            )
    return page_of(f"<table>{''.join(rows)}</table>"), records


@pytest.mark.parametrize("closer", ["</td>", ""])
@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize(("sizes", "example"), [((2, 1, 3, 2), 0), ((2, 1, 3, 2), 4), ((1,) * 8, 0)])
def test_a_cell_belongs_to_every_row_that_it_spans(sizes, example, place, closer):
    page, records = grouped(TRAINING, sizes, place, closer)
    unseen, wanted = grouped(UNSEEN, (1, 4, 2), place, closer)
    assert taught([page], records[example]).extract(unseen) == wanted


def test_the_spreadsheet_shows_a_spanning_cell_in_each_row():
    page, records = grouped(TRAINING, (3, 2, 3), 0)
    rows = Workbench([page], taught([page], records[0])).sheets[0].rows
    assert [[it[0].text for it in row.cells.values()] for row in rows] == [[*it.values()] for it in records]
    assert page.html[slice(*[*rows[1].cells.values()][1][0].span)] == BOOKS[1].name


def test_a_number_beside_a_record_of_two_rows_does_not_make_two_records():
    def item(b):
        return f"<tr><td rowspan=2>{b.number}.<td><b>{b.name}</b><tr><td>${b.price}"

    example = {"title": BOOKS[0].title, "price": f"${BOOKS[0].price}"}
    found = taught([listing(item, TRAINING, "<table>{}</table>")], example)
    assert found.extract(listing(item, UNSEEN, "<table>{}</table>")) == [
        {"title": it.title, "price": f"${it.price}"} for it in UNSEEN
    ]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(
        st.sampled_from(
            "<table> </table> <tr> </tr> <td> </td> <td\trowspan=3> <td\tcolspan=2> x <td".split(" ")
        )
    )
)
def test_any_tag_soup_is_only_added_to(parts):
    html = "".join(parts)
    source = source_of(html, False, True)
    assert len(source.html) == len(html) + sum(len(cell) for _, cell in spanned_cells(html))
    assert all(source.html[source.from_original(0) :].count(it) >= html.count(it) for it in ("x", "<tr>"))


LAZY = [
    'src="/img/blank.gif" data-src="{}"',
    'src="data:image/gif;base64,R0lGOD" data-original="{}"',
    'data-lazy-src="{}"',
    'class="lazyload" src="/img/logo.png" data-src="{}"',
    'src="/img/placeholder.svg" srcset="{} 1x, /large.jpg 2x"',
]


@pytest.mark.parametrize("example", [0, 3])
@pytest.mark.parametrize("lazy", LAZY)
def test_a_cover_is_read_whether_it_loads_at_once_or_lazily(lazy, example):
    def item(b):
        source = ('src="{}"' if b.number % 4 == 0 else lazy).format(f"/covers/{b.number}.jpg")
        return f"<div class=book><img {source}><h3>{b.name}</h3></div>"

    values = {"title": BOOKS[example].title, "image": f"/covers/{example}.jpg"}
    found = taught([listing(item, TRAINING)], values).extract(listing(item, UNSEEN))
    assert [it.get("image") for it in found] == [f"/covers/{it.number}.jpg" for it in UNSEEN]


def test_a_real_picture_is_kept_beside_a_larger_one():
    def item(b):
        return f'<li><img src="/s/{b.number}.jpg" data-src="/l/{b.number}.jpg"><h3>{b.name}</h3></li>'

    found = taught([listing(item, TRAINING)], {"title": BOOKS[0].title, "image": "/s/0.jpg"})
    assert found.extract(listing(item, UNSEEN))[0]["image"] == f"/s/{UNSEEN[0].number}.jpg"
