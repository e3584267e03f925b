"""A rule: everything that is known about one site."""

from __future__ import annotations

import os
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from olera_scrapy.domain.model import Record
from olera_scrapy.errors import InputError, RuleError
from olera_scrapy.page import Page
from olera_scrapy.wrapper.extractor import Extractor

FORMAT = 1
ORIGINS = ("taught", "learned", "repaired")


@dataclass(frozen=True)
class FormHint:
    """Corrects what is made of a form. It applies to the forms that `action` and `index` pick."""

    action: str | None = None
    """A part of the form's action."""
    index: int | None = None
    page: str | None = None
    """The URL of a page that has the form."""
    search: bool | None = None
    concepts: Mapping[str, str] = field(default_factory=dict)
    """For a control's name, its concept, or "none"."""
    values: Mapping[str, str] = field(default_factory=dict)
    """For a control's name, the value that is always sent."""
    submit: str | None = None
    browser: bool | None = None


@dataclass(frozen=True)
class Rule:
    results: Extractor
    detail: Extractor | None = None
    start: str | None = None
    forms: tuple[FormHint, ...] = ()
    domain: str = "books"
    origin: str = "taught"

    def extract(self, page: Page) -> list[Record]:
        """The records of a result page, in page order."""
        if isinstance(page, str | bytes):
            raise InputError("A rule reads a page, not bare HTML: rule.extract(Page(html, url)).")
        return self.results.extract(page)

    def dumps(self) -> str:
        """The text of the rule file."""
        from olera_scrapy.wrapper.rule_writer import write_rule

        return write_rule(self)

    def save(self, path: str | Path) -> None:
        """Write the rule file. It is replaced in one step, so a reader never sees half of it."""
        target = Path(os.path.realpath(path))
        draft = target.parent / f".{secrets.token_hex(8)}.tmp"
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_bytes(self.dumps().encode())
                draft.replace(target)
            finally:
                draft.unlink(missing_ok=True)
        except OSError as error:
            raise RuleError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
