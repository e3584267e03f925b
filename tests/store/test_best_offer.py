from decimal import Decimal

import pytest

from olera_scrapy.domain import load_domain
from olera_scrapy.domain.prices import parse_shipping
from olera_scrapy.errors import InputError
from olera_scrapy.files.headings import column_names
from olera_scrapy.files.rates import read_rates
from olera_scrapy.integrate.offers import cheapest
from olera_scrapy.store.repository import Repository

BOOKS = load_domain()
SALT = {"title": "The Salt Road", "isbn": "9780441172696"}


def sites(listings):
    return [each.site for each in listings]


def test_the_best_offer_counts_postage(repository, add):
    add("a", SALT | {"price": "$5.00", "shipping": "+ $3.99 shipping"})
    add("b", SALT | {"price": "$7.00", "shipping": "FREE delivery"})
    add("c", SALT | {"price": "$7.00"})
    add("d", SALT | {"price": "$1.00", "availability": "sold out"})
    (book,) = repository.books()
    assert sites(book.listings) == ["b", "c", "a", "d"]
    assert (book.values["price"], book.values["shipping"]) == ("7.00", "0.00")
    assert sites(cheapest(book.listings, BOOKS)) == ["b", "c"]


def test_currencies_are_compared_only_by_rates(repository, add):
    for site, price in {"a": "$10.00", "b": "$11.00", "c": "£9.00", "d": "¥900", "e": "€1.00"}.items():
        add(site, SALT | {"price": price})
    (book,) = repository.books()
    assert sites(cheapest(book.listings, BOOKS)) == ["a", "e", "c", "d"]
    rates = {"USD": Decimal(1), "GBP": Decimal("1.3"), "JPY": Decimal("0.007")}
    (book,) = Repository(repository.database, rates=rates).books()
    assert sites(book.listings) == ["d", "a", "b", "c", "e"]
    assert sites(cheapest(book.listings, BOOKS, rates)) == ["d", "e"]


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("zzgl. 3,00 € Versand", "3.00"),
        ("£2.80 delivery in 2 days", "2.80"),
        ("Livraison gratuite", "0.00"),
        ("versandkostenfrei", "0.00"),
        ("3.5", "3.50"),
        ("Free shipping over $35", None),
        ("Versand ab 2,00 €", None),
        ("Ships in 2 days", None),
    ],
)
def test_postage(text, amount):
    assert parse_shipping(text) == amount


def test_a_list_price_is_the_price_of_a_sheet_that_has_no_other():
    headings = ["Title", "List Price", "Postage (EUR)", "Sold by", "Zustand"]
    assert column_names(headings, BOOKS) == ["title", "price", "shipping", "seller", "condition"]
    assert column_names([*headings[:2], "Our price"], BOOKS) == ["title", "list_price", "price"]


@pytest.mark.parametrize(
    "text",
    [
        "EUR,1\nUSD,0.92\n",
        "Kurse 2026\n\nWährung;Kurs\neur;1\n\n usd ;0,92\n",
        "rate\tcode\tname\tyear\n1\tEUR\tEuro\t2026\n0.92\tUSD\tDollar\t2026\n",
        '{"EUR": 1, "USD": 0.92}',
        '{"currency": "EUR", "rate": 1}\n{"currency": "USD", "rate": "0.92"}\n',
    ],
)
def test_rates_as_people_save_them(tmp_path, text):
    (path := tmp_path / "rates.csv").write_text(text, "utf-8")
    assert read_rates(path) == {"EUR": 1, "USD": Decimal("0.92")}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("currency,rate\nUSD,0.92\n", "has only USD"),
        ("EUR,1\nUSD,0\n", "row 2: '0' is no rate"),
        ("EUR,1\nUSD,0,92\n", "row 2: 'USD, 0, 92' is not one currency code and one rate"),
        ("UDS,1\nEUR,1.1\nGBP,1.3\n", "row 1"),
        ("EUR,1\nUSD,0.9\nUSD,0.8\n", "row 3: USD has the rate 0.9 already"),
        ("EUR,1\nUSD,1.08\nGBP,0.85\n", "wrong way round"),
        ("EUR,1\nJPY,160\n", "wrong way round"),
    ],
)
def test_bad_rates_are_refused(tmp_path, text, message):
    (path := tmp_path / "rates.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_rates(path)
