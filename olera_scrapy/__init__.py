"""Harvest the catalogues behind search forms."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from olera_scrapy.crawler.addon import Addon
    from olera_scrapy.discovery.learning import learn
    from olera_scrapy.errors import OleraError
    from olera_scrapy.forms import find_forms, find_next_page, page_outcome
    from olera_scrapy.integrate import same_book
    from olera_scrapy.page import Page
    from olera_scrapy.wrapper import Rule, load_rule

__all__ = [
    "Addon",
    "OleraError",
    "Page",
    "Rule",
    "find_forms",
    "find_next_page",
    "learn",
    "load_rule",
    "page_outcome",
    "same_book",
]

# Each name loads on first use, so that `olera --help` pays for none of them.
_HOMES = {
    "Addon": "crawler.addon",
    "OleraError": "errors",
    "Page": "page",
    "Rule": "wrapper",
    "find_forms": "forms",
    "find_next_page": "forms",
    "learn": "discovery.learning",
    "load_rule": "wrapper",
    "page_outcome": "forms",
    "same_book": "integrate",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
