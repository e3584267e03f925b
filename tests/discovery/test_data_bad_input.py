"""Broken, huge and harmful JSON and XML."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from olera_scrapy import Page, learn
from olera_scrapy import page as pages
from olera_scrapy.errors import LearnError, UnreadableError
from olera_scrapy.wrapper import parse_rule, record_objects
from tests.support.documents import BOOKS, SHAPES, page_of, plain

RULE = learn([page_of(list(map(plain, BOOKS)))])
XML_RULE = learn([page_of(SHAPES["XML"][0](BOOKS))])
BOMB = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (' {"a": 1}', "json"),
        ("[]", "json"),
        ('[{"title": "Cut o', "json"),
        (")]}'\n[1]", "json"),
        ('// saved today\n{"a": 1}', "json"),
        ('```json\n{"a": 1}\n```\n', "json"),
        ("// a script\nrun()", "html"),
        ("[1] Austen, Jane: Emma\n[2] Eliot, George: Romola", "html"),
        ('["Emma"] by Jane Austen', "html"),
        ("{{ title }} <p>", "html"),
        ("<books><book><title>Emma</title></book></books>\n", "xml"),
        ("<books><book><![CDATA[<p>Emma</p>]]></book></books>", "xml"),
        ("<books/>", "xml"),
        ('<!-- made --><feed xmlns="urn:a"><entry>', "xml"),
        ('<?xml version="1.0"?><!DOCTYPE html><title>Shop</title>', "html"),
        ('<table xmlns="http://www.w3.org/1999/xhtml"></table>', "html"),
        ("<book-list><div>Emma</div></book-list>", "html"),
        ("<table><tr><td>Emma</td></tr></table>", "html"),
        ("<h1>Not found</h1>", "html"),
        ("<title>Not found</title>", "html"),
        ("", "html"),
    ],
)
def test_the_kind_of_a_page(text, kind):
    assert Page(text).kind == kind


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ('[{"title": "Cut o', "is not JSON"),
        ('{"a":' * 200 + "1" + "}" * 200, "nests its data"),
        ("[" * 100_000, "nests its data"),
        ('{"a": ' + "9" * 5000 + "}", "thousands of digits"),
        ('<?xml version="1.0"?><a><b></a>', "is not XML"),
        ("<r>" * 150 + "</r>" * 150, "nests its data"),
        ('<?xml version="1.0"?>' + "<r>" * 100_000, "nests its data"),
        (f'<!DOCTYPE r [<!ENTITY e0 "ha">{BOMB}]><r>&e10;</r>', "declares XML entities"),
        ('<!DOCTYPE r [<!ELEMENT r ANY><!ENTITY e SYSTEM "secret.txt">]><r>&e;</r>', "declares XML entities"),
        (f'<!DOCTYPE r [<!ELEMENT r ANY><!ENTITY e0 "ha">{BOMB}]><r x="&e10;"></r>', "declares XML entities"),
    ],
    ids=lambda it: it[:24],
)
def test_a_harmful_or_broken_document_is_refused_by_name(text, fault):
    with pytest.raises(UnreadableError, match=f"^http://shop.example/.* {fault}"):
        learn([page_of(text)])


def test_a_huge_document_is_refused(monkeypatch):
    monkeypatch.setattr(pages, "MAX_DATA_SIZE", 100)
    with pytest.raises(UnreadableError, match="more than 100 characters"):
        RULE.extract(page_of(list(map(plain, BOOKS))))


def test_an_outside_definition_is_not_read(tmp_path):
    (tmp_path / "own.dtd").write_text('<!ENTITY e "secret">')
    doctype = f'<!DOCTYPE catalog SYSTEM "{(tmp_path / "own.dtd").as_uri()}">'
    page = Page(f"{doctype}<catalog><book><title>Caf&eacute; &e;</title></book></catalog>")
    assert XML_RULE.extract(page) == [{"title": "Café &e;"}]


def test_numbers_that_are_none_and_half_characters_are_left_out():
    text = '[{"title": "Em\\ud83dma", "price": NaN, "year": 1e999, "isbn": -Infinity, "publisher": null}]'
    assert RULE.extract(Page(text)) == [{"title": "Emma"}]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_json_is_read_in_any_of_its_encodings(encoding):
    text = '[{"note": "<meta charset=koi8-r><base href=//else.example>", "title": "Brontë"}]'
    page = Page(text.encode(encoding), "http://shop.example/")
    assert (RULE.extract(page), page.base_url) == ([{"title": "Brontë"}], page.url)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_xml_is_read_in_the_encoding_that_it_declares(encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?><catalog><book><title>Brontë</title></book></catalog>'
    assert XML_RULE.extract(Page(text.encode(encoding))) == [{"title": "Brontë"}]


KEYS = st.text(max_size=3) | st.sampled_from(
    """title name subtitle authors first_name last_name role type value isbn price currency year columns rows data
    included relationships attributes id url image #text @rel 1 2 * a/b""".split()
)
VALUES = st.sampled_from([*plain(BOOKS[1]).values(), "author", "isbn", "/a", "\ud800", 10**30]) | st.one_of(
    st.none(), st.booleans(), st.integers(), st.floats(), st.text(max_size=8)
)
DATA = st.recursive(
    VALUES, lambda it: st.lists(it, max_size=4) | st.dictionaries(KEYS, it, max_size=6), max_leaves=20
)


def assert_is_learned_or_refused(page):
    for example in (None, {"title": BOOKS[1].title}):
        with suppress(LearnError, UnreadableError):
            rule = learn([page], example)
            assert parse_rule(rule.dumps(), "rule").extract(page) == rule.extract(page) != []
            assert record_objects(rule.results, page)


@settings(max_examples=120)
@given(st.lists(st.dictionaries(KEYS, DATA, max_size=4), min_size=1, max_size=3), st.booleans())
def test_any_json_gives_a_rule_that_reads_it_or_a_refusal(extras, with_books):
    records = [plain(b) | it if with_books else it for b, it in zip(BOOKS, extras, strict=False)]
    assert_is_learned_or_refused(page_of(json.dumps(records)))


@settings(max_examples=60)
@given(
    st.integers(0, 900),
    st.integers(0, 40),
    st.sampled_from(["", "<x>", "<x y='1'/>", "&x;", "]]>", "\0", "x"]),
)
def test_damaged_xml_gives_a_rule_that_reads_it_or_a_refusal(start, length, filling):
    text = '<?xml version="1.0"?>' + SHAPES["XML"][0](BOOKS[:4])
    assert_is_learned_or_refused(page_of(text[: start + 31] + filling + text[start + 31 + length :]))
