"""Each quick way to encode a text or a block gives what the full one does."""

from hypothesis import example, given, settings
from hypothesis import strategies as st

from olera_scrapy.html.markup import decode, split_tags
from olera_scrapy.wrapper.extract.openings import find_openings
from olera_scrapy.wrapper.extract.reader import BlockReader
from olera_scrapy.wrapper.extract.runs import SiblingRuns
from olera_scrapy.wrapper.extract.shape_pattern import ShapePattern
from olera_scrapy.wrapper.extract.vocabulary import Codes, TemplateWords
from olera_scrapy.wrapper.signature import Column, Template
from olera_scrapy.wrapper.symbols import NO_MARKS

TEMPLATE = Template(
    (
        Column("<tr>"),
        Column("<a>", marks=frozenset({"href*=/author/", "#first"})),
        *(Column(text=it) for it in ("Emma", "by", "Our price", "İndirim", "(new)", "1.", "d'or")),
        *(Column(text=it, label=True) for it in ("ISBN:", "Country/Region:")),
        Column(marks=frozenset({"by", "ISBN", "Kg", "(", "%", "first ed", "書"})),
    )
)
WORDS = TemplateWords(TEMPLATE)
PIECES = (
    *"""Emma EMMAS by By Baby Our price Country Region İndirim İ ISBN \u212ag kg first ed new (new) d'or d&#39;or s (s)
    and with et USD US X 1 1. 1965 0.5 9780141439587 $ € 円 % # ( ) [ ] : ： . , / - _ 書 é Dune
    &amp; &nbsp; &nbsp &#58; &#121; b &lt; &""".split(),
    *(" ", " ", " ", " ", "\n", "\xa0", "long " * 59),
)
texts = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)
tags = st.sampled_from(
    [
        *"""<tr> <TR> <tr> </tr> <td> <table> </table> < > <a""".split(),
        *('<a href="/author/1">', '<a href="/book/2">', "<a href=/author/é id=first>", "<a href=/x id=y>"),
        *('<i title="<tr>">', "<i name=a>", "<i name=b>"),
    ]
)


def symbols(codes, shape):
    return [codes.symbols[code] for code in shape]


@settings(max_examples=150)
@given(st.lists(texts, max_size=8))
@example(["Dune", "long " * 59 + "so bygone"])
def test_a_glance_tells_the_symbol_that_a_text_has(some):
    codes = Codes(WORDS)
    for text in some:
        assert codes.symbols[codes[text]] == (WORDS.text(text) or codes.symbols[codes[""]])
        for other in some if (check := codes.check_for(text)) else ():
            assert not check(decode(other).strip()) or WORDS.text(other) == WORDS.text(text)


def test_common_data_is_known_at_a_glance():
    codes = Codes(WORDS)
    for one, other in [
        ("Emma in Paris", "Our  man\nin Havana"),
        ("ISBN 9780141439587", "ISBN: 0141439580"),
        ("$5.00", "12,50 €"),
        ("1965", "014143958X"),
        ("(Leeds, UK)", "(reprint)"),
    ]:
        assert codes.check_for(one)(other), other


@given(st.lists(st.tuples(tags, texts, tags, texts), min_size=1, max_size=3), st.data())
def test_a_pattern_gives_the_parts_and_the_shape_that_splitting_does(rows, data):
    def block():
        chosen = (
            row[data.draw(st.sampled_from([0, 0, 2]))] + data.draw(st.sampled_from(row[1::2])) for row in rows
        )
        return "".join(chosen)

    shapes = BlockReader(TEMPLATE).shapes
    first, second, *others = (block() for _ in range(5))
    parts, twin = split_tags(first), split_tags(second)
    if len(parts) == len(twin) == 2 * first.count("<") + 1 > 1:
        pattern = ShapePattern(parts, twin, shapes.codes)
        assert pattern.match(first)
        for html in (first, second, *others):
            if html.count("<") == first.count("<") and (found := pattern.match(html)):
                own, shape = pattern.encode(found)
                assert (list(own), shape) == (split_tags(html), shapes.of(split_tags(html)))


@given(st.lists(tags | st.sampled_from(["<tr>", "Dune", " "]), max_size=25).map("".join))
def test_a_run_of_siblings_is_encoded_as_the_block_that_they_make(html):
    shapes, openings = BlockReader(TEMPLATE).shapes, find_openings(html, "<tr>", NO_MARKS, 0)
    runs = SiblingRuns(shapes, html, openings)
    for first, start in enumerate(openings.starts):
        for end, count in runs.stretches(first, 4, 2):
            assert count == html.count("<", start, end)
            assert runs.encode(html, start, end, count) == shapes.encode(html, start, end, count)


def test_no_data_of_a_page_is_kept_for_the_next():
    reader = BlockReader(TEMPLATE, compiles=True)
    html = '<tr><a href="/author/7">Ann Lee</a> ISBN: <b>1965 · 2nd</b>'
    for _ in range(10):
        reader.match(html, 0, len(html))
    reader.next_page()
    assert set(reader.shapes.codes) == {"", "<tr>", "</a>", " ISBN: ", "<b>", "</b>"}
