"""Pages from templates. Everything is escaped."""

from datetime import UTC, datetime
from functools import cache
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse

from olera_scrapy.site import site_of


def render(request: Request, template: str, *, status: int = 200, **values: object) -> HTMLResponse:
    state = request.app.state
    first_crawl = state.workspace.crawl_command("https://books.example/")
    text = _environment().get_template(template).render(local=state.local, first_crawl=first_crawl, **values)
    # Scraped text may hold lone surrogates.
    return HTMLResponse(text.encode("utf-8", "replace"), status)


def local_time(seconds: float) -> datetime:
    """In this machine's zone, as `olera changes --since` reads a time."""
    return datetime.fromtimestamp(seconds, UTC).astimezone()


def live_link(url: object) -> str | None:
    """`url`, if it is an http(s) address, and so safe to link to."""
    is_web = isinstance(url, str) and url.lower().startswith(("http://", "https://")) and site_of(url)
    return str(url) if is_web else None


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        live_link=live_link,
        number="{:,}".format,
        percent=lambda share: "–" if share is None else f"{share:.1%}".replace(".0%", "%"),
        day=lambda seconds: local_time(seconds).strftime("%Y-%m-%d"),
        moment=lambda seconds: local_time(seconds).strftime("%Y-%m-%d %H:%M %Z"),
        site_page=lambda site: f"/sites/{quote(site, safe=':')}",
    )
    return environment
