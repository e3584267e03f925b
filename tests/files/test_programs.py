"""The exports of reading sites and reference managers. The rows are made up."""

import csv
import io
import json

import pytest
from typer.testing import CliRunner

from olera_scrapy.cli import build_app
from olera_scrapy.domain import load_domain
from olera_scrapy.errors import InputError
from olera_scrapy.files import export

ISBN = "9780441172696"


def table(row, **options):
    file = io.StringIO()
    csv.writer(file, **options).writerows([row, row.values()])
    return file.getvalue()


def known(values):
    return {
        name: it for name, it in values.items() if name in (*load_domain().fields, "record id", "call number")
    }


GOODREADS = {
    "Book Id": "106",
    "Title": "Tides",
    "Author": "Ann  Lee",
    "Author l-f": "Lee, Ann",
    "Additional Authors": "Moebius, Kwabena Osei, Martin King, Jr.",
    "ISBN": '=""',
    "ISBN13": f'="{ISBN}"',
    "My Rating": "4",
    "Publisher": "Tarn",
    "Binding": "Paperback",
    "Number of Pages": "300",
    "Original Publication Year": "1969",
    "Year Published": "1987",
    "Date Read": "2020/01/02",
    "Date Added": "2019/01/02",
    "Bookshelves": "sea, to-read, old-favourites",
    "Bookshelves with positions": "sea (#1), to-read (#4), old-favourites (#2)",
    "Exclusive Shelf": "to-read",
}
LIBRARYTHING = {
    "Book Id": "106",
    "Title": "Tides",
    "Sort Character": "1",
    "Primary Author": "Vargas Llosa, Mario Pedro",
    "Primary Author Role": "",
    "Secondary Author": "Ek, Bo|Müller, Zoë|Fox, Al",
    "Secondary Author Roles": "Translator||Cover artist",
    "Publication": "Tarn (UK) (1987), Edition: 2, Paperback, 300 pages",
    "Date": "1987",
    "Summary": "Tides by Mario Pedro Vargas Llosa (1987)",
    "Media": "Paperback",
    "Physical Description": "300 p.; 18 cm",
    "Length": "4 inches",
    "Page Count": "xii; 300 ",
    "Date Read": "[2007-05-08]",
    "Barcode": "9780306406157",
    "Tags": "sea, old favourites",
    "Collections": "Your library",
    "Languages": "French, German",
    "Original Languages": "Spanish",
    "LC Classification": "PQ7797",
    "ISBN": "[0441172695]",
    "ISBNs": f"0441172695, {ISBN}",
    "Subjects": "Pilate, Pontius > Fiction|Moon",
    "Other Call Number": "F VAR",
    "Source": "A shop",
    "Entry Date": "[2006-08-09]",
    "Work id": "5",
}
LIBRARYTHING_JSON = {
    "books_id": "106",
    "title": "Tides",
    "primaryauthor": "Vargas Llosa, Mario Pedro",
    "secondaryauthor": "Ek, Bo|Müller, Zoë|Fox, Al",
    "authors": [
        {"lf": "Vargas Llosa, Mario Pedro", "fl": "Mario Pedro Vargas Llosa", "role": "Author"},
        {"lf": "Ek, Bo", "fl": "Bo Ek", "role": "Translator"},
        {"lf": "Müller, Zoë", "fl": "Zoë Müller"},
        {"lf": "Fox, Al", "fl": "Al Fox", "role": "Cover artist"},
        [],
    ],
    "tags": ["sea", "old favourites"],
    "isbn": {"0": "0441172695", "2": ISBN},
    "publication": "Tarn (UK) (1987), Paperback",
    "date": "1987",
    "summary": "Tides by Mario Pedro Vargas Llosa (1987)",
    "language": ["French", "German"],
    "language_codeA": ["fre"],
    "originallanguage": ["Spanish"],
    "subject": {"0": ["Pilate, Pontius", "Fiction"], "2": ["Moon"]},
    "source": "A shop",
    "entrydate": "2006-08-09",
    "format": [{"code": "1.1", "text": "Paperback"}],
    "callnumber": "F VAR",
    "pages": "300 ",
}
CATALOGUED = {
    "record id": "106",
    "author": ["Mario Pedro Vargas Llosa", "Zoë Müller"],
    "contributor": ["Bo Ek", "Al Fox"],
    "publisher": "Tarn (UK)",
    "published": "1987",
    "format": "Paperback",
    "pages": "300",
    "language": "fr",
    "subject": ["sea", "old favourites", "Pilate, Pontius > Fiction", "Moon"],
    "call number": "F VAR",
}
CALIBRE = {
    "author_sort": "Lee, Ann & Osei Tutu, Kwabena",
    "authors": "Ann Lee & Kwabena Osei Tutu",
    "comments": "<div><p>High &amp; low.</p><p>Twice.</p></div>",
    "cover": "C:\\Books\\cover.jpg",
    "timestamp": "2021-04-01T10:00:00+00:00",
    "formats": "epub, pdf",
    "isbn": "",
    "id": "1",
    "identifiers": f"goodreads:0306406152,isbn:{ISBN}",
    "languages": "deu",
    "pubdate": "0101-01-01T00:00:00+00:00",
    "series_index": "1.0",
    "tags": "Sea, Moon",
    "title": "Tides",
    "title_sort": "Tides",
    "uuid": "f145",
}
IN_CALIBRE = {
    "record id": "f145",
    "author": ["Ann Lee", "Kwabena Osei Tutu"],
    "description": "High & low. Twice.",
    "language": "de",
    "subject": ["Sea", "Moon"],
}
ZOTERO = {
    "Key": "ABCD2345",
    "Item Type": "book",
    "Publication Year": "1987",
    "Author": "Vargas Llosa, Mario Pedro; Tide Society",
    "Title": "Tides",
    "Publication Title": "",
    "ISBN": "978-0-441-17269-6 978-0-306-40615-7",
    "Abstract Note": "High and low.",
    "Date": "1987-03",
    "Date Added": "2020-01-02 10:00:00",
    "Pages": "3-9",
    "Num Pages": "300",
    "Short Title": "T",
    "Call Number": "F VAR",
    "Manual Tags": "Pilate, Pontius",
    "Automatic Tags": "Sea; Moon",
    "Editor": "Fox, Al",
    "Translator": "Ek, Bo; Roy, Anne",
    "Reviewed Author": "Poe, Edgar",
}
EXPORTS = {
    "Goodreads": (
        table(GOODREADS),
        {
            "record id": "106",
            "author": ["Ann Lee", "Moebius", "Kwabena Osei", "Martin King Jr."],
            "pages": "300",
        }
        | {
            "publisher": "Tarn",
            "format": "Paperback",
            "published": "1987",
            "subject": ["sea", "old-favourites"],
        },
    ),
    "LibraryThing": (table(LIBRARYTHING, delimiter="\t"), CATALOGUED),
    "LibraryThing in UTF-16": (table(LIBRARYTHING, delimiter="\t").encode("utf-16"), CATALOGUED),
    "LibraryThing in JSON": (
        json.dumps({"106": LIBRARYTHING_JSON}),
        CATALOGUED | {"subject": ["sea", "old favourites", "Pilate, Pontius", "Fiction", "Moon"]},
    ),
    "Calibre": (table(CALIBRE).encode("utf-8-sig"), IN_CALIBRE),
    "calibredb": (
        json.dumps([CALIBRE | {"identifiers": {"isbn": ISBN}, "tags": ["Sea", "Moon"]}]),
        IN_CALIBRE,
    ),
    "StoryGraph": (
        "Title,Authors,Contributors,ISBN/UID,Format,Read Status,Date Added,Last Date Read,Dates Read,Tags\n"
        f'Tides,"Moebius, Kwabena Osei","Bo Ek (Narrator), Al Fox",{ISBN},audio,read,2022/01/10,,,"sea, moon"\n',
        {"author": ["Moebius", "Kwabena Osei"], "contributor": ["Bo Ek", "Al Fox"], "format": "audio"}
        | {"subject": ["sea", "moon"]},
    ),
    "BookWyrm": (
        "title,author_text,remote_id,isbn_10,isbn_13,start_date,review_published,shelf,shelf_date\n"
        f'Tides,"Ann Lee, Bo Ek",https://wyrm.test/book/1,,{ISBN},2024-01-02,2024-02-04,read,2024-02-03\n',
        {"author": ["Ann Lee", "Bo Ek"], "record id": "https://wyrm.test/book/1"},
    ),
    "Zotero": (
        table(ZOTERO),
        {
            "record id": "ABCD2345",
            "author": ["Mario Pedro Vargas Llosa", "Tide Society"],
            "published": "1987-03",
        }
        | {"description": "High and low.", "pages": "300", "call number": "F VAR"}
        | {"subject": ["Pilate, Pontius", "Sea", "Moon"], "contributor": ["Al Fox", "Bo Ek", "Anne Roy"]},
    ),
    "CSL-JSON": (
        json.dumps(
            [
                {
                    "title": "Tides",
                    "ISBN": ISBN,
                    "issued": {"date-parts": [["1987", 3]]},
                    "number-of-pages": "300",
                }
                | {"author": [{"family": "Lee", "given": "Ann"}], "translator": [{"literal": "Bo Ek"}]}
            ]
        ),
        {"author": ["Ann Lee"], "contributor": ["Bo Ek"], "published": "1987-03", "pages": "300"},
    ),
}


@pytest.mark.parametrize("program", EXPORTS)
def test_an_export_imports_whole(read, program):
    content, wanted = EXPORTS[program]
    (values,), warnings = read(content)
    assert (known(values), warnings) == ({"title": "Tides", "isbn": ISBN, **wanted}, [])


@pytest.mark.parametrize(
    ("cells", "wanted"),
    [
        ({"Author": "Ann Lee", "Co-Authors": "Bo Ek; Al Fox"}, {"author": ["Ann Lee", "Bo Ek", "Al Fox"]}),
        ({"Other authors": "Bo Ek", "Main author": "Ann Lee"}, {"author": ["Ann Lee", "Bo Ek"]}),
        ({"creator_names": "Ann Lee", "author_id": "5"}, {"author": ["Ann Lee"]}),
        ({"Author (last, first)": "Lee, A.", "Author (first, last)": "Ann Lee"}, {"author": ["Ann Lee"]}),
        ({"Author Last Name": "Lee", "Author First Name": "Ann"}, {"author": ["Ann Lee"]}),
        (
            {"Author": "Ann Lee", "Illustrated by": "Al Fox"},
            {"author": ["Ann Lee"], "contributor": ["Al Fox"]},
        ),
        ({"First published": "1969", "Date": "2020", "Publication date": "1987"}, {"published": "1987"}),
        (
            {"Subject": "Pilate, Pontius", "Keywords": "sea,moon"},
            {"subject": ["Pilate, Pontius", "sea", "moon"]},
        ),
        ({"id": "1", "book_id": "7", "ISBN": "[]"}, {}),
        ({"Control number": "17.0", "Year": "1,987"}, {"record id": "17", "published": "1987"}),
        ({"ean_isbn13": ISBN}, {"isbn": ISBN}),
        (
            {"'AUTHOR (last, first)'": "Lee, Ann", "'PUBLICATION INFO'": "Tarn (1990), Paperback"},
            {"author": ["Ann Lee"], "publisher": "Tarn"},
        ),
        ({"Record_ID": "r1", "Shelfmark": "F LEE"}, {"record id": "r1", "call number": "F LEE"}),
    ],
    ids=range(13),
)
def test_headings_of_any_spreadsheet(read, cells, wanted):
    (values,), warnings = read(table({"Title": "Tides"} | cells))
    assert (known(values), warnings) == ({"title": "Tides"} | wanted, [])


def test_rounded_record_ids_are_refused(read):
    with pytest.raises(InputError, match="row 2: a spreadsheet has rounded the record id"):
        read("title,MMS ID\nTides,9.91E+17\n")


def test_stray_bytes_do_not_spoil_the_utf_8_around_them(read):
    values, (warning,) = read("title\nLe Maître\nЖизнь\n".encode() + "Café\n".encode("cp1252"))
    assert [it["title"] for it in values] == ["Le Maître", "Жизнь", "Café"]
    assert "utf-8 and cp1252" in warning


def test_every_value_that_is_left_out_has_a_warning(read):
    _, warnings = read(f'title,isbn10,isbn13,url,language\nTides,0441172696,{ISBN},javascript:x,"en, de"\n')
    assert [it.split("'")[1] for it in warnings] == ["0441172696", "javascript:x"]


def test_measures_and_dinars_keep_their_decimals_in_a_workbook(read, tmp_path):
    domain = tmp_path / "heavy.toml"
    domain.write_text(
        'extends = "books"\nfields.mass = {kind = "decimal", unit = "kg"}\nfields.size.kind = "decimal"'
    )
    text = "title,price,currency,mass,size\nA,3.125,KWD,1125 g,1.5 cm\nB,,,heavy,\n"
    values, warnings = read(text, str(domain))
    assert values[0] == {"title": "A", "price": "3.125", "currency": "KWD", "mass": "1.125", "size": "1.5 cm"}
    assert warnings == ["row 3: 'heavy' is not a valid number of kg, and was not used."]
    export.write(
        export.Export(load_domain(str(domain)), list(values[0]), values), "xlsx", file := io.BytesIO()
    )
    assert read(file.getvalue(), str(domain)) == (values, [])


def test_a_flood_of_one_warning_does_not_hide_another(tmp_path):
    (tmp_path / "in.csv").write_text("title,isbn\n" + "".join(f"A,{at}\n" for at in range(50)) + ",x\n")
    result = CliRunner().invoke(
        build_app(), ["import", str(tmp_path / "in.csv"), "--db", str(tmp_path / "db")]
    )
    *shown, last, more = result.stderr.splitlines()
    assert (len(shown), more[:20]) == (20, "... and 31 more warn")
    assert "row 52 was left out" in last
