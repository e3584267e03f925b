"""The signs that a page needs a browser."""

import re

from olera_scrapy.forms.words import mentions
from olera_scrapy.html.text import visible_texts
from olera_scrapy.page import Page

_SCRIPT = re.compile(r"<script(?![^>]{0,200}json)|\son(?:click|load|key[a-z]{2,5}|submit)=", re.IGNORECASE)
_FRAME = ("nav", "footer", "form")
_A_SHELL = 40


def has_scripts(page: Page) -> bool:
    return _SCRIPT.search(page.html) is not None


def is_shell(page: Page, least: int = _A_SHELL) -> bool:
    """Whether it says next to nothing of its own, so that its scripts may have the rest."""
    return sum(map(len, visible_texts(page, _FRAME))) < least


def says_nothing_found(page: Page) -> bool:
    return any(mentions("nothing_found", text) for text in visible_texts(page, _FRAME))


def gain(fetched: Page, drawn: Page) -> int:
    """How much text the scripts have added."""
    return sum(map(len, set(visible_texts(drawn)) - set(visible_texts(fetched))))
