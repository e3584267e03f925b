"""The links and buttons that may turn the page, each with the features by which the fitted model judges it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from urllib.parse import parse_qsl

from lxml.html import HtmlElement

from olera_scrapy.domain.labels import label_words
from olera_scrapy.forms import counters
from olera_scrapy.forms.page_numbers import NUMBERED, after_current, caption
from olera_scrapy.forms.steps import Place, Stepper, place_of
from olera_scrapy.forms.words import mentions, says
from olera_scrapy.html.elements import around, is_inside
from olera_scrapy.html.text import is_hidden, short_text
from olera_scrapy.linear import Features
from olera_scrapy.site import site_of

_MAX_CANDIDATES = 40
_MAX_NUMBERS = 400
_MAX_LINKS = 1000
_ARROWS = frozenset(">›→⟩〉❯▶►▸▹▷⇒➔➜➝⟶＞")
_DOUBLE_ARROWS = frozenset("»≫⟫》")
_BACK_ARROWS = frozenset("<‹«←❮◀◄")
_MAY_COUNT = re.compile(r"(?:pag[a-z]*|seite|start|offset|from|skip|\bp[gn]?)[=/_-]?\d", re.IGNORECASE)

_NEXT, _MORE, _NUMBER, _REL = "says next", "says more", "number after the current", "rel is next"
_BACK = "leads back"
"""No feature: it rules a link out."""


@dataclass(frozen=True)
class Turner:
    element: HtmlElement
    features: Features
    there: Place | None
    """None if a form or a script is needed to get there."""


def turners(stepper: Stepper) -> Iterator[Turner]:
    for element, signs in _candidates(stepper).items():
        url = stepper.url_of(element)
        there = place_of(url) if url else None
        signs |= _setting(element) | _address(stepper.here, there)
        if not _is_ruled_out(element, signs, url, stepper):
            yield Turner(element, dict.fromkeys(sorted({"any link", *signs}), 1.0), there)


def _candidates(stepper: Stepper) -> dict[HtmlElement, set[str]]:
    """What says "next" in some way, leads one page on, or shows the number after the current one."""
    # A blank query is one too, and the place leaves it out.
    parameters = parse_qsl(stepper.page.url.partition("?")[2], keep_blank_values=True)
    asked = any(not says("position", name) for name, _ in parameters) or mentions("search", stepper.here[0])
    # Plug-ins put <link rel="next"> on a home page whether it lists anything or not.
    is_home = stepper.here == ("", ()) and bool(stepper.page.url)
    named: dict[HtmlElement, set[str]] = {}
    numbered = []
    for element in stepper.page.tree.iter("a", "button", "input", "area", *([] if is_home else ["link"])):
        if element.tag == "input" and element.get("type", "").lower() not in ("submit", "image", "button"):
            continue
        text = caption(element)
        signs = _signs(element, text, asked)
        if _BACK in signs:
            continue
        if len(text) <= 16 and (text in ("...", "…") or NUMBERED.fullmatch(text)):
            numbered.append(element)
        elif (
            asked and not signs and len(text) <= 20 and element.tag != "link" and _counts_on(element, stepper)
        ):
            named[element] = signs
        if signs:
            named[element] = signs
    # Every record may have its "More", and these must not crowd the pager out.
    found = dict(sorted(named.items(), key=lambda item: item[1] <= {_MORE})[:_MAX_CANDIDATES])
    for element in islice(after_current(numbered[-_MAX_NUMBERS:], stepper), _MAX_CANDIDATES):
        found.setdefault(element, set()).add(_NUMBER)
    return found


def _signs(element: HtmlElement, text: str, asked: bool) -> set[str]:
    said = _said(text, asked) if len(text) <= 40 else None
    signs = {said} if said else set()
    if "next" in element.get("rel", "").lower().split():
        signs.add(_REL)
    elif element.tag == "link" or len(text) > 20 or said == _BACK:
        return signs
    elif (said or not text[:1].isalnum() or element.get("class")) and (coded := _coded(element, text)):
        signs.add(coded)
    return signs


def _counts_on(element: HtmlElement, stepper: Stepper) -> bool:
    """Whether a pager's link leads one page on. Outside a pager, any record's link may seem to."""
    may = _MAY_COUNT.search(element.get("href", "")[-300:]) and mentions("pager", around(element, 5))
    url = stepper.url_of(element) if may else None
    there = place_of(url) if url else None
    return bool(there and counters.turned(stepper.here, there) and counters.is_successor(stepper.here, there))


@lru_cache(4096)
def _said(text: str, asked: bool) -> str | None:
    """`asked` is whether the page answers a query."""
    marks, words = set(text), label_words(text)
    counted = len(words) == 2 and any(map(str.isdigit, text)) and says("next", words[0])
    if counted or says("next", text) or mentions("load_more", text) or (asked and says("older", text)):
        return _NEXT
    if marks & _BACK_ARROWS or mentions("not_next", text) or says("older", text):
        return _BACK
    if says("more", text):
        return _MORE
    marks -= {" ", "[", "]", "-", "(", ")"}
    if marks and marks <= _ARROWS | _DOUBLE_ARROWS:
        return "arrow" if marks <= _ARROWS and sum(map(text.count, marks)) == 1 else "double arrow"
    return None


def _coded(element: HtmlElement, text: str) -> str | None:
    parts = list(islice(element.iter("*"), 4))
    titles = [part.get(name, "") for part in parts for name in ("aria-label", "title")]
    code = [part.get(name, "").rpartition("$")[2] for part in parts for name in ("class", "id", "name")]
    code += [part.get("src", "").rpartition("/")[2] for part in parts]
    parent = element.getparent()
    if parent is not None and len(parent) == 1:
        code.append(parent.get("class", ""))
    joined = " ".join(filter(None, code))
    if any(says("next", title) for title in titles):
        return _NEXT
    if mentions("next_code", joined) and not mentions("not_next", joined.replace("last", "")):
        return "code says next"
    if not any(map(str.isalnum, text)):
        if mentions("not_next", f"{' '.join(titles)} {joined}") or "double" in joined:
            return _BACK
        return "arrow" if "right" in joined else None
    return None


def _setting(element: HtmlElement) -> set[str]:
    holds = {
        "in a pager": mentions("pager", around(element, 5)),
        "in a side box": _is_aside(element),
        "hidden": element.tag != "link" and is_hidden(element),
    }
    return {name for name in holds if holds[name]}


def _is_aside(element: HtmlElement) -> bool:
    for holder in islice(element.iterancestors(), 6):
        if holder.tag in ("main", "body"):
            break
        # Whole names only: "with-sidebar" is the part that is not the sidebar.
        names = f"{holder.get('class', '')} {holder.get('id', '')} {holder.get('role', '')}".split()
        if holder.tag == "aside" or any(says("side_box", name) for name in names):
            return True
    return False


def _address(here: Place, there: Place | None) -> set[str]:
    if there is None:
        return {"no address"}
    turned, leaves = counters.turned(here, there), counters.leaves_the_count(here, there)
    holds = {
        "one page on": counters.is_successor(here, there),
        "same list": there[0] == here[0] or counters.position(there) is not None,
        "skips pages": counters.skips_pages(here, there),
        "leaves the count": leaves,
        "counter with a name of its own": turned is not None and not counters.is_plain_counter(turned),
        "another order or size": counters.rearranges(here, there),
    }
    return {name for name in holds if holds[name]}


def _is_ruled_out(element: HtmlElement, signs: set[str], url: str | None, stepper: Stepper) -> bool:
    if {"in a side box", "counter with a name of its own"} <= signs:
        return True
    if _NUMBER in signs:
        return False
    if _is_disabled(element, around(element, 2)):
        return True
    follows = "one page on" in signs
    if not follows and mentions("not_a_page", f"{around(element, 3)} {element.get('title', '')}"):
        return True
    if url is None or follows or "in a pager" in signs:
        return False
    if site_of(url) != site_of(stepper.page.base_url):
        return True
    is_stressed = len(signs & {_NEXT, _REL, "code says next"}) > 1 or set(caption(element)) & (
        _ARROWS | _DOUBLE_ARROWS
    )
    return "same list" not in signs and not is_stressed and _is_one_of_many(element)


def _is_disabled(element: HtmlElement, near: str) -> bool:
    stated = element.get("disabled") is not None or element.get("aria-disabled") == "true"
    # Utility classes such as "disabled:opacity-50" only say how it would look.
    return stated or mentions("disabled", " ".join(word for word in near.split() if ":" not in word))


def _is_one_of_many(link: HtmlElement) -> bool:
    """Whether it is built like the links of records, as the link of a novel called "Next" is."""

    def build(element: HtmlElement) -> list[tuple[object, str | None]]:
        return [(item.tag, item.get("class")) for item in (element, *islice(element.iterancestors(), 2))]

    if link.tag != "a" or is_inside(link, "h1", "h2", "h3", "h4"):
        return link.tag == "a"
    own = build(link)
    others = (
        short_text(other) for other in islice(link.getroottree().iter("a"), _MAX_LINKS) if build(other) == own
    )
    titles = (text for text in others if not _said(text[:40], False) and not NUMBERED.fullmatch(text))
    return len(list(islice(titles, 2))) == 2
