"""The values of MARC, Dublin Core and OPDS records."""

import json
from contextlib import suppress
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from olera_scrapy import Page, learn
from olera_scrapy.domain import load_domain
from olera_scrapy.domain.values import normalise
from olera_scrapy.harvest.channel import FetchError, Reply
from olera_scrapy.html.embedded import Embedded
from olera_scrapy.sources.protocols import oai_pages, sru_pages
from olera_scrapy.sources.protocols.answers import sound
from olera_scrapy.sources.protocols.signs import hinted_by, linked_from, spoken_by
from olera_scrapy.wrapper import parse_rule
from tests.support.library import OPDS, Oai, Opds, Sru, books, datafield

ISBN, OTHER_ISBN = "9780306406157", "9783161484100"
TITLE = datafield("245", "10", "aTides.")
GET = '<link rel="http://opds-spec.org/acquisition" href="/get"/>'


def values(text, domain="books"):
    page = Page(text, "http://library.test/feed")
    return [normalise(it, load_domain(domain)) for it in learn([page], domain=domain).extract(page)]


def marc(*fields, leader="00000nam a2200000 i 4500"):
    return (
        f'<record xmlns="http://www.loc.gov/MARC21/slim"><leader>{leader}</leader>{"".join(fields)}</record>'
    )


def fixed(year, language="eng"):
    return f'<controlfield tag="008">200101s{year}{" " * 24}{language} d</controlfield>'


def dc(*pairs):
    inner = "".join(f"<d:{name}>{escape(text)}</d:{name.split()[0]}>" for name, text in pairs)
    return f'<dc xmlns="info:srw/schema/1/dc-schema" xmlns:d="http://purl.org/dc/terms/">{inner}</dc>'


def atom(*entries):
    inner = "".join(f"<entry>{entry}</entry>" for entry in entries)
    return (
        '<feed xmlns="http://www.w3.org/2005/Atom" xmlns:dc="http://purl.org/dc/terms/" '
        f'xmlns:opds="http://opds-spec.org/2010/catalog"><author><name>The owner</name></author>{inner}</feed>'
    )


@pytest.mark.parametrize(
    ("parts", "title"),
    [
        (["aTides :", "ba history /", "cby Ann Lee."], "Tides: a history"),
        (["aTides", "h[electronic resource] :", "ba history."], "Tides: a history"),
        (["aTides.", "nBook 2,", "pThe ebb /"], "Tides. Book 2, The ebb"),
        (["aTides =", "bMareas /"], "Tides"),
        (["aTides ;", "band, Winds."], "Tides; and, Winds"),
        (["a<<The>> tides", "ba history"], "The tides: a history"),
        (["aMade in the U.S.A."], "Made in the U.S.A."),
        (["aAnd then..."], "And then..."),
        (["aWhy tides? /"], "Why tides?"),
    ],
)
def test_a_marc_title_loses_its_punctuation(parts, title):
    assert values(marc(datafield("245", "10", *parts)))[0]["title"] == title


def test_only_authors_are_authors_in_marc():
    (record,) = values(
        marc(
            datafield("100", "1 ", "aGarcía Márquez, Gabriel José,", "d1927-2014,", "eauthor."),
            datafield(
                "245",
                "10",
                "aTides /",
                "cG. García Márquez and J.K. Row ; with pictures by Al Fox ; tr. by Bo Ek.",
            ),
            datafield("700", "1 ", "aRow, J. K.", "q(Jo Kay)"),
            datafield("700", "1 ", "aKing, Martin,", "cJr.,", "4aut"),
            datafield("700", "0 ", "aHomer."),
            datafield("700", "1 ", "aFox, Al."),
            datafield("700", "1 ", "aEk, Bo."),
            datafield("700", "1 ", "aUrn, Eva,", "eeditor."),
            datafield("700", "1 ", "aVik, Jon,", "eauthor of introduction."),
            datafield("700", "1 ", "aAsh, Ida.", "4http://id.loc.gov/vocabulary/relators/ill"),
            datafield("700", "12", "aPoe, Edgar.", "tThe raven."),
            datafield("710", "2 ", "aTarn Press."),
        )
    )
    assert record["author"] == ["Gabriel José García Márquez", "J. K. Row", "Martin King Jr.", "Homer"]
    assert record["contributor"] == ["Al Fox", "Bo Ek", "Eva Urn", "Jon Vik", "Ida Ash"]


@pytest.mark.parametrize(
    ("fields", "wanted"),
    [
        (
            [datafield("020", "  ", f"z{OTHER_ISBN}"), datafield("020", "  ", "a0306406152 (pbk.) :", "c$9")],
            {"isbn": ISBN},
        ),
        ([datafield("020", "  ", f"z{OTHER_ISBN}")], {}),
        (
            [
                datafield("245", "10", "cby Edith Lee and Ed Fox ; ed. by Bo Ek."),
                *(datafield("700", "1 ", f"a{name}.") for name in ("Lee, Edith", "Fox, Ed", "Ek, Bo")),
            ],
            {"author": ["Edith Lee", "Ed Fox"], "contributor": ["Bo Ek"]},
        ),
        ([datafield("110", "2 ", "aTide Society.")], {"author": ["Tide Society"]}),
        ([datafield("260", "  ", "a[S.l. :", "bs.n.],", "cc1999.")], {"published": "1999"}),
        (
            [datafield("260", "  ", "bTarn & Co.,", "c1998 [i.e. 1999]")],
            {"publisher": "Tarn & Co.", "published": "1999"},
        ),
        (
            [
                datafield("264", " 3", "bA Printer,", "c2003"),
                datafield("264", " 4", "c©2000"),
                datafield("264", " 1", "bTarn,", "c[2001?]"),
            ],
            {"publisher": "Tarn", "published": "2001"},
        ),
        ([fixed(1987, "ger"), datafield("260", "  ", "c[19--]")], {"published": "1987", "language": "de"}),
        ([fixed("19uu", "und")], {}),
        (
            [fixed(2001), datafield("041", "1 ", "afre"), datafield("260", "  ", "c1380 [2001]")],
            {"published": "2001", "language": "fr"},
        ),
        ([datafield("300", "  ", "axii, 345, [3] p. :")], {"pages": "345"}),
        ([datafield("300", "  ", "a3 v. ;"), datafield("856", "42", "uhttp://library.test/review")], {}),
        (['<datafield><subfield>lost</subfield></datafield><controlfield tag="FMT">BK</controlfield>'], {}),
    ],
)
def test_the_other_fields_of_marc(fields, wanted):
    assert values(marc(TITLE, *fields)) == [{"title": "Tides", **wanted}]


def test_unimarc_is_not_read_as_marc_21():
    record = marc(
        datafield("010", "  ", f"a{ISBN}"),
        datafield("100", "  ", "a20200101d2004    m  y0frey50      ba"),
        datafield("200", "1 ", "aMarées", "eroman", "fAnne Roy"),
        datafield("210", "  ", "aLyon", "cTarn"),
        datafield("700", " 1", "aRoy", "bAnne", "4070"),
        datafield("702", " 1", "aEk", "bBo", "4730"),
        leader="short",
    )
    wanted = {
        "title": "Marées: roman",
        "author": ["Anne Roy"],
        "contributor": ["Bo Ek"],
        "isbn": ISBN,
        "publisher": "Tarn",
        "published": "2004",
    }
    assert values(record) == [wanted]


def test_deleted_and_authority_records_are_no_books():
    records = [marc(TITLE, leader=f"00000{kind}  a2200000 i 4500") for kind in ("na", "da", "nz")]
    assert values(f"<?xml version='1.0'?><collection>{''.join(records)}</collection>") == [{"title": "Tides"}]


def test_the_domain_says_which_fields_there_are():
    record = marc(
        TITLE,
        fixed(1999),
        datafield("700", "1 ", "aLee, Ann,", "4drt"),
        datafield("700", "1 ", "aEk, Bo,", "eactor."),
    )
    wanted = {
        "title": "Tides",
        "director": ["Ann Lee"],
        "cast": ["Bo Ek"],
        "released": "1999",
        "language": "en",
    }
    assert values(record, "films") == [wanted]


@pytest.mark.parametrize(
    ("pairs", "wanted"),
    [
        (
            [("creator", "Vargas Llosa, Mario Pedro, 1936-"), ("creator", "Lee, Ed")],
            {"author": ["Mario Pedro Vargas Llosa", "Ed Lee"]},
        ),
        (
            [("creator", "Lee, Ann (Ann Mary), 1900-1980, author."), ("creator", "Ek, Bo, 1950- translator")],
            {"author": ["Ann Lee"]},
        ),
        (
            [
                ("creator", "Roy, Anne (1802-1885). Auteur du texte"),
                ("creator", "Ek, Bo (19..-....). Traducteur"),
            ],
            {"author": ["Anne Roy"]},
        ),
        (
            [
                ("creator", "Doyle, Arthur Conan, Sir, 1859-1930"),
                ("creator", "Lee, Ann (ORCID 0000-0001-2345-6789)"),
            ],
            {"author": ["Arthur Conan Doyle", "Ann Lee"]},
        ),
        ([("creator", "Platon (0427-0348). Auteur du texte")], {"author": ["Platon"]}),
        ([("creator", "Lee, Edith. author"), ("creator", "Ek, Bo [Herausgeber]")], {"author": ["Edith Lee"]}),
        ([("creator", "Ann Lee, Bo Ek"), ("contributor", "Fox, Al")], {"author": ["Ann Lee", "Bo Ek"]}),
        ([("creator", "Ek, Bo (ed.)"), ('creator role="ill"', "Fox, Al")], {}),
        (
            [("date", "2019-05-06T10:11:12Z"), ("date", "2019-05-06"), ("date", "c1987.")],
            {"published": "1987"},
        ),
        ([("date", "2019-05-06T10:11:12Z"), ("date", "info:eu-repo/date/embargoEnd/2020-01-01")], {}),
        ([("available", "2019"), ("modified", "2020"), ("issued", "2001-02")], {"published": "2001-02"}),
        (
            [("identifier", f"10.1007/{OTHER_ISBN}_5"), ("identifier", "URN:ISBN:0-306-40615-2")],
            {"isbn": ISBN},
        ),
        (
            [("identifier", f"http://library.test/{ISBN}"), ("relation", f"ISBN {ISBN}")],
            {"url": f"http://library.test/{ISBN}"},
        ),
        ([("identifier", "0306406152"), ("identifier", "0306406153"), ("identifier", "0306406154")], {}),
        ([("identifier", f"Lee (2001) Tides. Tarn. ISBN {ISBN}"), ("type", "Book")], {"isbn": ISBN}),
        ([("identifier", f"Lee (2001) Tides. In: Seas. ISBN {ISBN}"), ("type", "Book Section")], {}),
        (
            [("publisher", "Leeds : Tarn Press, 2001."), ("format", "application/pdf")],
            {"publisher": "Tarn Press"},
        ),
    ],
)
def test_dublin_core(pairs, wanted):
    assert values(dc(("title", "Tides : a history /"), *pairs)) == [{"title": "Tides: a history", **wanted}]


@pytest.mark.parametrize(
    ("given", "title"),
    [
        ("Tides / Ann Lee ; Bo Ek", "Tides"),
        ("Tides / Seas", "Tides / Seas"),
        ("Ebb / Flow / A. Lee", "Ebb / Flow"),
    ],
)
def test_a_title_loses_its_creator_after_a_slash(given, title):
    assert values(dc(("title", given), ("creator", "Lee, Ann"))) == [{"title": title, "author": ["Ann Lee"]}]


def test_what_describes_a_record_or_dates_its_deposit_is_left_out():
    metadata, about = dc(("title", "Tides"), ("date", "2019-05-06")), dc(("title", "Terms of use"))
    text = (
        "<?xml version='1.0'?><OAI-PMH><ListRecords><record><header>"
        "<datestamp>2019-05-06T01:02:03Z</datestamp></header>"
        f"<metadata>{metadata}</metadata><about>{about}</about></record></ListRecords></OAI-PMH>"
    )
    assert values(text) == [{"title": "Tides"}]


def test_an_opds_entry():
    entry = (
        f"<title>Tides</title><id>urn:uuid:00000000-0000-0000-0000-000306406152</id><dc:identifier>urn:isbn:{ISBN}</dc:identifier>"
        "<author><name>Lee, Ann</name><uri>/lee</uri></author><contributor><name>Bo Ek</name></contributor>"
        '<published>2019-05-06T00:00:00Z</published><dc:issued>1987</dc:issued><category term="FIC1" label="Sea"/>'
        '<link rel="http://opds-spec.org/acquisition/borrow" href="/b">'
        '<opds:price currencycode="EUR">1</opds:price></link>'
        '<link rel="http://opds-spec.org/acquisition/buy" href="/c">'
        '<opds:price currencycode="EUR">7.500</opds:price></link>'
        f'<link rel="related" href="/more" type="{OPDS}"/><link href="tides" type="text/html"/>'
    )
    way_down = f'<title>Poetry</title><link href="/poetry" type="{OPDS}"/>'
    assert values(atom(way_down, entry, "<title>Nothing more was found</title>")) == [
        {
            "title": "Tides",
            "author": ["Ann Lee"],
            "isbn": ISBN,
            "published": "1987",
            "price": "7.50",
            "currency": "EUR",
            "subject": ["Sea"],
            "url": "http://library.test/tides",
        }
    ]


@pytest.mark.parametrize(
    ("stamps", "wanted"),
    [
        (["1961-01-02T00:00:00Z", "2004-03-01T23:00:00Z"], ["1961-01-02", "2004-03-01"]),
        (["2015-01-02T00:00:00Z", "2021-03-01T00:00:00Z"], [None, None]),
        (["2001-01-02T10:11:12Z", "2007-03-01T13:14:15Z"], [None, None]),
    ],
)
def test_atom_published_counts_only_where_it_cannot_be_the_day_of_adding(stamps, wanted):
    entries = (f"<title>Tides</title><published>{stamp}</published>{GET}" for stamp in stamps)
    assert [record.get("published") for record in values(atom(*entries))] == wanted


def test_an_opds_2_publication_in_a_group():
    publication = {
        "metadata": {
            "title": {"fr": "Marées", "en": "Tides"},
            "subtitle": "roman",
            "author": ["Ann Lee", {"name": {"en": "Al Fox"}, "sortAs": "Fox, Al"}],
            "translator": "Bo Ek",
            "altIdentifier": [{"value": ISBN, "scheme": "isbn"}],
            "modified": "2020-01-01T00:00:00Z",
            "publisher": {"name": "Tarn"},
        },
        "links": [
            {
                "rel": "http://opds-spec.org/acquisition/buy",
                "href": "/buy",
                "properties": {"price": {"value": 4.5, "currency": "USD"}},
            }
        ],
    }
    (record,) = values(
        json.dumps({"metadata": {"title": "Shop"}, "groups": [{"publications": [publication]}]})
    )
    assert record == {
        "title": "Marées: roman",
        "author": ["Ann Lee", "Al Fox"],
        "isbn": ISBN,
        "publisher": "Tarn",
        "price": "4.50",
        "currency": "USD",
    }


def test_a_blog_that_speaks_of_opds_is_no_catalogue():
    post = '<title>On opds-spec.org</title><link rel="replies" href="/c" type="application/atom+xml"/>'
    assert spoken_by(Page(f"<?xml version='1.0'?><feed><entry>{post}</entry></feed>")) is None
    assert (
        spoken_by(Page(atom('<title>Poetry</title><link href="/p" type="application/atom+xml"/>'))) == "opds"
    )


def test_a_rule_of_a_standard_survives_its_file():
    page = Page(marc(TITLE, fixed(1999)))
    rule = learn([page])
    assert parse_rule(rule.dumps(), "rule").extract(page) == rule.extract(page) != []


def test_an_external_entity_in_an_escaped_record_is_not_read(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    record = f'<!DOCTYPE dc [<!ENTITY e SYSTEM "{secret.as_uri()}">]>' + dc(("title", "X")).replace(
        ">X<", ">&e;<"
    )
    records = "".join(f"<recordData>{escape(it)}</recordData>" for it in (record, dc(("title", "Tides"))))
    assert values(f"<?xml version='1.0'?><records>{records}</records>") == [{"title": "Tides"}]


def test_a_record_that_nests_too_deeply_is_cut_out():
    text = Oai(stock := books(3)).answer("/oai", {"verb": "ListRecords", "metadataPrefix": "oai_dc"})
    page, broken = sound(Reply(text.replace(stock[1].title, "<i>" * 5000 + "</i>" * 5000)))
    assert ([it["name"] for it in Embedded(page)["dublin-core"]], broken) == (
        [[stock[0].title], [stock[2].title]],
        1,
    )


def assert_is_plain(page):
    for source in ("marc", "dublin-core", "opds"):
        for record in Embedded(page)[source] or ():
            assert all(texts and all(isinstance(it, str) and it for it in texts) for texts in record.values())


TEXTS = st.lists(
    st.sampled_from([*" ,.:;/=[]()-?", "Lee", "Jr", "1950", "ed", "by", "i.e.", "p", "山", ISBN])
).map("".join)
TAGS = st.sampled_from(
    ["008", "010", "020", "041", "100", "110", "200", "214", "245", "260", "264", "300", "700", "x"]
)
PARTS = st.lists(st.tuples(st.sampled_from("abcdenpt4"), TEXTS).map("".join), max_size=4)
NAMES = st.sampled_from(
    ["title", "creator", "contributor", "date", "identifier", "publisher", "language", "extent"]
)
KEYS = "metadata publications navigation groups links title author name href rel properties price value identifier"
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXTS,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4)
    ),
    max_leaves=12,
)
FEEDS = {"/opds": lambda _: True}
ANSWERS = [
    Oai(books(3), size=2, formats=("marc21",)).answer(
        "/oai", {"verb": "ListRecords", "metadataPrefix": "marc21"}
    ),
    Sru(books(2), schema="dc", escapes=True).answer(
        "/sru", {"query": "cql.allRecords=1", "recordSchema": "dc", "maximumRecords": "2"}
    ),
    *(Opds(books(2), feeds=FEEDS, version=version).answer("/opds", {}) for version in (1, 2)),
]


@given(st.lists(st.tuples(TAGS, PARTS), max_size=5), TEXTS, st.lists(st.tuples(NAMES, TEXTS), max_size=5))
def test_any_fields_give_texts(fields, leader, pairs):
    assert_is_plain(Page(marc(*(datafield(tag, " 1", *parts) for tag, parts in fields), leader=leader)))
    assert_is_plain(Page(dc(*pairs)))


@given(JSON, JSON, JSON)
def test_any_json_gives_texts(about, links, groups):
    publication = {"metadata": about, "links": links, "images": groups}
    feed = {"metadata": {}, "links": links, "groups": groups, "publications": [{"metadata": {}}, publication]}
    assert_is_plain(Page(json.dumps(feed)))


@given(
    st.sampled_from(ANSWERS), st.integers(0, 1500), st.integers(0, 30), st.text("<>&/\"' a:[\x01", max_size=4)
)
def test_a_damaged_answer_is_read_or_refused(text, at, length, noise):
    page = Reply(
        text[:at] + noise + text[at + length :], "http://library.test/", headers={"Link": f"<{noise}>; SRU"}
    )
    assert {spoken_by(page), *hinted_by(page), *dict(linked_from(page))} <= {None, "oai", "sru", "opds"}
    with suppress(FetchError):
        assert_is_plain(page := sound(page)[0])
        (sru_pages.SruAnswer if spoken_by(page) == "sru" else oai_pages.OaiAnswer)(page)
