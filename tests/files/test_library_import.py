"""MARC and RIS as other programs write them, whole and broken."""

import random
from xml.sax.saxutils import escape

import pytest
from pymarc import Field, Indicators, Record, Subfield, record_to_xml

from olera_scrapy.errors import InputError
from olera_scrapy.files.library import xml_records
from tests.support.yaz import yaz_marcdump


def field(tag, indicators, *parts):
    return Field(tag, Indicators(*indicators), [Subfield(part[0], part[1:]) for part in parts])


def record(number, title, *fields):
    made = Record(leader="00000nam a2200000 i 4500")
    made.add_field(Field("001", data=number), field("245", "10", f"a{title}"), *fields)
    return made


def xml(made):
    return record_to_xml(made).decode()


def titles(values):
    return [each["title"] for each in values]


FULL = record(
    "b17",
    "Cien años :",
    field("020", "  ", "a0306406152", "q(paperback)"),
    field("041", "1 ", "aspa"),
    field("100", "1 ", "aGarcía Márquez, Gabriel,", "d1927-2014,", "eauthor."),
    field("250", "  ", "a2nd ed."),
    field("264", " 1", "aLondon :", "bTarn,", "c[1970]"),
    field("300", "  ", "axii, 422 p. ;", "c22 cm"),
    field("050", "00", "aPQ8180", "b.A73"),
    field("650", " 0", "aMacondo", "vFiction."),
    field("653", "  ", "aSolitude"),
    field("700", "1 ", "aØrn, Bo,", "etranslator."),
    field("700", "1 ", "aDvořák, Eva,", "4nrt"),
    field("852", "  ", "aCity", "h863", "iGAR"),
    field("852", "  ", "aCity", "hStack 4"),
)
FULL_VALUES = {
    "record id": "b17",
    "title": "Cien años",
    "author": ["Gabriel García Márquez"],
    "filed as": "García Márquez, Gabriel",
    "contributor": ["Bo Ørn", "Eva Dvořák"],
    "isbn": "9780306406157",
    "format": "paperback",
    "language": "es",
    "edition": "2nd ed.",
    "place": "London",
    "publisher": "Tarn",
    "published": "1970",
    "pages": "422",
    "subject": ["Macondo", "Solitude"],
    "call number": ["863 GAR", "Stack 4"],
}
ONE, TWO, THREE = (record(f"r{at}", title) for at, title in enumerate(["One", "Twö", "Three"], 1))
SLIM = 'xmlns:m="http://www.loc.gov/MARC21/slim"'
PREFIXED = xml(FULL).replace("<", "<m:").replace("<m:/", "</m:")
SAVED_AS = {
    "binary": FULL.as_marc(),
    "binary with a byte order mark and a line break": b"\xef\xbb\xbf" + FULL.as_marc() + b"\r\n\x1a",
    "UTF-8 under a leader that says MARC-8": FULL.as_marc().replace(b"nam a", b"nam  "),
    "one MARCXML record": xml(FULL),
    "a collection with prefixes": f"<m:collection {SLIM}><!-- <record> -->{PREFIXED}</m:collection>",
    "UTF-16": f'<?xml version="1.0" encoding="UTF-16"?><collection>{xml(FULL)}</collection>'.encode("utf-16"),
    "Latin-1": f'<?xml version="1.0" encoding="ISO-8859-1"?>{xml(FULL)}'.replace("&#241;", "ñ").encode(
        "latin-1"
    ),
    "OAI-PMH": f"<OAI-PMH><record><header/><metadata>{xml(FULL)}</metadata></record></OAI-PMH>",
    **{
        f"SRU, {how}": f'<s:searchRetrieveResponse xmlns:s="s"><s:records><s:record><s:recordData>{data}'
        "</s:recordData></s:record></s:records></s:searchRetrieveResponse>"
        for how, data in (
            ("XML", xml(FULL)),
            ("text", escape(xml(FULL))),
            ("CDATA", f"<![CDATA[{xml(FULL)}]]>"),
        )
    },
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_marc_gives_the_same_listing_however_it_was_saved(read, monkeypatch, how):
    assert read(SAVED_AS[how]) == ([FULL_VALUES], [])
    monkeypatch.setattr(xml_records, "_BLOCK", 7)
    assert read(SAVED_AS[how]) == ([FULL_VALUES], [])


def test_marc_8_as_yaz_writes_it(read, tmp_path):
    names = ["Война и мир", "Ιλιάδα", "紅樓夢", "שלום עולם", "H₂O ©", "Việt Łódź", "Snow ☃"]
    (tmp_path / "in").write_bytes(b"".join(it.as_marc() for it in (FULL, *(record("1", it) for it in names))))
    data = yaz_marcdump("-f", "utf8", "-t", "marc8lossless", "-o", "marc", "-l", "9=32", tmp_path / "in")
    values, warnings = read(data)
    assert (values[0], titles(values[1:]), warnings) == (FULL_VALUES, names, [])
    lying, warnings = read(data.replace(b"nam  ", b"nam a"))
    assert lying[:-1] == values[:-1]
    assert warnings[0].startswith("record 1 (b17): its leader says UTF-8, and it was read as MARC-8.")


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        (b"00999" + TWO.as_marc()[5:], "its leader gives 999 bytes"),
        (b"00030" + TWO.as_marc()[5:], "its leader gives 30 bytes"),
        (b"xxxxx" + TWO.as_marc()[5:], "does not start with a leader"),
        (TWO.as_marc()[:-5], "it is cut short"),
        (TWO.as_marc().replace(b"2450009", b"2450008"), "wrong length or place for field 245"),
        (TWO.as_marc().replace(b"2450009", b"245????"), "its directory is damaged"),
        (TWO.as_marc().replace("ö".encode(), b"\xff\xfe"), "neither UTF-8 nor MARC-8"),
        (TWO.as_marc().replace(b"nam", b"dam"), "marked as deleted"),
        (TWO.as_marc().replace(b"nam", b"nz "), "authority record"),
        (TWO.as_marc().replace(b"245", b"246"), "no title or isbn"),
    ],
    ids=range(10),
)
def test_a_broken_binary_record_is_named_and_skipped_wherever_it_stands(read, broken, cause):
    for place in range(3):
        records = [ONE.as_marc(), THREE.as_marc()]
        records.insert(place, broken)
        for joint in (b"", b"\r\n"):
            values, (*_, warning) = read(joint.join(records))
            assert titles(values) == ["One", "Three"]
            assert warning.startswith(f"record {place + 1} (r2) was left out: ")
            assert cause in warning


@pytest.mark.parametrize(
    ("date", "year", "warned"),
    [("MDCCCLX.", "1860", 0), ("1425 [2004]", "2004", 0), ("[188-?]", None, 1), ("[n.d.]", None, 0)],
)
def test_a_marc_date_is_right_or_left_out_with_a_warning(read, date, year, warned):
    (values,), warnings = read(record("r1", "Tides", field("260", "  ", f"c{date}")).as_marc())
    assert (values.get("published"), len(warnings)) == (year, warned)


def test_a_code_page_is_not_taken_for_marc_8(read):
    data = ONE.as_marc() + record("r2", "Caf? life").as_marc().replace(b"?", b"\xe9")
    values, (warning,) = read(data)
    assert (titles(values), "give --encoding" in warning) == (["One"], True)
    assert titles(read(data, encoding="cp1252")[0]) == ["One", "Café life"]


@pytest.mark.parametrize(
    "broken",
    [
        xml(TWO).replace("Tw", "T & w"),
        xml(TWO).replace("Tw", "&secret;"),
        xml(TWO).replace("</subfield>", ""),
        xml(TWO).partition("</subfield>")[0],
        xml(TWO).replace("Tw", "\udce9"),
        '<record><header status="deleted"><identifier>r2</identifier></header></record>',
    ],
    ids=range(6),
)
def test_a_broken_xml_record_is_named_and_skipped(read, broken):
    start = f'<!DOCTYPE collection [<!ENTITY secret "x">]><collection>{xml(ONE)}{broken}'
    for text, wanted in ((f"{start}{xml(THREE)}</collection>", ["One", "Three"]), (start, ["One"])):
        values, (warning,) = read(text.encode(errors="surrogateescape"))
        assert titles(values) == wanted
        assert warning.startswith("record 2 (r2) was left out: ")


RIS = """Provider: A library
Content: text/plain; charset="utf-8"

TY  - BOOK
ID  - b17
T1  - Cien
  años
A1  - García Márquez, Gabriel, 1927-2014
A4  - Ørn, Bo
AU  - Dvořák, Eva, narrator
SN  - 0306406152 (pbk.)
Y1  - 1970///
DA  - 2024/01/02/
KW  - Macondo
Solitude
PB  - Tarn
CY  - London
ET  - 2nd ed.
LA  - spa
SP  - 422
CN  - 863 GAR
CN  - Stack 4
ER  -
"""


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r"), ("utf-16", "\r\n")])
def test_ris(read, encoding, line_end):
    wanted = {name: value for name, value in FULL_VALUES.items() if name != "format"}
    assert read(RIS.replace("\n", line_end).encode(encoding)) == ([wanted], [])


def test_a_broken_ris_record_is_named_and_skipped(read):
    text = "TY  - BOOK\nID  - a\nTI  - Open\nTY  - BOOK\nTI  - Whole\nER  - \nTI  - Headless\nER  - \nTY  - BOOK\n"
    assert read(text) == (
        [{"title": "Whole"}],
        [
            "record 1 (a, line 1) was left out: it does not end with ER.",
            "record 3 (line 7) was left out: it does not start with TY.",
            "record 4 (line 9) was left out: it does not end with ER.",
        ],
    )


def test_a_chapter_is_not_taken_for_its_book(read):
    (values,), _ = read("TY  - CHAP\nTI  - Ebb\nA2  - Ek, Bo\nSN  - 0306406152\nSP  - 31\nEP  - 45\nER  - \n")
    assert values.keys().isdisjoint(["isbn", "pages", "contributor"])


def test_ids_that_count_the_records_are_no_record_ids(read):
    def ids(*numbers):
        values, _ = read("".join(f"TY  - BOOK\nID  - {it}\nTI  - Tides\nER  - \n" for it in numbers))
        return [each.get("record id") for each in values]

    assert (ids(1, 2), ids(2, 7)) == ([None, None], ["2", "7"])


def test_a_table_that_quotes_ris_is_a_table(read):
    assert titles(read('title,notes\nTides,"Cite as\nTY  - BOOK\nTI  - Other\nER  - "\n')[0]) == ["Tides"]


def test_another_domain_takes_the_fields_that_it_has(read):
    film = record("f1", "Tides", field("700", "1 ", "aLee, Ann,", "4drt"), field("020", "  ", "a0306406152"))
    assert read(film.as_marc(), "films")[0] == [
        {"title": "Tides", "director": ["Ann Lee"], "record id": "f1"}
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("@book{lee,\n title = {Tides},\n}", "is BibTeX, which olera does not read"),
        ("=LDR  00000nam\n=245  10$aTides", "is MARCMaker"),
        ('<?xml version="1.0"?><catalog><book/></catalog>', "has no MARC record"),
        (ONE.as_marc()[:-3], "no record that can be read"),
    ],
    ids=range(4),
)
def test_a_file_with_nothing_to_read_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("middle", "last"),
    [(FULL.as_marc(), THREE.as_marc()), (xml(FULL).encode(), xml(THREE).encode())],
    ids=["binary", "XML"],
)
def test_no_damage_to_a_record_costs_the_next(read, middle, last):
    chance = random.Random(0)
    for _ in range(150):
        damaged = bytearray(middle)
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(damaged))
            damaged[at : at + chance.choice((0, 1, 1, 30))] = chance.choices(
                b"\x1b\x1d\x1e\x1f\xe2$(09 <>&", k=1
            )
        assert titles(read(middle + damaged + last)[0])[-1] == "Three"
