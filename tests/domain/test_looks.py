"""What a cut-off text, a person's name and a currency look like, wherever the product asks."""

import re

import pytest

from olera_scrapy.domain.names import person_likeness
from olera_scrapy.domain.prices import CURRENCY, CURRENCY_SIGNS, parse_currency, parse_price
from olera_scrapy.domain.text import before_ellipsis, has_ellipsis, is_cut


@pytest.mark.parametrize("ending", ["...", "..", "…", " [...]", " [..]", " (…) Sea"])
def test_each_way_to_shorten_a_text_leaves_the_same_beginning(ending):
    text = f"The Old Man{ending}"
    assert has_ellipsis(text) and is_cut(text)
    assert before_ellipsis(text) == "The Old Man"


def test_a_list_of_people_is_cut_by_et_al_and_initials_cut_nothing():
    assert is_cut(["Ann Lee", "Bo Ek et al."])
    assert not any(map(is_cut, ["J. R. R. Tolkien", "Velvet alley", None]))


def test_people_look_more_like_people_than_titles_do():
    people = ["Jane Austen", "Tolkien, J. R. R.", "Ann Lee & Tom Ek", "Лев Толстов", "王小波"]
    assert min(map(person_likeness, people)) > 0.6
    assert person_likeness("Bleak House") == 0.5
    assert max(map(person_likeness, ["The Old Man", "Dune: Messiah", "1984", ""])) == 0


@pytest.mark.parametrize(
    "money", [*CURRENCY_SIGNS, "CDN$", "円", "EUR", "KRW", "Euro", "Rs.", "грн", "zł", "SFr."]
)
def test_a_currency_that_is_found_in_text_is_also_understood(money):
    assert re.search(CURRENCY, f"now {money} 12.50")[0] == money
    assert parse_currency(f"{money} 12.50")
    assert parse_price(f"{money} 12.50") == "12.50"


def test_a_code_that_is_also_a_word_counts_only_in_a_value_known_to_be_a_price():
    assert not re.search(CURRENCY, "Learning PHP 7 in 5 ft of EUROPE")
    assert parse_currency("PHP 700") == "PHP"
