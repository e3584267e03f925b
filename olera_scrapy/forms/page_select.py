"""A drop-down of page numbers as a pager."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from lxml.html import HtmlElement

from olera_scrapy.forms.buttons import read_buttons
from olera_scrapy.forms.controls import MAX_CONTROLS, Control, Option, read_controls
from olera_scrapy.forms.labelling import Labeller
from olera_scrapy.forms.links import is_harmful_link
from olera_scrapy.forms.postback import change_fields
from olera_scrapy.forms.questions import counts_pages
from olera_scrapy.forms.steps import Stepper
from olera_scrapy.forms.submission import Submission
from olera_scrapy.page import join_url

_MAX_SELECTS = 50
_APPENDS = re.compile(
    r"""location(?:\.href)?\s{0,9}=\s{0,9}["']([^"']{1,500})["']"""
    r"""\s{0,9}\+\s{0,9}this\.[\w.\[\]]{0,60}value[\s;]{0,9}$"""
)


def chosen_pages(stepper: Stepper) -> Iterator[tuple[HtmlElement, Submission]]:
    """Each such drop-down, and the request for the choice after its current one."""
    labeller = Labeller(stepper.page)
    for element in islice(stepper.page.tree.iter("select"), _MAX_SELECTS):
        (control,) = read_controls([element])
        if control.disabled or not counts_pages(control, labeller.texts(element)):
            continue
        option = _after_current(control, element, stepper)
        if option and (step := _choose(element, control, option, stepper)):
            yield element, step


def _after_current(control: Control, element: HtmlElement, stepper: Stepper) -> Option | None:
    """Where the markup selects nothing, a script does, and the address tells which."""
    asked = None if element.xpath(".//option[@selected]") else dict(stepper.here[1]).get(control.name)
    pairs = pairwise(control.options)
    return next((after for at, after in pairs if (at.selected if asked is None else at.value == asked)), None)


def _choose(element: HtmlElement, control: Control, option: Option, stepper: Stepper) -> Submission | None:
    script = control.get("onchange")
    appended = _APPENDS.search(script)
    if appended or re.search("[/?]", option.value):
        url = join_url(stepper.page.base_url, (appended[1] if appended else "") + option.value) or ""
        return (
            stepper.follow(url)
            if url.startswith(("http://", "https://")) and not is_harmful_link(url)
            else None
        )
    form = stepper.owner_of(element)
    if not control.name or form is None or len(form.controls) > MAX_CONTROLS:
        return None
    chosen = {control.name: option.value}
    if (fields := change_fields(script)) is not None:
        return stepper.send(form, extra=chosen | fields)
    buttons = read_buttons(form.element, form.controls, read_controls(form.controls))
    working = [
        (button.position, button) for button in buttons if button.submits and button.position is not None
    ]
    at = form.controls.index(element)
    if not working:
        return stepper.send(form, extra=chosen) if form.element.get("method", "").lower() != "post" else None
    position, button = min(working, key=lambda item: (item[0] < at, abs(item[0] - at)))
    return None if button.commits or button.is_aside else stepper.send(form, form.controls[position], chosen)
