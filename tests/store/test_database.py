import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine, inspect

from olera_scrapy.errors import StoreError
from olera_scrapy.store import migrations
from olera_scrapy.store.database import Database, NoDatabaseError
from olera_scrapy.store.repository import Listing, Repository
from olera_scrapy.store.schema import metadata
from tests.support.processes import ROOT, free_port

WRITER = """
import random, sys
from stdnum import ean
from olera_scrapy.domain import load_domain
from olera_scrapy.store.database import Database
from olera_scrapy.store.repository import Listing, Repository

url, site = sys.argv[1:]
print(flush=True)
sys.stdin.read()
repository = Repository(Database.open(url), load_domain())
for n in random.Random(site).sample(range(60), 60):
    digits = f"978{n:09}"
    values = {"title": f"Book {n}", "author": ["Ann Lee"]}
    values |= {"isbn": digits + ean.calc_check_digit(digits)} if n % 2 else {}
    with repository.database.write() as connection:
        repository.add(connection, [Listing(site, values, values)])
assert "alembic" not in sys.modules
"""


def plain_engine(db_url):
    is_postgres = "://" in db_url
    return create_engine(db_url.replace("://", "+psycopg://") if is_postgres else f"sqlite:///{db_url}")


def execute(db_url, statement):
    engine = plain_engine(db_url)
    with engine.begin() as connection:
        connection.exec_driver_sql(statement)
        tables = inspect(connection).get_table_names()
    engine.dispose()
    return tables


@pytest.mark.slow
def test_processes_that_make_and_fill_one_database_at_once_make_each_book_once(db_url):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": ROOT}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, db_url, site], **pipes) for site in "abc"]
    for writer in writers:
        with writer.stdout:
            writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait(120) for writer in writers] == [0, 0, 0]
    with Database.open(db_url) as database:
        assert [len(book.listings) for book in Repository(database).books()] == [3] * 60


def test_a_failed_transaction_leaves_nothing_and_readers_never_see_it(repository):
    with pytest.raises(KeyboardInterrupt), repository.database.write() as connection:
        repository.add(connection, [Listing("a", {}, {"title": "Salt"})])
        assert repository.counts().listings == 0
        raise KeyboardInterrupt
    assert repository.search({"title": "salt"}).total == repository.counts().listings == 0


@pytest.mark.parametrize("made", [0, 1])
def test_the_revisions_lead_to_the_schema_of_a_new_database(db_url, tmp_path, monkeypatch, made):
    Database.open(tmp_path / "new.db").close()
    engine = plain_engine(db_url)
    with engine.begin() as connection, monkeypatch.context() as patch:
        patch.setattr(migrations, "REVISIONS", migrations.REVISIONS[: made or None])
        migrations.upgrade(connection, 0)
    engine.dispose()
    with Database.open(db_url) as database, database.write() as connection:
        differences = compare_metadata(MigrationContext.configure(connection), metadata)
        # The search index is not among SQLAlchemy's tables.
        assert [
            each for each in differences if "book_index" not in str(each) and "vector" not in str(each)
        ] == []
        repository = Repository(database)
        repository.add(connection, [Listing("a", {}, {"title": "Salt"})])
        connection.commit()
        assert repository.search({"title": "salt"}).total == 1


def test_the_revisions_run_from_a_zip_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "project.egg", "w") as egg:
        for path in (ROOT / "olera_scrapy").rglob("*.py"):
            egg.write(path, path.relative_to(ROOT))
    script = (
        "import sys; sys.path.insert(0, 'project.egg'); import sqlalchemy\n"
        "from olera_scrapy.store import migrations\n"
        "with sqlalchemy.create_engine('sqlite:///x.db').begin() as c: migrations.upgrade(c, 0)\n"
        "assert 'project.egg' in migrations.__file__"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    with Database.open(tmp_path / "x.db", create=False) as database:
        assert Repository(database).counts().books == 0


def test_a_foreign_database_is_refused_untouched(db_url):
    execute(db_url, "CREATE TABLE books (name text)")
    before = Path(db_url).read_bytes() if "://" not in db_url else None
    with pytest.raises(StoreError, match="not an olera database"):
        Database.open(db_url)
    assert execute(db_url, "SELECT 1") == ["books"]
    assert before is None or Path(db_url).read_bytes() == before


def test_a_newer_database_is_refused_untouched(db_url):
    Database.open(db_url).close()
    execute(db_url, "UPDATE olera SET value = '99' WHERE name = 'revision'")
    for _ in range(2):
        with pytest.raises(StoreError, match=r"schema 99.*Upgrade olera-scrapy"):
            Database.open(db_url)


def test_a_file_that_is_no_database_is_refused_untouched(tmp_path):
    (path := tmp_path / "books.csv").write_text("title\nSalt\n" * 20)
    with pytest.raises(StoreError, match="not an olera database"):
        Database.open(path)
    assert path.read_text() == "title\nSalt\n" * 20
    assert list(tmp_path.iterdir()) == [path]


def test_reading_does_not_make_a_database(db_url, tmp_path):
    with pytest.raises(NoDatabaseError):
        Database.open(db_url, create=False)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("location", "message"),
    [
        (".", "is a folder"),
        ("no/such/x.db", "does not exist"),
        ("", "no database"),
        ("x" * 300, "Cannot use"),
    ],
)
def test_a_bad_path_is_explained(tmp_path, monkeypatch, location, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(StoreError, match=message):
        Database.open(location)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:s3cret@127.0.0.1:{port}/x",
        "postgres://me:s3cret@s3cret@127.0.0.1:{port}/x",
        "postgresql://me@127.0.0.1:{port}/x?password=s3cret",
        "postgresql://me:s3cret@127.0.0.1:port/x",
        "mysql://me:s3cret@127.0.0.1:{port}/x",
    ],
)
def test_a_password_is_never_shown(url):
    with pytest.raises(StoreError, match=r"\*\*\*") as caught:
        Database.open(url.format(port=free_port()))
    assert "s3cret" not in str(caught.value)
    assert caught.value.__cause__ is None


def test_a_full_disk_is_explained_and_loses_nothing(tmp_path):
    with Database.open(tmp_path / "x.db") as database:
        repository = Repository(database)
        with database.write() as connection:
            repository.add(connection, [Listing("a", {}, {"title": "Salt"})])
        with pytest.raises(StoreError, match="Free some disk space"), database.write() as connection:
            connection.exec_driver_sql("PRAGMA max_page_count = 1").all()
            repository.add(connection, [Listing("a", {}, {"title": "x" * 100_000})])
        assert repository.counts().listings == 1
    with closing(sqlite3.connect(tmp_path / "x.db")) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_lost_connection_is_explained_and_the_next_write_works(postgres_url):
    with Database.open(postgres_url) as database:
        repository = Repository(database)
        with pytest.raises(StoreError, match="server is running"), database.write() as connection:
            repository.add(connection, [Listing("a", {}, {"title": "Salt"})])
            ours = connection.exec_driver_sql("SELECT pg_backend_pid()").scalar()
            with psycopg.connect(postgres_url) as other:
                other.execute("SELECT pg_terminate_backend(%s, 5000)", [ours])
        with database.write() as connection:
            assert repository.add(connection, [Listing("a", {}, {"title": "Salt"})]).new_books == 1
