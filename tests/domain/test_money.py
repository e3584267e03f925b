import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from olera_scrapy.domain import load_domain
from olera_scrapy.domain.prices import AMOUNT, CURRENCY, parse_currency, parse_price
from olera_scrapy.domain.values import normalise
from olera_scrapy.wrapper.paths.readings import READINGS

BOOKS = load_domain()


@pytest.mark.parametrize(
    ("text", "amount", "code"),
    [
        ("45p", "0.45", "GBP"),
        ("£1.99p", "1.99", "GBP"),
        ("50¢", "0.50", "USD"),
        ("75c", "0.75", None),
        ("750 fils", "0.75", None),
        ("BHD 4.250", "4.25", "BHD"),
        ("12,125 DT", "12.125", "TND"),
        ("٣٫٥٠٠ د.ك", "3.50", "KWD"),
        ("1,250.500 OMR", "1250.50", "OMR"),
        ("CLP $12.990", "12990.00", "CLP"),
        ("₹1,23,456", "123456.00", "INR"),
        ("3万5000円", "35000.00", "JPY"),
        ("Rp85rb", "85000.00", "IDR"),
        ("HK $88", "88.00", "HKD"),
        ("TT$50", "50.00", "TTD"),
        ("25,00 $ CA", "25.00", "CAD"),
        ("$25 (AUD)", "25.00", "AUD"),
        ("25 Canadian dollars", "25.00", "CAD"),
        ("CD $5", "5.00", "USD"),
        ("Z$5", "5.00", None),
        ("£10 ($13)", "10.00", "GBP"),
        ("ALL 500", "500.00", "ALL"),
        ("ALL $5", "5.00", "USD"),
        ("TOP 10 £5", "5.00", "GBP"),
        ("4 tomes 120 CHF", "120.00", "CHF"),
        ("2 for 9.99", "9.99", None),
        ("2 $5.00", "5.00", "USD"),
        ("5,00 € 2 left", "5.00", "EUR"),
        ("12,99 € (2 Bände)", "12.99", "EUR"),
        ("2 Rs. 450", "450.00", "INR"),
        ("12.99 + 3,00 € Versand", "12.99", "EUR"),
        ("Save £3.00 £9.99", "9.99", "GBP"),
        ("5-10 €", "5.00", "EUR"),
        ("$12 . 99", "12.99", "USD"),
        ("20% off", None, None),
        ("7s 6d", None, None),
        ("350 p.", None, None),
        ("12.03.2004", None, None),
    ],
)
def test_a_price_is_the_amount_beside_its_currency(text, amount, code):
    values = normalise({"price": text}, BOOKS)
    assert (values.get("price"), values.get("currency")) == (amount, code)
    assert normalise(values, BOOKS) == values


def test_a_currency_in_its_own_column_settles_the_decimals_of_every_amount():
    record = {"price": "3.125", "list_price": "4.500", "shipping": "0.750"}
    assert normalise(record | {"currency": "kwd"}, BOOKS) == {
        "price": "3.125",
        "list_price": "4.50",
        "shipping": "0.75",
        "currency": "KWD",
    }
    assert normalise(record | {"currency": "EUR"}, BOOKS)["price"] == "3125.00"


def test_three_decimals_in_a_pages_data_are_kept_for_a_currency_that_has_them():
    (read,) = READINGS["amount"](["3.125"])
    assert [normalise({"price": read, "currency": it}, BOOKS)["price"] for it in ("KWD", "USD")] == [
        "3.125",
        "3.12",
    ]


def test_a_heading_names_a_currency_only_where_the_word_can_be_nothing_else():
    assert [parse_currency(it) for it in ("Price (ALL)", "price in usd", "ALL PRICES")] == [
        "ALL",
        "USD",
        None,
    ]


def test_in_running_text_a_prefix_goes_with_its_sign_unless_it_ends_a_title():
    assert AMOUNT.search("Emma, AU $25.00")[0] == "AU $25.00"
    assert re.search(CURRENCY, "Programming in C $25.00")[0] == "$"


@settings(derandomize=True, max_examples=60)
@given(st.integers(1, 10**9), st.sampled_from(["en_US", "de_DE", "fr_FR", "de_CH", "en_IN", "pt_BR"]))
def test_what_cldr_writes_is_read_back(cents, locale):
    from babel.numbers import format_currency

    amount = f"{cents // 100}.{cents % 100:02}"
    text = format_currency(amount, "EUR", locale=locale)
    assert (parse_price(text), parse_currency(text)) == (amount, "EUR")
