"""What a site's rule says about a form, which overrides whatever was worked out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from olera_scrapy.domain import Domain
from olera_scrapy.errors import RuleError
from olera_scrapy.forms.buttons import Button
from olera_scrapy.forms.form import Form
from olera_scrapy.forms.questions import SCOPE
from olera_scrapy.page import Page, join_url

if TYPE_CHECKING:
    from olera_scrapy.wrapper import FormHint


@dataclass(frozen=True)
class Told:
    search: bool | None = None
    concepts: Mapping[str, str] = field(default_factory=dict)
    values: Mapping[str, str] = field(default_factory=dict)
    button: Button | None = None
    browser: bool | None = None


def told_about(
    form: Form, page: Page, hints: Sequence[FormHint], domain: Domain, buttons: Sequence[Button]
) -> Told:
    """All hints that pick this form. Where they disagree, the later one wins."""
    told = Told()
    for hint in hints:
        known = [*domain.concepts, SCOPE, "none"]
        if unknown := [concept for concept in hint.concepts.values() if concept not in known]:
            raise RuleError(f"A form hint names the concept {unknown[0]!r}. Use one of {', '.join(known)}.")
        if _picks(hint, form, page):
            search = told.search if hint.search is None else hint.search
            named = hint.submit is not None and (form.is_search if search is None else search)
            told = Told(
                search,
                {**told.concepts, **hint.concepts, **dict.fromkeys(hint.values, "none")},
                {**told.values, **hint.values},
                _button(hint.submit or "", form, buttons) if named else told.button,
                told.browser if hint.browser is None else hint.browser,
            )
    return told


def _picks(hint: FormHint, form: Form, page: Page) -> bool:
    if hint.action is not None and hint.action not in form.action:
        return False
    if hint.index is not None:
        # On another page the same index is another form.
        home = join_url(page.url, hint.page) if hint.page and hint.action is None and page.url else None
        return hint.index == form.index and (home is None or _path(home) == _path(page.url))
    if hint.action is not None:
        return True
    # A hint that picks no form must not turn the newsletter box into a search.
    names = {control.name for control in form.controls}
    return names.issuperset(hint.concepts) if hint.concepts else form.is_search


def _path(url: str) -> str:
    return url.partition("#")[0].partition("?")[0].rstrip("/")


def _button(name: str, form: Form, buttons: Sequence[Button]) -> Button:
    def names(button: Button) -> list[str]:
        control = None if button.position is None else form.controls[button.position]
        own = [control.name, control.value, control.get("id")] if control else []
        return [text for text in (button.text, *own, button.postback.get("__EVENTTARGET")) if text]

    for button in buttons:
        if name in names(button):
            return button
    offered = ", ".join(repr(text) for button in buttons for text in names(button)[:1]) or "none"
    raise RuleError(
        f"A form hint names the button {name!r}, but the form sent to {form.action} has: {offered}. "
        "Correct `submit`, or pick the form by `action` or `index`."
    )
