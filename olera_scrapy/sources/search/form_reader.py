"""A page's forms, read with one site's labels and hints."""

from collections.abc import Sequence
from dataclasses import dataclass

from olera_scrapy.domain.labels import LabelMatcher
from olera_scrapy.forms import Form, find_forms
from olera_scrapy.harvest.context import Context
from olera_scrapy.page import Page
from olera_scrapy.wrapper import FormHint


@dataclass(frozen=True)
class FoundForm:
    form: Form
    page: str
    live: bool = False
    """It works only in a browser."""
    depth: int = 0
    """How many links its page is from the start."""


class FormReader:
    def __init__(self, context: Context, hints: Sequence[FormHint]) -> None:
        self.hints = hints
        self.matcher = LabelMatcher(context.domain, context.stores.label_values.labels())

    def __call__(self, page: Page) -> list[Form]:
        return find_forms(page, self.matcher, self.hints)
