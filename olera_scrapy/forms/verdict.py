"""Search form, login form or neither, and why. Sending the wrong form writes to someone, so doubt means no."""

from dataclasses import dataclass
from itertools import islice

from olera_scrapy.forms.buttons import Button
from olera_scrapy.forms.evidence import FormEvidence, is_page_wide
from olera_scrapy.forms.signs import is_mute, signs
from olera_scrapy.forms.vetoes import vetoes
from olera_scrapy.forms.words import mentions
from olera_scrapy.linear import Weights

LIKELY = 0.7
"""The least chance at which a form is sent."""
SURE = 0.9
"""The least chance at which words are posted in boxes that are not understood."""
WEIGHTS = "data/verdict.json"


def judge(form: FormEvidence) -> tuple[float, tuple[str, ...]]:
    """The chance that it searches, and the reasons."""
    if objections := tuple(islice(vetoes(form), 3)):
        return 0, objections
    found, weights = signs(form), Weights.load(__package__, WEIGHTS)
    chance = 0 if is_mute(found) else weights.probability(dict.fromkeys(found, 1))
    reasons = tuple(filter(None, found.values()))
    return chance, reasons if chance >= LIKELY else ("too little says that it searches", *reasons)


@dataclass(frozen=True)
class LoginControls:
    """Positions among the form's controls."""

    user: int | None
    password: int
    button: Button | None


def read_login(form: FormEvidence) -> LoginControls | None:
    """The user's password must never go to a form that signs up or changes it."""
    controls = form.controls
    passwords = [at for at, control in enumerate(controls) if control.kind == "password" and control.name]
    if len(passwords) != 1 or "new-password" in controls[passwords[0]].get("autocomplete"):
        return None
    password = passwords[0]
    boxes = [
        item.positions[0] for item in form.questions if item.is_box and item.name and item.purpose != "none"
    ]
    working = [button for button in form.buttons if button.submits or button.postback]
    after = [button for button in working if button.position is None or button.position > password]
    button = next((item for item in after if mentions("signs_in", f"{item.text} {item.code}")), None)
    button = button or next((item for item in after or working if item.position is not None), None)
    # What the button says outweighs what the form is called.
    names = [button.text, button.code] if button else []
    told = (
        mentions("signs_in", text)
        for text in (*names, form.address, form.code)
        if mentions("signs_in", text) or mentions("signs_up", text)
    )
    if not next(told, len(boxes) <= 1) or (len(boxes) > 3 and not is_page_wide(controls)):
        return None
    return LoginControls(max((at for at in boxes if at < password), default=None), password, button)
