"""A crawl inside the `olera` command."""

import gc
import logging
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from scrapy import Spider, signals
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import Settings
from scrapy.utils.asyncio import create_looping_call
from scrapy.utils.conf import closest_scrapy_cfg
from scrapy.utils.project import get_project_settings

from olera_scrapy.crawler.interruption import mark_interrupted
from olera_scrapy.crawler.runtime import Runtime
from olera_scrapy.crawler.settings import read_options
from olera_scrapy.crawler.spider import NAME
from olera_scrapy.errors import InputError
from olera_scrapy.harvest.outcome import EXPLAINED, Outcome, Reason

ADDON = "olera_scrapy.Addon"
# What these report, with a traceback, the harvest reports in a sentence.
_SAID_BETTER = ("scrapy.downloadermiddlewares.", "scrapy.core.downloader.")
_NUMBERS = ("DOWNLOAD_DELAY", "DOWNLOAD_TIMEOUT", "CONCURRENT_REQUESTS_PER_DOMAIN", "DOWNLOAD_MAXSIZE")


def crawl(
    urls: Sequence[str],
    sites: Sequence[str],
    overrides: Mapping[str, object],
    progress: Callable[[list[Outcome]], None],
    log: logging.Handler,
    *,
    use_project: bool = True,
    spider: type[Spider] | str = NAME,
) -> list[Outcome]:
    """Harvest the sites, calling `progress` twice a second. A process can do this once."""
    settings = _settings(overrides, use_project)
    read_options(settings)
    feeds = (urlsplit(str(uri)) for uri in settings.getdict("FEEDS"))
    for feed in (feed for feed in feeds if feed.scheme == "file" and "%(" not in feed.path):
        _check_writable(Path(url2pathname(feed.path.replace("%%", "%"))))
    if settings["LOG_FILE"]:
        _check_writable(Path(settings["LOG_FILE"]))
    quiet = not {"LOG_LEVEL", "LOG_FILE"} & set(overrides)
    if quiet:
        settings.set("LOG_INSTALL_ROOT_HANDLER", False, "cmdline")
        log.setLevel(logging.WARNING)
        log.addFilter(_is_news)
        logging.root.addHandler(log)
    process = AsyncCrawlerProcess(settings)
    crawler = process.create_crawler(spider)
    runtime = Runtime.of(crawler)
    if quiet:
        # Scrapy would build a log record for every item, only for the handler to discard it.
        logging.getLogger("scrapy").setLevel(logging.WARNING)

    def opened() -> None:
        gc.freeze()
        create_looping_call(lambda: progress(runtime.outcomes)).start(0.5, now=False)

    crawler.signals.connect(opened, signals.spider_opened)
    started = process.crawl(crawler, url=list(urls), site=list(sites))
    process.start()
    if runtime.interruption.heeded:
        mark_interrupted(runtime.outcomes)
    elif runtime.error:
        raise runtime.error
    if started.done() and not started.cancelled() and (error := started.exception()):
        raise InputError(f"Scrapy could not start: {error}. Check the settings given with --set.")
    if any(name.startswith("feedexport/failed_count") for name in crawler.stats.get_stats()):
        raise InputError("A feed could not be stored, as the log says. `olera export` gives its listings.")
    for outcome in runtime.outcomes:
        if outcome.reason is None:  # A second Ctrl-C lets nothing end in order.
            outcome.reason, outcome.message = Reason.INTERRUPTED, EXPLAINED[Reason.INTERRUPTED]
    return runtime.outcomes


def _settings(overrides: Mapping[str, object], use_project: bool) -> Settings:
    """Inside a project that has the add-on, its own spider and pipelines do the work."""
    settings = get_project_settings() if use_project and closest_scrapy_cfg() else Settings()
    if not any("olera_scrapy" in str(addon) for addon in settings["ADDONS"]):
        settings = Settings({"ADDONS": {ADDON: 500}})
    settings.set("LOG_COLOR", False, "project")  # The command shows escape codes as text.
    for name, value in overrides.items():
        try:
            settings.set(name, value, "cmdline")
            if name in _NUMBERS and settings.getfloat(name) < 0:
                raise ValueError("it is negative")
            if name == "LOG_LEVEL":
                logging.NullHandler(settings[name])
        except (ValueError, TypeError) as error:
            raise InputError(f"{name} cannot be {value!r}: {error}. Correct the --set option.") from None
    return settings


def _check_writable(path: Path) -> None:
    """Scrapy would find out only once it has something to write, and then with a traceback for each item."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.open("ab").close()
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Name a file in another folder.") from None


def _is_news(record: logging.LogRecord) -> bool:
    """The command prints the summary and a fatal error itself."""
    return not (record.name.startswith(_SAID_BETTER) or getattr(record, "olera_final", False))
