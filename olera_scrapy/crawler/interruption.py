"""Ctrl-C while a crawl waits for the database.

Scrapy's signal handler only leaves a note for the event loop, which the wait blocks.
"""

import signal
import threading
from collections.abc import Callable, Iterable
from functools import partial
from types import FrameType

from olera_scrapy.harvest.outcome import Outcome, Reason
from olera_scrapy.store.waiting import Interruption


def pass_signals_to(interruption: Interruption) -> None:
    """Call it once Scrapy's handlers are installed. They still get every signal."""

    def handle(scrapys: Callable[..., object], number: int, frame: FrameType | None) -> None:
        interruption.asked = True
        scrapys(number, frame)

    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            if callable(handler := signal.getsignal(number)):
                signal.signal(number, partial(handle, handler))


def mark_interrupted(outcomes: Iterable[Outcome]) -> None:
    """A harvest takes a wait that was given up for a failure of the database."""
    for outcome in outcomes:
        if outcome.reason in (None, Reason.ERROR):
            outcome.reason = Reason.INTERRUPTED
