import pytest
from hypothesis import given
from hypothesis import strategies as st
from stdnum import ean, isbn

from olera_scrapy.domain import load_domain
from olera_scrapy.domain.isbn import parse_isbn
from olera_scrapy.domain.urls import lasting_part
from olera_scrapy.domain.values import is_out_of_stock, is_usable, normalise

BOOKS = load_domain()


def value(field, text):
    return normalise({field: text}, BOOKS, "http://shop.test/a/search?q=x").get(field)


@pytest.mark.parametrize(
    ("field", "text", "expected"),
    [
        ("isbn", "0-441-17269-5", "9780441172696"),
        ("isbn", "ISBN-13: 978‐0‐441‐17269‐6 (pbk.)", "9780441172696"),
        ("isbn", "ISBN 10 080442957x", "9780804429573"),
        ("isbn", "ISBN10: 0441172695 ISBN13: 9780441172696", "9780441172696"),
        ("isbn", ["n/a", "９７８０４４１１７２６９６"], "9780441172696"),
        ("isbn", "9780441172695", None),
        ("isbn", "978 0441172695", None),
        ("isbn", "4006381333931", None),
        ("isbn", "0000000000", None),
        ("price", "$7.9", "7.90"),
        ("price", "1.234,50 €", "1234.50"),
        ("price", "1 234,50 руб", "1234.50"),
        ("price", "CHF 1'299.00", "1299.00"),
        ("price", "¥1,200", "1200.00"),
        ("price", "2 used from $4.10", "4.10"),
        ("price", "Was £12.99 Now £8.99", "8.99"),
        ("price", "$9.50 Buy now", "9.50"),
        ("price", "$1,021 34", "1021.34"),
        ("price", "16 33 €", "16.33"),
        ("price", "1 906 kr", "1906.00"),
        ("price", "Free", "0.00"),
        ("price", "Ask us", None),
        ("published", "Nov. 20th, 2012", "2012-11-20"),
        ("published", "3. März 2004", "2004-03-03"),
        ("published", "2/28/98", "1998-02-28"),
        ("published", "28/2/2018", "2018-02-28"),
        ("published", "03.04.2017", "2017-04-03"),
        ("published", "3/4/2017", "2017"),
        ("published", "2006年3月", "2006-03"),
        ("published", "2006-03-10T08:00:00Z", "2006-03-10"),
        ("published", "2006-02-31", "2006-02"),
        ("published", "[c1997]", "1997"),
        ("published", "soon", None),
        ("pages", "xii, 1,024 p. : 3 maps", "1024"),
        ("pages", "2nd ed., 310 pages", "310"),
        ("pages", "0", None),
        ("availability", "https://schema.org/OutOfStock", "out of stock"),
        ("availability", "Not available", "out of stock"),
        ("availability", "Derzeit nicht lieferbar", "out of stock"),
        ("availability", "In stock (20 available)", "in stock"),
        ("availability", "Not yet published", "pre-order"),
        ("availability", "Ask at the desk", "Ask at the desk"),
        ("language", "Français", "fr"),
        ("language", "en-GB", "en"),
        ("language", "Klingon", "Klingon"),
        ("subject", ["History; Rome", "Rome"], ["History", "Rome"]),
        ("publisher", "N/A", None),
        ("title", "Writing &lt;b&gt; &amp;amp; more", "Writing &lt;b&gt; &amp;amp; more"),
        ("author", "Flann O&amp;#39;Brien", ["Flann O'Brien"]),
        ("price", "&#163;5", "5.00"),
        ("title", " Dune:\n a\xa0novel\x00 (Dune #1) ", "Dune: a novel (Dune #1)"),
        ("title", "CafÃ© <b>society</b>", "Café <b>society</b>"),
        ("title", "\x1b[32mNone\x1b[0m", "None"),
        ("url", "../b?id=1&copy=2", "http://shop.test/b?id=1&copy=2"),
        ("url", " java\nscript:alert(1)", None),
        ("url", "//[broken", None),
        ("shelf", [" A ", "B"], ["A", "B"]),
    ],
)
def test_each_kind_of_value_gets_its_standard_form(field, text, expected):
    assert value(field, text) == expected


@pytest.mark.parametrize(
    ("credit", "people"),
    [
        ("Knuth, Donald E.", "Donald E. Knuth"),
        ("Ann Lee; Bo Ek", "Ann Lee|Bo Ek"),
        ("Ann Lee & Bo Ek & Avi", "Ann Lee|Bo Ek|Avi"),
        ("Ann Lee, Bo Ek, and Cy Day", "Ann Lee|Bo Ek|Cy Day"),
        ("by Avi, Brian Floca", "Avi|Brian Floca"),
        ("Homer, Robert Fagles", "Homer|Robert Fagles"),
        ("Yacht, Carol/ Crosson, Susan (EDT)", "Carol Yacht|Susan Crosson"),
        ("Lee, Ann, Van Dam, Bo", "Ann Lee|Bo Van Dam"),
        ("Lee, Ann Holm, Peter", "Ann Lee|Peter Holm"),
        ("Lee, PeterHolm, Ann B.", "Peter Lee|Ann B. Holm"),
        ("García Márquez, Gabriel, 1927-2014", "Gabriel García Márquez"),
        ("King, Martin Luther, Jr.", "Martin Luther King Jr."),
        ("Kurt Vonnegut, Jr., Ann Lee, PhD", "Kurt Vonnegut Jr.|Ann Lee"),
        ("edited by Ann Lee ... [and others]; compiled by Bo Ek", "Ann Lee|Bo Ek"),
        ("By (author) Lee, Ann By (author) Ek, Bo", "Ann Lee|Bo Ek"),
        ("Ann Lee and Bo Ek, editors", "Ann Lee|Bo Ek"),
        ("Ann Lee et al.", "Ann Lee"),
        ("Ana Ruiz y Luis de la Vega", "Ana Ruiz|Luis de la Vega"),
        ("José Ortega y Gasset y Ana Ruiz", "José Ortega y Gasset|Ana Ruiz"),
        ("Ortega y Gasset, José", "José Ortega y Gasset"),
        ("Rita Costa e Silva", "Rita Costa e Silva"),
        ("Jan de Wit en Els Bakker", "Jan de Wit|Els Bakker"),
        ("Jan and Stan Berenstain", "Jan Berenstain|Stan Berenstain"),
        ("Food and Agriculture Organization", "Food and Agriculture Organization"),
        ("Ed McBain; Al Gore; J.R.R. Tolkien", "Ed McBain|Al Gore|J.R.R. Tolkien"),
        ("von Hermann Hesse", "Hermann Hesse"),
        ("von Neumann, John", "John von Neumann"),
        ("村上春樹 著、柴田元幸 編著", "村上春樹|柴田元幸"),
        ("Not Available", ""),
        ("Anonymous", "Anonymous"),
    ],
)
def test_a_credit_becomes_a_list_of_people(credit, people):
    expected = people.split("|") if people else None
    assert value("author", credit) == expected
    assert value("author", expected) == expected


def test_the_currency_comes_from_the_price_unless_it_is_stated():
    assert normalise({"price": "12,50 €"}, BOOKS) == {"price": "12.50", "currency": "EUR"}
    assert normalise({"price": "$5.00", "currency": "cad"}, BOOKS)["currency"] == "CAD"
    assert "currency" not in normalise({"price": "5.00"}, BOOKS)


def test_a_record_needs_a_name_or_an_identifier():
    assert is_usable({"isbn": "9780441172696"}, BOOKS)
    assert not is_usable({"author": ["Ann Lee"], "price": "1.00"}, BOOKS)
    assert is_out_of_stock(normalise({"availability": "Sold out"}, BOOKS), BOOKS)
    assert not is_out_of_stock({}, BOOKS)


def test_an_address_keeps_only_what_lasts():
    plain = lasting_part("http://shop.test/b?id=7")
    assert lasting_part("https://shop.test/b;jsessionid=A1?q=dune&id=7&PHPSESSID=9f#top") == plain
    assert lasting_part("http://shop.test/b?f2=1984&id=7", asked="1984") == plain
    assert lasting_part("http://shop.test/b?id=7", asked="7") == plain
    assert lasting_part("http://shop.test/b?id=8") != plain
    assert lasting_part("http://shop.test/b?id=7&url=/list%3Ffind%3Ddune%26p%3D2") == plain
    assert lasting_part("http://shop.test/go?to=/b/7") != lasting_part("http://shop.test/go?to=/b/8")


@given(st.integers(978 * 10**10, 980 * 10**10 - 1).map(str), st.booleans())
def test_the_isbn_checksum_agrees_with_stdnum(digits, mend):
    digits = digits[:12] + ean.calc_check_digit(digits[:12]) if mend else digits
    assert (parse_isbn(digits) == digits) == isbn.is_valid(digits)


PIECES = [
    "Ann",
    "Lee",
    "J.",
    "Jr.",
    ",",
    ";",
    " ",
    " and ",
    "(",
    ")",
    "by ",
    "&amp;",
    "1",
    "2004",
    "/",
    ".",
    "€",
]
TEXTS = st.text(max_size=30) | st.lists(st.sampled_from(PIECES), max_size=10).map("".join)


@given(
    st.fixed_dictionaries({name: TEXTS | st.lists(TEXTS, max_size=2) for name in [*BOOKS.fields, "other"]})
)
def test_normalising_twice_changes_nothing(record):
    once = normalise(record, BOOKS, "http://shop.test/")
    assert normalise(once, BOOKS, "http://shop.test/") == once


def test_a_day_with_its_hour_is_no_isbn():
    assert normalise({"isbn": "2024-02-22 00:00"}, BOOKS) == {}
    assert normalise({"isbn": "2024022200:12.99"}, BOOKS) == {"isbn": "9782024022206"}
