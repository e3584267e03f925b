"""Result pages of our own making, model-labelled. The public set is mostly blogs and forums."""

from collections.abc import Iterator
from itertools import product

from olera_scrapy.page import Page

_SITE = "http://made.invalid"
_FIRST, _SECOND = "/s?q=a", "/s?q=a&page=2"
_BARE, _PAGER, _SIDE = "<p>{}</p>", "<div class=pager>{}</div>", "<aside><div class=pager>{}</div></aside>"
_NEXT, _ARROW, _DOUBLE, _MORE, _FOREIGN = (
    f"<a href='{{}}'>{text}</a>" for text in ("Next", "›", "»", "More", "Vlorn")
)
_CODED, _REL = "<a class=next href='{}'></a>", "<a rel=next href='{}'>Vlorn</a>"
_TWO, _THREE = "<b>1</b> <a href='{}'>2</a>", "<b>2</b> <a href='{}'>3</a>"
_ONE_ON = [(_FIRST, _SECOND), (_SECOND, "/s?q=a&page=3"), (_FIRST, "/s?q=a&start=20")]
_CURSOR = [(_FIRST, "/s?q=a&c=Zm9v"), ("/s?q=a&c=YmFy", "/s?q=a&c=Zm9v")]
_OPAQUE = [(_FIRST, "/r/Zm9v")]
_OWN_NAME = [(_FIRST, "/s?q=a&resultpage=2")]
_SENT = "<form method=post action='{{}}'>{}</form>"

# Where the link stands, the link, and the page's address with the link's: every combination is one page.
_ONWARD = (
    ([_BARE, _PAGER], [_NEXT, _ARROW, _DOUBLE, _MORE, _CODED, _REL], _ONE_ON + _OWN_NAME),
    ([_PAGER], [_FOREIGN, "<a href='{}'><img src=a.gif></a>"], _ONE_ON),
    ([_BARE, _PAGER], [_NEXT, _CODED, _REL], _CURSOR),
    ([_PAGER], [_ARROW], _CURSOR),
    ([_BARE, _PAGER], [_NEXT, _REL], _OPAQUE),
    ([_BARE, _PAGER], [_TWO], [_ONE_ON[0], _ONE_ON[2], *_CURSOR, *_OWN_NAME, (_FIRST, "/s?q=a&start=7")]),
    ([_PAGER], [_TWO], _OPAQUE),
    ([_BARE, _PAGER], [_THREE], _ONE_ON[1:2]),
    (
        [_BARE, _PAGER],
        [_SENT.format("<button>Next</button>"), _SENT.format("<button name=next></button>")],
        _OPAQUE,
    ),
    ([_BARE, _PAGER], [_SENT.format("<b>1</b> <button>2</button>")], _OPAQUE),
    ([_PAGER], [_SENT.format("<button>›</button>")], _OPAQUE),
    ([_BARE, _PAGER], [_NEXT, _TWO], [(_FIRST, "/s?q=a&page=20")]),
)
_ELSEWHERE = (
    ([_BARE, _PAGER], [_ARROW, _DOUBLE, _MORE], [(_FIRST, "/s?q=a&page=9"), (_SECOND, "/s?q=a&page=12")]),
    ([_BARE], [_ARROW, _DOUBLE, _MORE, _CODED], [(_FIRST, "/offers"), (_SECOND, "/offers")]),
    ([_BARE], [_DOUBLE, _MORE, _ARROW], [(_FIRST, "/s?q=a&topic=art")]),
    ([_BARE, _PAGER], [_ARROW, _MORE, _CODED], [(_FIRST, "/s?q=a&limit=all"), (_FIRST, "/s?q=a&sort=title")]),
    ([_BARE], [_CODED], [(_FIRST, f"/{path}") for path in ("book/7", "tips/art/", "x?id=7", "authors/eco")]),
    ([_BARE], [_SENT.format(f"<button>{text}</button>") for text in ("More", "»", "›")], _OPAQUE),
    ([_SIDE], [_NEXT, _ARROW, _TWO, _CODED], [(_FIRST, "/s?q=a&npage=2"), (_FIRST, "/s?q=a&news=2")]),
    (
        [_BARE, _PAGER, _SIDE],
        [_NEXT, _ARROW, _TWO],
        [(_SECOND, "/s?q=a&page=2&npage=2"), (_SECOND, "/s?q=a&news=2")],
    ),
)


def made_pagers() -> Iterator[tuple[Page, set[str]]]:
    """Each page, and the address of its next page if it has one."""
    for families, is_next in ((_ONWARD, True), (_ELSEWHERE, False)):
        for family in families:
            for setting, link, (here, there) in product(*family):
                yield (
                    Page(setting.format(link.format(there)), _SITE + here),
                    {_SITE + there} if is_next else set(),
                )
