"""Values as a library's spreadsheet has them."""

import pytest

from olera_scrapy.bibliographic.credits import credit
from olera_scrapy.bibliographic.filing import filed
from olera_scrapy.domain import load_domain
from olera_scrapy.domain.dates import year_span
from olera_scrapy.domain.values import normalise
from olera_scrapy.integrate.identifiers import identifier_of


def cleaned(**record):
    return normalise(record, load_domain())


@pytest.mark.parametrize(
    ("given", "authors"),
    [
        ("Service, Elman R.", ["Elman R. Service"]),
        ("King, Martin Luther Jr.", ["Martin Luther King Jr."]),
        ("Smith JK & Jones K", ["J.K. Smith", "K. Jones"]),
        ("Smith J; Jones K", ["J. Smith", "K. Jones"]),
        ("Elizabeth I & Henry V", ["Elizabeth I", "Henry V"]),
        ("Webb, Henry and Beatrice", ["Henry Webb", "Beatrice Webb"]),
        ("Opie, I. & P.", ["I. Opie", "P. Opie"]),
        ("Lee, Ann & Henry James", ["Ann Lee", "Henry James"]),
        ("Twain, Mark [Samuel Clemens]", ["Mark Twain"]),
        ("ditto", None),
    ],
)
def test_authors(given, authors):
    assert cleaned(author=given).get("author") == authors


def test_a_helper_after_a_filed_name_is_not_lost():
    values = cleaned(author="Lewis, C.S., illus. Pauline Baynes")
    assert values == {"author": ["C.S. Lewis"], "contributor": ["Pauline Baynes"]}


def test_a_heading_shows_that_a_surname_is_no_body():
    assert credit("Service, Robert W. (Robert William), 1874-1958")[0] == "Robert W. Service"
    assert credit("Stationery Office, Dublin")[0] == "Stationery Office, Dublin"
    assert credit("King, M.L. Jr")[0] == "M.L. King Jr"
    assert (filed("Frank Press", ["Press, Frank"]), filed("Tarn Press")) == (
        ["Press", "Frank"],
        ["Tarn Press"],
    )


@pytest.mark.parametrize(
    "given", ["£2 2s", "£1/10/-", "£3/7/6", "3 gns", "5s.", "6d", "1O.50", "-1", "2 vols"]
)
def test_what_is_no_decimal_price_is_left_out(given):
    assert cleaned(price=given) == {}


def test_a_price_after_a_count_stays():
    assert cleaned(price="2 vols £10")["price"] == "10.00"


@pytest.mark.parametrize(
    ("given", "span"), [("pre-1900", None), ("post 1945", None), ("[1890 or 1891]", (1890, 1891))]
)
def test_a_date_that_settles_no_year_is_left_out(given, span):
    assert (cleaned(published=given), year_span(given)) == ({}, span)


def test_a_ditto_mark_is_no_publisher():
    assert cleaned(publisher='"') == cleaned(publisher="Ditto") == {}


def test_a_code_holds_within_a_brand_whatever_its_legal_form(tmp_path):
    path = tmp_path / "parts.toml"
    path.write_text(
        '[fields]\ntitle.role = "name"\nbrand = {}\nmpn = {kind = "code", role = "identifier", within = "brand"}'
    )
    brands = ("Acme", "ACME Co., Ltd", "Acme Tools")
    a, b, c = (identifier_of({"brand": it, "mpn": "A-1"}, load_domain(str(path))) for it in brands)
    assert a == b != c
