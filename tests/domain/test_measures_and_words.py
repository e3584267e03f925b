import pytest

from olera_scrapy import Page
from olera_scrapy.discovery import discover
from olera_scrapy.domain import load_domain
from olera_scrapy.domain.measures import parse_count, parse_decimal
from olera_scrapy.domain.text import comparable_code, folded_words, words
from olera_scrapy.domain.values import normalise
from olera_scrapy.errors import InputError
from olera_scrapy.planner.terms import text_terms


@pytest.fixture
def parts(tmp_path):
    def load(more):
        path = tmp_path / "parts.toml"
        path.write_text(f'[fields.name]\nrole = "name"\n[fields.brand]\n[fields.x]\n{more}')
        return load_domain(str(path))

    return load


@pytest.mark.parametrize(
    ("text", "unit", "expected"),
    [
        ("0,25 kg", "kg", "0.25"),
        ("0.075 KG", "g", "75"),
        ("1,250 g", "kg", "1.25"),
        ("1.125", "kg", "1.125"),
        ("1 lb 4 oz", "oz", "20"),
        ("1½ in", "mm", "38.1"),
        ("approx. 2 lbs (0.9 kg)", "lb", "2"),
        ("-5 °C", "°C", "-5"),
        ("0", "kg", "0"),
        ("1,5kg", None, "1.5 kg"),
        ("1,250 kg", "kg", None),
        ("5 cm", "kg", None),
        ("5 stone", "kg", None),
        ("1-2 kg", "kg", None),
        ("10 x 20 cm", "cm", None),
        ("<5 g", "g", None),
    ],
)
def test_a_measure_is_converted_or_refused(text, unit, expected):
    assert parse_decimal(text, unit) == expected


def test_a_count_has_no_decimals():
    assert [parse_count(it) for it in ("1.5 kg", "0.075 kg", "1.250 kg", "1½")] == [None] * 4
    assert [parse_count(it) for it in ("1,250 copies", "2-4 players", "12.0")] == ["1250", "2", "12"]


@pytest.mark.parametrize("text", ["135", "135 min", "2h 15m", "PT2H15M", "2:15:00", "2 hours, 15 minutes"])
def test_a_running_time_is_in_minutes(text):
    assert normalise({"minutes": text}, load_domain("films")) == {"minutes": "135"}


def test_a_domain_file_gives_a_field_its_unit(parts):
    assert normalise({"x": "250 g"}, parts('kind = "decimal"\nunit = "kg"')) == {"x": "0.25"}


def test_discovery_finds_a_measure_with_its_unit(parts):
    weights = ["0.25 kg", "1.5 kg", "75 g", "120 g", "1 lb"]
    names = ["Oil filter", "Brake pad set", "Spark plug", "Wiper blade", "Fan belt"]
    rows = (
        f'<li><h3><a href="/p/{at}">{name}</a></h3><p>Weight: {weight}</p><p>${at + 5}.99</p></li>'
        for at, (name, weight) in enumerate(zip(names, weights, strict=True))
    )
    page = Page(
        f"<title>Parts</title><h1>Search results</h1><p>5 parts found</p><ul>{''.join(rows)}</ul>",
        "http://shop.test/",
    )
    rule = discover(
        [page], parts('kind = "decimal"\nunit = "kg"\nlabels = ["weight"]\n[fields.price]\nkind = "price"')
    )
    assert [record["x"] for record in rule.extract(page)] == weights


def test_an_identifier_may_hold_within_another_field(parts):
    assert parts('kind = "code"\nrole = "identifier"\nwithin = "brand"').fields["x"].within == "brand"


@pytest.mark.parametrize(
    ("more", "remedy"),
    [
        ('unit = "kg"', 'give the field kind = "decimal"'),
        ('kind = "decimal"\nunit = 5', "Write one text"),
        ('within = "brand"', "Give it that role"),
        ('role = "identifier"\nwithin = "maker"', "Name one other field: name, brand"),
    ],
)
def test_a_misplaced_key_is_refused_with_its_remedy(parts, more, remedy):
    with pytest.raises(InputError, match=remedy):
        parts(more)


def test_codes_are_compared_without_their_spacing():
    assert comparable_code("W 712/75-A") == comparable_code("w712/75a")
    assert comparable_code("M1.5") != comparable_code("M15")


def test_vowel_signs_stay_in_their_words_and_optional_marks_are_folded():
    assert words("हिन्दी कहानी, தமிழ்") == folded_words("हिन्दी कहानी, தமிழ்") == ["हिन्दी", "कहानी", "தமிழ்"]
    assert folded_words("Émile שָׁלוֹם كِتَاب") == ["emile", "שלום", "كتاب"]


def test_no_query_begins_with_a_mark():
    assert text_terms("น้ำดี") == ["น้ำดี", "น้ำ", "ดี", "น้ำดี"]
