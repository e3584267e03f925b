"""Labelled pages, and copies of them that give less away."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from olera_scrapy.errors import InputError
from olera_scrapy.page import Page

_TEXT = re.compile(r"(?<=>)[^<]+")
_LETTER = re.compile(r"&#?\w+;|[^\W\d_]")


@dataclass(frozen=True)
class Labelled:
    site: str
    page: Page
    truth: dict[str, Any]


def labelled_pages(folder: Path, *labels: str) -> Iterator[Labelled]:
    """Each line of `truth.jsonl` has the `page` file, its `url` and `encoding`, and the labels."""
    path = folder / "truth.jsonl"
    if not path.is_file():
        raise InputError(f"There is no {path}. Give a folder that is laid out as docs/forms.md says.")
    for number, line in enumerate(path.read_text("utf-8").splitlines(), 1):
        try:
            row = json.loads(line)
            page = Page((folder / row["page"]).read_bytes().decode(row["encoding"], "replace"), row["url"])
        except (ValueError, LookupError, TypeError, OSError) as error:
            raise InputError(f"Line {number} of {path} cannot be used ({error!r}). Correct it.") from None
        if missing := [label for label in labels if label not in row]:
            raise InputError(f"Line {number} of {path} lacks {missing[0]!r}. Add it.")
        yield Labelled(_owner(row["url"]), page, row)


def _owner(url: str) -> str:
    """Subdomains share their templates, and so do the catalogues of one make, saved as MAKE-PLACE.invalid."""
    *names, last = (urlsplit(url).hostname or "").split(".")
    if last == "invalid":
        return names[0].partition("-")[0]
    return next((name for name in reversed(names) if len(name) > 3), ".".join(names))


def _scrambled(text: str) -> str:
    def swap(found: re.Match[str]) -> str:
        return found[0] if len(found[0]) > 1 else "bcdfghjlmnrvwxz"[ord(found[0].lower()[0]) % 15]

    return _LETTER.sub(swap, text)


def _scrambled_attributes(html: str, names: str) -> str:
    attribute = re.compile(rf"""(\s(?:{names})\s*=\s*)(?!["']?__)("[^"]*"|'[^']*'|[^\s>]+)""", re.IGNORECASE)
    return attribute.sub(lambda found: found[1] + _scrambled(found[2]), html)


def in_unknown_language(page: Page) -> Page:
    """What a person reads is gibberish. Names, classes and addresses stay."""
    html = _TEXT.sub(lambda found: _scrambled(found[0]), page.html)
    return Page(_scrambled_attributes(html, "placeholder|title|alt|aria-label|value"), page.url)


def with_unknown_code(page: Page) -> Page:
    """The reverse. Links still lead where they did."""
    return Page(_scrambled_attributes(page.html, "name|id|for|class|action|src|rel|role"), page.url)


AS_SAVED = "as saved"
GUISES: dict[str, Callable[[Page], Page]] = {
    AS_SAVED: lambda page: page,
    "unknown language": in_unknown_language,
    "unknown code": with_unknown_code,
    "both unknown": lambda page: with_unknown_code(in_unknown_language(page)),
}
