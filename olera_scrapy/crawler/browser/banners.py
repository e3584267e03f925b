"""Which of the things that lie over a page is a cookie banner, and what refuses it. Nothing here accepts one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from olera_scrapy.domain.labels import label_words
from olera_scrapy.forms.words import mentions, pattern, says

_CROSSES = tuple("×✕✖✗╳⨯")


@dataclass(frozen=True)
class Banner:
    number: int
    """Among page.js's overlays."""
    button: int | None
    """The one that rejects or closes it. Without one it can only be hidden."""


def find_banner(overlays: Sequence[Mapping[str, Any]]) -> Banner | None:
    """The innermost, as a whole app may be fixed in place too."""
    for number, overlay in sorted(enumerate(overlays), key=lambda one: (len(one[1]["text"]), -one[0])):
        text, buttons = f" {' '.join(label_words(overlay['text']))} ", overlay["buttons"]
        is_about = pattern("consent").search(text) is not None
        is_named = mentions("consent_names", overlay["names"])
        rejects = [at for at, one in enumerate(buttons) if _rejects(one["caption"], one["names"])]
        closes = [at for at, one in enumerate(buttons) if _closes(one["caption"], one["names"])]
        asks = rejects or closes or any(mentions("accepts", one["caption"]) for one in buttons)
        if (asks and (is_about or is_named)) or (is_named and overlay["framed"]):
            may_close = not pattern("implies_consent").search(text)
            choices = [at for at in (*rejects, *closes * may_close) if not buttons[at]["leaves"]]
            return Banner(number, next(iter(choices), None))
    return None


def _rejects(caption: str, names: str) -> bool:
    """Not "Reject and subscribe", which buys something."""
    words = [word for word in label_words(caption) if not says("consent_filler", word)]
    rest = " ".join(words).replace("non essential", "").replace("non necessary", "")
    if says("rejects", caption) or says("rejects", rest):
        return True
    # "Accept only necessary cookies" refuses the others.
    unaccepted = [word for word in words if not mentions("accepts", word)]
    if mentions("only", caption) and says("rejects", " ".join(unaccepted)):
        return True
    return mentions("rejects_code", names) and not any(
        mentions(one, caption) for one in ("accepts", "commits")
    )


def _closes(caption: str, names: str) -> bool:
    """A cross may be wired to accept, which only its name tells."""
    return (caption in _CROSSES or says("closes", caption)) and not mentions("accepts_code", names)
