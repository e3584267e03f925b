"""One SQLite file or one PostgreSQL database, with one writer at a time on either."""

from __future__ import annotations

import os
import re
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar
from urllib.parse import unquote

from sqlalchemy import URL, Connection, Engine, NullPool, Table, create_engine, event, inspect, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError

from olera_scrapy.errors import StoreError
from olera_scrapy.store import migrations
from olera_scrapy.store.sql import rows
from olera_scrapy.store.waiting import Interruption, Wait, Watchdog

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql, sqlite


T = TypeVar("T")

LONGEST_WAIT = 600.0
"""Seconds that a writer waits for another, such as a large import."""

_WRITE_LOCK = int.from_bytes(b"olera")
_POSTGRES = re.compile(r"(?i)postgres(?:ql)?(?:\+\w+)?://")
_PASSWORDS = (re.compile(r"(?s)^([^/]*//[^:/]*:)(.*)(?=@)"), re.compile(r"(?i)(password ?= ?)([^&\s]*)"))
_REMEDIES = {
    "disk is full|no space left|disk i/o error|could not extend|file too large": (
        "Free some disk space and run the command again; what was stored before is safe."
    ),
    "not a database": "It is not an olera database, and was left untouched. Name another file with --db.",
    "malformed": "The file is damaged. Restore it from a backup.",
    "locked|lock timeout": "Another process has been writing for a long time. Run again when it has ended.",
    "readonly|read-only|unable to open|permission denied": "Check that you may write to it and its folder.",
    "authentication|password|does not exist": "Check the user, password and database name in the URL.",
    "connect|server closed|ssl|resolve": (
        "Check that the server is running and can be reached, then run the command again; "
        "what was stored before is safe."
    ),
}


class NoDatabaseError(StoreError):
    """The database has not been made yet."""


def without_password(location: str) -> str:
    """`location`, fit for messages and logs."""
    for pattern in _PASSWORDS:
        location = pattern.sub(r"\1***", location)
    return location


class Database:
    """Open one with `Database.open`. It may be shared by threads."""

    def __init__(self, engine: Engine, location: str, interruption: Interruption) -> None:
        self._engine, self._interruption = engine, interruption
        self._writing = threading.local()
        self._secrets = [found[2] for pattern in _PASSWORDS if (found := pattern.search(location))]
        self.name = without_password(location)
        self.is_postgres = engine.dialect.name == "postgresql"
        self._watchdog = Watchdog(engine) if self.is_postgres else None

    @classmethod
    def open(
        cls,
        location: str | os.PathLike[str],
        *,
        create: bool = True,
        interruption: Interruption | None = None,
        hold: bool = True,
    ) -> Self:
        """Open a SQLite path or a PostgreSQL URL. A newer or foreign database is refused untouched.

        Without `hold`, a SQLite file is open only during a read or a write, so that it can be replaced.
        """
        location = os.fspath(location)
        is_postgres = _POSTGRES.match(location)
        engine = _postgres_engine(location) if is_postgres else _sqlite_engine(location, create, hold)
        database = cls(engine, location, interruption or Interruption())
        try:
            database._prepare(create)
        except BaseException:
            database.close()
            raise
        return database

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction. Writers take turns, so they can neither deadlock nor make one book twice."""
        if outer := getattr(self._writing, "connection", None):
            yield outer
            return
        with self._connection() as connection:
            if self.is_postgres:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})")
            else:
                self._patiently(lambda: rows(connection, "BEGIN IMMEDIATE"))
            self._writing.connection = connection
            try:
                yield connection
            finally:
                self._writing.connection = None
            if not self.is_postgres and connection.in_transaction():
                # A copy of the file may have lost its write-ahead log, and then readers hold up a commit.
                self._patiently(lambda: rows(connection, "COMMIT"))
            connection.commit()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A view of one moment, which holds up no writer."""
        with self._connection() as connection:
            if self.is_postgres:
                connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            else:
                rows(connection, "BEGIN")
                # Only the first read can meet a lock, such as that of a tool which takes the whole file.
                self._patiently(lambda: rows(connection, "PRAGMA schema_version"))
            yield connection

    def reopen(self) -> None:
        """Look at the database anew, as `open` does: it may have been deleted or replaced since."""
        path = self._engine.url.database
        if not self.is_postgres and not Path(path or "").exists():
            raise _missing(self.name)
        self._prepare(create=False)

    def insert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """The dialect's INSERT, which has `on_conflict_do_nothing` and `on_conflict_do_update`."""
        if self.is_postgres:
            from sqlalchemy.dialects import postgresql

            return postgresql.insert(table)
        from sqlalchemy.dialects import sqlite

        return sqlite.insert(table)

    def close(self) -> None:
        if self._watchdog:
            self._watchdog.close()
        self._engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        wait = Wait(self.name, self._interruption)
        try:
            if self._watchdog:
                with self._engine.connect() as connection:
                    driver: Any = connection.connection.driver_connection
                    with self._watchdog.watching(driver.info.backend_pid, wait):
                        yield connection
            else:
                with self._patiently(self._engine.connect) as connection:
                    # SQLAlchemy would not know that `rows` and `run` have left it something to roll back.
                    connection.begin()
                    yield connection
        except (DBAPIError, sqlite3.Error) as error:
            raise wait.error or self._explained(error) from None

    def _patiently(self, attempt: Callable[[], T]) -> T:
        """SQLite's own waiting is deaf to Ctrl-C, and unfair to a process that has waited long."""
        wait = Wait(self.name, self._interruption)
        while True:
            try:
                return attempt()
            except (OperationalError, sqlite3.OperationalError) as error:
                if "locked" not in _cause(error) or wait.seconds > LONGEST_WAIT:
                    raise
            wait.go_on()
            if wait.error:
                raise wait.error
            time.sleep(0.01)

    def _explained(self, error: Exception) -> StoreError:
        cause = _cause(error).strip().partition("\n")[0].rstrip(".")
        remedy = next((text for signs, text in _REMEDIES.items() if re.search(signs, cause.lower())), "")
        for secret in filter(None, self._secrets):
            for form in (secret, unquote(secret)):
                cause = re.sub(rf"(?<!\w){re.escape(form)}(?!\w)", "***", cause)
        return StoreError(f"Cannot use the database {self.name}: {cause}. {remedy}".strip())

    def _prepare(self, create: bool) -> None:
        with self.read() as connection:
            revision = self._revision(connection)
        if revision == len(migrations.REVISIONS):
            return
        if not revision and not create:
            raise NoDatabaseError(
                f"The database {self.name} is empty. Fill it with `olera crawl` or `olera import`."
            )
        if not self.is_postgres:
            with self._connection() as connection:
                self._patiently(lambda: connection.exec_driver_sql("PRAGMA journal_mode = WAL").all())
        with self.write() as connection:
            # Another process may have done the work while this one waited.
            revision = self._revision(connection)
            if not revision:
                migrations.create(connection)
            elif revision < len(migrations.REVISIONS):
                migrations.upgrade(connection, revision)

    def _revision(self, connection: Connection) -> int:
        inspector = inspect(connection)
        tables = inspector.get_table_names()
        if not tables:
            return 0
        stamp = None
        if "olera" in tables and {"name", "value"} <= {
            each["name"] for each in inspector.get_columns("olera")
        }:
            stamp = connection.exec_driver_sql("SELECT value FROM olera WHERE name = 'revision'").scalar()
        if not str(stamp).isdecimal():
            raise StoreError(
                f"{self.name} is not an olera database: it has other tables, such as {tables[0]!r}. "
                "It was left untouched. Name a new or empty database with --db."
            )
        if int(str(stamp)) > len(migrations.REVISIONS):
            raise StoreError(
                f"{self.name} was written by a newer olera-scrapy (schema {stamp}; this one knows up to "
                f"{len(migrations.REVISIONS)}). It was left untouched. Upgrade olera-scrapy."
            )
        return int(str(stamp))


def _cause(error: Exception) -> str:
    return str(error.orig if isinstance(error, DBAPIError) else error)


def _missing(location: str) -> NoDatabaseError:
    return NoDatabaseError(f"There is no database {location}. Name one with --db, or crawl or import first.")


def _sqlite_engine(location: str, create: bool, hold: bool) -> Engine:
    location = location.removeprefix("sqlite:///")
    if "://" in location or location.strip() in ("", ":memory:") or "password=" in location:
        raise StoreError(
            f"{without_password(location)!r} is no database. "
            "Give the path of a SQLite file, or a URL such as postgresql://user@host/name."
        )
    path = Path(location).expanduser().absolute()
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        raise StoreError(f"{location} is a folder. Name a file in it, such as {Path(location, 'olera.db')}.")
    if not create and not os.path.exists(path):  # noqa: PTH110
        raise _missing(location)
    if not os.path.isdir(path.parent):  # noqa: PTH112
        raise StoreError(f"The folder of the database {location} does not exist. Make it first.")
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": 0.1, "isolation_level": None, "check_same_thread": False},
        **({"max_overflow": -1, "pool_use_lifo": True} if hold else {"poolclass": NullPool}),
    )
    event.listen(engine, "connect", _tune_sqlite)
    return engine


def _tune_sqlite(connection: sqlite3.Connection, _: object) -> None:
    # With WAL, NORMAL loses nothing when the process is killed, and stays whole when the power fails.
    for setting in ("synchronous = NORMAL", "cache_size = -16000", "wal_autocheckpoint = 8000"):
        connection.execute(f"PRAGMA {setting}")


def _postgres_engine(location: str) -> Engine:
    try:
        url = make_url(_POSTGRES.sub("postgresql+psycopg://", location, count=1))
        if "@" in (url.host or "") + (url.database or ""):
            raise ValueError
        # Keep-alives find a peer that vanished without closing the connection.
        defaults = {"connect_timeout": "10", "keepalives_idle": "30", "keepalives_interval": "10"}
        defaults |= {"keepalives_count": "3", "client_encoding": "utf8"}
        engine = create_engine(url.set(query={**defaults, **url.query}), max_overflow=-1, pool_pre_ping=True)
    except (ArgumentError, ValueError):
        raise StoreError(
            f"{without_password(location)} is not a valid URL. "
            "Write postgresql://user:password@host:port/name, with an @ in the password as %40."
        ) from None
    except ImportError:
        raise StoreError('PostgreSQL needs its driver: pip install "olera-scrapy[postgres]"') from None

    @event.listens_for(engine, "connect")
    def tune(connection: sqlite3.Connection, _: object) -> None:
        # The server's keep-alives free the write lock of a machine that lost its power.
        connection.execute(
            f"SET lock_timeout = {int(LONGEST_WAIT * 1000)}; SET tcp_keepalives_idle = 30; "
            "SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3; SET jit = off"
        )
        connection.commit()

    return engine
