"""The list of wanted books as people save it, what matches its rows, and the sheet of their offers."""

import csv
import json

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook
from stdnum import ean

from olera_scrapy.domain import load_domain
from olera_scrapy.errors import InputError
from olera_scrapy.files.wanted import read_wanted
from olera_scrapy.integrate.wanted import Wanted, WantedList
from olera_scrapy.sources.lookup.wording import SPELLINGS, title_words
from tests.support.processes import olera

A, B, C = "9780306406157", "9780141439648", "9780804429573"


def read(tmp_path, text):
    (path := tmp_path / "wanted.csv").write_text(text, "utf-8")
    return [str(book) for book in read_wanted(path, load_domain(), print).rows]


@pytest.mark.parametrize(
    "text",
    [
        f"ISBN\n{A}\n{B}\n",
        f"{A}\n\n{B}\n",
        "0-306-40615-2\nISBN 978 0 14 143964 8\n",
        "isbn\n306406152\n141439645.0\n",
        f'="{A}"\n\'{B}\n',
        f"Wanted, March\n{A}\n{B}\n",
        f"Wanted ISBNs\n020 7946 0958\n\nTitel;ISBN-Nummer;Preis\nOne;{A};1,50\nTwo;{B};2\nSumme;;3,50\n",
        f"One, two;{A};Ann Lee\nThree;{B};Bo Ek\n",
        f"Title,Ref\nOne,{A}\nTwo,{B}\n",
        f"ISBN-10,ISBN-13\n0306406152,{A}\nn/a,{B}\n",
        f'{{"isbn": {A}}}\n{{"ISBN": "{B}", "for": null}}\n',
    ],
)
def test_lists_as_they_are_saved(tmp_path, text):
    assert read(tmp_path, text) == [A, B]


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(st.integers(10**7, 10**9 - 1), st.sampled_from([*SPELLINGS])), min_size=1, max_size=5)
)
def test_an_isbn_is_read_back_from_each_spelling(tmp_path, drawn):
    isbns = [f"978{number:09}{ean.calc_check_digit(f'978{number:09}')}" for number, _ in drawn]
    written = [SPELLINGS[spelling](isbn) for isbn, (_, spelling) in zip(isbns, drawn, strict=True)]
    assume(all(len(set(text) - {"-"}) > 1 for text in written))
    assert read(tmp_path, "\n".join(written)) == isbns


def test_a_telephone_number_is_not_taken_for_an_isbn(tmp_path):
    text = "Title,Phone\nEmma,0306406152\n1984,0306406153\nTitle Deeds,0306406154\n"
    assert read(tmp_path, text) == ["Emma", "1984", "Title Deeds"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"ISBN\n{A}\n9.78E+12\n", "row 3: a spreadsheet has rounded .* as text"),
        ("9,78031E+12;x\n9,78014E+12;y\n", "(?s)row 1: a spreadsheet has rounded.*row 2"),
        (f"ISBN\n9780306406158\n{B}\n978030640615\n", "(?s)row 2: .* check digit .*row 4: .* 12 digits"),
        (f"9780306406158\n{B}\n{C}\n", "row 1: .* check digit"),
        (f"ISBN,Title\n#N/A,Emma\n{B},\n", "row 2: the isbn is the spreadsheet error #N/A"),
        (f"ISBN\n{A} {B}\n", "row 2 has the ISBNs of 2 books"),
        (f"ISBN\n{A},{B}\n", "row 2 has (2 cells|the ISBNs of 2 books)"),
        ("Title,Author\n,Jane Austen\n", "row 2 has neither an ISBN nor a title"),
        ("Emma,Jane Austen\nUlysses,James Joyce\n", "Add a row of headings"),
        (f",Emma\n{A},One\n", "row 1 has no ISBN.* Add a row of headings"),
        ("ISBN\n" + "12\n" * 13, "And 3 more rows"),
        ("ISBN\n", "names no book"),
    ],
)
def test_a_bad_row_is_named_with_its_remedy(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("title", "author", "is_offer"),
    [
        ("Colour of Magic", "T. Pratchett", True),
        ("THE COLOR OF MAGIC: A Discworld Novel (Discworld, #1)", "Terry Pratchett", True),
        ("The Colour of Magic", "Ann Lee", False),
        ("The Colour of Magic Companion", "Terry Pratchett", False),
        ("The Colour", "Terry Pratchett", False),
    ],
)
def test_what_a_title_and_an_author_match(title, author, is_offer):
    wanted = WantedList([Wanted("", "The Colour of Magic", ("Terry Pratchett",))])
    assert bool(wanted.offered_by({"title": title, "author": [author], "isbn": A})) == is_offer


def test_an_isbn_matches_no_other_edition():
    wanted, same = (
        WantedList([Wanted(A, "Emma", ("Jane Austen",))]),
        {"title": "Emma", "author": ["Jane Austen"]},
    )
    assert (
        wanted.offered_by(same)
        and wanted.offered_by({"isbn": A})
        and not wanted.offered_by(same | {"isbn": B})
    )


@pytest.mark.parametrize(
    ("title", "asked"),
    [
        ("The Name of the Rose: A Novel", "Name of the Rose"),
        ("Gulliver's Travels", "Travels"),
        ("Pride & Prejudice (Annotated)", "Prejudice"),
        ("Catch-22", "Catch-22"),
    ],
)
def test_a_title_is_asked_by_words_that_any_site_has_alike(title, asked):
    assert title_words(title) == asked


def test_the_sheet_keeps_the_order_of_the_list_and_marks_the_cheapest(tmp_path):
    (tmp_path / "stock.csv").write_text(
        "site,isbn,title,author,price,shipping,availability\n"
        f"a,{A},One,Ann Lee,$5.00,$4.00,\nb,{A},One,Ann Lee,$7.00,$1.00,\nc,{A},One,Ann Lee,$1.00,,sold out\n"
        f"d,{A},One,Ann Lee,£6.00,,\na,{B},Two,Bo Ek,$3.00,,sold out\n",
        "utf-8",
    )
    (tmp_path / "rates.csv").write_text("USD,1\nGBP,1.25\n")
    book = Workbook()
    for row in (["My list"], ["ISBN", "Note"], [int(C), "-1+1"], [int(B)], [306406152, "for Hale"]):
        book.active.append(row)
    book.save(tmp_path / "wanted.xlsx")
    olera("import", "stock.csv", cwd=tmp_path)

    def export(*options, status=0):
        return olera("export", "--only", "wanted.xlsx", *options, cwd=tmp_path, status=status)

    def cells(done):
        rows = map(json.loads, done.stdout.splitlines())
        return [(row["row"], row["site"], row["result"], row["total"], row["cheapest"]) for row in rows]

    assert cells(done := export()) == [
        (3, None, "not asked", None, None),
        (4, "a", "out of stock", "3.00", False),
        (5, "b", "found", "8.00", True),
        (5, "a", "found", "9.00", False),
        (5, "d", "found", "6.00", True),
        (5, "c", "out of stock", "1.00", False),
    ]
    assert "3 wanted: 1 found, 1 out of stock, 1 not asked." in done.stderr and "--rates" in done.stderr
    assert [site for _, site, *_, best in cells(export("--rates", "rates.csv")) if best] == ["d"]
    rows = list(csv.DictReader(export("--format", "csv").stdout.splitlines()))
    assert [row["Note_"] for row in rows[:3]] == ["'-1+1", "", "for Hale"]
    export("-o", "offers.xlsx")
    headings, *values = load_workbook(tmp_path / "offers.xlsx").active.values
    best = dict(zip(headings, values[2], strict=False))
    assert (best["isbn"], best["total"], best["cheapest"]) == (A, 8, "yes")
    assert "is the list itself" in export("-o", "wanted.xlsx", status=1).stderr
