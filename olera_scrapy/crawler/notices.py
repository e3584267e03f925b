"""The Scrapy settings that cannot mean for a harvest what they usually do, each with the reason."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from scrapy.settings import BaseSettings, default_settings

from olera_scrapy.crawler.settings import is_set
from olera_scrapy.harvest.options import Options

_PLANNED = "the planner orders a site's pages by the new records that they promise"
_LEDGER = "the ledger in OLERA_DB knows which pages have been fetched"
_STATUSES = "an error page is judged by the crawl, and never read for records"
_OWN_CHROMIUM = "a site is worked in a local Chromium, whose requests Scrapy fetches"
UNHEEDED = {
    "DEPTH_PRIORITY": _PLANNED,
    "SCHEDULER_MEMORY_QUEUE": _PLANNED,
    "SCHEDULER_DISK_QUEUE": _PLANNED,
    "JOBDIR": f"{_LEDGER}, and the next run resumes from there",
    "DUPEFILTER_CLASS": _LEDGER,
    "HTTPERROR_ALLOW_ALL": _STATUSES,
    "HTTPERROR_ALLOWED_CODES": _STATUSES,
    "DEFAULT_ITEM_CLASS": "the items are of OleraLoader.item_class",
    "PLAYWRIGHT_CDP_URL": _OWN_CHROMIUM,
    "PLAYWRIGHT_CONNECT_URL": _OWN_CHROMIUM,
    "PLAYWRIGHT_CONTEXTS": _OWN_CHROMIUM,
}


def notices(settings: BaseSettings, options: Options) -> Iterator[str]:
    unheeded = {
        name: why
        for name, why in UNHEEDED.items()
        if settings[name] not in (getattr(default_settings, name, None), "0", "", {})
    }
    if options.retries is not None and is_set(settings, "RETRY_TIMES"):
        unheeded["RETRY_TIMES"] = "OLERA_RETRIES is set too, and counts instead"
    if options.login_user and settings.getbool("HTTPCACHE_ENABLED"):
        unheeded["HTTPCACHE_ENABLED"] = "the cache would keep your password, and pages of an old session"
    for name, why in unheeded.items():
        yield f"{name} does not apply to the pages of a harvest: {why}."
    if (
        settings.getfloat("DOWNLOAD_DELAY")
        and is_set(settings, "DOWNLOAD_DELAY_JITTER")
        and settings.getfloat("DOWNLOAD_DELAY_JITTER")
    ):
        yield "DOWNLOAD_DELAY_JITTER only lengthens pauses: no request follows sooner than DOWNLOAD_DELAY."


def site_notices(settings: BaseSettings, url: str) -> Iterator[str]:
    domain, host = settings["HTTPAUTH_DOMAIN"], urlsplit(url).netloc.lower()
    if settings["HTTPAUTH_USER"] and domain and not f".{host}".endswith(f".{domain.lower()}"):
        yield f"HTTPAUTH_DOMAIN keeps HTTPAUTH_USER from {url}. Set it to {host} if it is meant for that site."
