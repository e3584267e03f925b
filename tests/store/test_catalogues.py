"""A library's files, imported into one repository."""

import json

import pytest
from pymarc import Field, Indicators, Record, Subfield

from olera_scrapy import same_book
from olera_scrapy.domain import load_domain
from olera_scrapy.files import read_listings
from olera_scrapy.store.database import Database
from olera_scrapy.store.repository import Repository

ROME = {"title": "A History of Rome", "author": "Ann Lee", "published": "1901", "publisher": "Tarn"}


@pytest.fixture
def repository(tmp_path):
    with Database.open(str(tmp_path / "olera.db")) as database:
        yield Repository(database, load_domain())


@pytest.fixture
def load(repository, tmp_path):
    def imported(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        current = Repository(repository.database)
        with current.database.write() as connection:
            return current.add(connection, read_listings(tmp_path / name, current.domain, pytest.fail))

    return imported


def marc(*fields):
    """With pymarc's own leader, which leaves the type of record blank."""
    record = Record(force_utf8=True)
    for text in fields:
        tag, *parts = text.split("$")
        record.add_field(Field(tag, Indicators("1", " "), [Subfield(it[0], it[1:]) for it in parts]))
    return record.as_marc()


def test_volumes_in_titles_columns_and_ris_meet_their_like(repository, load):
    title = "245$aA history of Rome.$nVol. {} /"
    rest = ("100$aLee, Ann.", "260$aLeeds :$bTarn,$c1901.")
    load("a.mrc", b"".join(marc(title.format(n), *rest) for n in (1, 2)))
    ris = "TY  - BOOK\nTI  - A History of Rome\nAU  - Lee, Ann\nPY  - 1901\nVL  - {}\nER  - \n"
    load("b.ris", ris.format(2) + ris.format(3))
    rows = "".join(f"A History of Rome,Ann Lee,1901,{n},£5\n" for n in ("I", "II", "v. 3"))
    load("c.csv", "Title,Author,Year,Vol.,Price\n" + rows)
    books = list(repository.books())
    assert [sorted(it.site for it in book.listings) for book in books] == [
        list("ac"),
        list("abc"),
        list("bc"),
    ]
    assert [book.values.get("place") for book in books] == ["Leeds", "Leeds", None]


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ({"edition": "2a ed."}, {"edition": "1"}, False),
        ({"edition": "Rev. 3rd ed."}, {"title": "A History of Rome (2nd edition)"}, False),
        ({"edition": "Second"}, {"title": "A History of Rome, 2nd edition"}, True),
        ({"edition": "2nd ed."}, {}, True),
        ({"volume": "2"}, {"title": "A History of Rome (Volume 3)"}, False),
        ({"volume": "1"}, {}, True),
        ({"volume": "212", "series": "Old Worlds"}, {}, True),
        ({"subtitle": "the republic"}, {"subtitle": "the late empire"}, False),
        ({"subtitle": "the republic"}, {"title": "A History of Rome: The Republic"}, True),
        ({"contributor": "Bo Ek (translator)"}, {"author": "Lee, Ann; Day, Cy, tr."}, False),
        ({"contributor": "Bo Ek (translator)"}, {"author": "Ann Lee, translated by B. Ek"}, True),
        ({"contributor": "Bo Ek (translator)"}, {"contributor": "Cy Day (illustrator)"}, True),
        ({"format": "pbk."}, {"format": "hbk."}, False),
    ],
)
def test_fields_beside_the_title_tell_editions_apart(one, other, expected):
    assert same_book(ROME | one, ROME | other) == same_book(ROME | other, ROME | one) == expected


def test_a_volume_has_its_own_isbn_and_a_set_that_of_the_set(repository, load):
    volume = marc("020$a0306406152 (set)", "020$a0441172695$qv. 2$qpaperback", "245$aThe fall")
    whole = marc("020$a0451524934 (v. 1)", "020$a0441172695 (v. 2)", "020$a0306406152$qset", "245$aRome")
    load("a.mrc", volume + whole)
    assert [(it.values["isbn"], it.values.get("format")) for it in repository.books()] == [
        ("9780441172696", "paperback"),
        ("9780306406157", None),
    ]


@pytest.mark.parametrize(
    ("heading", "author"),
    [
        ("100$aThomas,$cAquinas, Saint,$d1225?-1274.", "Thomas Aquinas"),
        ("100$aJulian,$cof Norwich,$d1343-", "Julian of Norwich"),
        ("100$aAugustine,$cSaint, Bishop of Hippo.", "Augustine"),
        ("111$aCongress on Ferns$d(1961 :$cParis)", "Congress on Ferns"),
    ],
)
def test_a_main_entry_is_whole_and_an_owner_is_no_contributor(repository, load, heading, author):
    load("a.mrc", marc(heading, "245$aWorks", "700$aEk, Bo,$eformer owner.", "700$aDay, Cy,$4dnr"))
    assert [(it.values["author"], it.values.get("contributor")) for it in repository.books()] == [
        ([author], None)
    ]


def test_a_translator_whom_one_source_lists_as_an_author_is_a_contributor(repository, load):
    load("a.csv", "Title,Author,Translator,ISBN\nFerns,Ann Lee,Bo Ek,0306406152\n")
    load("b.csv", "Title,Author,ISBN\nFerns,Ann Lee; Cy Day; B. Ek,0306406152\n")
    (book,) = repository.books()
    assert (book.values["author"], book.values["contributor"]) == (["Ann Lee", "Cy Day"], ["Bo Ek"])


def test_a_row_with_an_accession_number_can_be_corrected(repository, load):
    load("a.csv", "Acc. No.,Title\n17,Frens\ngift,Rome\n")
    load("a.csv", "Acc. No.,Title\n17,Ferns\ngift,Wales\n")
    assert [it.values["title"] for it in repository.listings()] == ["Ferns", "Rome", "Wales"]


def test_an_earlier_releases_import_is_updated_and_gains_its_translators(repository, add, load):
    add(
        "a",
        {"title": "Ferns", "author": "Ann Lee", "co-authors": "Cy Day", "subject": "plants, wales"},
        {"title": "Rome", "author": "Ann Lee", "translator": "Bo Ek"},
        {"title": "Poems", "author": "Ann Lee"},
        page="a.csv#2",
    )
    with repository.database.write() as connection:
        run = connection.exec_driver_sql
        domain = json.loads(run("SELECT value FROM olera WHERE name = 'domain'").scalar())
        del domain["fields"]["contributor"]
        for field in domain["fields"].values():
            del field["within"], field["unit"]
        run("UPDATE olera SET value = ? WHERE name = 'domain'", (json.dumps(domain),))
        run("UPDATE listings SET fields = NULL")
    rows = 'Ferns,Ann Lee,Cy Day,"plants, wales",\nRome,Ann Lee,,,Bo Ek\nPoems,Di Fox,,,\n'
    added = load("a.csv", "Title,Author,Co-Authors,Tags,Translator\n" + rows)
    ferns, rome, *poems = (it.values for it in repository.listings())
    assert (added.new_listings, added.changed) == (1, 2)
    assert (ferns["author"], ferns["subject"]) == (["Ann Lee", "Cy Day"], ["plants", "wales"])
    assert rome["contributor"] == ["Bo Ek"]
    assert [it["author"] for it in poems] == [["Ann Lee"], ["Di Fox"]]


def test_a_heading_gives_the_unit_of_its_bare_numbers(tmp_path):
    (tmp_path / "parts.toml").write_text(
        'extends = "products"\n[fields.weight]\nkind = "decimal"\nunit = "kg"\n'
    )
    (tmp_path / "a.csv").write_text("Title,Weight (g),Price (pence)\nBolt,250,899\nNut,0.5 kg,£1.20\n")
    found = read_listings(tmp_path / "a.csv", load_domain(str(tmp_path / "parts.toml")), pytest.fail)
    assert [(it.values["weight"], it.values["price"]) for it in found] == [("0.25", "8.99"), ("0.5", "1.20")]
