"""Reading what a page says to machines."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from olera_scrapy import Page
from olera_scrapy.html.embedded import Embedded
from olera_scrapy.html.embedded.literals import MOST_TOKENS, LiteralReader

DATA = st.recursive(
    st.none() | st.booleans() | st.integers(-999, 10**9) | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=12,
)
PIECES = [
    *"{}[](),:=\"'`\\!;", "a", "1", "/*", "//", "\n", "JSON.parse(", "__NUXT__=(function(a){return ", '"@graph"',
    '"@id"', '"@type"', '"__ref"', '"ROOT_QUERY"', "self.__next_f.push(", "\\ud800",
]  # fmt: skip


def read(html, source):
    return Embedded(Page(html))[source]


def test_json_ld_has_short_names_and_follows_references():
    graph = [
        {"@type": "https://schema.org/Book", "schema:name": "Emma", "author": {"@id": "#a"}},
        {"@type": "Person", "@id": "#a", "name": "Jane Austen"},
    ]
    book, _ = read(f'<script type="application/ld+json">{json.dumps({"@graph": graph})}</script>', "json-ld")
    assert (book["@type"], book["name"], book["author"]["name"]) == (["Book"], "Emma", "Jane Austen")


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "Emma",}',
        '//<![CDATA[\n{"name": "Emma"}\n//]]>',
        "{&quot;name&quot;: &quot;Emma&quot;}",
        '{"name": "Emma" /* a remark */};',
    ],
)
def test_json_ld_may_be_written_loosely(text):
    assert read(f'<script type="application/ld+json">{text}</script>', "json-ld") == [{"name": "Emma"}]


@pytest.mark.parametrize(
    ("source", "scope", "name"),
    [
        ("microdata", 'itemScope itemType="http://schema.org/{}"', "itemProp"),
        ("rdfa", 'typeof="{}"', "property"),
    ],
)
def test_microdata_and_rdfa_have_the_form_of_json_ld(source, scope, name):
    html = (
        f'<div {scope.format("Book")}><h1 {name}="name">Emma</h1><a {name}="author" href="/a">Jane Austen</a>'
        f'<p {name}="offers" {scope.format("Offer")}><meta {name}="price" content="4.50"></p>'
        f'<div {scope.format("Book")}><b {name}="name">Sanditon</b></div></div>'
    )
    offer = {"@type": ["Offer"], "price": ["4.50"]}
    assert read(html, source) == [
        {"@type": ["Book"], "name": ["Emma"], "author": ["Jane Austen"], "offers": [offer]},
        {"@type": ["Book"], "name": ["Sanditon"]},
    ]


def test_tags_coins_attributes_and_inputs():
    html = (
        '<meta name="DC.Creator" content="A"><meta name="dc.creator" content="B">'
        '<span class="Z3988" title="rft.genre=book&amp;rft.btitle=Cold+Comfort"></span>'
        """<p data-sku="K1" data-item='{"id": 2}'></p><input type="hidden" name="id" value="7">"""
    )
    assert read(html, "meta") == {"dc.creator": ["A", "B"]}
    assert read(html, "coins") == [{"rft.genre": ["book"], "rft.btitle": ["Cold Comfort"], "@type": ["book"]}]
    assert read(html, "attributes") == {"data-sku": ["K1"], "data-item": [{"id": 2}]}
    assert read(html, "inputs") == {"id": ["7"]}


@pytest.mark.parametrize(
    ("script", "name"),
    [
        ('<script id="__NEXT_DATA__" type="application/json">{"title": "Emma"}', "__NEXT_DATA__"),
        ("<script>window.shop = {title: 'Emma'};", "shop"),
        ("<script>dataLayer.push({'title': 'Em\\x6da'})", "dataLayer"),
        ('<script>var state = JSON.parse("{\\"title\\": \\"Emma\\"}");', "state"),
        ('<script>window.__NUXT__=(function(a){return {title:a}}("Emma"));', "__NUXT__"),
        ('<script id="__NUXT_DATA__" type="application/json">[{"title": 1}, "Emma"]', "__NUXT_DATA__"),
        (
            '<script>self.__next_f.push([1,"a:{\\"title\\":"]);self.__next_f.push([1,"\\"Emma\\"}\\n"])',
            "__next_f",
        ),
    ],
)
def test_state_in_scripts(script, name):
    assert read(f"{script}</script>", "state")[name] == [{"title": "Emma"}]


def test_no_code_is_run():
    assert LiteralReader().read("{a: 1 + 2, b: f(3, [4]), c: !0}")[0] == {"a": None, "b": None, "c": True}


def test_the_work_on_program_code_is_bounded():
    reader = LiteralReader()
    assert reader.read("[" + "a," * MOST_TOKENS + "]")[0] is None
    assert reader.tokens_left == 0


@given(DATA)
def test_json_is_read_the_same_as_a_loose_literal(data):
    # The bare key keeps it from the standard library.
    assert LiteralReader().read(f"{{key: {json.dumps(data)}}}")[0] == {"key": data}


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_script_can_be_read(text):
    html = f'<script>{text}</script><script type="application/ld+json">{text}</script>'
    data = Embedded(Page(f'{html}<script id="__NUXT_DATA__">{text}</script>'))
    assert all(isinstance(thing, dict) for thing in data["json-ld"])
    assert all(isinstance(values, list) for values in data["state"].values())
