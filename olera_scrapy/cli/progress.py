"""Running a crawl with live progress on standard error, and its summary on standard output."""

import logging
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Protocol

from olera_scrapy.cli.streams import styled
from olera_scrapy.controls import escape_controls
from olera_scrapy.crawler.run import crawl
from olera_scrapy.harvest.forecast import LATEST
from olera_scrapy.harvest.outcome import Outcome, summary

# Where standard error is a file or a pipe, progress is a line now and then.
LINE_SECONDS = 10


class Display(Protocol):
    def __call__(self, outcomes: list[Outcome], /) -> None: ...


class Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, because a live display stands in for it.
        print(f"{record.levelname.capitalize()}: {escape_controls(self.format(record))}", file=sys.stderr)


def _line(outcome: Outcome) -> str:
    counts = outcome.counts
    if outcome.activity and not outcome.reason:
        return f"{outcome.site}: {outcome.activity}"
    if not (counts["forms/found"] or outcome.way or outcome.reason):
        return f"{outcome.site}: looking for a way in, {counts['requests']:,} requests"
    coverage = "" if outcome.coverage is None else f", about {outcome.coverage:.0%} of the stock"
    done = f"{counts['books/new']:,} new {outcome.plural}"
    if "wanted/found" in counts:
        answered = counts["wanted/found"] + counts["wanted/not_stocked"]
        done = f"{answered:,} of {answered + counts['wanted/failed']:,} answered"
    queries = "1 query" if counts["queries"] == 1 else f"{counts['queries']:,} queries"
    return f"{outcome.site}: {done}, {queries}, {counts['requests']:,} requests{coverage}{_outlook(outcome)}"


def _outlook(outcome: Outcome) -> str:
    if outcome.reason:
        return " (failed)" if outcome.failed else " (stopped)"
    lately, seconds = outcome.forecast.lately, outcome.forecast.seconds_left
    said = "" if lately is None else f", {lately:,} new from the last {LATEST} requests"
    if seconds is None:
        return said
    minutes = max(round(seconds / 60), 1)
    return said + (f", about {minutes} min left" if minutes < 100 else f", about {minutes / 60:.0f} h left")


def _lines(outcomes: list[Outcome]) -> str:
    return escape_controls("\n".join(map(_line, outcomes)))


@contextmanager
def _display() -> Iterator[Display]:
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.live import Live
        from rich.text import Text

        with Live(
            console=Console(file=styled(sys.stderr)),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
        ) as live:
            yield lambda outcomes: live.update(Text(_lines(outcomes)), refresh=True)
        return
    due = time.monotonic() + LINE_SECONDS

    def now_and_then(outcomes: list[Outcome]) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + LINE_SECONDS
            print(_lines(outcomes), file=sys.stderr)

    yield now_and_then


def run_crawl(
    urls: Sequence[str], sites: Sequence[str], settings: Mapping[str, object], *, use_project: bool = True
) -> list[Outcome]:
    with _display() as display:
        outcomes = crawl(urls, sites, settings, display, Warnings(), use_project=use_project)
    print(*map(summary, outcomes), sep="\n\n")
    return outcomes
