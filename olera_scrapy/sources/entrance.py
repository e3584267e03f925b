"""What the sources of one site share while they look for a way in, and afterwards."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from olera_scrapy.errors import UnreadableError
from olera_scrapy.forms import Submission
from olera_scrapy.harvest.channel import FetchError, Refused, Reply
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.outcome import Reason, Stop
from olera_scrapy.sources.login import Login
from olera_scrapy.wrapper import Rule, Way


@dataclass
class Entrance:
    context: Context
    rule: Rule | None
    """The site's, if it has one. A source then brings no extractor of its own."""
    login: Login
    saved: Way | None = None
    """The way that the rule names, while that is to be taken without looking further."""
    seen: dict[str, Reply] = field(default_factory=dict)
    """The pages that were fetched in looking, so that the next source to look pays for none of them again."""

    async def start(self) -> Reply:
        """The page at the user's URL, whatever its status."""
        try:
            return await self.look(self.context.start)
        except FetchError as error:
            robots = isinstance(error, Refused) and error.kind == "robots"
            advice = "Ask the site's owner for access." if robots else "Check the address and the connection."
            advice = "Raise that setting." if "DOWNLOAD_MAXSIZE" in str(error) else advice
            raise Stop(Reason.ROBOTS if robots else Reason.UNREACHABLE, f"{error} {advice}") from None

    async def look(self, url: str, depth: int = 0) -> Reply:
        if url not in self.seen:
            self.seen[url] = await self.context.channel.fetch(url, depth=depth)
        return self.seen[url]

    async def fetch(
        self,
        target: str | Submission,
        *,
        depth: int = 0,
        headers: Mapping[str, str] | None = None,
        is_document: bool = True,
    ) -> Reply:
        """A page, afresh. If the site asks for the user's login instead, it gets that."""
        channel, session = self.context.channel, self.login.sessions
        page = await channel.fetch(target, depth=depth, headers=headers, is_document=is_document)
        if (page.redirected or page.status >= 400) and self.login.is_wall(page):
            await self.login.renew(page, session)
            page = await channel.fetch(target, depth=depth, headers=headers, is_document=is_document)
        return page


def require_data(page: Reply, kind: str) -> Reply:
    """Raises FetchError unless the page is sound `json` or `xml`."""
    if page.status >= 400:
        raise FetchError(f"{page.url} answers with status {page.status}.")
    try:
        getattr(page, kind)
    except UnreadableError as error:
        raise FetchError(str(error)) from None
    return page
