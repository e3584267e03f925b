"""Lists that are learned from one example, and then read on pages with other books."""

import re
from html import escape

import pytest

from olera_scrapy.page import Page
from olera_scrapy.wrapper import Example, Rule, learn_extractor, parse_rule
from tests.support.layouts import BOOKS, page_of

TRAINING, UNSEEN = BOOKS[:8], BOOKS[8:]


def one_or_many(values):
    return values[0] if len(values) == 1 else list(values)


FIELDS = {
    "title": lambda b: b.title,
    "author": lambda b: one_or_many(b.authors),
    "credit": lambda b: "; ".join(b.authors),
    "isbn": lambda b: b.isbn,
    "publisher": lambda b: b.publisher,
    "year": lambda b: str(b.year),
    "price": lambda b: f"${b.price}",
    "url": lambda b: f"/item/{b.number}?a=1&copy=2",
}


def record(book, fields):
    return {name: FIELDS[name](book) for name in fields.split()}


def taught(pages, example, **options):
    """The extractor, after a trip through its file."""
    extractor = learn_extractor(pages, [Example(example)], **options)
    return parse_rule(Rule(extractor).dumps(), "rule").results


def listing(item, books, around="{}"):
    return page_of(around.format("".join(map(item, books))))


def card(b):
    return f"<li class=hit><h3>{b.name}</h3><p>by {b.credit(', ', '<span>{}</span>')}</p><p>ISBN: {b.isbn}</p></li>"


def shortened(b):
    shown = b.name if len(b.title) < 22 else escape(b.title[:18]) + "…"
    return f'<li><a title="{b.name}" href=/b>{shown}</a> ${b.price}'


def shuffled_rows(b):
    rows = [("Publisher", escape(b.publisher)), ("ISBN", b.isbn), ("Year", b.year)]
    rows = rows[b.number % 3 :] + rows[: b.number % 3]
    return f"<div><h2>{b.name}</h2><dl>{''.join(f'<dt>{k}</dt><dd>{v}</dd>' for k, v in rows)}</dl></div>"


LAYOUTS = {
    "cards": (card, "<ul>{}</ul>", "title author isbn"),
    "two rows, unclosed": (
        lambda b: (
            f"<tr><td><font><b>{b.name}</b></font><td>${b.price}<tr><td colspan=2>Written by: {b.credit('; ')}"
            f"<br>Published by: {escape(b.publisher)} / {b.year} / ISBN {b.isbn}"
        ),
        "<table>{}</table>",
        "title price credit publisher year isbn",
    ),
    "position alone": (
        lambda b: f"<article><div>{b.name}</div><div>{b.credit('; ')}</div><div>{b.isbn}</div></article>",
        "{}",
        "title credit isbn",
    ),
    "two of many cells": (
        lambda b: f"<tr><td>{b.isbn}<td>Z{b.number}<td>{escape(b.publisher)}<td>{b.name}",
        "<table>{}</table>",
        "publisher title",
    ),
    "one of many cells": (
        lambda b: f"<tr><td>{escape(b.publisher)}</td><td>{b.name}</td><td>{b.credit()}</td></tr>",
        "<table>{}</table>",
        "title",
    ),
    "a heading row of plain cells": (
        lambda b: f"<tr><td>{b.name}</td><td>{b.year}</td></tr>",
        "<table><tr><td>Title</td><td>Year</td></tr>{}</table>",
        "title year",
    ),
    "no wrapping element": (
        lambda b: f"<h3>{b.name}</h3><p>{b.credit(', ', '<a href=/by>{}</a>')}</p><p>{b.year} | {b.isbn}</p>",
        "{}",
        "title author year isbn",
    ),
    "links and line breaks": (
        lambda b: (
            f'<a href="/item/{b.number}?a=1&copy=2">{b.name}</a> by {b.credit(" and ", "<i>{}</i>")}<br>\n'
        ),
        "{}",
        "url title author",
    ),
    "author links in a flat list": (
        lambda b: (
            f"<a href=/book/{b.number}>{b.name}</a> by {b.credit(', ', '<a href=/by/x>{}</a>')} (${b.price})<hr>"
        ),
        "{}",
        "title author price",
    ),
    "one text": (
        lambda b: f"<li>{b.name} — {b.credit('; ')} — ISBN {b.isbn}",
        "<ol>{}</ol>",
        "title credit isbn",
    ),
    "a sentence": (
        lambda b: f"<p>“{b.name}” by {b.credit('; ')} ({escape(b.publisher)}, {b.year})</p>",
        "<p>600 results</p>{}<p>Page 1 of 30</p>",
        "title credit publisher year",
    ),
    "attributes": (
        lambda b: (
            f'<div class=c data-isbn="{b.isbn}"><img alt="{b.name}"><ul>{b.credit("", "<li>{}")}</ul></div>'
        ),
        "{}",
        "isbn title author",
    ),
    "part of a link": (
        lambda b: f'<li><a href="/buy?ean={b.isbn}&amp;s=1">{b.name}</a></li>',
        "<ul>{}</ul>",
        "isbn title",
    ),
    "a shortened title": (shortened, "<ul>{}</ul>", "title price"),
    "a value over inline tags": (
        lambda b: (
            f"<li><h3>{b.name}</h3><p><sup>$</sup>{b.price.replace('.', '<small class=c>.')}</small></p></li>"
        ),
        "<ul>{}</ul>",
        "title price",
    ),
    "rows in any order": (shuffled_rows, "{}", "title publisher isbn year"),
    "people on lines of their own": (
        lambda b: f"<dl><dt>Autor<dd>{b.credit('<br>')}<dt>Título<dd>{b.name}</dl>",
        "{}",
        "author title",
    ),
    "generated class names": (
        lambda b: (
            f'<div class="css-{b.number}k3"><p class="sc-{b.isbn}">{b.name}</p>'
            f'<p class="x{b.year}">{b.credit("; ")}</p></div>'
        ),
        "{}",
        "title credit",
    ),
    "a grid": (
        lambda b: (
            "<tr>" * (b.number % 4 == 0)
            + f"<td><a href=/b><b>{b.name}</b></a><br>{b.credit('; ')}<br>${b.price}"
        ),
        "<table>{}</table>",
        "title credit price",
    ),
    "striped rows": (
        lambda b: "<tr class={0}><td class={0}>{1}<td class={0}>{2}".format(
            ("light", "dark")[b.number % 2], b.name, b.year
        ),
        "<table>{}</table>",
        "title year",
    ),
    "Japanese labels": (
        lambda b: (
            f"<li><b>{b.name}</b><p>著者：{b.credit('; ')}　出版社：{escape(b.publisher)}　{b.year}年</p>"
        ),
        "<ul>{}</ul>",
        "title credit publisher year",
    ),
    "unclosed fonts and divs": (
        lambda b: f"<div class=book><font size=2><b>{b.name}</b><br><font color=red>${b.price}<br>",
        "{}",
        "title price",
    ),
    "text before each line break": (
        lambda b: f"{b.name} / {b.credit('; ')} / {b.year}<br>\n",
        "<h2>Results</h2><p>{}</p>",
        "title credit year",
    ),
    "text before each rule": (
        lambda b: f"{b.name}<br><i>{b.credit('; ')}</i> {b.year}<hr>",
        "<h2>Results</h2>{}",
        "title credit year",
    ),
    "labelled lines": (
        lambda b: f"Title: {b.name}<br>ISBN: {b.isbn}<br>Year: {b.year}<p>",
        "<h2>Results</h2>{}",
        "title isbn year",
    ),
    "preformatted columns": (
        lambda b: f"{b.name:<70}{b.isbn:<16}{b.year}\n",
        "<pre>\n{}</pre>",
        "title isbn year",
    ),
    "preformatted links": (
        lambda b: f"{b.year}  <a href=/b>{b.name}</a> (${b.price})\n",
        "<pre>Year Title\n{}</pre>",
        "year title price",
    ),
    "preformatted paragraphs": (
        lambda b: f"Title: {b.name}\nISBN: {b.isbn}\nYear: {b.year}\n\n",
        "<pre>\n{}</pre>",
        "title isbn year",
    ),
    "two records a row": (
        lambda b: "<tr>" * (b.number % 2 == 0) + f"<td>{b.name}<td>${b.price}",
        "<table>{}</table>",
        "title price",
    ),
    "one link of several on a line": (
        lambda b: f"<b>{b.number}.</b> <a href=/{b.isbn}>{b.name}</a> <a href=/more>(more)</a><br>",
        "{}",
        "title",
    ),
    "a prefix that only some have": (
        lambda b: (
            f"<li><h3>{'<span>Sale:</span>' * (b.number in (0, 6))}<a href=/b>{b.name}</a></h3>{b.year}</li>"
        ),
        "<ul>{}</ul>",
        "title year",
    ),
    "words that are bold in each record": (
        lambda b: (
            f"<div><h3>{b.name}</h3>Published by <b>{escape(b.publisher)}</b> on <b>{b.year}</b><br></div>"
        ),
        "{}",
        "title publisher",
    ),
}


@pytest.mark.parametrize("example", [0, 6])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_one_example_teaches_the_layout(layout, example):
    item, around, fields = LAYOUTS[layout]
    extractor = taught([listing(item, TRAINING, around)], record(TRAINING[example], fields))
    for books in (UNSEEN, UNSEEN[:1], []):
        assert extractor.extract(listing(item, books, around)) == [record(book, fields) for book in books]


def test_a_page_with_one_result_teaches_a_list():
    extractor = taught([listing(card, BOOKS[:1], "<ul>{}</ul>")], record(BOOKS[0], "title author isbn"))
    assert extractor.extract(listing(card, UNSEEN, "<ul>{}</ul>")) == [
        record(book, "title author isbn") for book in UNSEEN
    ]


@pytest.mark.parametrize("tag", ["mark", "b", "em", "span class=highlight", "font color=red"])
@pytest.mark.parametrize("example", [0, 3])
def test_highlighted_search_words_stay_in_their_value(tag, example):
    def page(books, words):
        html = listing(card, books, "<ul>{}</ul>").html
        return Page(re.sub(rf"\b({words})\b", rf"<{tag}>\1</{tag.split()[0]}>", html))

    training = page(TRAINING, "Middlemarch|Pride|Jane|Tale|Hound|Manifesto")
    extractor = taught([training], record(TRAINING[example], "title author isbn"))
    found = extractor.extract(page(UNSEEN, "The|of|James|Walden|Grimm|Jerome"))
    assert found == [record(book, "title author isbn") for book in UNSEEN]


@pytest.mark.parametrize("place", [0, 1, 2])
def test_fifty_authors_are_all_read(place):
    extractor = taught([listing(card, BOOKS[2:6], "<ul>{}</ul>")], record(BOOKS[2], "title author isbn"))
    books = BOOKS[8:10]
    books.insert(place, type(BOOKS[0])(99, "Anthology", tuple(f"Writer {chr(256 + n)}" for n in range(50))))
    found = extractor.extract(listing(card, books, "<ul>{}</ul>"))
    assert found == [record(book, "title author isbn") for book in books]


@pytest.mark.parametrize(
    ("item", "optional"),
    [
        ("<div><h3>{name}</h3>{part}<p class=year>{year}</p></div>", "<p class=publisher>{}</p>"),
        ("<div><h3>{name}</h3>{part}<p>Year: {year}</p></div>", "<p>Publisher: {}</p>"),
        ("<div><h3>{name}</h3><p>{part}Year: {year}</p></div>", "Publisher: {} | "),
        ("<div><h3>{name}</h3>{part}<b>Year:</b> {year}</div>", "<b>Publisher:</b> {} "),
        ("<table><tr><th colspan=2>{name}{part}<tr><td>Year<td>{year}</table>", "<tr><td>Publisher<td>{}"),
        ("<tr><td>{name}</td><td>{part}</td><td>{year}</td></tr>", "{}"),
    ],
)
def test_a_missing_field_is_absent_and_shifts_no_other(item, optional):
    def page(books, lacking):
        parts = ("" if b in lacking else optional.format(escape(b.publisher)) for b in books)
        rows = (item.format(name=b.name, part=it, year=b.year) for b, it in zip(books, parts, strict=True))
        return page_of("".join(rows))

    extractor = taught([page(TRAINING, [])], record(BOOKS[0], "title publisher year"))
    lacking = UNSEEN[::3]
    assert extractor.extract(page(UNSEEN, lacking)) == [
        record(book, "title year" if book in lacking else "title publisher year") for book in UNSEEN
    ]


def test_a_banner_between_records_does_not_end_the_list():
    banner = "<li class=banner>" + "<div><a href=/sale><img src=/s.png><b>Sale</b></a></div>" * 30
    last = "".join(f"<li class=hit><h3>{b.name}</h3><p>ISBN: {b.isbn}</p></li>" for b in BOOKS[12:14])
    page = page_of(f"<ul>{''.join(map(card, BOOKS[:12]))}{banner}{last}</ul>")
    extractor = taught([page], record(BOOKS[0], "title isbn"))
    assert extractor.extract(page) == [record(it, "title isbn") for it in BOOKS[:14]]


def test_adverts_and_related_books_are_left_out():
    def page(books, advert=""):
        related = "".join(map(card, BOOKS[-3:]))
        hits = f"<ul class=hits>{advert}{''.join(map(card, books))}</ul>" if books else "<p>Nothing found."
        return page_of(f"{hits}<ul class=related>{related}</ul>")

    extractor = taught([page(TRAINING)], record(BOOKS[0], "title isbn"))
    advert = card(BOOKS[0]).replace("class=hit", 'class="hit sponsored"')
    assert extractor.extract(page(BOOKS[8:12], advert)) == [record(it, "title isbn") for it in BOOKS[8:12]]
    assert extractor.extract(page([])) == []


def test_a_value_that_the_record_above_has_too_is_taken_from_its_own():
    def item(b):
        return f"<b>{b.name}</b> {b.year}<br>{b.isbn}<br><i>{'Same Press' if b.number < 5 else b.number}</i>"

    extractor = taught([listing(item, TRAINING)], {"title": BOOKS[3].title, "publisher": "Same Press"})
    assert extractor.extract(listing(item, UNSEEN)) == [
        {"title": book.title, "publisher": str(book.number)} for book in UNSEEN
    ]


def test_two_fields_with_the_same_text_get_a_slot_each():
    def item(b):
        return f"<li><b>{b.name}</b><s>${b.price}</s><i>${b.price if b.number == 0 else 1}</i></li>"

    price = f"${BOOKS[0].price}"
    extractor = taught([listing(item, TRAINING)], {"title": BOOKS[0].title, "was": price, "now": price})
    assert extractor.extract(listing(item, BOOKS[9:10])) == [
        {"title": BOOKS[9].title, "was": f"${BOOKS[9].price}", "now": "$1"}
    ]


def test_several_values_in_one_text_are_split_as_the_example_is():
    def item(b):
        return f"<li><b>{b.name}</b><p>by {b.credit(' / ')}</p></li>"

    extractor = taught([listing(item, TRAINING)], record(BOOKS[1], "title author"))
    assert extractor.extract(listing(item, UNSEEN)) == [record(it, "title author") for it in UNSEEN]


def test_nested_groups_give_lists():
    def page(groups):
        def items(books):
            return "".join(f"<li><a href=/b>{b.name}</a> ({b.year})" for b in books)

        return page_of("".join(f"<h2>{name}</h2><ul>{items(books)}</ul>" for name, books in groups.items()))

    def group(name, books):
        titles, years = [b.title for b in books], [str(b.year) for b in books]
        return {"shelf": name, "title": one_or_many(titles), "year": one_or_many(years)}

    extractor = taught([page({"Old": BOOKS[:3], "New": BOOKS[3:8]})], group("Old", BOOKS[:3]))
    groups = {"Rare": BOOKS[8:20], "Signed": BOOKS[20:21], "Used": BOOKS[21:]}
    assert extractor.extract(page(groups)) == [group(*it) for it in groups.items()]


def test_an_unseen_token_is_matched_approximately_and_counted():
    extractor = taught([listing(card, TRAINING)], record(BOOKS[0], "title author isbn"))
    assert extractor.run(listing(card, UNSEEN)).fallbacks == 0
    badged = Page(listing(card, UNSEEN).html.replace("<h3>", "<div class=badge>New</div><h3>", 2))
    found = extractor.run(badged)
    assert (found.fallbacks, found.records) == (2, [record(it, "title author isbn") for it in UNSEEN])


def test_a_badge_or_a_highlight_that_training_showed_is_no_fall_back():
    def page(books):
        badged = (
            card(b).replace("<h3>", "<div class=badge>New</div>" * (b.number % 3 == 1) + "<h3>")
            for b in books
        )
        return page_of(re.sub(r"\b(The|of|James)\b", r"<mark>\1</mark>", "".join(badged)))

    found = taught([page(TRAINING)], record(BOOKS[0], "title author isbn")).run(page(UNSEEN))
    assert (found.fallbacks, found.records) == (0, [record(it, "title author isbn") for it in UNSEEN])


def test_a_value_is_not_cut_out_of_another_field_if_an_attribute_has_it():
    def item(b):
        return f"<li><b>{b.name}</b><img alt='{b.title.split()[0]}{'s' * (b.number > 0)}.gif'></li>"

    extractor = taught([listing(item, TRAINING)], {"title": BOOKS[0].title, "shelf": "Pride"})
    assert extractor.extract(listing(item, BOOKS[9:10])) == [{"title": BOOKS[9].title, "shelf": "Twentys"}]


@pytest.mark.slow
def test_a_page_of_three_megabytes_in_an_undeclared_charset():
    extractor = taught([listing(card, TRAINING)], record(BOOKS[0], "title author isbn"))
    raw = listing(card, BOOKS * 800).html.encode("cp1252")
    assert len(raw) > 3_000_000
    assert extractor.extract(Page(raw)) == [record(it, "title author isbn") for it in BOOKS] * 800


def test_records_in_comments_and_scripts_are_not_on_the_page():
    extractor = taught([listing(card, TRAINING)], record(BOOKS[0], "title"))
    hidden = f"<!-- {card(BOOKS[9])} --><script>x = '{card(BOOKS[10])}'</script>{card(BOOKS[11])}"
    assert extractor.extract(page_of(hidden)) == [{"title": BOOKS[11].title}]


def test_a_stray_closing_tag_does_not_end_the_list():
    def hits(books, stray=""):
        items = (
            f"<p class=hit><b>{b.title}</b> <i>{b.year}</i></p>{stray * (at == 1)}"
            for at, b in enumerate(books)
        )
        return page_of(f"<div id=results>{''.join(items)}</div>")

    extractor = taught([hits(TRAINING)], {"title": BOOKS[0].title, "year": str(BOOKS[0].year)})
    assert [it["title"] for it in extractor.extract(hits(BOOKS[6:11], "</div>"))] == [
        b.title for b in BOOKS[6:11]
    ]


def test_a_record_of_several_rows_runs_on_over_more_rows_than_training_showed():
    def table(*spacers):
        rows = (
            f"<tr><td><b>{b.title}</b></td></tr><tr><td><a href=/a/1>Ann Lee</a></td></tr>"
            f"{'<tr><td></td></tr>' * count}<tr><td><i>{b.year}</i></td></tr>"
            for b, count in zip(BOOKS, spacers, strict=False)
        )
        return page_of(f"<table>{''.join(rows)}</table>")

    wanted = [{"title": b.title, "author": "Ann Lee", "year": str(b.year)} for b in BOOKS[:3]]
    assert taught([table(0, 0, 0, 0)], wanted[0]).extract(table(0, 3, 0)) == wanted


def test_a_value_that_the_example_shows_twice_is_taken_from_where_a_class_names_it():
    def item(b):
        subtitle = b.authors[0] if b is BOOKS[0] else f"Volume {b.number}"
        return (
            f"<div class=hit><ul class=hit-creator><li><a href=/p>{b.authors[0]}</a></li></ul>"
            f"<h3><a href=/b>{b.name}</a></h3><div><div class=sub>{subtitle}</div></div></div>"
        )

    extractor = taught([listing(item, BOOKS[:8])], record(BOOKS[0], "title author"))
    authors = [it.get("author") for it in extractor.extract(listing(item, BOOKS[12:16]))]
    assert authors == [b.authors[0] for b in BOOKS[12:16]]


def test_a_title_that_is_cut_in_its_middle_is_completed_from_its_attribute():
    def item(title, shown=None):
        return f'<li><p class=title title="{title}">{shown or title}</p><i>In stock</i></li>'

    extractor = taught([listing(lambda b: item(b.name), BOOKS[:4])], {"title": BOOKS[0].title})
    page = page_of(
        item("Sea Tales (Salt-and-Tarpaulin #12)", "Sea Tales (Salt-and-T[..] #12)") + item("Emma")
    )
    assert extractor.extract(page) == [{"title": "Sea Tales (Salt-and-Tarpaulin #12)"}, {"title": "Emma"}]
