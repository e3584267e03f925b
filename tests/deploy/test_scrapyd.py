"""The project deployed to a real Scrapyd, which has no olera_scrapy but the egg's."""

import re
import threading
import time
import zipfile
from collections import Counter
from dataclasses import replace

import psycopg
import pytest

from olera_scrapy import load_rule
from tests.support.crawling import Workplace
from tests.support.deploying import BarePython, Scrapyd, copy_checkout, files_of
from tests.support.processes import olera, wait_for
from tests.support.shop import Answer, Shop, redirect, rows

pytestmark = pytest.mark.slow

USER, PASSWORD, DB_PASSWORD = "marguerite", "hunter2-quince", "medlar-77"


class ClubShop(Shop):
    """For members only."""

    def answer(self, call):
        if call.method == "POST" and call.fields == {"user": USER, "pass": PASSWORD}:
            call.session["member"] = True
            return redirect("/")
        if call.session or call.path == "/robots.txt":
            return super().answer(call)
        return Answer(
            '<form action="/login" method="post"><input name="user"><input type="password" name="pass">'
            "<button>Log in</button></form>"
        )


class StallingShop(Shop):
    """Slow until three jobs are at work. Then it leaves the victim waiting, so that it dies with a page in flight."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.stalled = threading.Event()

    def search(self, call):
        at_work = {other.headers["User-Agent"] for other in self.searches}
        if len(at_work) == 3 and call.headers["User-Agent"] == "victim":
            self.stalled.set()
            pause = 30
        else:
            pause = 0 if self.stalled.is_set() else 0.5
        answer = super().search(call)
        # The other jobs are served meanwhile.
        self.lock.release()
        time.sleep(pause)
        self.lock.acquire()
        return answer


@pytest.fixture(scope="module")
def corner():
    with Shop(30).open() as shop:
        yield shop


@pytest.fixture(scope="module")
def checkout(tmp_path_factory, corner):
    folder = copy_checkout(tmp_path_factory.mktemp("checkout"))
    # These name no start page, so each test can point them at a shop of its own.
    unplaced = replace(load_rule(corner.teach(folder / "rules/corner.toml")), start=None)
    for name in ("cards", "book-club", "bücher"):
        unplaced.save(folder / f"rules/{name}.toml")
    (folder / "rules/broken.toml").write_text("format = 1\ncolour = 'red'\n")
    return folder


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    return BarePython(tmp_path_factory.mktemp("python"))


@pytest.fixture(scope="module")
def scrapyd(tmp_path_factory, python, checkout):
    secrets = {
        "OLERA_LOGIN_USER_BOOK_CLUB": USER,
        "OLERA_LOGIN_PASSWORD_BOOK_CLUB": PASSWORD,
        "PGPASSWORD": DB_PASSWORD,
    }
    with Scrapyd(python, tmp_path_factory.mktemp("scrapyd")).open(**secrets) as daemon:
        daemon.deploy(checkout, "1")
        yield daemon


@pytest.fixture
def work(tmp_path):
    return Workplace(tmp_path)


def test_every_sound_rule_file_is_a_spider(scrapyd):
    spiders = scrapyd.get("listspiders", _version="1")["spiders"]
    assert spiders == ["book-club", "bücher", "cards", "corner", "hidden_web"]


def test_the_egg_holds_the_project_with_all_its_data_and_nothing_else(scrapyd, checkout):
    with zipfile.ZipFile(scrapyd.folder / "eggs/olera/1.egg") as egg:
        packed = {name for name in egg.namelist() if not name.startswith("EGG-INFO/") and name[-4:] != ".pyc"}
    assert packed == files_of(checkout, "olera_scrapy", "spiders", "pipelines", "rules")


def test_a_job_takes_settings_and_a_relative_database_lands_in_the_daemons_folder(scrapyd, corner):
    job = scrapyd.schedule("corner", OLERA_DB="corner.db", USER_AGENT="night-shift")
    log = scrapyd.finish(job)
    stored = Workplace(scrapyd.folder, str(scrapyd.folder / "corner.db")).isbns()
    assert stored == {item["isbn"] for item in scrapyd.items(job)} == corner.isbns
    assert {call.headers["User-Agent"] for call in corner.calls} == {"night-shift"}
    assert "pipelines.books.BookIntegration" in log
    assert "WARNING" not in log


def test_cancel_stops_cleanly_and_the_next_job_resumes(scrapyd, work):
    with Shop(235, delay=0.2).open() as shop:
        job = scrapyd.schedule("cards", url=shop.url, OLERA_DB=work.db)
        wait_for(lambda: len(shop.searches) >= 3)
        assert scrapyd.cancel(job) == "running"
        scrapyd.finish(job)
        assert work.report().stop_reason == "interrupted"
        assert 0 < len(work.isbns()) < 235
        shop.delay = 0
        scrapyd.crawl("cards", url=shop.url, OLERA_DB=work.db)
    assert (work.report().stop_reason, work.report().pass_number) == ("complete", 1)
    assert work.isbns() == shop.isbns
    asked = Counter(tuple(call.fields.items()) for call in shop.searches)
    assert asked.total() - len(asked) <= 2  # What was in flight.


def test_a_redeploy_adds_and_removes_sites(scrapyd, checkout, work):
    rules = checkout / "rules"
    with Shop(20, layout=rows).open() as shop:
        added = shop.teach(rules / "annex.toml")
        removed = (rules / "bücher.toml").rename(work.folder / "bücher.toml")
        try:
            scrapyd.deploy(checkout, "2")
        finally:
            added.unlink()
            removed.rename(rules / removed.name)
        assert scrapyd.get("listspiders")["spiders"] == [
            "annex",
            "book-club",
            "cards",
            "corner",
            "hidden_web",
        ]
        scrapyd.crawl("annex", version=None, OLERA_DB=work.db)
    assert work.isbns() == shop.isbns


def test_a_rule_learned_inside_the_egg_is_kept_in_the_database_for_the_next_job(scrapyd, work):
    with Shop(45, layout=rows).open() as shop:
        first = scrapyd.crawl("hidden_web", url=shop.url, OLERA_DB=work.db)
        assert work.isbns() == shop.isbns
        second = scrapyd.crawl("hidden_web", url=shop.url, OLERA_DB=work.db)
    assert "kept in the database" in first
    assert "olera/pages/valid" in second
    assert "Learned a rule" not in second
    olera("repair", shop.url, "--accept", "--db", work.db, cwd=work.folder)
    assert [load_rule(path).start for path in work.rules.iterdir()] == [shop.url]
    assert not list(scrapyd.folder.rglob("*.toml"))


def test_three_jobs_on_postgres_share_a_site_and_outlive_a_killed_one(scrapyd, tmp_path, postgres_url):
    work, delay = Workplace(tmp_path, postgres_url), 0.15
    with StallingShop(90, blank=False, cap=20).open() as shop:

        def start(name, **settings):
            return scrapyd.schedule(
                "cards", url=shop.url, OLERA_DB=work.db, DOWNLOAD_DELAY=delay, USER_AGENT=name, **settings
            )

        victim, *others = start("victim", OLERA_LEASE_SECONDS=10), start("second"), start("third")
        wait_for(lambda: time.sleep(0.1) or shop.stalled.is_set(), 180)
        with psycopg.connect(postgres_url) as connection:
            # As if it ran on another machine, where nothing but its lease tells that it is dead.
            moved = connection.execute(
                "UPDATE jobs SET host = 'elsewhere' WHERE lease_until < extract(epoch FROM now()) + 10"
            )
            assert moved.rowcount == 1
        assert scrapyd.cancel(victim, signal="KILL") == "running"
        logs = "".join(scrapyd.finish(job) for job in others)
    assert work.isbns() == shop.shown
    assert len(shop.shown) >= 85
    askers = {}
    for call in shop.searches:
        askers.setdefault(tuple(call.fields.items()), []).append(call.headers["User-Agent"])
    first_askers = [names[0] for names in askers.values() for _ in names[1:]]
    controls = sum(map(int, re.findall(r"'olera/controls': (\d+)", logs)))
    # Beside the controls, only what the killed job had in flight is asked again, once.
    assert 1 <= len(first_askers) - controls <= min(2, first_askers.count("victim"))
    assert controls <= 5
    times = [call.time for call in shop.calls]
    # A busy machine may hold back a request after its turn, so single gaps prove nothing.
    assert all(late - early >= 15 * delay for early, late in zip(times, times[20:], strict=False))
    assert len(times) > 20


def test_a_login_in_the_daemons_environment_reaches_its_own_site_and_no_file(scrapyd, work):
    with ClubShop(20).open() as club, ClubShop(20).open() as stranger:
        jobs = [
            scrapyd.schedule(spider, url=shop.url, OLERA_DB=work.db, LOG_LEVEL="DEBUG")
            for spider, shop in (("book-club", club), ("cards", stranger))
        ]
        for job in jobs:
            scrapyd.finish(job)
    assert work.isbns() == club.isbns
    assert {call.method for call in stranger.calls} == {"GET"}
    files = [path for folder in (scrapyd.folder, work.folder) for path in folder.rglob("*") if path.is_file()]
    written = b"".join(path.read_bytes() for path in files)
    assert [secret for secret in (USER, PASSWORD, DB_PASSWORD) if secret.encode() in written] == []


def test_a_password_among_a_jobs_settings_stays_out_of_its_log_but_not_of_scrapyds(scrapyd, postgres):
    missing = postgres.url("absent").replace("olera@", "olera:sloe-31@")
    log = scrapyd.crawl("corner", OLERA_DB=missing, LOG_LEVEL="DEBUG")
    assert "Cannot use the database" in log
    assert "sloe-31" not in log
    assert "sloe-31" in scrapyd.own_log()


def test_a_job_says_when_another_copy_shadows_the_egg(scrapyd, python, checkout, work, monkeypatch):
    monkeypatch.setattr(python, "env", python.env | {"SCRAPY_PROJECT": "olera", "PYTHONPATH": str(checkout)})
    log = work.folder / "job.log"
    python.run("python", "-m", "scrapyd.runner", "crawl", "hidden_web", "--logfile", log, cwd=scrapyd.folder)
    assert f"This job runs {checkout / 'olera_scrapy'}, not the deployed egg's copy" in log.read_text()
