"""The tokeniser and all that stands on it, on any input."""

import contextlib
import re
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from olera_scrapy.errors import LearnError
from olera_scrapy.html.markup import (
    TAG,
    StrippedHtml,
    attribute,
    attributes,
    decode,
    split_tags,
    text_of,
    token_of,
)
from olera_scrapy.html.nesting import nest
from olera_scrapy.html.preformatted import source_of
from olera_scrapy.page import Page
from olera_scrapy.wrapper import Example, Rule, Workbench, learn_extractor, parse_rule

PIECES = (
    *"""<li> </li> <ul> </ul> <p> </p> <b> </b> <br> <td> <tr> <table> </table> <div> </div> </a> <h1> <mark>
    <pre> </pre> <hr> <!-- --> <script> </script> <STYLE> < > " ' = &amp; &nbsp; &B &lt &#38; &#x0; & : , . ( )
    Dune Emma 1965 $5 by ß İ 書""".split(),
    *(" ", "\n", "\x00", "ISBN: ", "<a href='/x?a=1'>", '<i title="a>b">', "<p class=by>", "<a "),
)
soup = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


@given(soup | st.text())
def test_splitting_loses_nothing(html):
    parts = split_tags(html)
    assert "".join(parts) == html
    assert all(TAG.fullmatch(tag) for tag in parts[1::2])


@given(soup)
def test_every_kept_character_maps_back_to_the_page(html):
    source = StrippedHtml(html)
    for position, character in enumerate(source.html):
        start, end = source.to_original(position, position + 1)
        assert (html[start:end], source.from_original(start)) == (character, position)


@given(soup)
def test_the_tags_that_stand_for_line_ends_shift_no_text(content):
    html = f"<pre>{content}"
    source = source_of(html, lines=True)
    for found in re.finditer("Dune|1965", source.html):
        start, end = source.to_original(*found.span())
        assert (html[start:end], source.from_original(end)) == (found[0], found.end())


@given(soup)
def test_elements_nest_whatever_the_tags_do(html):
    parts = split_tags(html)
    tree = nest([token_of(part) if index % 2 else "" for index, part in enumerate(parts)])
    for index, parent in enumerate(tree.parents):
        assert parent < index <= tree.ends[index]
        assert parent < 0 or tree.ends[index] <= tree.ends[parent]


@given(soup)
def test_the_quick_way_to_decode_agrees_with_the_standard_one(text):
    assert decode(text) == unescape(text)


@given(
    st.lists(
        st.sampled_from(
            """href HREF data-href id = == " ' "x" 'y>' "a&amp;b" /c?d&e=1&copy;&amp / é""".split()
            + [" ", "\n"] * 4
        ),
        max_size=16,
    )
)
def test_one_attribute_is_read_as_all_of_them_are(pieces):
    tag = f"<a {''.join(pieces)}>"
    expected = attributes(tag).get("href", "")
    assert attribute(tag, "href") == expected or expected.startswith('"')


def test_a_quote_that_is_left_open_ends_with_its_tag():
    assert attribute('<a href="/book/1>', "href") == "/book/1"


def test_attributes_are_read_as_a_browser_reads_them():
    tag = """<A title='a > href="no"' HREF=/x?a=1&copy=2&amp;b class="c &lt; d" href=second>"""
    assert split_tags(f"x{tag}y") == ["x", tag, "y"]
    assert attributes(tag) == {"title": 'a > href="no"', "href": "/x?a=1&copy=2&b", "class": "c < d"}
    assert attribute(tag, "href") == "/x?a=1&copy=2&b"


def test_block_tags_part_words_and_inline_tags_do_not():
    assert text_of("<b>D</b>une<br>Emma &#" + "9" * 5000).split() == ["Dune", "Emma", "\ufffd"]


@pytest.mark.parametrize(
    "piece", ["<a", "<a b='", '<a b="<', "<!--", "<script ", "<li>", "<li class=b>x", "<font>"]
)
def test_a_page_of_one_broken_piece_over_and_over_has_no_record(piece):
    page = Page("".join(f"<li class=b><h3>Book {n}</h3><p>ISBN: {n}</p><i>new</i></li>" for n in range(3)))
    extractor = learn_extractor([page], [Example({"title": "Book 1", "isbn": "1"})])
    assert extractor.extract(Page(piece * 20_000)) == []


@pytest.mark.slow
@given(soup, soup, soup)
def test_any_page_gives_a_rule_that_survives_its_file_or_a_clear_error(before, between, other):
    page = Page(f"{before}Dune{between}1965{before}Emma{between}1815")
    with contextlib.suppress(LearnError):
        extractor = learn_extractor([page, Page(other)], [Example({"title": "Dune", "year": "1965"})])
        assert parse_rule(Rule(extractor).dumps(), "rule").results == extractor
        assert set(extractor.fields) == {"title", "year"}
        assert all(set(record) <= {"title", "year"} for record in extractor.extract(Page(other + page.html)))


@given(soup, st.integers(0, 100), st.integers(0, 100))
def test_any_enclosed_stretch_gives_cells_that_lie_in_the_page(html, start, length):
    with contextlib.suppress(LearnError):
        (sheet,) = Workbench([Page(html)]).enclose(start, start + length).sheets
        spans = [cell.span for row in sheet.rows for cells in row.cells.values() for cell in cells]
        assert all(0 <= begin <= end <= len(html) for begin, end in spans)
