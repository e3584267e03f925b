"""The way to the next page of a result list."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from lxml.html import HtmlElement

from olera_scrapy.domain.labels import label_words
from olera_scrapy.domain.text import has_letters
from olera_scrapy.forms.labelling import backwards
from olera_scrapy.forms.steps import Place, Stepper, place_of
from olera_scrapy.forms.submission import Submission
from olera_scrapy.forms.words import mentions, says
from olera_scrapy.html.elements import around, is_inside
from olera_scrapy.html.text import is_hidden, short_text
from olera_scrapy.page import Page
from olera_scrapy.site import site_of

ENOUGH = 2.5
_MAX_CANDIDATES = 40
_MAX_NUMBERS = 400
_MAX_LINKS = 1000
_ARROWS = frozenset(">›→⟩〉❯▶►▸▹▷⇒➔➜➝⟶＞")
_DOUBLE_ARROWS = frozenset("»≫⟫》")
_BACK_ARROWS = frozenset("<‹«←❮◀◄")
_NUMBERED = re.compile(r"\W{0,3}(?:[^\W\d]{1,7} ?)?(\d{1,6})(?: ?[-–] ?(\d{1,6}))?[\W页頁]{0,3}")
_DIGITS = re.compile(r"(\d{1,9})")
_PAGE_STEP = re.compile(r"[/_-](?:(?:page|pg|seite|pagina)[/_:=-]?|p)(\d{1,6})\b")
_GRID_PAGE = re.compile(r"Page(?:\$|%24)(\d{1,6})")


def find_next_page(page: Page) -> Submission | None:
    """The request for the page after this one, or None on the last page or if only a script knows it."""
    stepper = Stepper(page)
    asked = any(not says("position", name) for name, _ in stepper.here[1]) or mentions(
        "search", stepper.here[0]
    )
    named, numbered = _candidates(page, asked, is_home=stepper.here == ("", ()) and bool(page.url))
    scored = [(_score(element, weight, stepper), element) for weight, element in named[:_MAX_CANDIDATES]]
    scored.sort(key=lambda item: -item[0])
    sure = [element for score, element in scored if score >= ENOUGH + 2]
    likely = [element for score, element in scored if ENOUGH <= score < ENOUGH + 2]
    # An arrow may mean "ten pages on" or "the last page", so the number after the current one goes first.
    for elements in (sure, _after_current(numbered, stepper), likely):
        for element in elements:
            step = stepper.press(element)
            if step and (step.method == "POST" or _moves_on(stepper.here, place_of(step.url))):
                return step
    return None


def _candidates(
    page: Page, asked: bool, is_home: bool
) -> tuple[list[tuple[float, HtmlElement]], list[HtmlElement]]:
    """What says "next" in some way, with the weight of that; and what shows a number."""
    named, numbered = [], []
    for element in page.tree.iter("a", "button", "input", "link", "area"):
        if element.tag == "input" and element.get("type", "").lower() not in ("submit", "image", "button"):
            continue
        text = _caption(element)
        weight = _text_weight(text) if len(text) <= 40 else 0
        if asked and len(text) <= 40 and says("older", text):
            weight = 3
        # Plug-ins put <link rel="next"> on a home page whether it lists anything or not.
        if weight < 0 or (is_home and element.tag == "link"):
            continue
        if "next" in element.get("rel", "").lower().split():
            weight += 2.5
        elif element.tag == "link":
            continue
        elif len(text) <= 20 and (weight or not text[:1].isalnum() or element.get("class")):
            weight += _code_weight(element, text)
        if weight > 0:
            named.append((weight, element))
        if len(text) <= 16 and (text in ("...", "…") or _NUMBERED.fullmatch(text)):
            numbered.append(element)
    return sorted(named, key=lambda item: -item[0]), numbered[-_MAX_NUMBERS:]


def _caption(element: HtmlElement) -> str:
    if element.tag == "input":
        return element.get("alt") or element.get("value") or ""
    return short_text(element)


@lru_cache(4096)
def _text_weight(text: str) -> float:
    """Below zero for a text that rules a link out, whatever its attributes claim."""
    marks = set(text)
    words = label_words(text)
    counted = len(words) == 2 and any(map(str.isdigit, text)) and says("next", words[0])
    if counted or says("next", text):
        return 3.5 if marks & (_ARROWS | _DOUBLE_ARROWS) else 3
    if mentions("load_more", text):
        return 3
    if marks & _BACK_ARROWS or mentions("not_next", text):
        return -1
    if says("more", text):
        return 0.5
    marks -= {" ", "[", "]", "-", "(", ")"}
    if marks and marks <= _ARROWS | _DOUBLE_ARROWS:
        return 1.5 if marks <= _ARROWS and sum(map(text.count, marks)) == 1 else 1
    return 0


def _code_weight(element: HtmlElement, text: str) -> float:
    parts = list(islice(element.iter("*"), 4))
    titles = [part.get(name, "") for part in parts for name in ("aria-label", "title")]
    code = [part.get(name, "").rpartition("$")[2] for part in parts for name in ("class", "id", "name")]
    code += [part.get("src", "").rpartition("/")[2] for part in parts]
    parent = element.getparent()
    if parent is not None and len(parent) == 1:
        code.append(parent.get("class", ""))
    joined = " ".join(filter(None, code))
    if any(says("next", title) for title in titles):
        return 3
    if mentions("next_code", joined) and not mentions("not_next", joined.replace("last", "")):
        return 2
    if not any(map(str.isalnum, text)):
        if mentions("not_next", f"{' '.join(titles)} {joined}") or "double" in joined:
            return -2
        return 1 if "right" in joined else 0
    return 0


def _score(element: HtmlElement, weight: float, stepper: Stepper) -> float:
    near, wide = around(element, 2), around(element, 5)
    if _is_disabled(element, near):
        return 0
    in_pager = mentions("pager", wide)
    url = stepper.url_of(element)
    there = place_of(url) if url else None
    follows = there is not None and _is_successor(stepper.here, there)
    if not follows and mentions("not_a_page", f"{around(element, 3)} {element.get('title', '')}"):
        return 0
    if there is None:
        return weight + in_pager + 0.5
    paged = there[0] == stepper.here[0] or _position(there) is not None
    if not (in_pager or follows) and site_of(url or "") != site_of(stepper.page.base_url):
        return 0
    if not (in_pager or paged or follows) and weight <= 3 and _is_one_of_many(element):
        return 0
    return weight + in_pager + 2 * follows + 0.5 * paged - is_hidden(element)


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
    titles = (text for text in others if not _text_weight(text[:40]) and not _NUMBERED.fullmatch(text))
    return len(list(islice(titles, 2))) == 2


def _position(place: Place) -> int | None:
    """The page number or offset in a URL."""
    path, parameters = place
    for name, value in parameters:
        if value.isdecimal() and len(value) < 10 and says("position", name) and not is_size_name(name):
            return int(value)
    found = _PAGE_STEP.search(path[-200:].lower())
    return int(found[1]) if found else None


def is_size_name(name: str) -> bool:
    return mentions("page_size", name) and not says("page_number", name) and not mentions("from", name)


def _is_successor(here: Place, there: Place) -> bool:
    """Whether the URLs differ just as those of one page and the next do."""
    before, after = _position(here), _position(there)
    if after is not None and (
        before is not None or there[0].startswith(here[0].rpartition(".")[0] or here[0])
    ):
        step = after - (1 if before is None else before)
        offset = step >= 4 and (step % 5 in (0, 4) or step % 4 in (0, 3))
        return step == 1 or (before is None and after == 1) or (offset and _by_offset(there))
    old, new = (_DIGITS.split(ascii(place)) for place in (here, there))
    changed = [(a, b) for a, b in zip(old, new, strict=False) if a != b]
    if len(old) != len(new) or len(changed) != 1 or not all(map(str.isdecimal, changed[0])):
        return False
    return int(changed[0][1]) == int(changed[0][0]) + 1 < 1000


def _by_offset(place: Place) -> bool:
    return any(says("position", name) and not says("page_number", name) for name, _ in place[1])


def _moves_on(here: Place, there: Place) -> bool:
    """A last page may link to itself or round to the first."""
    before, after = _position(here), _position(there)
    if before is not None and after is not None and after <= before:
        cursors = [[item for item in place[1] if not item[1].isdecimal()] for place in (here, there)]
        counted = any(says("page_number", name) for name, _ in there[1]) or not there[1] or after <= 1
        return here != there and (
            not counted or (after == before and cursors[0] != cursors[1] and not _sorts(there))
        )
    return here != there and not (before is not None and there[0] == here[0] and set(there[1]) < set(here[1]))


def _sorts(place: Place) -> bool:
    return any(mentions("sort", name) for name, _ in place[1])


def _after_current(numbered: list[HtmlElement], stepper: Stepper) -> Iterator[HtmlElement]:
    """The links whose number comes right after that of the current page, in the text as in counting."""
    for element in numbered:
        number = _NUMBERED.fullmatch(_caption(element)) or _GRID_PAGE.search(element.get("href", ""))
        if number is None or int(number[1]) < 2:
            continue
        before = _number_before(element)
        if before is None or before[0] != int(number[1]) - 1 or not _is_current(before[1], stepper):
            continue
        wide, url = around(element, 6), stepper.url_of(element)
        there = place_of(url) if url else None
        paged = there is None or there[0] == stepper.here[0] or _position(there) is not None
        if mentions("pager", wide) or (paged and not mentions("not_a_page", wide)):
            yield element


def _number_before(element: HtmlElement) -> tuple[int, HtmlElement | None] | None:
    """The number that is shown just before `element`, and the element that shows it."""
    nodes = islice(backwards(element), 24)
    for node in nodes:
        if not isinstance(node, str):
            if node.tag == "tr":
                return None
            shown = _caption(node) if node.tag in ("input", "button") else ""
            if shown.isdecimal() and len(shown) < 7 and node.get("type") != "hidden":
                return int(shown), node
        elif numbers := _DIGITS.findall(node[-40:]):
            if node.rstrip().rstrip(" |,.·-])页頁\xa0")[-1:].isdecimal():
                holder = next(nodes, None)
                own = holder is not None and not isinstance(holder, str) and holder.text == node
                return int(numbers[-1]), holder if own and not isinstance(holder, str) else None
            return None
        elif has_letters(node) and not mentions("current", node) and not says("page_number", node):
            return None
    return None


def _is_current(shown: HtmlElement | None, stepper: Stepper) -> bool:
    if shown is None:
        return True
    link = next(
        (item for item in (shown, *islice(shown.iterancestors(), 2)) if item.tag in ("a", "button")), shown
    )
    pressable = (
        link.get("href") or link.get("onclick") or link.tag == "button" or link.get("type") == "submit"
    )
    if not pressable or link.get("disabled") is not None or link.get("aria-current", "false") != "false":
        return True
    parent = link.getparent()
    marks = f"{around(shown, 1)} {around(link, 2 if parent is not None and len(parent) == 1 else 1)}"
    if any(mentions(state, marks.replace("inactive", "")) for state in ("current", "disabled")):
        return True
    url = stepper.url_of(link)
    if url is None:
        return link.get("href") == "#" and not link.get("onclick") and not link.get("data-page")
    there = place_of(url)
    first = _caption(link) == "1" and _position(stepper.here) is None and there[0] == stepper.here[0]
    return there == stepper.here or (first and _position(there) is not None)
