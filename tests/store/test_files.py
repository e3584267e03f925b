import csv
import io
import json
from datetime import date
from itertools import chain

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook

from olera_scrapy.domain import load_domain
from olera_scrapy.domain.values import normalise
from olera_scrapy.errors import InputError
from olera_scrapy.files import export, read_listings, read_values

BOOKS = load_domain()
CLEAN = "title,author,isbn,price,published\nCafé life,Ann Lee,0441172695,1234.50,2004-03-31\n"
VALUES = {
    "title": "Café life",
    "author": ["Ann Lee"],
    "isbn": "9780441172696",
    "price": "1234.50",
    "published": "2004-03-31",
}


def workbook(*rows):
    book, file = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


@pytest.fixture
def saved(tmp_path):
    def save(content, name="shop.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def read(path, **options):
    warnings = []
    return [each.values for each in read_listings(path, BOOKS, warnings.append, **options)], warnings


SAVED_AS = {
    "clean": CLEAN,
    "BOM and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "UTF-16 without a BOM": CLEAN.encode("utf-16-le"),
    "Windows": CLEAN.encode("cp1252"),
    "German Excel": "sep=;\nTitel;Autor;ISBN;Preis;Erschienen\n"
    "Café life;Lee, Ann;441172695;1.234,50;31.03.2004\n;;;;\n",
    "a title and totals": f"Stock list\nAuthor:,Me\n\n{CLEAN}\n  \nTotal,,,1234.50\n",
    "synonyms": "BOOK TITLE ,Written by,ISBN-10,ISBN-13,Our Price,Pub Date\n"
    'Café life,Ann Lee,"=""0441172695""",9.780441172696E+12,1234.5,38077\n',
    "xlsx": workbook(
        ["Stock"],
        [],
        CLEAN.split()[0].split(","),
        ["Café life", "Ann Lee", 441172695, 1234.5, date(2004, 3, 31)],
    ),
    "JSON Lines": "\n" + json.dumps(VALUES | {"isbn": 9780441172696, "price": 1234.5, "pages": None}),
    "a JSON array": json.dumps([VALUES], indent=2),
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_a_file_gives_the_same_listing_however_it_was_saved(saved, how):
    assert read(saved(SAVED_AS[how]))[0] == [VALUES]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "title,isbn\nA,0441172695\n\nB,9.78E+12\n",
            r"row 4: a spreadsheet has rounded the ISBN to 9\.78E\+12",
        ),
        ("title,isbn\nA,9780440000000\n", "row 2: a spreadsheet has rounded"),
        ("title,price\nSalt, Sand,5\n", "row 2 has 3 cells under 2 headings"),
        ('title,price\n"Salt,5\nSand,6\n', "row 2: a quotation mark is not closed"),
        ('{"title": "A"}\n{"title": \n', "line 2: this is not JSON"),
        ('{"title": "A"}\n5\n', "line 2: write each listing as an object"),
        ("a,b\n1,2\n", "no column headed title or isbn"),
        ("title\n", "no row with a title"),
        ("\n", "is empty"),
        (b"\xd0\xcf\x11\xe0....", "old or password-protected Excel"),
        (SAVED_AS["xlsx"][:300], "not a whole xlsx"),
    ],
    ids=range(11),
)
def test_what_cannot_be_read_is_named_with_its_row(saved, content, message):
    with pytest.raises(InputError, match=message):
        read(saved(content))


def test_nothing_is_left_out_without_a_warning(saved):
    values, warnings = read(saved("title,isbn,price\nA,0441172696,#DIV/0!\n,,5\nB,,1.234\n"))
    assert values == [{"title": "A"}, {"title": "B", "price": "1234.00"}]
    expected = ["row 2: the price is the spr", "not a valid ISBN", "row 3 was left out", "read as 1234.00"]
    assert all(part in warning for part, warning in zip(expected, warnings, strict=True))


def test_an_ambiguous_date_is_settled_by_the_other_rows_or_by_an_option(saved):
    assert read(saved("title,date\nA,3/4/2017\nB,31/1/2017\n"))[0][0]["published"] == "2017-04-03"
    path = saved("title,date\nA,3/4/2017\n")
    assert read(path, day_first=False) == ([{"title": "A", "published": "2017-03-04"}], [])
    values, (warning,) = read(path)
    assert values[0]["published"] == "2017"
    assert "--day-first" in warning


def test_a_column_that_only_resembles_a_field_keeps_its_own_name(saved):
    values, _ = read(saved("Title,Date added,Author 1,Author 2,Price (EUR)\nA,2020,Ann Lee,Bo Ek,5\n"))
    people = ["Ann Lee", "Bo Ek"]
    assert values == [
        {"title": "A", "date added": "2020", "author": people, "price": "5.00", "currency": "EUR"}
    ]


def test_a_bare_list_of_isbns_and_unquoted_tsv_are_read(saved):
    assert read(saved("441172695\n978-0-451-52493-5\n"))[0][0] == {"isbn": "9780441172696"}
    assert read(saved('title\tpages\n"A" is for Alibi\t5\n'))[0][0]["title"] == '"A" is for Alibi'


@pytest.mark.parametrize(
    ("encoding", "title"),
    [
        ("mac_roman", "Cien años, García Márquez"),
        ("cp1252", "L’Étranger – “Œuvres”"),
        ("cp1250", "Žluťoučký kůň, Karel Čapek"),
        ("cp932", "ノルウェイの森"),
        ("gbk", "红楼梦 曹雪芹 人民文学出版社"),
        ("cp949", "채식주의자"),
    ],
)
def test_an_older_encoding_is_told_from_a_few_words(saved, encoding, title):
    assert read(saved(f'title\n"{title}"\n'.encode(encoding)))[0] == [{"title": title}]


def test_a_guessed_encoding_is_reported_and_can_be_overruled(saved):
    path = saved("title,author\nВойна и мир,Лев Толстой\nМастер и Маргарита,Булгаков\n".encode("cp1251"))
    values, (warning,) = read(path)
    assert values[0]["title"] == "Война и мир"
    assert "cp1251" in warning
    assert read(path, encoding="cp1251") == (values, [])


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("v.txt", 'salt\nLee, Ann\n\nauthor\n"a" b\nsalt\n', {"keyword": ["salt", "Lee, Ann", "author", '"a" b']}),
        ("v.csv", "Writer\nLee, Ann\n", {"author": ["Lee, Ann"]}),
        ("v.csv", "List\n\nTitel;ISBN\nSalt;441172695\nSand;\n", {"title": ["Salt", "Sand"], "isbn": ["0441172695"]}),
        ("v.csv", "concept,value\nauthor,Lee\ntitle,Salt\n", {"author": ["Lee"], "title": ["Salt"]}),
        ("v.tsv", "author\tLee\nAuthor\tEk\n", {"author": ["Lee", "Ek"]}),
        ("v.jsonl", '{"author": ["Lee", "Ek"], "year": 2004}', {"author": ["Lee", "Ek"], "year": ["2004"]}),
        ("v.xlsx", workbook(["Year", "Notes"], [2004.0, "x"]), {"year": ["2004"]}),
    ],
    ids=range(7),
)  # fmt: skip
def test_values_are_read_from_columns_pairs_or_a_list(saved, name, content, expected):
    assert read_values(saved(content, name), BOOKS) == expected


@pytest.mark.parametrize(
    ("content", "message"), [("a,b\n1,2\n", "no heading says"), ("isbn\n9.78E+12\n", "row 2: a spreadsheet")]
)
def test_unclear_values_are_refused(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_values(saved(content), BOOKS)


def test_an_accented_letter_in_the_last_row_of_a_long_file_decides_the_encoding(saved):
    text = "keyword\n" + "salt and sand\n" * 20_000 + "Charlotte Brontë\n"
    for encoding in ("utf-8", "cp1252"):
        assert read_values(saved(text.encode(encoding)), BOOKS)["keyword"][-1] == "Charlotte Brontë"


HOSTILE = {"title": "=1+1", "author": "@Ann Lee", "isbn": "0441172695", "price": "5", "shelf": "+3"}


def exported(repository, form, by="book"):
    file, domain = io.BytesIO(), repository.domain
    if by == "book":
        export.write(export.book_sheet(repository.books(), domain), form, file)
    else:
        export.write(export.listing_sheet(repository.listings(), domain), form, file)
    return file.getvalue()


def test_in_a_spreadsheet_an_isbn_stays_text_and_no_cell_is_a_formula(repository, add):
    add("-a", HOSTILE)
    headings, cells = load_workbook(io.BytesIO(exported(repository, "xlsx"))).active.rows
    row = {heading.value: (cell.value, cell.data_type) for heading, cell in zip(headings, cells, strict=True)}
    assert (row["title"], row["isbn"], row["price"]) == (("=1+1", "s"), ("9780441172696", "s"), (5, "n"))
    line = exported(repository, "csv").decode().splitlines()[1]
    assert line.startswith("'=1+1,'@Ann Lee,978-0441172696,")
    assert ",'-a," in line


def test_an_export_can_be_imported_again(repository, add, saved):
    add(
        "a",
        HOSTILE,
        VALUES | {"isbn": "9780451524935", "author": "Ann Lee & Bo Ek", "subject": ["Sea", "Salt"]},
    )
    stored = [each.values for each in repository.listings()]
    for form in export.TABLES:
        for by in ("book", "listing"):
            assert read(saved(exported(repository, form, by), f"out.{form}")) == (stored, []), (form, by)


PIECES = [
    "'",
    '"',
    "=",
    "+",
    "-",
    "@",
    ";",
    ",",
    " ",
    "1",
    "X",
    "a",
    "&amp;",
    "&lt;",
    "#N/A",
    "Total",
    "\u202e",
]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join).filter(str.strip)


@settings(max_examples=8)
@given(st.lists(TEXTS, min_size=30, max_size=30))
@example(["'=quoted", "''+1", "'48", '="1"', "Dune;=1+1;x", 'a;"=1"', "Writing &lt;b&gt;", "#N/A", "Total"])
def test_any_text_comes_back_from_any_export_and_starts_no_formula(tmp_path_factory, texts):
    rows = [normalise({"title": text, "description": text, "note": text}, BOOKS) for text in texts]
    for form in export.TABLES:
        path = tmp_path_factory.mktemp("export") / f"out.{form}"
        columns = [*BOOKS.fields, *export.BOOK_COLUMNS, "other"]
        with path.open("wb") as file:
            export.write(
                export.Export(BOOKS, columns, [row | {"sites": ["a"], "available": True} for row in rows]),
                form,
                file,
            )
        assert read(path) == (rows, []), form
        for separator in ",;" if form == "csv" else "":
            cells = chain(*csv.reader(io.StringIO(path.read_text("utf-8-sig")), delimiter=separator))
            assert not any(cell.lstrip().startswith(("=", "+", "-", "@")) for cell in cells)


def test_a_title_keeps_an_apostrophe_of_its_own(saved):
    assert read(saved("title,pages\n'48,'320\n"))[0] == [{"title": "'48", "pages": "320"}]
