"""The control that turns the page, where only a script knows what it does."""

from lxml.html import HtmlElement

from olera_scrapy.crawler.browser.view import MARK, View, source_of
from olera_scrapy.forms import find_next_page, is_harmful_link
from olera_scrapy.forms.buttons import button_text
from olera_scrapy.forms.steps import Stepper
from olera_scrapy.forms.words import mentions, says
from olera_scrapy.html.elements import around, is_inside, is_repeated
from olera_scrapy.html.text import is_shown
from olera_scrapy.page import Page

_A_LIST = 400
_LETTERS = str.maketrans("0123456789", "abcdefghij")
_PERSONAL = ".//textarea | .//input[@type='password' or @type='email' or @type='tel']"


def next_control(view: View) -> str | None:
    """Its mark. Each scripted control is dressed as a link, so that the usual search for the next page applies."""
    tree, stepper = view.tree(), Stepper(view.page)
    here = view.url.partition("#")[0]
    marks: dict[str, str] = {}
    more = []
    for number, element in enumerate(pressables(tree)):
        url, caption = stepper.url_of(element), button_text(element)
        if url is None or url.partition("#")[0] == here:
            if not _may_turn_the_page(element, caption):
                continue
            # Digits would be taken for a page number.
            url = f"{here}{'&' if '?' in here else '?'}control={str(number).translate(_LETTERS)}"
            more += [element] if says("more", caption) and _is_free(element) else []
            element.text = caption if element.tag == "input" else element.text
            element.tag = "a"
            element.set("href", url)
        marks[stepper.follow(url).url] = element.get(MARK, "")
    step = find_next_page(Page(source_of(tree), here))
    if step and step.url in marks:
        return marks[step.url]
    # A bare "More" is a link's worst sign, but a lone button that says so loads more.
    return more[0].get(MARK) if len(more) == 1 else None


def pages_by_script(page: Page) -> bool:
    """Whether a page that was fetched without a browser has such a control."""
    tree = Page(page.html, page.url).tree
    for element in tree.xpath("//a | //button | //input | //*[@onclick or @role='button']"):
        if is_shown(element):
            element.set(MARK, "control")
    return next_control(View(0, page.url, source_of(tree))) is not None


def pressables(tree: HtmlElement) -> list[HtmlElement]:
    """Of nested ones the link or button, or else the innermost."""
    found = []
    for element in tree.iterfind(f".//*[@{MARK}]"):
        if element.tag in ("input", "select", "textarea"):
            wanted = element.get("type", "").lower() in ("submit", "button", "image")
        else:
            inside = is_inside(element, "a", "button")
            wanted = not inside and (element.tag in ("a", "button") or element.find(f".//*[@{MARK}]") is None)
        if wanted:
            found.append(element)
    return found


def _may_turn_the_page(element: HtmlElement, caption: str) -> bool:
    """Not a record called "Next", nor the next step of a sign-up or a dialog."""
    if is_inside(element, "h1", "h2", "h3", "h4") or is_harmful_link("", caption):
        return False
    for level, holder in enumerate(element.iterancestors()):
        is_dialog = holder.tag == "dialog" or holder.get("role") in ("dialog", "alertdialog")
        if (is_dialog or (level < 2 and holder.xpath(_PERSONAL))) and not _holds_a_list(holder):
            return False
    form = next(element.iterancestors("form"), None)
    if form is None or form.find(".//input[@name='__VIEWSTATE']") is not None:
        return True
    action = form.get("action", "")
    return not form.xpath(_PERSONAL) and (mentions("search", action) or not mentions("commits", action))


def _is_free(element: HtmlElement) -> bool:
    """Whether it can be pressed, and belongs to no record, menu or filter."""
    parent = element.getparent()
    return not (
        element.get("disabled") is not None
        or element.get("aria-expanded") is not None
        or is_inside(element, "nav", "header", "aside", "footer", "li", "article")
        or (parent is not None and len(parent) > 1 and is_repeated(parent) and not _holds_a_list(parent))
        or mentions("not_a_page", around(element, 3))
    )


def _holds_a_list(element: HtmlElement) -> bool:
    return len(element.text_content()) > _A_LIST
