"""What we write, as other people's readers and our own see it."""

import io
import json

import bibtexparser
import pymarc
import pytest
import rispy
from bibtexparser import middlewares
from hypothesis import example, given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from olera_scrapy.bibliographic.filing import filed, non_filing
from olera_scrapy.cli import build_app
from olera_scrapy.domain import load_domain
from olera_scrapy.domain.values import normalise
from olera_scrapy.files import export, read_listings
from olera_scrapy.integrate.listings import StoredListing, make_book
from tests.support.yaz import yaz_marcdump

BOOKS = load_domain()
READ_BACK = ("marc", "marcxml", "ris")
RAW = {
    "title": "The tides: a history",
    "author": ["Ursula K. Le Guin", "Martin King Jr.", "Homer", "Tide Society"],
    "contributor": ["Bo Ek (translator)", "Al Fox"],
    "isbn": "0306406152",
    "publisher": "Tarn and Sons",
    "published": "1969-03-10",
    "pages": "412",
    "price": "$7.99",
    "availability": "in stock",
    "condition": "Good",
    "format": "Paperback",
    "language": "English",
    "subject": ["Sea", "Pilate, Pontius"],
    "description": "All about tides.",
    "url": "https://north.test/1?a=b_c",
    "image": "https://north.test/1.jpg",
    "record id": "n1",
    "call number": "551 LEG",
    "location": "Stacks",
    "edition": "2nd ed.",
    "mood": ["calm"],
}


def stored(raw, site="north", key=-1, gone=False):
    return StoredListing(key, 7, site, "", "", raw, normalise(raw, BOOKS), None, 0, 0, 0, gone, False)


def written(form, *listings, by="book", warn=pytest.fail):
    file, book = io.BytesIO(), make_book(listings, BOOKS)
    sheet = export.book_sheet([book], BOOKS) if by == "book" else export.listing_sheet(listings, BOOKS)
    export.write(sheet, form, file, warn)
    return file.getvalue()


def marc_of(data):
    return list(pymarc.parse_xml_to_array(io.BytesIO(data)) if data[:1] == b"<" else pymarc.MARCReader(data))


def bibtex_of(data):
    steps = [middlewares.SeparateCoAuthors(), middlewares.SplitNameParts()]
    library = bibtexparser.parse_string(data.decode(), append_middleware=steps)
    assert not library.failed_blocks
    return library.entries


@pytest.mark.parametrize("form", ["marc", "marcxml"])
def test_a_marc_record_as_pymarc_and_yaz_read_it(form, tmp_path):
    south = stored({"title": RAW["title"], "call number": ["A 1", "A 2"]}, "south", 2)
    data = written(form, stored(RAW), south, stored({"title": RAW["title"]}, "west", 3, gone=True))
    (record,) = marc_of(data)
    assert str(record.leader)[5:12] + str(record.leader)[17:] == "nam a223c 4500"
    assert [str(it) for it in record.fields if it.tag != "887"] == [
        "=001  7",
        "=003  olera",
        "=005  19700101000000.0",
        r"=008  700101e19690310xx\||||||||||||||\||eng\d",
        r"=020  \\$a9780306406157$qPaperback",
        r"=035  \\$a(olera)7",
        r"=035  \\$a(north)n1",
        r"=040  \\$aolera$beng$colera",
        r"=041  \\$aeng",
        r"=100  1\$aLe Guin, Ursula K.$eauthor$4aut",
        "=245  14$aThe tides$ba history",
        r"=250  \\$a2nd ed.",
        r"=264  \1$bTarn and Sons$c1969",
        r"=300  \\$a412 pages",
        r"=365  \\$b7.99$cUSD",
        r"=520  \\$aAll about tides.",
        r"=650  \4$aSea",
        r"=650  \4$aPilate, Pontius",
        r"=700  1\$aKing, Martin$cJr.$eauthor$4aut",
        r"=700  0\$aHomer$eauthor$4aut",
        r"=710  2\$aTide Society$eauthor$4aut",
        r"=700  1\$aEk, Bo$etranslator$4trl",
        r"=700  1\$aFox, Al$econtributor$4ctb",
        r"=852  \\$anorth$bStacks$h551 LEG",
        r"=852  \\$asouth$hA 1",
        r"=852  \\$asouth$hA 2",
        r"=856  4\$uhttps://north.test/1?a=b_c",
        "=856  42$3Cover image$uhttps://north.test/1.jpg",
    ]
    (tmp_path / "out").write_bytes(data)
    assert yaz_marcdump("-i", form, "-o", "marc", tmp_path / "out") == record.as_marc()


def test_a_ris_record_as_rispy_reads_it():
    (record,) = rispy.loads(written("ris", stored(RAW)).decode())
    assert record["authors"] == ["Le Guin, Ursula K.", "King, Martin, Jr.", "Homer", "Tide Society"]
    assert record["subsidiary_authors"] == ["Ek, Bo", "Fox, Al"]
    wanted = {
        "id": "7",
        "title": RAW["title"],
        "year": "1969",
        "date": "1969/03/10/",
        "issn": "9780306406157",
    }
    wanted |= {"call_number": "551 LEG", "keywords": RAW["subject"]}
    assert wanted.items() <= record.items()


def test_a_bibtex_entry_as_bibtexparser_reads_it():
    raw = RAW | {"title": r"50% of C# & {x} -- \end_", "author": [*RAW["author"][:3], "Food and Drug Agency"]}
    (entry,) = bibtex_of(written("bibtex", stored(raw)))
    assert (entry.entry_type, entry.key, entry["book_id"], entry["year"]) == (
        "book",
        "leguin1969-7",
        "7",
        "1969",
    )
    assert entry["title"] == r"50\% of C\# \& \textbraceleft{}x\textbraceright{} -{}- \textbackslash{}end\_"
    assert [(it.last, it.first, it.jr) for it in entry["author"]] == [
        (["Le", "Guin"], ["Ursula", "K."], []),
        (["King"], ["Martin"], ["Jr."]),
        (["Homer"], [], []),
        (["{Food and Drug Agency}"], [], []),
    ]
    assert (entry["translator"][0].last, entry["url"]) == (["Ek"], RAW["url"])


def test_two_listings_of_a_book_have_ids_and_keys_of_their_own():
    both = stored(RAW), stored(RAW, "south", 2)
    assert len({it.key for it in bibtex_of(written("bibtex", *both, by="listing"))}) == 2
    assert len({it["001"].data for it in marc_of(written("marc", *both, by="listing"))}) == 2


@pytest.mark.parametrize("form", READ_BACK)
def test_a_round_trip_keeps_every_field(read, tmp_path, form):
    listing, nameless = stored(RAW), stored({"isbn": RAW["isbn"], "published": "2001-02"}, "south", 2)
    data = written(form, listing, nameless, stored(RAW, "west", 3, gone=True), by="listing")
    values, (warning,) = read(data)
    assert values == [listing.values, nameless.values]
    assert "record 3" in warning
    assert [it.site for it in read_listings(tmp_path / "file.dat", BOOKS, print)] == ["north", "south"]
    # A book's id means nothing in another database, nor a site's id under another site.
    assert read(written(form, listing))[0] == [
        {k: it for k, it in listing.values.items() if k != "record id"}
    ]


def test_two_surnames_stay_together_from_one_format_to_the_next(read):
    raw = {"title": "Tides", "author": "García Márquez, Gabriel"}
    for form in READ_BACK:
        (raw,), _ = read(written(form, stored(raw)))
    assert marc_of(written("marc", stored(raw)))[0]["100"]["a"] == "García Márquez, Gabriel"


PIECES = [
    *"\x1d\x1e\x1f\x00\n\r\u2028\x85\ufffe\ud800{}\\%$&<>\"'@,:;./= aé書",
    "\nER  - ",
    " and ",
    "]]>",
    "@book{k,",
]
TEXTS = st.lists(st.sampled_from([*PIECES, "<record>", "<!--"]), max_size=8).map("".join)


@settings(max_examples=40)
@given(TEXTS)
@example("x\r\nER  - \r\nTY  - BOOK\r\nTI  - Forged.")
def test_text_stays_text(tmp_path_factory, text):
    names = ("title", "description", "publisher", "subject", "call number", "edition", text + "_")
    listing = stored(dict.fromkeys(names, f"A{text}") | {"title": f"Tides {text}"})
    path = tmp_path_factory.mktemp("export") / "out"
    for form in READ_BACK:
        path.write_bytes(data := written(form, listing, by="listing"))
        (back,) = read_listings(path, BOOKS, pytest.fail)
        assert [back.values.get(it) for it in names[:-1]] == [listing.values.get(it) for it in names[:-1]]
        (record,) = rispy.loads(data.decode()) if form == "ris" else marc_of(data)
        assert record is not None
    (entry,) = bibtex_of(written("bibtex", stored(listing.raw | {"author": f"Ann {text} Lee"})))
    assert entry["book_id"] == "7"


def test_marc_keeps_within_its_limits(read, tmp_path):
    fitting = stored({"title": "Tides", "description": "書" * 5000 + " tide" * 6000})
    assert read(written("marc", fitting))[0] == [fitting.values]
    huge = stored(RAW | {"title": "é" * 9000, "description": "tide " * 30_000, "mood": "x" * 10_000})
    warnings = []
    (tmp_path / "out").write_bytes(data := written("marc", huge, warn=warnings.append))
    assert warnings == ["Book 7 is too long for binary MARC, and was shortened. MARCXML holds all of it."]
    assert yaz_marcdump("-o", "marc", tmp_path / "out") == data
    (record,) = marc_of(data)
    assert (len(data) <= 99_999, record["245"]["a"][-2:], record["852"]["h"]) == (True, "é…", "551 LEG")
    assert read(written("marcxml", huge, by="listing"))[0] == [huge.values]


@pytest.mark.parametrize(
    "heading",
    [
        "Beethoven, Ludwig van",
        "Van Vogt, A. E.",
        "Ortega y Gasset, José",
        "Henry VIII",
        "Service, Robert W.",
        "Pliny the Elder",
        "村上 春樹",
    ],
)
def test_a_name_is_filed_as_a_catalogue_would(heading):
    assert ", ".join(filed(" ".join(heading.split(", ")[::-1]))) == heading


def test_only_an_article_of_the_books_language_is_skipped():
    titles = [
        ("Die Welt", "de"),
        ("Die hard", "en"),
        ("L’été", "fr"),
        ('"An end"', ""),
        ("A is for Ant", "en"),
    ]
    assert [non_filing(*it) for it in titles] == [4, 0, 2, 4, 0]


def test_a_book_names_the_sites_that_still_list_it_and_that_of_its_price():
    offers = [("north", "9", False), ("south", "5", False), ("west", "1", True)]
    listings = [stored({"title": "Tides", "price": price}, site, gone=gone) for site, price, gone in offers]
    row = json.loads(written("jsonl", *listings))
    assert (row["sites"], row["price"], row["price_from"], row["book_id"]) == (
        ["north", "south"],
        "5.00",
        "south",
        7,
    )


def test_a_corrected_record_replaces_its_earlier_version(tmp_path):
    def olera(*arguments):
        return CliRunner().invoke(build_app(), [*map(str, arguments), "--db", str(tmp_path / "db")]).stdout

    for site, title, number in (("city", "Tdies", "A 1"), ("city", "Tides", "A 2"), ("town", "Tides", "B 1")):
        text = f"TY  - BOOK\nID  - b7\nTI  - {title}\nAU  - Lee, Ann\nCN  - {number}\nER  - \n"
        (tmp_path / "in").write_text(text)
        olera("import", tmp_path / "in", "--site", site)
    held = [
        (it["site"], it["record id"], it["call number"]) for it in json.loads(olera("export"))["listings"]
    ]
    assert held == [("city", "b7", "A 2"), ("town", "b7", "B 1")]


def test_the_released_columns_keep_their_places(read):
    fields = "title,author,isbn,publisher,published,pages,price,currency,availability,format,language,subject"
    fields += ",description,url,image"
    by_book = f"{fields},sites,available,other"
    by_listing = f"site,{fields},book_id,found_on,found_by,found_at,changed_at,gone,other"
    assert written("csv", stored(RAW)).decode("utf-8-sig").startswith(f"{by_book},")
    assert written("csv", stored(RAW), by="listing").decode("utf-8-sig").startswith(f"{by_listing},")
    assert read(f"{by_book}\n'=Tides{',' * 15}north,yes,\n") == ([{"title": "=Tides"}], [])


def test_the_command_goes_by_the_ending_and_warns_of_an_unknown_one(tmp_path, monkeypatch):
    def olera(*arguments):
        return CliRunner().invoke(build_app(), arguments)

    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text("title\nTides\n")
    olera("import", "in.csv")
    for name, start in {"a.mrc": b"00", "a.XML": b"<?xml", "a.ris": b"TY  - ", "a.bib": b"@book{"}.items():
        assert olera("export", "-o", name).output == ""
        assert (tmp_path / name).read_bytes().startswith(start)
    assert "a.txt is written as JSON Lines" in olera("export", "-o", "a.txt").stderr
    assert json.loads((tmp_path / "a.txt").read_text())["title"] == "Tides"
    assert "cannot be written as ris" in str(olera("export", "--only", "in.csv", "--format", "ris").exception)
    olera("import", "in.csv", "--domain", "films", "--db", "films.db")
    assert "Films cannot be written as marc" in str(
        olera("export", "-o", "b.mrc", "--db", "films.db").exception
    )
    assert not (tmp_path / "b.mrc").exists()
