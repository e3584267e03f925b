"""Telling a label from a value by how it is written and where it stands, whatever its words mean."""

import re
from collections.abc import Iterator

from olera_scrapy.html.text import is_unseen, walk
from olera_scrapy.page import Page

COLONS = (":", "：")
LABEL_TAGS = frozenset({"th", "dt", "label"})
"""The elements whose text is a label even without a colon."""
LONGEST_LABEL = 40
LABEL = rf"[^\d:：][^:：]{{0,{LONGEST_LABEL - 2}}}[:：]"
"""The pattern of a label with its colon."""
LABEL_COLON = re.compile(r":(?!//|\d\d\b)|：")
"""A colon that can end a label, as that of a URL or of a time cannot."""

_LABEL = re.compile(LABEL)
# No digits, but for those of "ISBN-13".
_LAST_LABEL = re.compile(r"(?<!\w)[^\W\d](?:[^\d:：|;,~]|(?<=[^\W\d][ -])1[03]|(?<=[^\W\d])1[03])*+[:：]$")


def is_label(text: str) -> bool:
    """Whether all of it is a label with its colon."""
    return _LABEL.fullmatch(text) is not None


def split_label(text: str) -> tuple[str, str]:
    """The label and the value of "Author: Jane Austen". Either is "" if the text has none."""
    colon = LABEL_COLON.search(text)
    if colon and is_label(text[: colon.end()]):
        return text[: colon.start()].strip(), text[colon.end() :].strip()
    return "", text


def label_at_end(text: str) -> str:
    """The "Publisher:" of "2015 | Publisher:", or ""."""
    found = _LAST_LABEL.search(text[-LONGEST_LABEL:]) if text.endswith(COLONS) else None
    return found[0] if found else ""


def label_key(text: str) -> str:
    """The same for "Author:", "AUTHORS" and "Author(s) :"."""
    return text.lower().replace("(s)", "").strip(" :：.").removesuffix("s") or text


def labelled_values(page: Page) -> Iterator[tuple[str, str]]:
    """Pairs such as "Author: Jane Austen", in one text or in two, outside forms."""
    waiting = ""
    for event, element, piece in walk(page.tree, lambda element: element.tag == "form" or is_unseen(element)):
        if not (text := " ".join(piece.split())):
            continue
        if waiting and not text.endswith(COLONS):
            yield waiting, text
        label, value = split_label(text)
        if label and value and not value.endswith(COLONS):
            yield label, value
        heads_cell = event == "start" and element.tag in LABEL_TAGS and len(text) <= LONGEST_LABEL
        if not label and heads_cell and getattr(element.getnext(), "tag", "") in ("td", "dd"):
            label, value = text, ""
        waiting = "" if value else label


BOX_LEVELS = 5
"""How far above its heading a box of facts may be."""


def heads_facts(tag: str, attributes: str) -> bool:
    """Whether an element is a wiki's box of facts, or a table's caption: there a record has its own name."""
    return tag == "caption" or "infobox" in attributes.lower()
