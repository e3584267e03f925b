"""Pages with one record, several examples, improving a rule, and the messages when learning fails."""

from html import escape

import pytest

from olera_scrapy.errors import LearnError
from olera_scrapy.page import Page
from olera_scrapy.wrapper import Example, block_by_css, learn_extractor
from tests.support.layouts import BOOKS, page_of


def detail(book, rows=("Publisher", "ISBN-10", "ISBN-13"), series=True):
    facts = {"Publisher": escape(book.publisher), "ISBN-10": book.isbn[3:], "ISBN-13": book.isbn}
    table = "".join(f"<tr><td>{label}</td><td>{facts[label]}</td></tr>" for label in rows)
    related = "".join(
        f"<li><a href=/b>{it.name}</a> <span class=price>${it.price}</span>" for it in BOOKS[-4:]
    )
    label = "Author:" if len(book.authors) == 1 else "Authors:"
    return page_of(
        f"<ul class=related>{related}</ul><div class=main>{'<h3><a href=/s>Classics</a></h3>' * series}"
        f"<h1>{book.name}</h1><p><b>{label}</b> {book.credit(', ', '<a href=/people/x>{}</a>')}</p>"
        f"<div class=offer><span class=price>${book.price}</span></div><table>{table}</table></div>",
        f"{book.name} | Harbour Bookshop",
    )


def facts(book):
    authors = book.authors[0] if len(book.authors) == 1 else list(book.authors)
    named = {"title": book.title, "author": authors, "price": f"${book.price}"}
    return named | {"publisher": book.publisher, "isbn": book.isbn}


@pytest.fixture(params=[1, 3], ids="{} training pages".format)
def details(request):
    return learn_extractor(
        [detail(book) for book in BOOKS[2 : 2 + request.param]], [Example(facts(BOOKS[2]))]
    )


def test_a_detail_page_gives_its_own_record_and_no_related_one(details):
    assert [details.extract(detail(book)) for book in BOOKS[8:20]] == [[facts(book)] for book in BOOKS[8:20]]


def test_reordered_rows_are_told_apart_by_their_labels(details):
    page = detail(BOOKS[9], ("ISBN-13", "ISBN-10", "Publisher"), series=False)
    assert details.extract(page) == [facts(BOOKS[9])]


def test_a_missing_row_is_absent_and_not_filled_from_its_neighbour(details):
    wanted = {name: value for name, value in facts(BOOKS[9]).items() if name != "isbn"}
    assert details.extract(detail(BOOKS[9], ("Publisher", "ISBN-10"))) == [wanted]


def test_a_page_of_another_kind_gives_no_record(details):
    assert details.extract(page_of("<h1>Page not found</h1>")) == []


def test_a_table_of_facts_is_no_list():
    extractor = learn_extractor([detail(book) for book in BOOKS[:3]], [Example({"isbn": BOOKS[0].isbn})])
    assert extractor.extract(detail(BOOKS[9])) == [{"isbn": BOOKS[9].isbn}]


def test_a_description_of_several_paragraphs_is_one_value():
    def page(*paragraphs):
        return page_of(
            f"<h1>Title</h1><div class=about><p>{'</p><p>'.join(paragraphs)}</p></div><p>Buy it</p>"
        )

    extractor = learn_extractor([page("One.", "Two.")], [Example({"about": "One. Two."})])
    paragraphs = [f"Part {number}." for number in range(40)]
    assert extractor.extract(page(*paragraphs)) == [{"about": " ".join(paragraphs)}]


def test_equal_values_go_to_the_rows_that_name_their_fields():
    def page(first, latest):
        rows = f"<tr><td>Latest printing<td>{latest}<tr><td>First printing<td>{first}"
        return page_of(f"<h1>Dune</h1><table>{rows}</table>")

    example = Example({"first": "1965", "latest": "1965"})
    extractor = learn_extractor([page(1965, 1965), page(1815, 2003)], [example])
    assert extractor.extract(page(1901, 1999)) == [{"first": "1901", "latest": "1999"}]


def test_a_price_that_a_related_book_shares_is_taken_from_the_pages_own():
    def page(book, related):
        cards = "".join(
            f"<li><a href=/b><img src=x></a><p class=price>${it.price}</p></li>" for it in related
        )
        return page_of(f"<h1>{book.name}</h1><div class=cost>Now <b>${book.price}</b></div><ul>{cards}</ul>")

    pages = [page(BOOKS[n], BOOKS[2 * n : 2 * n + 4]) for n in range(3)]
    extractor = learn_extractor(pages, [Example({"title": BOOKS[0].title, "price": f"${BOOKS[0].price}"})])
    assert extractor.extract(page(BOOKS[9], BOOKS[:4])) == [
        {"title": BOOKS[9].title, "price": f"${BOOKS[9].price}"}
    ]


def row(book):
    year = f"<i>{book.year}</i>" * (book.number % 2)
    return f"<li class=book><h3>{book.name}</h3>{year}<p>ISBN: {book.isbn}</p></li>"


def tile(book):
    return f"<figure><img alt=''><figcaption><a href=/b>{book.name}</a><code>{book.isbn}</code></figcaption></figure>"


def short(book):
    return {"title": book.title, "isbn": book.isbn}


def listing(books, item=row):
    return page_of("".join(map(item, books)))


def mixed(books):
    return listing(books, lambda book: tile(book) if book.number % 3 == 0 else row(book))


def test_each_template_of_a_site_gets_an_example():
    extractor = learn_extractor([mixed(BOOKS[:9])], [Example(short(BOOKS[0])), Example(short(BOOKS[1]))])
    assert len(extractor.templates) == 2
    assert extractor.extract(mixed(BOOKS[9:])) == [short(book) for book in BOOKS[9:]]


def test_examples_that_are_already_explained_add_no_template():
    extractor = learn_extractor([listing(BOOKS[:9])], [Example(short(book)) for book in BOOKS[:9]])
    assert len(extractor.templates) == 1


def test_lists_and_single_records_mix_in_one_training_set():
    examples = [Example(short(BOOKS[0])), Example(short(BOOKS[2]), page=1)]
    extractor = learn_extractor([listing(BOOKS[:5]), detail(BOOKS[2]), detail(BOOKS[3])], examples)
    assert extractor.extract(listing(BOOKS[9:])) == [short(book) for book in BOOKS[9:]]
    assert extractor.extract(detail(BOOKS[9])) == [short(BOOKS[9])]


def test_a_further_example_adds_its_field_and_keeps_the_others():
    pages = [listing(BOOKS[:8])]
    first = learn_extractor(pages, [Example(short(BOOKS[0]))])
    second = learn_extractor(
        pages, [Example({"title": BOOKS[1].title, "year": str(BOOKS[1].year)})], base=first
    )
    assert second.extract(listing(BOOKS[9:11])) == [
        short(BOOKS[9]) | {"year": str(BOOKS[9].year)},
        short(BOOKS[10]),
    ]


def test_a_further_page_turns_fall_backs_into_instances():
    first = learn_extractor([listing(BOOKS[:8:2])], [Example(short(BOOKS[0]))])
    second = learn_extractor([listing(BOOKS[8:12])], [], base=first)
    before, after = first.run(listing(BOOKS[12:])), second.run(listing(BOOKS[12:]))
    assert (before.fallbacks, after.fallbacks) == (10, 0)
    assert after.records == [short(book) for book in BOOKS[12:]]


def test_an_enclosed_block_says_which_occurrence_is_meant():
    page = page_of(f"<ol>{''.join(map(tile, BOOKS[:9]))}</ol><ul>{''.join(map(row, BOOKS[:3]))}</ul>")
    extractor = learn_extractor([page], [Example(short(BOOKS[0]), block=block_by_css(page, "li.book"))])
    assert extractor.extract(page) == [short(book) for book in BOOKS[:3]]


def test_a_threshold_that_is_given_decides_what_is_a_record():
    odd = Page(listing(BOOKS[:2:2]).html.replace("<p>", "<div><br><br><br><br><br></div><p>"))
    pages, examples = [listing(BOOKS[:8:2])], [Example(short(BOOKS[0]))]
    assert learn_extractor(pages, examples).extract(odd) == [short(BOOKS[0])]
    assert learn_extractor(pages, examples, threshold=0.99).extract(odd) == []


def test_an_example_that_is_not_on_its_page_can_be_passed_over():
    examples = [Example(short(BOOKS[20])), Example(short(BOOKS[0]))]
    extractor = learn_extractor([listing(BOOKS[:4])], examples, strict=False)
    assert extractor.extract(listing(BOOKS[9:])) == [short(book) for book in BOOKS[9:]]


@pytest.mark.parametrize(
    ("html", "values", "message"),
    [
        (row(BOOKS[0]), {"title": "Pride & Predjudice"}, "'title' .* nearest text is 'Pride and Prejudice'"),
        ("<script>a = 'Dune'</script><p>Hello", {"title": "Dune"}, "only in a script"),
        ("<div id=app></div>", {"title": "Dune"}, "save it from a browser"),
        ("<p>Dune", {"title": " "}, "'title' needs both a name and a value"),
        ("<p>Dune", {}, "no field"),
    ],
)
def test_a_failure_names_the_field_and_a_remedy(html, values, message):
    with pytest.raises(LearnError, match=message):
        learn_extractor([Page(html)], [Example(values)])
