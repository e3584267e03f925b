"""Plain SQL for the statements that run for every page, where building expressions would cost too much.

On SQLite they go straight to the driver, as SQLAlchemy takes longer over a statement than the database does.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar, cast

from sqlalchemy import Connection

T = TypeVar("T")


def is_sqlite(connection: Connection) -> bool:
    return connection.dialect.name == "sqlite"


def rows(connection: Connection, sql: str, *arguments: object) -> list[tuple[Any, ...]]:
    """The rows of a statement whose parameters are written as ?."""
    if is_sqlite(connection):
        return _sqlite(connection).execute(sql, arguments).fetchall()
    return list(map(tuple, connection.exec_driver_sql(sql.replace("?", "%s"), arguments)))


def rows_in(connection: Connection, sql: str, values: Iterable[object]) -> list[tuple[Any, ...]]:
    """The rows of a statement that holds `IN (?)`, for any number of values."""
    found: list[tuple[Any, ...]] = []
    for some in batched(values, 500):
        if is_sqlite(connection):
            found += rows(connection, sql.replace("?", ",".join("?" * len(some))), *some)
        else:
            found += rows(connection, sql.replace("IN (?)", "= ANY(?)"), some)
    return found


def run(connection: Connection, sql: str, each: list[tuple[Any, ...]]) -> None:
    """Run a statement once for each tuple of arguments."""
    if each and is_sqlite(connection):
        _sqlite(connection).executemany(sql, each)
    elif each:
        connection.exec_driver_sql(sql.replace("?", "%s"), each)


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def _sqlite(connection: Connection) -> sqlite3.Connection:
    return cast("sqlite3.Connection", connection.connection.dbapi_connection)
