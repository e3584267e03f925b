"""What the markup around an element tells of it."""

from itertools import chain, islice

from lxml.html import HtmlElement


def around(element: HtmlElement, levels: int) -> str:
    """The classes, ids and ARIA labels of an element and its nearest ancestors."""
    elements = islice(chain((element,), element.iterancestors()), levels)
    named = (item for item in elements if item.tag not in ("body", "html"))
    return " ".join(
        filter(None, (item.get(name) for item in named for name in ("class", "id", "aria-label")))
    )


def is_inside(element: HtmlElement, *tags: str) -> bool:
    return next(element.iterancestors(*tags), None) is not None


def is_repeated(element: HtmlElement) -> bool:
    """Whether it is part of one of several records or filters that are built alike."""

    def build(item: HtmlElement) -> tuple[object, ...]:
        return item.tag, item.get("class"), item[0].tag if len(item) else None, len(item) // 3

    for item in (element, *islice(element.iterancestors(), 2)):
        parent = item.getparent()
        listable = item.tag in ("li", "tr", "article", "dd") or (item.tag == "div" and item.get("class"))
        if parent is not None and listable:
            own = build(item)
            alike = (other for other in islice(parent, 200) if build(other) == own)
            if len(list(islice(alike, 3))) == 3:
                return True
    return False
