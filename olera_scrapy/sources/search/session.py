"""What all the forms of one site share."""

import asyncio
from dataclasses import dataclass, field

from olera_scrapy.harvest.context import Context
from olera_scrapy.planner import Step
from olera_scrapy.sources.login import Login
from olera_scrapy.sources.search.browser import Browser
from olera_scrapy.sources.search.form_reader import FormReader
from olera_scrapy.sources.search.shown import ShownPages


@dataclass
class Session:
    context: Context
    read: FormReader
    login: Login
    browser: Browser
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Held while a request depends on what the site remembers of us."""
    last: Step | None = None
    """The page that the site last showed us."""
    has_more: bool = False
    """That page is not the last of a query which lives in the session."""
    strayed: bool = False
    """A detail page has been fetched since."""
    is_forgetful: bool = False
    """The site has been seen to lose its place in a query over a detail page."""
    shown: ShownPages = field(default_factory=ShownPages)
    """The pages of that query."""
