"""The semantic label identifier's first half: the texts that a person would read as a control's label.

Unlike a value's label (`html.labels`), it need have no colon, and may be tied by `for=`, stand inside or follow.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from lxml.html import HtmlElement

from olera_scrapy.domain.text import has_letters, squeeze
from olera_scrapy.forms.ownership import CONTROL_TAGS
from olera_scrapy.html.text import BLOCKS, UNREAD, short_text
from olera_scrapy.page import Page

_REACH = 60
_MAX_LABEL = 120
_SHORT_LABEL = 60


class Labeller:
    def __init__(self, page: Page):
        self._tree = page.tree

    @cached_property
    def _labels(self) -> dict[str | None, HtmlElement]:
        return {label.get("for"): label for label in reversed(list(self._tree.iter("label")))}

    @cached_property
    def _ids(self) -> dict[str | None, HtmlElement]:
        return {element.get("id"): element for element in reversed(self._tree.xpath("//*[@id]"))}

    def texts(self, control: HtmlElement) -> list[str]:
        """What may label a box or select, surest first."""
        stated = [*self._stated(control), control.get("placeholder", ""), control.get("title", "")]
        texts = [squeeze(text) for text in stated]
        # What stands nearby is asked too when the rest is only an example, such as "e.g. Austen".
        if not any(texts[:-2]):
            before, after = _nearby(control), _text_after(control)
            # A sentence above the box is an instruction, if a short label follows.
            texts += [after, before] if len(before) > _SHORT_LABEL else [before, after]
        return [text for text in dict.fromkeys(texts) if text]

    def choice_text(self, control: HtmlElement) -> str:
        """The label of one radio button or check box, which usually follows it."""
        stated = next(filter(None, self._stated(control)), "")
        following = control.getnext()
        after = short_text(following) if following is not None and not _holds_control(following) else ""
        return squeeze(stated or squeeze(control.tail or "") or after or control.get("title", ""))

    def group_text(self, first: HtmlElement) -> str:
        """The label of the radio buttons or check boxes that begin with `first`."""
        fieldset = next(first.iterancestors("fieldset"), None)
        legend = None if fieldset is None else fieldset.find("legend")
        if fieldset is not None and legend is not None and fieldset.find(".//input") is first:
            return short_text(legend)
        return _nearby(first)

    def _stated(self, control: HtmlElement) -> Iterator[str]:
        if control.get("id") and (label := self._labels.get(control.get("id"))) is not None:
            yield short_text(label)
        wrapping = next(control.iterancestors("label"), None)
        if wrapping is not None and next(filter(_is_visible, wrapping.iter(*CONTROL_TAGS)), None) is control:
            yield short_text(wrapping)
        if ids := control.get("aria-labelledby", "").split()[:5]:
            yield " ".join(short_text(self._ids[name]) for name in ids if name in self._ids)
        yield control.get("aria-label", "")


def heading_before(element: HtmlElement) -> str:
    """The heading or legend that `element` stands under, if it is near."""
    for node in islice(backwards(element), 2 * _REACH):
        if not isinstance(node, str):
            if node.tag in ("h1", "h2", "h3", "h4", "legend", "caption"):
                return short_text(node)
            if _is_visible(node):
                break
    return ""


def _nearby(control: HtmlElement) -> str:
    cell = next(control.iterancestors("td", "th"), None)
    if cell is not None:
        if own := _text_before(control, cell):
            return own
        if next(filter(_is_visible, cell.iter(*CONTROL_TAGS)), None) is not control:
            return ""
        for neighbour in (_left_of(cell), _above(cell)):
            if neighbour is not None and not _holds_control(neighbour) and (text := short_text(neighbour)):
                return text[:_MAX_LABEL]
    return _text_before(control, None)


def _left_of(cell: HtmlElement) -> HtmlElement | None:
    """Spacer cells and cells with a lone colon are passed over."""
    cells = islice(cell.itersiblings("td", "th", preceding=True), 3)
    return next((left for left in cells if _holds_control(left) or has_letters(short_text(left))), None)


def _above(cell: HtmlElement) -> HtmlElement | None:
    row = cell.getparent()
    if row is None:
        return None
    upper = next(row.itersiblings("tr", preceding=True), None)
    if upper is None and (body := row.getparent()) is not None:
        head = next(body.itersiblings("thead", preceding=True), None)
        upper = None if head is None else head.find("tr")
    return upper[row.index(cell)] if upper is not None and len(upper) == len(row) <= _REACH else None


def _text_before(control: HtmlElement, within: HtmlElement | None) -> str:
    """The last line of text between the control before and this one."""
    text, line_above = "", False
    for node in islice(backwards(control), _REACH):
        if isinstance(node, str):
            text = node[-4 * _MAX_LABEL :] + text
        elif _is_visible(node):
            # Text on the line of another control is that one's, if this one has its own after it.
            return "" if line_above and _text_after(control) else squeeze(text)[-_MAX_LABEL:]
        elif node is within or (node.tag in BLOCKS and has_letters(text)):
            break
        elif node.tag in BLOCKS:
            line_above = True
        elif node.tag == "img":
            text = f"{node.get('alt', '')} {text}"
    return squeeze(text)[-_MAX_LABEL:]


def _text_after(control: HtmlElement) -> str:
    """The rest of the line, for a control that has a line to itself and stands at its start."""
    previous, parent = control.getprevious(), control.getparent()
    edge = parent if previous is None else previous
    if (
        edge is None
        or edge.tag not in BLOCKS
        or ((edge.text if previous is None else edge.tail) or "").strip()
    ):
        return ""
    text = control.tail or ""
    for sibling in islice(control.itersiblings(), 5):
        if sibling.tag in BLOCKS:
            break
        if _holds_control(sibling):
            return ""
        text += f"{short_text(sibling)}{sibling.tail or ''}"
    return squeeze(text)[:_MAX_LABEL] if has_letters(text) else ""


def backwards(node: HtmlElement) -> Iterator[HtmlElement | str]:
    """Texts and the starts of elements before `node`, nearest first."""
    while True:
        previous = node.getprevious()
        if previous is None:
            parent = node.getparent()
            if parent is None:
                return
            node = parent
        else:
            node = previous
            yield node.tail or ""
            while len(node) and node.tag not in UNREAD and node.tag != "button":
                node = node[-1]
                yield node.tail or ""
        if isinstance(node.tag, str):
            if node.tag not in UNREAD and node.tag != "button":
                yield node.text or ""
            yield node


def _is_visible(element: HtmlElement) -> bool:
    return element.tag in CONTROL_TAGS and element.get("type", "").lower() != "hidden"


def _holds_control(element: HtmlElement) -> bool:
    return isinstance(element.tag, str) and any(map(_is_visible, element.iter(*CONTROL_TAGS)))
