"""Plain SQL for the statements that run for every page, where building expressions would cost too much."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import Connection

T = TypeVar("T")


def is_sqlite(connection: Connection) -> bool:
    return connection.dialect.name == "sqlite"


def rows(connection: Connection, sql: str, *arguments: object) -> Sequence[Any]:
    """The rows of a statement whose parameters are written as ?."""
    return connection.exec_driver_sql(_native(connection, sql), arguments).fetchall()


def rows_in(connection: Connection, sql: str, values: Iterable[object]) -> list[Any]:
    """The rows of a statement that holds `IN (?)`, for any number of values."""
    found: list[Any] = []
    for some in batched(values, 500):
        if is_sqlite(connection):
            found += rows(connection, sql.replace("?", ",".join("?" * len(some))), *some)
        else:
            found += rows(connection, sql.replace("IN (?)", "= ANY(?)"), some)
    return found


def run(connection: Connection, sql: str, each: list[tuple[Any, ...]]) -> None:
    """Run a statement once for each tuple of arguments."""
    if each:
        connection.exec_driver_sql(_native(connection, sql), each)


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def _native(connection: Connection, sql: str) -> str:
    return sql if is_sqlite(connection) else sql.replace("?", "%s")
