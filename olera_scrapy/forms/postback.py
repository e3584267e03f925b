"""Scripts that only name a control and submit the form, which can be done without a browser."""

import re
from urllib.parse import unquote

_QUOTED = r"""\s*+\\?["']([^"'\\]{0,300}+)\\?["']\s*+"""
_CALL = re.compile(rf"(?:__doPostBack|WebForm_PostBackOptions)\({_QUOTED},{_QUOTED}")
_SUBMIT = re.compile(r"\bform\w{0,40}(?:\[[^\]]{0,40}\])?\.(?:submit|requestSubmit)\(\)", re.IGNORECASE)


def postback_fields(script: str) -> dict[str, str] | None:
    """The fields that an ASP.NET postback in `script` sets."""
    call = _CALL.search(unquote(script)) if "PostBack" in script else None
    return {"__EVENTTARGET": call[1], "__EVENTARGUMENT": call[2]} if call else None


def change_fields(script: str) -> dict[str, str] | None:
    """The fields to add if a control's change handler sends its form back, else None."""
    return postback_fields(script) or ({} if _SUBMIT.search(script) else None)
