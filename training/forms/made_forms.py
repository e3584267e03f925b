"""Forms of our own making, model-labelled. The public sets have hardly a catalogue, or a look-alike of one."""

from collections.abc import Iterator
from itertools import product

from olera_scrapy.page import Page

_KNOWN = "Title <input name=a> Author <input name=b>"
_KNOWN_LONG = f"{_KNOWN} Publisher <input name=c> ISBN <input name=d>"
_UNKNOWN = "Zorv <input name=a> Mulg <input name=b> Drav <input name=c>"
_SELECT = "<select name=a><option>Art<option>Law</select>"
_SCOPED = "<select name=f><option>Title<option>Author<option>ISBN</select><input name=a>"
_PLAIN, _FOREIGN, _GO, _FIND = (f"<button>{text}</button>" for text in ("Submit", "Vlorn", "Go", "Search"))
_SHEETS = (_KNOWN, _KNOWN_LONG, _UNKNOWN)

# What stands before the form, its attributes, its questions and its buttons: every combination is one form.
_SEARCHES = (
    ([""], ["method=post action=/search", "action=/search"], _SHEETS, [_PLAIN, _FOREIGN]),
    ([""], ["method=post", "method=post action=/x", "action=/x"], _SHEETS, [_FIND]),
    ([""], ["role=search", "role=search method=post", "method=post id=search"], _SHEETS, [_FOREIGN]),
    ([""], ["", "action=/x", "action=/books"], (_KNOWN, _KNOWN_LONG), [_PLAIN, _FOREIGN]),
    ([""], ["method=post action=/opac", "method=post action=/results"], (_KNOWN, _KNOWN_LONG), [_GO]),
    (["<h2>Advanced search</h2>", "<div id=search>"], ["method=post"], _SHEETS, [_PLAIN, _FOREIGN]),
    ([""], ["", "method=post", "method=post action=/opac"], [_SCOPED], [_PLAIN, _FOREIGN]),
    ([""], ["", "method=post"], [_SELECT], [_FIND]),
)
_OTHERS = (
    ([""], ["", "method=post", "action=/x"], [f"Language {_SELECT}", f"Category {_SELECT}"], ["", _GO]),
    (["", "<h2>Grelb</h2>"], ["method=post", "method=post action=/x"], _SHEETS, [_PLAIN, _FOREIGN]),
    ([""], ["method=post action=/opac/x", "method=post action=/catalog/x"], _SHEETS, [_FOREIGN]),
    ([""], ["method=post"], ["Title <input name=a>", "ISBN <input name=a>"], [_PLAIN, _FOREIGN]),
    (
        [""],
        ["action=/x", "action=/opac/x"],
        [
            "Title* <input name=a> Author* <input name=b> Zorv* <input name=c>",
            f"{_KNOWN} Name <input name=c>",
        ],
        [_FOREIGN],
    ),
)


def made_forms() -> Iterator[tuple[Page, bool]]:
    """Each page has one form, and comes with whether that searches."""
    for families, searches in ((_SEARCHES, True), (_OTHERS, False)):
        for family in families:
            for before, attributes, questions, button in product(*family):
                html = f"{before}<form {attributes}>{questions}{button}</form>"
                yield Page(html, "http://made.invalid/page"), searches
