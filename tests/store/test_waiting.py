"""A command that waits for a lock says so once, and heeds Ctrl-C."""

import signal
import sqlite3
import threading
import time
from contextlib import closing, contextmanager

import psycopg
import pytest

from olera_scrapy.store import waiting
from olera_scrapy.store.database import Database
from olera_scrapy.store.repository import Repository
from tests.support.crawling import Workplace
from tests.support.forking import Forked
from tests.support.processes import wait_for
from tests.support.shop import Shop

NOTICE = "Waiting for the database"


@contextmanager
def locked_for_readers(db_url):
    if "://" in db_url:
        with psycopg.connect(db_url) as connection:
            connection.execute("LOCK TABLE listings")
            yield
    else:
        with closing(sqlite3.connect(db_url, isolation_level=None)) as connection:
            connection.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
            yield


def interrupt_once_it_waits(process):
    wait_for(lambda: NOTICE in process.printed() or process.returncode is not None, 30)
    process.send_signal(signal.SIGINT)
    began = time.monotonic()
    output = process.communicate(20)[0]
    assert (process.returncode, output.count(NOTICE), "Traceback" in output) == (130, 1, False), output
    assert time.monotonic() - began < 5  # Two seconds, and room for a busy machine.


def test_a_reader_says_that_it_waits_and_goes_on_when_the_lock_is_free(db_url, monkeypatch, caplog):
    def count():
        with Database.open(db_url) as database:
            counted.append(Repository(database).counts().listings)

    monkeypatch.setattr(waiting, "_QUIET_SECONDS", 0.1)
    Database.open(db_url).close()
    counted, reader = [], threading.Thread(target=count)
    with locked_for_readers(db_url):
        reader.start()
        wait_for(lambda: NOTICE in caplog.text, 20)
        time.sleep(0.3)
    reader.join()
    assert (counted, caplog.text.count(NOTICE)) == ([0], 1)


@pytest.mark.slow
def test_ctrl_c_ends_the_wait_of_an_import(db_url, tmp_path):
    (tmp_path / "a.csv").write_text("title\nEmma\n")
    with Database.open(db_url) as database, database.write():
        interrupt_once_it_waits(
            Forked("olera_scrapy", "import", "a.csv", "--db", db_url, cwd=tmp_path, merged=True)
        )


@pytest.mark.parametrize("searches", [0, pytest.param(2, marks=pytest.mark.slow)], ids=["at once", "midway"])
def test_ctrl_c_ends_the_wait_of_a_crawl(db_url, tmp_path, searches):
    work = Workplace(tmp_path, db_url)
    with Shop(200, delay=0.1).open() as shop, Database.open(db_url) as database:
        work.teach(shop)
        crawl = work.start(shop.url) if searches else None
        wait_for(lambda: len(shop.searches) >= searches)
        with database.write():
            interrupt_once_it_waits(crawl or work.start(shop.url))
