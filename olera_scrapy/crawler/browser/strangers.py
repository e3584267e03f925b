"""What a page asks of other hosts, and which of that a crawl may miss."""

from olera_scrapy.harvest.channel import Refused
from olera_scrapy.harvest.context import Context
from olera_scrapy.hosts import host_of, how_to_allow, is_tracker

NAMED_HOSTS = 5


def turn_away(context: Context, url: str, kind: str) -> None:
    """Count a request to a host that is not allowed. The host is offered to the user if the crawl fails."""
    host, wanted = host_of(url), context.outcome.wanted_hosts
    context.count("refused/offsite")
    if not host or kind == "stylesheet" or is_tracker(url) or len(wanted) >= NAMED_HOSTS:
        return
    context.note(f"The browser did not load from {host}, which is off the site.")
    if kind != "document" and host not in wanted:
        wanted.append(host)


def refused_search(context: Context, url: str) -> Refused:
    host = host_of(url) or url
    advice = how_to_allow([host], context.allowed_hosts)
    return Refused("offsite", f"The page asks {host} for its results, which is off the site. {advice}")
