"""Whole crawls by OAI-PMH, SRU and OPDS."""

import re
import shutil
import socket
import subprocess
import time
import tomllib
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.conftest import missing
from tests.support.crawling import Workplace, figure
from tests.support.library import OPDS, Oai, Opds, Sru, books, diagnostic, marc
from tests.support.processes import free_port, olera, olera_process, wait_for

LATER = "2021-06-01T00:00:01Z"
BOMB = '<?xml version="1.0"?><!DOCTYPE r [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]>'


@pytest.fixture
def run():
    with ExitStack() as stack:
        yield lambda server: stack.enter_context(server.running())


def facts(stock):
    return sorted((it.isbn, it.title, [it.author], str(it.year)) for it in stock if not it.deleted)


def harvested(work):
    listed = (listing.values for listing in work.listings() if not listing.gone)
    return sorted((it.get("isbn"), it["title"], it["author"], it["published"]) for it in listed)


def way(work):
    (path,) = work.rules.glob("*.toml")
    return tomllib.loads(path.read_text())["source"]


def everything(_):
    return True


def test_oai_takes_marc_and_later_asks_only_for_changes(tmp_path, db_url, run):
    work, server = Workplace(tmp_path, db_url), run(Oai(books(25), formats=("oai_dc", "marc21")))
    stock, url = server.stock, f"{server.url}/oai"
    stock[3].deleted = True
    assert "Complete" in work.crawl(url)
    assert (harvested(work), way(work)["format"]) == (facts(stock), "marc21")

    stock[0].deleted, stock[1].title, stock[3].deleted = True, "Another Title", False
    stock[0].stamp = stock[1].stamp = stock[3].stamp = LATER
    server.now, server.asked = "2021-07-01T00:00:00Z", []
    summary = work.crawl(url)
    assert (harvested(work), figure(summary, "Gone")) == (facts(stock), 2)
    assert server.asked == [
        "/oai?verb=Identify",
        "/oai?verb=ListRecords&metadataPrefix=marc21&from=2021-03-04T05%3A06%3A07Z",
    ]

    assert "Complete" in work.crawl(url, "--strict")
    assert "from=2021-07-01T00" in server.asked[-1]
    assert harvested(work) == facts(stock)


def test_oai_by_the_day_and_without_deletions_calls_the_roll(work, run):
    server = run(Oai(books(25), by_day=True, deletions="no", surplus=None))
    work.crawl(f"{server.url}/oai?verb=Identify")
    server.stock[12].deleted, server.asked = True, []
    assert "Complete" in work.crawl(f"{server.url}/oai?verb=Identify")
    assert harvested(work) == facts(server.stock)
    assert [path[-15:] for path in server.asked if "ListRecords" in path] == ["from=2021-03-04"]


@pytest.mark.slow
def test_oai_begins_anew_when_its_token_has_expired_and_keeps_the_first_date(work, run):
    server = run(Oai(books(45), surplus=3))
    url = f"{server.url}/oai"
    assert "budget" in work.crawl(url, "--max-requests", 6)
    server.epoch, server.now = 1, LATER
    assert "expired" in work.crawl(url, "--max-requests", 5)
    summary = work.crawl(url)
    assert ("counts 3 more" in summary, "Complete" in summary) == (True, False)
    assert harvested(work) == facts(server.stock)
    work.crawl(url)
    assert "from=2021-03-04T" in server.asked[-1]


def test_servers_that_bend_the_protocols_are_read(work, run):
    class Forgetful(Oai):
        def _body(self, query):
            if "resumptionToken" in query and "metadataPrefix" not in query:
                return '<error code="badArgument">Missing metadataPrefix parameter</error>'
            return super()._body(query).replace('"></resumptionToken>', '">0</resumptionToken>')

    class Unwrapped(Sru):
        def answer(self, path, query):
            text = super().answer(path, query)
            return text and re.sub(r"</?(\w+:)?records>", "", text)

    oai, sru = run(Forgetful(books(25), size=10)), run(Unwrapped(books(25), size=10))
    assert work.crawl(f"{oai.url}/oai", f"{sru.url}/sru").count("Complete") == 2
    assert len(work.listings()) == 2 * 25


def test_changes_that_lack_a_field_raise_no_alarm_and_replace_their_listings(work, run):
    server = run(Oai(books(40)))
    work.crawl(f"{server.url}/oai")
    for book in server.stock[:20]:
        book.stamp = LATER
    server.tamper = lambda path, body: body.replace("<dc:publisher>Tarn Press</dc:publisher>", "")
    work.crawl(f"{server.url}/oai", "--strict")
    assert harvested(work) == facts(server.stock)


def test_a_named_protocol_is_looked_for_at_its_usual_address(work, run):
    server = run(Oai(books(5), pages={"/": home()}))
    assert "usual address" in work.crawl(server.url, OLERA_SOURCE="oai")
    assert harvested(work) == facts(server.stock)


def test_oai_reads_everything_again_once_the_site_is_forgotten(work, run):
    server = run(Oai(books(5)))
    work.crawl(f"{server.url}/oai")
    olera("rebuild", "--forget", server.url.removeprefix("http://"), "--db", work.db)
    work.crawl(f"{server.url}/oai")
    assert harvested(work) == facts(server.stock)


def test_a_set_narrows_the_harvest(work, run):
    server = run(Oai(books(30)))
    assert "Complete" not in work.crawl(f"{server.url}/oai?verb=ListRecords&metadataPrefix=oai_dc&set=Ruiz")
    assert harvested(work) == facts(book for book in server.stock if book.family == "Ruiz")
    said = work.crawl(f"{server.url}/oai?verb=ListRecords&set=Nobody", status=1)
    assert "noRecordsMatch" in said


def test_a_busy_repository_is_waited_for_and_a_broken_record_costs_only_itself(work, run):
    server, busy = run(Oai(books(25))), [(503, {"Retry-After": "1"}, "Busy")]
    broken, marked = server.stock[14], server.stock[15]

    def tamper(path, body):
        if "resumptionToken" in path and busy:
            return busy.pop()
        return body.replace(broken.title, "A & B").replace(marked.title, f"{marked.title}&#x1;")

    server.tamper = tamper
    summary = work.crawl(f"{server.url}/oai", "--strict", status=3)
    assert "not well-formed XML: 1." in summary
    assert harvested(work) == facts(book for book in server.stock if book is not broken)


@pytest.mark.parametrize(
    ("tamper", "said"),
    [
        (lambda body: body.replace('"at": 30', '"at": 10'), "go round in a circle"),
        (lambda body: body.replace('<?xml version="1.0"?>', BOMB), "declares XML entities"),
        (lambda body: body[:-200], "is not XML"),
    ],
    ids=["circle", "entities", "cut off"],
)
def test_a_list_that_cannot_go_on_says_why_and_keeps_what_it_had(work, run, tamper, said):
    server = run(Oai(books(45), tamper=lambda path, body: tamper(body) if "%3A%2020" in path else body))
    summary = work.crawl(f"{server.url}/oai", "--strict", status=3)
    assert (said in summary, "Incomplete" in summary) == (True, True)
    assert len(harvested(work)) in (20, 30)
    assert len(server.asked) <= 7


def test_an_entity_bomb_at_the_address_is_refused_by_name(work, run):
    server = run(Oai(books(5), tamper=lambda path, body: body.replace('<?xml version="1.0"?>', BOMB)))
    assert "declares XML entities" in work.crawl(f"{server.url}/oai", status=1)
    assert len(server.asked) == 1


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "db_url"), [("oai", "postgres"), ("opds", "sqlite")], indirect=["db_url"])
def test_kills_and_a_second_job_lose_nothing(tmp_path, db_url, run, kind):
    stock, work = books(120), Workplace(tmp_path, db_url)
    families = {f"/by/{it.family}": lambda book, name=it.family: book.family == name for it in stock}
    feeds = {"/opds": {path[4:]: path for path in families}, **families}
    server = run(Oai(stock, size=5) if kind == "oai" else Opds(stock, size=5, feeds=feeds))
    server.tamper = lambda path, body: time.sleep(0.02) or body
    url = f"{server.url}/{kind}"
    for goal in (6, 13):
        crawler = work.start(url)
        wait_for(lambda goal=goal: len(server.asked) >= goal)
        crawler.kill()
        crawler.communicate()
    for crawler in [work.start(url), work.start(url)]:
        output = crawler.communicate(timeout=120)[0]
        assert (crawler.returncode, "Traceback" in output) == (0, False), output
    assert harvested(work) == facts(stock)


def test_sru_marks_gone_what_the_whole_list_lacks(work, run):
    server = run(Sru(books(25), version="2.0"))
    assert "Complete" in work.crawl(f"{server.url}/sru")
    assert (harvested(work), len(server.asked)) == (facts(server.stock), 4)
    server.stock[7].deleted = True
    assert figure(work.crawl(f"{server.url}/sru"), "Gone") == 1
    assert harvested(work) == facts(server.stock)


def test_sru_gives_way_to_what_an_old_server_objects_to(work, run):
    habits = {"version": "1.1", "schema": "dc", "escapes": True, "refuses_more": True, "size": 25}
    server = run(
        Sru(books(30), everything="dc.title=*", bare="<html><body>Our catalogue</body></html>", **habits)
    )
    assert "Complete" not in work.crawl(f"{server.url}/sru")
    assert harvested(work) == facts(server.stock)
    assert [way(work)[key] for key in ("version", "schema", "query", "page_size")] == [
        "1.1",
        "dc",
        "dc.title=*",
        25,
    ]


def test_sru_records_that_are_packed_as_strings_are_a_whole_list(work, run):
    assert "Complete" in work.crawl(f"{run(Sru(books(12), escapes=True)).url}/sru")


def test_fields_that_a_catalogue_never_fills_do_not_fail_its_check(work, run):
    url = f"{run(Sru(books(12))).url}/sru"
    work.crawl(url)
    options = (
        "--db",
        work.db,
        "--rules",
        work.rules,
        "-s",
        "DOWNLOAD_DELAY=0",
        "-s",
        "AUTOTHROTTLE_ENABLED=0",
    )
    assert "the rule fits" in olera_process("check", url, *options).stdout


def test_an_sru_query_narrows_the_harvest(work, run):
    server = run(Sru(books(40)))
    summary = work.crawl(f"{server.url}/sru?version=1.2&operation=searchRetrieve&query=dc.title%3Dgarden")
    assert harvested(work) == facts(book for book in server.stock if "Garden" in book.title)
    assert "nothing is marked gone" in summary


@pytest.mark.slow
@pytest.mark.parametrize("habit", [{"cap": 20}, {"everything": ""}], ids=["capped", "no list"])
def test_sru_is_asked_for_words_where_it_does_not_list_everything(work, run, habit):
    server = run(Sru(books(50), **habit))
    for book in server.stock[::9]:
        book.title = f"The {book.title}"
    assert "Complete" not in work.crawl(f"{server.url}/sru")
    assert harvested(work) == facts(server.stock)
    server.stock[31].deleted = True
    assert figure(work.crawl(f"{server.url}/sru"), "Gone") == 1
    assert harvested(work) == facts(server.stock)


def test_a_record_that_sru_cannot_give_is_reported_and_not_gone(work, run):
    server = run(Sru(books(25)))
    work.crawl(f"{server.url}/sru")
    server.tamper = lambda path, body: body.replace(marc(server.stock[12]), diagnostic(67))
    summary = work.crawl(f"{server.url}/sru", "--strict", status=3)
    assert "could not give: 1, with diagnostic 67" in summary
    assert harvested(work) == facts(server.stock)


def test_sru_goes_on_past_a_page_that_stays_broken(work, run):
    server = run(Sru(books(35), tamper=lambda path, body: body[:-99] if path.endswith("=11") else body))
    assert "is not XML" in work.crawl(f"{server.url}/sru", "--strict", status=3)
    assert harvested(work) == facts(server.stock[:10] + server.stock[20:])


def test_sru_in_no_schema_that_can_be_read_is_refused(work, run):
    server = run(Sru(books(5), schema="onix"))
    assert "Only MARCXML and Dublin Core are read" in work.crawl(f"{server.url}/sru", status=1)


@pytest.fixture
def zebra(tmp_path):
    """Index Data's server, with an index of titles."""
    program = shutil.which("zebrasrv") or missing("Zebra is not installed")
    prefix, folder, stock = Path(program).resolve().parent.parent, tmp_path / "zebra", books(230)
    port = free_port()
    files = {
        "stock.xml": f"<stock>{''.join(map(marc, stock))}</stock>",
        "zebra.cfg": f"profilePath: .:{next(prefix.glob('share/idzebra*/tab'))}\nattset: bib1.att\n"
        f"modulePath: {next(prefix.glob('lib/*/idzebra*/modules'))}\nrecordType: dom.filter.xml\n",
        "filter.xml": '<dom><input><xmlreader level="1"/></input><extract name="index">'
        '<xslt stylesheet="titles.xsl"/></extract><retrieve name="plain"/></dom>',
        "titles.xsl": '<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform" '
        'xmlns:z="http://indexdata.com/zebra-2.0"><template match="/*"><z:record><z:index name="title:w">'
        '<value-of select="*[@tag=245]"/></z:index></z:record></template></stylesheet>',
        "cql.properties": "set.cql = info:srw/cql-context-set/1/cql-v1.2\nrelation.eq = 2=3\nposition.any = 3=3\n"
        "structure.* = 4=1\nindex.cql.allRecords = 1=_ALLRECORDS 2=103\n",
        "server.xml": f"<yazgfs><listen>tcp:127.0.0.1:{port}</listen><server><config>zebra.cfg</config>"
        '<cql2rpn>cql.properties</cql2rpn><retrievalinfo><retrieval syntax="xml" name="marc21">'
        '<backend syntax="xml" name="plain"/></retrieval></retrievalinfo>'
        '<explain xmlns="http://explain.z3950.org/dtd/2.0/"><schemaInfo><schema name="marc21"/></schemaInfo>'
        "</explain></server></yazgfs>",
    }
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_text(text)
    subprocess.run(
        ["zebraidx", "-d", "stock", "update", "stock.xml"], cwd=folder, check=True, capture_output=True
    )

    def listens():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([program, "-T", "-l", "log", "-f", "server.xml"], cwd=folder) as process:
        try:
            wait_for(listens)
            yield f"http://127.0.0.1:{port}/stock", stock
        finally:
            process.kill()


def test_a_real_sru_server_is_harvested_whole(work, zebra):
    url, stock = zebra
    summary = work.crawl(url, "--strict")
    assert (harvested(work), "Complete" in summary) == (facts(stock), True)
    assert figure(summary, "Requests") <= 5


@pytest.mark.parametrize("version", [1, 2])
def test_opds_takes_the_feed_of_everything(work, run, version):
    feeds = {
        "/opds": {"New books": "/new", "All authors": "/authors", "Books by title": "/titles"},
        "/titles": {"A": "/a", "All": "/titles/0"},
        "/titles/0": everything,
    }
    server = run(Opds(books(25), feeds=feeds, version=version))
    assert "Complete" in work.crawl(f"{server.url}/opds")
    assert (harvested(work), len(server.asked)) == (facts(server.stock), 5)
    server.stock[0].deleted = True
    assert figure(work.crawl(f"{server.url}/opds"), "Gone") == 1


def test_opds_prefers_the_feed_for_crawlers(work, run):
    server = run(Opds(books(15), feeds={"/opds": {"All": "/all"}, "/dump": everything}, crawlable="/dump"))
    assert "Complete" in work.crawl(f"{server.url}/opds")
    assert server.asked == ["/opds", "/dump", "/dump?at=10"]


@pytest.mark.slow
def test_opds_leaves_a_branch_that_only_sorts_the_stock_another_way(work, run):
    years = {f"/year/{year}": lambda book, year=year: book.year == year for year in range(1950, 2010)}
    feeds = {
        "/opds": {"Authors": "/years", "Random books": "/random", "Latest": "/new", "Genres": "/genres"},
        "/years": {path[6:]: path for path in years},
        "/new": lambda book: book.number > 350,
        "/genres": {"Odd": "/odd", "Even": "/even", "Back": "/opds", "Away": "http://localhost:1/"},
        "/odd": lambda book: book.number % 2,
        "/even": lambda book: not book.number % 2,
        **years,
    }
    server = run(Opds(books(360), size=90, feeds=feeds))
    assert "Complete" not in work.crawl(f"{server.url}/opds")
    assert harvested(work) == facts(server.stock)
    assert (server.count("/year/") < 30, server.count("/random"), server.count("/facet")) == (True, 0, 0)


def test_partial_entries_are_completed(work, run):
    server = run(Opds(books(12), feeds={"/opds": everything}, partial=True))
    work.crawl(f"{server.url}/opds", "--strict")
    assert (harvested(work), server.count("/get/")) == (facts(server.stock), 0)


def test_a_rule_that_was_learned_from_a_file_finds_the_way_again(work, run, tmp_path):
    server = run(Oai(books(15), formats=("marc21", "oai_dc")))
    page = tmp_path / "page.xml"
    page.write_text(server.answer("/oai", {"verb": "ListRecords", "metadataPrefix": "oai_dc"}))
    work.rules.mkdir()
    olera("learn", page, "--url", f"{server.url}/oai", "-o", work.rules / "library.toml")
    assert "Learned a rule" not in work.crawl(f"{server.url}/oai")
    assert harvested(work) == facts(server.stock)


def home(head=""):
    return f'<html><head>{head}</head><body><form action="/find"><input name="q" type="search"></form></body></html>'


def test_a_protocol_that_the_start_page_links_to_is_taken(work, run):
    server = run(
        Sru(
            books(15),
            pages={"/": (200, {"Link": '</sru>; rel="search"; type="application/sru+xml"'}, home())},
        )
    )
    assert "The start page links to it" in work.crawl(server.url)
    assert (harvested(work), server.count("/find")) == (facts(server.stock), 0)


@pytest.mark.slow
def test_a_linked_feed_without_isbns_waits_until_the_pages_have_given_nothing(work, run):
    pages = {"/": home(f'<link rel="related" type="{OPDS}" href="/opds">')}
    server = run(Opds(books(15), feeds={"/opds": everything}, pages=pages))
    server.tamper = lambda path, body: re.sub("<dc:identifier>.*?</dc:identifier>", "", body)
    work.crawl(server.url)
    assert (len(work.listings()), way(work)["kind"]) == (15, "opds")
    assert server.count("/find") > 0
