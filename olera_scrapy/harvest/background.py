"""Long computations, run beside the event loop so that it still heeds Ctrl-C and renews the job's lease."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from threading import Thread
from typing import TypeVar

from olera_scrapy.harvest.context import Context, logger

T = TypeVar("T")


async def in_background(work: Callable[[], T]) -> T:
    """`work` must use no database. Its thread is a daemon, as the exit would wait for one of a pool."""
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

    Thread(target=run, name="olera-learner", daemon=True).start()
    return await asyncio.wrap_future(future)


@contextmanager
def activity(context: Context, text: str) -> Iterator[None]:
    """Say, in the log and the progress line, why no page is coming in."""
    logger.info("%s: %s", context.site, text)
    context.outcome.activity = text
    try:
        yield
    finally:
        if context.outcome.activity == text:
            context.outcome.activity = ""
