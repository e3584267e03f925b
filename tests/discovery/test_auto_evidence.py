"""Pages on which one kind of evidence misleads."""

import json
from html import escape

import pytest

from olera_scrapy import Page, learn
from olera_scrapy.discovery import discover, teaching
from olera_scrapy.discovery.known import Known
from olera_scrapy.discovery.shapes import find_values, shape_of
from olera_scrapy.discovery.survey import survey
from olera_scrapy.domain import load_domain
from olera_scrapy.domain.prices import parse_currency
from olera_scrapy.errors import LearnError
from olera_scrapy.wrapper import Example, Extractor
from tests.support.layouts import BOOKS, LISTS, Book, each, misread, page_of

DOMAIN = load_domain()
CITIES = ("London", "New York", "Leeds", "Boston")
AWKWARD_LISTS = {
    "numbered titles, labels with a plural": (
        each(
            lambda b: (
                f"<p><b>{b.number + 1}. {b.name}</b><br>Author(s): {b.credit('; ')}"
                f"<br>Publisher(s): {escape(b.publisher)}<br>Pub. Date: May {b.year}"
            )
        ),
        "title author publisher published",
    ),
    "labels that only spaces divide": (
        each(
            lambda b: (
                f"<p>Title: {b.name} Author: {b.credit('; ')} Publisher: {escape(b.publisher)} Price: ${b.price}"
            )
        ),
        "title author publisher price",
    ),
    "title in quotes": (
        each(lambda b: f'<li>{b.credit(" &amp; ")}, "{b.name}", {b.year}. ISBN {b.isbn}', "<ul>{}</ul>"),
        "title author isbn published",
    ),
    "a table of divs": (
        each(
            lambda b: f"<div><div>{escape(b.publisher)}</div><div>{b.name}</div><div>{b.price}</div></div>",
            "<div><div>Publisher</div><div>Title</div><div>Unit price</div></div>{}",
        ),
        "title publisher price",
    ),
    "headings in a table of their own": (
        each(
            lambda b: f"<table><tr><td>{b.credit('; ')}<td>{b.name}<td>{b.price}</table>",
            "<table><tr><th>Author <a href=?sort=1>sort by this column</a><th>Title<th>Price</table>{}",
        ),
        "title author price",
    ),
    "imprint at the head of a description": (
        each(
            lambda b: (
                f"<div><h3>{b.name}</h3>By (author) {b.credit(', By (author) ', '<a href=/people>{}</a>')}"
                f"<p><b>Description:</b> {escape(b.publisher)}, c{b.year}. A clean copy.</p></div>"
            )
        ),
        "title author publisher",
    ),
    "preformatted": (
        each(lambda b: f"{b.isbn}  {b.name:60}  {b.credit('; '):50}  ${b.price}\n", "<pre>{}</pre>"),
        "title author isbn price",
    ),
}
AWKWARD_DETAILS = {
    "labels after the prices, related books before the facts": (
        lambda b: page_of(
            f"<h1>{b.name} <em>by {b.credit(' and ')}</em></h1><div>$49.{b.number + 10} List price</div>"
            f"<div>${b.price} Online</div>"
            + each(
                lambda other: (
                    f'<div><a href="/isbn/{other.isbn}"><img src="/{other.isbn}.jpg"></a>'
                    f'<a href="/isbn/{other.isbn}">{other.name}</a><br>by {other.credit()}</div>'
                ),
                "<div>{}</div>",
            )([BOOKS[(b.number + step) % 32] for step in (3, 4, 5)])
            + f"<p>ISBN: {b.isbn}</p>",
            f"{b.name} | Harbour Bookshop",
        ),
        "title author isbn price",
    ),
}


@pytest.mark.parametrize("name", AWKWARD_LISTS)
def test_an_awkward_list_is_learned_from_one_page_and_read_on_another(name):
    layout, fields = AWKWARD_LISTS[name]
    extractor = discover([page_of(layout(BOOKS[:12]))], DOMAIN)
    assert misread(extractor.extract(page_of(layout(BOOKS[12:]))), BOOKS[12:], fields) == []


@pytest.mark.parametrize("name", AWKWARD_DETAILS)
@pytest.mark.parametrize("count", [1, 3])
def test_awkward_detail_pages_are_learned(name, count):
    layout, fields = AWKWARD_DETAILS[name]
    extractor = discover([layout(book) for book in BOOKS[1 : 1 + count]], DOMAIN)
    records = [record for book in BOOKS[8:20] for record in extractor.extract(layout(book))]
    assert misread(records, BOOKS[8:20], fields) == []


def read(*pages, **evidence):
    """The records as the evidence shows them, before a rule is taught."""
    table = survey(pages, DOMAIN, Known([], DOMAIN), **evidence)
    return [table.record(row) for row in table.rows]


def test_a_catalogue_entry_loses_its_statement_and_its_place():
    def entry(book):
        statement = f" / {book.credit()}" if book.number % 5 else ""
        return (
            f"<tr><td>{book.credit('; ')}<td><a href=/item/{book.number}>{book.name}{statement}</a>"
            f"<td>{CITIES[book.number % 4]} : {escape(book.publisher)}, c{book.year}"
        )

    records = read(page_of(each(entry, "<table>{}</table>")(BOOKS[:12]), "Catalogue"))
    assert misread(records, BOOKS[:12], "title author publisher published") == []


def test_a_query_word_in_plain_bold_does_not_cut_a_title_from_its_statement():
    books = [book for book in BOOKS if " of " in book.title and " - " not in book.title]
    layout = each(lambda b: f"<p>{b.name.replace(' of ', ' <b>of</b> ')} / {b.credit('; ')}<br>{b.isbn}")
    assert misread(read(page_of(layout(books)), queries=["of"]), books, "title author") == []


def test_the_price_is_the_one_not_struck_out_wherever_it_stands():
    layout = each(
        lambda b: (
            f"<li><h3>{b.name}</h3>"
            + (
                f"<del>$49.{b.number + 10}</del> <ins>${b.price}</ins>"
                if b.number % 3 == 1
                else f"${b.price}"
            )
        )
    )
    assert misread(read(page_of(layout(BOOKS[:10]))), BOOKS[:10], "title price") == []


def test_a_used_copys_price_counts_only_where_there_is_no_other():
    layout = each(
        lambda b: (
            f"<li><h3>{b.name}</h3>"
            + (f"Used ${b.price}" if b.number % 3 else f"Used $1.50<br>New ${b.price}")
        )
    )
    assert misread(read(page_of(layout(BOOKS[:10]))), BOOKS[:10], "title price") == []


def test_lines_beside_a_menu_of_the_same_tags_are_the_records():
    menu = "".join(f"<a href=/{city}>Our shop in {city}</a><br>" for city in CITIES * 2)
    lines = each(lambda b: f"<a href=/item/{b.number}>{b.name}</a> | {b.credit('; ')} | {b.isbn}<br>")
    page = page_of(f"<table><tr><td>{menu}<td>{lines(BOOKS[:10])}</table>")
    assert misread(read(page), BOOKS[:10], "title author isbn") == []


def test_a_class_outweighs_a_label_in_an_unknown_language():
    names = ("Meity Sinaga", "Gunawan Wydia", "Budhi Bakrun", "Siti Rahayu", "Agus Santoso", "Dewi Lestari")
    layout = each(
        lambda b: f"<div><h3>{b.name}</h3><p class=author><b>Pengarang</b> : {names[b.number]}</div>"
    )
    assert tuple(record["author"] for record in read(page_of(layout(BOOKS[:6])))) == names


def test_a_tab_that_reads_like_a_label_is_no_value():
    page = page_of(f"<a href=#p>Publisher</a><h1>Emma</h1><p>by Jane Austen<p>ISBN {BOOKS[0].isbn}")
    assert set(read(page)[0]) == {"title", "author", "isbn"}


def test_a_rule_keeps_no_template_that_adds_nothing(monkeypatch):
    learner = teaching.learn_extractor
    idle = discover([page_of(LISTS["grid"][0](BOOKS[:9]))], DOMAIN).templates
    monkeypatch.setattr(
        teaching,
        "learn_extractor",
        lambda *args, **named: Extractor(learner(*args, **named).templates + idle),
    )
    assert len(discover([page_of(LISTS["cards"][0](BOOKS[:12]))], DOMAIN).templates) == 1


@pytest.mark.parametrize("work", [0, 10**6])
def test_a_lesser_field_that_the_rule_often_misreads_is_left_out(monkeypatch, work):
    learner = teaching.learn_extractor

    def confused(pages, examples, **named):
        values = {
            name: "Add to basket" if name == "publisher" else value
            for name, value in examples[0].values.items()
        }
        return learner(pages, [Example(values)], **named)

    monkeypatch.setattr(teaching, "learn_extractor", confused)
    monkeypatch.setattr(teaching, "_WORK", work)
    page = page_of(LISTS["cards"][0](BOOKS[:8]))
    extractor = discover([page], DOMAIN)
    assert "publisher" not in extractor.fields
    assert misread(extractor.extract(page), BOOKS[:8], "title author isbn price") == []


@pytest.mark.parametrize(
    ("text", "prices"),
    [
        ("Price: 1 906 kr", ["1 906 kr"]),
        ("1\xa0362,90 €", ["1\xa0362,90 €"]),
        ("EUR 1 362,90", ["EUR 1 362,90"]),
        ("2005 906 руб.", ["906 руб."]),
        ("$5 200 pages", ["$5"]),
        ("May 1999 $5.00", ["$5.00"]),
        ("1999 EUR 5.00", ["EUR 5.00"]),
        ("12,99 € 14,99 €", ["12,99 €", "14,99 €"]),
    ],
)
def test_where_a_price_starts_and_ends(text, prices):
    found = [text[start:end] for kind, start, end in find_values(text, 0, len(text)) if kind == "price"]
    assert found == prices
    assert {shape_of(" ".join(price.split())) for price in prices} == {"price"}


@pytest.mark.parametrize(
    "credits",
    [
        ["伊藤 美咲／著", "山田 太郎／著", "高橋 健／著", "田中 直子／著"],
        ["Глеб Смирнов", "Зоя Шевченко", "Фёдор Кузьмин", "Нина Орлова"],
    ],
)
def test_people_in_other_scripts_need_no_label(credits):
    page = page_of(each(lambda b: f"<li><h3>{b.name}</h3><p>{credits[b.number]}<p>{b.isbn}")(BOOKS[:4]))
    assert [record["author"] for record in read(page)] == [credit.removesuffix("／著") for credit in credits]


def test_the_line_after_the_author_is_no_second_author():
    layout = each(
        lambda b: f"<div><h3>{b.name}</h3><p class=s>{b.credit('; ')}<p class=s>{escape(b.publisher)}</div>"
    )
    assert misread(read(page_of(layout(BOOKS[:12]))), BOOKS[:12], "title author publisher") == []


def test_a_row_of_facts_is_no_row_of_headings():
    page = page_of(
        f"<h1>Emma</h1><table><tr><td>Format<td>Hardcover<tr><td>Publisher<td>Tern<tr><td>ISBN<td>{BOOKS[0].isbn}</table>"
    )
    assert read(page)[0]["publisher"] == "Tern"


def test_a_lone_reviewer_is_not_the_author():
    review = "<div class=reviews><b>Splendid</b><br>By <a href=/u>Anna Reed</a></div>"
    page = page_of(f"<h1>Emma</h1><h2>Jane Austen</h2><p>ISBN {BOOKS[0].isbn}</p>{review}")
    assert read(page)[0]["author"] == "Jane Austen"


def test_an_illustrator_is_not_the_author():
    page = page_of(
        f"<h1>Emma</h1><h2>Jane Austen</h2><p>Illustrated by <a href=/p>Hugh Thomson</a><p>ISBN {BOOKS[0].isbn}"
    )
    assert read(page)[0]["author"] == "Jane Austen"


def test_a_detail_page_names_more_people_than_its_list_did():
    books = [BOOKS[1], BOOKS[6], BOOKS[10]]
    pages = [
        page_of(f"<h2>{b.name}</h2><div>{b.credit('', '<p>{}</p>')}</div><p>ISBN {b.isbn}") for b in books
    ]
    listed = [{"title": book.title, "author": book.authors[0]} for book in books]
    assert misread(read(*pages, listed=listed), books, "title author isbn") == []


def test_a_labelled_place_is_read_before_a_byline_that_names_only_the_first_author():
    def page(book):
        return page_of(
            f"<h1>{book.name}</h1><div class=author><a href=/p>{book.authors[0]}</a></div><p>ISBN {book.isbn}</p>"
            f"<div>{'<p>In stock</p><hr>' * 9}</div><p><b>Author:</b> {book.credit(', ', '<a href=/p>{}</a>')}</p>"
        )

    extractor = discover([page(book) for book in BOOKS[2:5]], DOMAIN)
    assert misread(extractor.extract(page(BOOKS[1])), BOOKS[1:2], "title author") == []


def test_detail_pages_may_be_editions_of_one_work():
    books = [Book(at, "Middlemarch", ("George Eliot",)) for at in range(3)]
    pages = [page_of(f"<h2>{b.name}</h2><p>by {b.credit()}<p>ISBN {b.isbn}") for b in books]
    assert misread(read(*pages, listed=[{"title": "Middlemarch"}] * 3), books, "title author isbn") == []


def test_a_box_that_never_changes_is_not_the_records_of_pages_that_do():
    box = LISTS["isbn in a link"][0](BOOKS[:5])
    pages = [page_of(box + "".join(f"<p>Day {day + 7 * week}" for day in range(7))) for week in range(2)]
    with pytest.raises(LearnError, match="Found no books"):
        read(*pages)
    assert len(read(*(page_of(f"<p>You asked for {word}</p>{box}") for word in ("the", "of")))) == 10


def test_priced_things_with_an_author_are_books():
    layout = each(
        lambda b: f"<li><a href=/item/{b.number}>{b.name}</a><br>Author: {b.credit('; ')}<br>${b.price}"
    )
    assert misread(read(page_of(layout(BOOKS[:8]), "Results")), BOOKS[:8], "title author price") == []


@pytest.mark.parametrize(
    "body",
    [
        "<h2>Search by ISBN or ISSN:</h2><form><p>ISBN/ISSN: <input name=q></form>",
        "<h1>Find it in our stock</h1><form><p>Author: <input name=a> Last Name First"
        "<p>Publisher: <select><option>Any</select> Small Press Only<p>Language: <select></select> English</form>",
        "".join(
            f"<div><h3><a href=/news/{at}>The reading room in {city} is closed</a></h3><p>May {at + 1}, 2021</div>"
            for at, city in enumerate(CITIES)
        ),
    ],
    ids=["simple search", "advanced search", "news"],
)
def test_a_librarys_other_pages_hold_no_books(body):
    with pytest.raises(LearnError, match="Found no books"):
        discover([page_of(body, "Harbour Library Search")], DOMAIN)


@pytest.mark.slow
def test_a_large_list_is_taught_at_most_twice(monkeypatch):
    """Even if no lesson is ever good enough."""
    calls, learner = [], teaching.learn_extractor
    monkeypatch.setattr(
        teaching, "learn_extractor", lambda *args, **named: calls.append(1) or learner(*args, **named)
    )
    monkeypatch.setattr(teaching, "_GOOD_ENOUGH", 2)
    stock = [Book(at, f"{BOOKS[at % 32].title}, part {at}", BOOKS[at % 31].authors) for at in range(300)]
    page = page_of(LISTS["cards"][0](stock))
    assert misread(discover([page], DOMAIN).extract(page), stock, "title author") == []
    assert len(calls) <= 2


@pytest.mark.parametrize("box", ["<aside>{}</aside>", '<div id="left">{}</div>'])
def test_a_sidebar_many_times_the_size_of_the_results_does_not_drown_them(box):
    layout, fields = LISTS["cards"]
    shelves = (
        f'<p class="k{n % 23}"><a href="/shelf/{n}">Shelf {n}</a> <i>browse everything on this shelf</i></p>'
        for n in range(900)
    )
    page = page_of(box.format("".join(shelves)) + layout(BOOKS[:8]))
    assert misread(discover([page], DOMAIN).extract(page), BOOKS[:8], fields) == []


def test_results_inside_a_menu_that_was_never_closed_are_found():
    layout, fields = LISTS["cards"]
    page = page_of(f"<aside><a href=/>Back</a>{layout(BOOKS[:8])}")
    assert misread(discover([page], DOMAIN).extract(page), BOOKS[:8], fields) == []


@pytest.mark.parametrize("style", ["hit star", "pick"])
def test_a_featured_first_record_is_read_with_the_others(style):
    def page(first, *books):
        star = (
            f'<li class="{style}"><h2><a href="/item/{first.number}">{first.name}</a></h2><p>by {first.credit()}</p>'
            f"<p>A tale that nobody can put down.</p><strong>${first.price}</strong></li>"
        )
        others = (
            f'<li class="hit"><h3><a href="/item/{b.number}">{b.name}</a></h3><p>by {b.credit()}</p><b>${b.price}</b>'
            for b in books
        )
        return page_of(f"<ul>{star}{''.join(others)}</ul>")

    extractor = discover([page(*BOOKS[:10])], DOMAIN)
    assert misread(extractor.extract(page(*BOOKS[12:22])), BOOKS[12:22], "title author price") == []


@pytest.mark.parametrize(
    "price",
    [
        "${}<sup>{}</sup>",
        "<span>$</span><span>{}</span><span class=cents>{}</span>",
        "<i>$</i><b>{}</b><small>.{}</small>",
    ],
)
def test_a_price_that_is_split_over_elements_is_read_whole(price):
    layout = each(lambda b: f"<li><h3>{b.name}</h3><p>by {b.credit()}<p>{price.format(*b.price.split('.'))}")
    extractor = discover([page_of(layout(BOOKS[:12]))], DOMAIN)
    assert misread(extractor.extract(page_of(layout(BOOKS[12:]))), BOOKS[12:], "title author price") == []


def test_a_featured_box_that_is_taught_afterwards_adds_to_the_list():
    def page(first, *books):
        box = f'<div class="pick"><h2>{first.name}</h2><i>{first.credit()}</i><em>${first.price}</em></div>'
        return page_of(box + LISTS["cards"][0](books))

    taught, first = page(*BOOKS[:10]), BOOKS[0]
    example = {"title": first.title, "author": first.authors[0], "price": f"${first.price}"}
    rule = learn([taught], example, base=learn([taught]))
    assert misread(rule.extract(page(*BOOKS[12:22])), BOOKS[12:22], "title price") == []


@pytest.mark.parametrize(("row", "state"), [("Gift wrap: no", None), ("In stock: no", "no")])
def test_a_bare_no_tells_of_stock_only_under_that_label(row, state):
    page = Page(
        '<title>Oak stool | Shop</title><meta http-equiv="cleartype" content="no"><h1>Oak stool</h1>'
        f"<p class=price>€ 20,00</p><p>{row}</p><button>Add to cart</button>"
    )
    (record,) = learn([page], domain="products").extract(page)
    assert record.get("availability") == state


def test_a_record_with_a_large_part_of_its_own_is_not_the_first_example():
    editions = "".join(f"<div><img src=/e{n}.png><div><span>Edition {n}</span></div></div>" for n in range(9))
    layout = each(
        lambda b: (
            f"<li><h3>{b.name}</h3><p>by {b.credit()}</p>{f'<div>{editions}</div>' * (len(b.authors) > 1)}"
            f"<b>${b.price}</b></li>"
        )
    )
    known = Known([], DOMAIN)
    table = survey([page_of(layout(BOOKS[:12]))], DOMAIN, known)
    assert len(BOOKS[teaching.teach(table, DOMAIN, known, single=False).examples[0]].authors) == 1


def test_a_price_that_a_class_strikes_out_is_not_the_price():
    layout = each(
        lambda b: (
            f"<li><h3>{b.name}</h3><p>by {b.credit()}</p><div>"
            f"{f'<span class=line-through>$29.{b.number + 10}</span>' * (b.number % 4 == 1)}"
            f"<span class=font-semibold>${b.price}</span></div>"
        )
    )
    extractor = discover([page_of(layout(BOOKS[:8]))], DOMAIN)
    assert misread(extractor.extract(page_of(layout(BOOKS[12:]))), BOOKS[12:], "title price") == []


def test_a_double_hyphen_divides_a_catalogue_line():
    layout = each(
        lambda b: (
            f"<li><h3>{b.name}</h3><p>{b.credit('; ')} -- {escape(b.publisher)} -- {b.year} -- 823.8</p>"
        )
    )
    extractor = discover([page_of(layout(BOOKS[:12]))], DOMAIN)
    assert misread(extractor.extract(page_of(layout(BOOKS[12:]))), BOOKS[12:], "title author publisher") == []


def test_a_review_gives_its_books_labelled_facts_and_not_its_own_heading_or_year():
    def post(title, author, isbn):
        return page_of(
            f"<article><h1 class=entry-title>Review: {title}</h1><p>Posted on March 1, 2025</p>"
            f"<p>I read this on a wet weekend.</p><p><b>Title:</b> {title}<br><b>Author:</b> {author}<br>"
            f"<b>Publisher:</b> Vintage<br><b>ISBN:</b> {isbn}</p></article><p>© 2025</p>",
            f"Review: {title} – Meg reads",
            '<meta property="article:published_time" content="2025-03-01T10:00:00Z">',
        )

    extractor = discover([post(BOOKS[0].title, "Jane Austen", BOOKS[0].isbn)], DOMAIN)
    assert extractor.extract(post("1984", "George Orwell", BOOKS[1].isbn)) == [
        {"title": "1984", "author": "George Orwell", "publisher": "Vintage", "isbn": BOOKS[1].isbn}
    ]


@pytest.mark.parametrize(("credit", "is_author"), [("", False), ("by ", True)])
def test_the_owner_of_a_site_wrote_its_books_only_if_they_say_so(credit, is_author):
    posts = "".join(
        f"<article><h2><a href='/{b.number}'>{b.title}</a></h2><p>ISBN: {b.isbn}</p>"
        f"<p class=author>{credit}Jane Marsh</p></article>"
        for b in BOOKS[:8]
    )
    page = page_of(f"{posts}<footer>© 2024 Jane Marsh</footer>")
    assert ("author" in discover([page], DOMAIN).fields) == is_author


def test_a_scripts_sale_price_falls_back_on_its_plain_price():
    hits = [
        {
            "title": b.title,
            "isbn": b.isbn,
            "price": float(b.price),
            "salePrice": None if b.number % 3 else 1.5,
        }
        for b in BOOKS[:6]
    ]
    page = page_of(f'<script id="state" type="application/json">{json.dumps({"hits": hits})}</script>')
    prices = [record.get("price") for record in discover([page], DOMAIN).extract(page)]
    assert prices == [b.price if b.number % 3 else "1.50" for b in BOOKS[:6]]


@pytest.mark.parametrize(("text", "currency"), [("KSh 6,500", "KES"), ("RM 45.90", "MYR"), ("₦4,500", "NGN")])
def test_further_currencies_mark_a_price(text, currency):
    assert (shape_of(text), parse_currency(text)) == ("price", currency)


def test_a_box_for_price_and_shipping_does_not_make_its_prices_postage():
    layout = each(
        lambda b: (
            f'<li><h3>{b.name}</h3><div class="product-price-and-shipping">'
            + f'<span class="regular-price">$59.{b.number + 10}</span> ' * (b.number % 5 == 1)
            + f'<span class="price">${b.price}</span></div>'
        )
    )
    page = page_of(layout(BOOKS[:10]))
    assert misread(discover([page], DOMAIN).extract(page), BOOKS[:10], "title price") == []


def test_headings_that_sort_a_list_are_no_record():
    head = '<tr><td><a href="?sort=2d">Product Name+</a></td><td><a href="?sort=3a">Price</a></td></tr>'
    layout = each(
        lambda b: f'<tr><td><a href="/item?id={b.number}">{b.name}</a></td><td>${b.price}</td></tr>',
        f"<table>{head}{{}}</table>",
    )
    assert misread(read(page_of(layout(BOOKS[:10]))), BOOKS[:10], "title price") == []
