"""Waiting for another process's lock: saying so, and giving up when the user has asked to stop."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from sqlalchemy import Engine
from sqlalchemy.exc import SQLAlchemyError

from olera_scrapy.errors import StoreError

__all__ = ["Interruption", "Wait", "Watchdog"]

_QUIET_SECONDS = 1.5
_GRACE_SECONDS = 0.5
"""How long a process that is stopping still waits. Another crawl holds the lock for less."""
_TICK = 0.1

_LOG = logging.getLogger("olera_scrapy")


@dataclass
class Interruption:
    """Stands in for KeyboardInterrupt, in a program whose signal handler raises none."""

    asked: bool = False
    heeded: bool = False
    """A wait has been given up, and any later one is at once."""


class Wait:
    """One transaction's wait for the database `name`."""

    def __init__(self, name: str, interruption: Interruption) -> None:
        self._name, self._interruption = name, interruption
        self._began = time.monotonic()
        self._said = False
        self.error: StoreError | None = None
        """Set once it has been given up."""

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    @property
    def is_due(self) -> bool:
        """Whether there would be anything to do, if the transaction were waiting."""
        return self._must_end() or (not self._said and self.seconds > _QUIET_SECONDS)

    def go_on(self) -> None:
        """Call it now and then while the lock is another's, and stop waiting once there is an `error`."""
        if self._must_end():
            self._interruption.heeded = True
            self.error = StoreError(
                f"Stopped while waiting for the database {self._name}. "
                "Run the command again; what was stored before is safe."
            )
        elif self.is_due:
            self._said = True
            _LOG.warning("Waiting for the database %s, which another process has locked.", self._name)

    def _must_end(self) -> bool:
        interruption = self._interruption
        return interruption.heeded or (interruption.asked and self.seconds > _GRACE_SECONDS)


class Watchdog:
    """Attends to PostgreSQL's waits from a thread, because any statement may block on a table or a row."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._waits: dict[int, Wait] = {}
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="olera-watchdog", daemon=True)
        self._thread.start()

    @contextmanager
    def watching(self, backend: int, wait: Wait) -> Iterator[None]:
        """`backend` is the process id of a connection's server."""
        self._waits[backend] = wait
        try:
            yield
        finally:
            self._waits.pop(backend, None)

    def close(self) -> None:
        self._closed.set()
        self._thread.join(1)

    def _watch(self) -> None:
        while not self._closed.wait(_TICK):
            for backend, wait in self._waits.copy().items():
                if wait.is_due:
                    # If the server has gone, the transaction itself will say so.
                    with suppress(SQLAlchemyError):
                        self._attend(backend, wait)

    def _attend(self, backend: int, wait: Wait) -> None:
        with self._engine.connect() as connection:
            if connection.exec_driver_sql(f"SELECT pg_blocking_pids({backend})").scalar():
                wait.go_on()
                if wait.error and self._waits.get(backend) is wait:
                    connection.exec_driver_sql(f"SELECT pg_cancel_backend({backend})")
