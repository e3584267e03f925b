"""Records that a pattern reads must come out as they do when they are split tag by tag."""

from copy import copy

import pytest

from olera_scrapy.page import Page
from olera_scrapy.wrapper import Example, learn_extractor
from olera_scrapy.wrapper.extract.reader import BlockReader
from olera_scrapy.wrapper.extract.shape_pattern import ShapePattern
from olera_scrapy.wrapper.extract.shapes import Shapes


def item(n, link='href="/author/{}"', name="Ann Lee", label="Price:"):
    return (
        f'<li class="hit">\n <h3><a href="/book/{n}" name=r{n}>Tale {n} told</a></h3>'
        f"<a {link.format(n)}>{name}</a> <img src=/c/{n}.png><p>{label} <b>${n}.50</b></p></li>"
    )


def page(items):
    return Page(f"<h1>Results</h1><ul>{''.join(items)}</ul>")


@pytest.fixture
def extractor():
    example = {"title": "Tale 0 told", "author": "Ann Lee", "price": "$0.50"}
    return learn_extractor([page(map(item, range(5)))], [Example(example)])


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"link": 'href="/publisher/{}"'},
        {"link": 'href="/author/{}?a>b"'},
        {"link": 'href="/author/{}?a<b"'},
        {"link": 'href="/author/{}'},
        {"link": "href='/author/{}' class=series"},
        {"name": ""},
        {"name": "Lee > Ann &amp; Bo"},
        {"label": "You save:"},
    ],
    ids=str,
)
def test_a_long_crawl_reads_an_odd_record_as_a_first_page_does(extractor, change):
    odd = page([item(1), item(2, **change), item(3)])
    expected = copy(extractor).run(odd)
    assert len(extractor.extract(page(map(item, range(300))))) == 300
    assert extractor.run(odd) == expected


def test_a_common_run_of_tags_is_read_by_its_pattern(extractor, monkeypatch):
    extractor.extract(page(map(item, range(300))))
    split, of = [], Shapes.of
    monkeypatch.setattr(Shapes, "of", lambda *args: split.append(args) or of(*args))
    records = extractor.extract(page(map(item, range(700, 720))))
    assert records[7] == {"title": "Tale 707 told", "author": "Ann Lee", "price": "$707.50"}
    assert len(split) <= 1  # The last record runs on to the end of the list.


def test_a_mismatch_after_many_open_tags_is_final(extractor):
    def parts(name):
        return ["", f"<i name={name}>"] * 60 + ["", "<hr>", ""]

    pattern = ShapePattern(parts("a"), parts("b"), BlockReader(extractor.templates[0]).shapes.codes)
    assert pattern.match("".join(parts("c")))
    assert pattern.match("".join(parts("c")).replace("<hr>", "<br>")) is None
