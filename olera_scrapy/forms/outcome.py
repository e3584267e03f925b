"""Telling a page of results from an empty one, an error and a block page."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from lxml.html import HtmlElement

from olera_scrapy.domain import Domain, load_domain
from olera_scrapy.domain.text import fold, squeeze
from olera_scrapy.forms.totals import HITS, RANGE, find_total
from olera_scrapy.forms.words import mentions, pattern, says, spaced, without_echo
from olera_scrapy.html.elements import around, is_inside, is_repeated
from olera_scrapy.html.text import BLOCKS, block_of, is_unseen, short_texts, title_of, walk
from olera_scrapy.page import Page

Outcome = Literal["results", "no-results", "error"]

_FRAME = frozenset({"nav", "footer", "button", "label"})
_MAX_LINES = 3000
_MESSAGE = 160
_SENTENCE = re.compile(r"[^.!?。！？]+[.!?。！？]?")
_WIDGET = re.compile(r"captcha|cf-turnstile|cf[-_]chl|_incapsula_", re.IGNORECASE)


@dataclass(frozen=True)
class _Line:
    text: str
    """Without the text of its links: a record's title may say anything."""
    block: HtmlElement
    linked: int


def page_outcome(page: Page, domain: Domain | None = None) -> Outcome:
    """A query that the site refuses, such as a blank one, is an "error"."""
    if page.status >= 400 and page.status != 404:
        return "error"
    total = find_total(page, domain)
    if page.status != 404 and total and total.count and total.sureness == RANGE:
        return "results"
    counted = page.status != 404 and total and total.count and total.sureness == HITS
    count_line = block_of(total.element) if total and counted else None
    nouns = set(map(fold, (domain or load_domain()).nouns))
    lines = []
    for line in islice(_lines(page), _MAX_LINES):
        # What a page says after it has counted its results is about something else.
        if line.block is count_line:
            return "results"
        if _says_nothing_found(line, nouns):
            return "no-results"
        lines.append(line)
    if page.status == 404 or is_blocked(page):
        return "error"
    if total and (total.count or total.sureness >= HITS):
        return "results" if total.count else "no-results"
    listed = sum(len(line.text) + line.linked >= 25 and is_repeated(line.block) for line in lines[:400])
    if _reports_failure(page, lines, listed >= 10):
        return "error"
    if total and listed < 10:
        return "no-results"
    return "results" if listed >= 2 or _has_content(lines) else "no-results"


def statements(page: Page, domain: Domain, asked: Collection[str]) -> set[str]:
    """What a page says in so many words: "nothing found", a "refusal" of the query, a "failure" of the site."""
    lines, nouns = list(islice(_lines(page), _MAX_LINES)), set(map(fold, domain.nouns))
    messages = [title_of(page)] + [
        line.text
        for line in lines
        if len(line.text) <= 3 * _MESSAGE and _complains(line.text) and not _is_in_record(line)
        if not mentions("other_place", around(line.block, 4))
    ]
    # A query for "timeout" is repeated in the answer.
    kinds = [kind for kind in ("failure", "refusal") if not any(mentions(kind, value) for value in asked)]
    said = {kind for kind in kinds if any(mentions(kind, message) for message in messages)}
    total = find_total(page, domain)
    if (total and not total.count) or any(_says_nothing_found(line, nouns) for line in lines):
        said.add("nothing found")
    return said


def _complains(text: str) -> bool:
    return mentions("failure", text) or mentions("refusal", text)


def is_blocked(page: Page) -> bool:
    """Whether it is a CAPTCHA or a refusal to serve robots, in place of the page that was asked for."""
    if next(islice(page.tree.iter("a"), 40, None), None) is not None:
        return False
    if len("".join(short_texts(page)).split()) > 500:
        return False
    lines = list(islice(_lines(page), 41))
    size = sum(len(line.text) + line.linked for line in lines)
    if len(lines) > 40 or size > 2500 or any(map(_says_nothing_found, lines)):
        return False
    # A login or contact form may have a CAPTCHA of its own.
    boxes = page.tree.xpath("//input[not(@type) or @type='text' or @type='email' or @type='password']")
    if any(box.get("type") in ("email", "password") for box in boxes) and page.status < 400:
        return False
    title = title_of(page)
    if any(mentions("challenge", line.text) and not is_repeated(line.block) for line in lines):
        return find_total(page) is None
    headings = [title, *(line.text for line in lines if line.block.tag in ("h1", "h2"))]
    if mentions("challenge", title) or any(mentions("denied", text) for text in headings):
        return (page.status >= 400 or size < 200) and find_total(page) is None
    marked = page.tree.xpath("//div/@class | //div/@id | //img/@src | //iframe/@src | //input/@name")
    return size < 300 and len(boxes) <= 1 and any(map(_WIDGET.search, marked)) and find_total(page) is None


def _lines(page: Page) -> Iterator[_Line]:
    """The visible text, cut at the edges of blocks."""
    pieces: list[str] = []
    blocks, linked, links = [page.tree], 0, 0
    for event, element, piece in walk(page.tree, lambda element: element.tag in _FRAME or is_unseen(element)):
        if element.tag in BLOCKS:
            if (text := squeeze("".join(pieces))) or linked:
                yield _Line(text, blocks[-1], linked)
            pieces, linked = [], 0
            blocks.append(element) if event == "start" else blocks.pop()
        if element.tag == "a":
            links += 1 if event == "start" else -1
        if links:
            linked += len(piece.strip())
        else:
            pieces.append(piece)


def _says_nothing_found(line: _Line, nouns: Collection[str] = ()) -> bool:
    # Of a paragraph, which is mostly small print, only the opening can be the message.
    sentences = _SENTENCE.findall(line.text[:400])[: 1 if len(line.text) > _MESSAGE else None]
    for sentence in (sentence for sentence in sentences if len(sentence) <= _MESSAGE):
        words = spaced(sentence)
        negation = pattern("none").search(words)
        negated = words[negation.end() :].split() if negation else []
        no_things = 0 < len(negated) <= 2 and negated[0] in nouns
        if no_things or mentions("nothing_found", sentence) or mentions("matches", " ".join(negated[:4])):
            message = without_echo(sentence)
            other = mentions("other_matter", message) or mentions("other_place", around(line.block, 3))
            if not other and not sentence.endswith(("?", "？")) and not _complains(message):
                return not _is_in_record(line)
    return False


def _is_in_record(line: _Line) -> bool:
    """Layout tables repeat their rows too, but do not show the same classes of things in each."""
    holders = (line.block, *islice(line.block.iterancestors(), 2))
    return any(item.tag in ("li", "article") for item in holders) and is_repeated(line.block)


def _reports_failure(page: Page, lines: list[_Line], has_list: bool) -> bool:
    title = title_of(page)
    if any(says("error", part) for part in re.split(r"[|:–—]| - ", title[:200])) and not has_list:
        return True
    for line in lines:
        long = len(line.text) > (_MESSAGE if len(lines) > 30 else 3 * _MESSAGE)
        if (long and line.block.tag not in ("pre", "body", "html")) or mentions(
            "other_place", around(line.block, 4)
        ):
            continue
        prominent = line.block.tag in ("h1", "h2", "h3") or mentions("alert", around(line.block, 2))
        if (prominent or not has_list) and not _is_in_record(line):
            if _complains(line.text) or says("error", line.text):
                return True
            if line.text and not has_list and mentions("error", around(line.block, 2)):
                return True
    return _complains(title) and not has_list


def _has_content(lines: list[_Line]) -> bool:
    """A search with one hit often leads straight to that record's page."""
    own = (line for line in lines if not is_inside(line.block, "header", "thead"))
    return sum(len(line.text) + line.linked for line in own) >= 80
