"""What rules a form out as a search, whatever else speaks for it. These are rules, and are never fitted."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from olera_scrapy.domain.labels import KEYWORD
from olera_scrapy.forms.evidence import FormEvidence, is_page_wide, is_search_box
from olera_scrapy.forms.words import mentions, says
from olera_scrapy.html.text import short_text

ASKS_NOTHING = "it asks for nothing that could be searched"
# A page's frame may hold a login and a newsletter box. With more, the page is there to sign someone up.
_PERSONAL_IN_A_FRAME = 3


def vetoes(form: FormEvidence) -> Iterator[str]:
    button, has_search_box = form.button, form.search_box is not None
    named_search = mentions("search", form.address) or mentions("search", form.code)
    # In many languages "send" is what any submit button says.
    if button and button.commits and not (says("sends", button.text) and (has_search_box or named_search)):
        yield f"its button says {button.text or button.code!r}"
    if not _search_stands_apart(form):
        yield from _personal_controls(form)
    if form.target.action.lower().startswith("mailto:"):
        yield "it is sent by e-mail"
    if not (form.button_searches and has_search_box):
        yield from _committing_names(form)
    if _is_console(form):
        yield "it runs what is typed as a command"
    if not form.asked:
        yield ASKS_NOTHING
    elif not has_search_box:
        yield from _asks_a_person(form, named_search)


def _search_stands_apart(form: FormEvidence) -> bool:
    """Whether it is a page-wide form whose search button has a box of its own."""
    if not (is_page_wide(form.controls) and form.button_searches):
        return False
    boxes = [item for item in form.asked if item.is_box and (item.concept or is_search_box(item))]
    passwords = sum(control.kind == "password" for control in form.controls)
    personal = sum(box.purpose == "personal" or says("person", box.label) for box in form.boxes)
    registers = any(mentions("signs_up", button.text) for button in form.buttons)
    signs_up = passwords > 1 or (registers and passwords + personal > _PERSONAL_IN_A_FRAME)
    return any(box.concept not in (None, KEYWORD) for box in boxes[1:]) if signs_up else bool(boxes)


def _personal_controls(form: FormEvidence) -> Iterator[str]:
    kinds, searches = {control.kind for control in form.controls}, form.button_searches
    if "password" in kinds:
        yield "it asks for a password"
    if "file" in kinds and not searches:
        yield "it uploads a file"
    for box in form.boxes:
        remark = not searches and mentions("remark", box.label[:60])
        if box.purpose == "personal" or (remark and not is_search_box(box)):
            yield f"it asks for {box.label[:60]!r}"
        elif box.control.kind == "textarea" and not is_search_box(box):
            yield "it has room for a message"


def _committing_names(form: FormEvidence) -> Iterator[str]:
    names = [("address", form.address), ("name", form.code)]
    if form.target.method == "POST" and not form.button_searches:
        # "/search/suggest" is a part of the search pages, but it is no search.
        names.append(("address", urlsplit(f"/_/{form.address}").path.rstrip("/").rpartition("/")[2]))
        orders = (item for item in form.controls if item.kind == "hidden")
        names += [("hidden order", item.value) for item in orders if says("verb_parameter", item.name)]
    for what, text in dict.fromkeys(names):
        if mentions("commits", text) and not mentions("search", text):
            yield f"its {what} is {text.strip()[:60]!r}"


def _is_console(form: FormEvidence) -> bool:
    caption = form.button.text if form.button else ""
    areas = [control.name for control in form.controls if control.kind == "textarea"]
    return bool(areas) and (
        says("executes", caption) or any(mentions("query_languages", text) for text in (caption, *areas))
    )


def _asks_a_person(form: FormEvidence, named_search: bool) -> Iterator[str]:
    """A request for a book has the boxes of a search, and its button may well say "Find it for me"."""
    is_posted_sheet = form.target.method == "POST" and len(form.boxes) > 1
    if form.button_searches:
        texts = [form.heading] if is_posted_sheet else []
    else:
        texts = [form.heading, "" if named_search else short_text(form.element)]
        texts += _page_titles(form) if len(form.boxes) > 1 else ()
    for text in texts:
        if mentions("asks_staff", text) and not (form.button_searches and mentions("search", text)):
            yield f"it says {text[:60]!r}"
            break
    if is_posted_sheet and not form.button_searches:
        if who := next((box for box in form.boxes if not box.concept and says("person", box.label)), None):
            yield f"it asks for {who.label[:60]!r}"
        if sum(box.is_required for box in form.boxes) > 1 and not named_search:
            yield "it requires several boxes to be filled"


def _page_titles(form: FormEvidence) -> list[str]:
    tree = form.element.getroottree()
    titles = (
        "".join(found.itertext()) for tag in ("title", "h1") if (found := tree.find(f".//{tag}")) is not None
    )
    return [" ".join(title.split()) for title in titles if not mentions("search", title)]
