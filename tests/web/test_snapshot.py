import re
from html import unescape

from hypothesis import given
from hypothesis import strategies as st

from olera_scrapy.page import Page
from olera_scrapy.web.studio.snapshot import Look, snapshot

PIECES = [
    *(
        "<script>",
        "</script>",
        "<style>",
        "</style>",
        "<!--",
        "-->",
        "<svg>",
        "<math>",
        "<noscript>",
        "<xmp>",
    ),
    *(
        "<iframe src=x>",
        "<object data=x>",
        "<form action=x>",
        "<meta http-equiv=refresh content=0>",
        "<base href=x>",
    ),
    *(
        "<link rel=prefetch href=x>",
        "<img src=x onerror=go()>",
        "<a href=javascript:go()>",
        "<body onload=go()>",
    ),
    *('<p style="', "<p class='", "<p data-at=1,2 name=body ", '"', "'", "<", ">", "</p>", "<b>", "<mark>"),
    *("&lt;script&gt;", "&quot;", "&amp", "&#x3c;", "é", "😀", "text", " ", "\r\n", "\0"),
]
pages = st.lists(st.sampled_from(PIECES), max_size=25).map(lambda pieces: Page("".join(pieces)))


@given(pages, st.sampled_from(Look))
def test_nothing_that_can_act_survives(page, look):
    for element in Page(snapshot(page, look)).tree.iter("*"):
        assert element.tag in {"html", "head", "body", "style", "p", "b", "mark", "a", "img", "pre"}
        assert set(element.attrib) <= {"data-at", "class", "style", "media", "href", "src"}
        assert element.get("href", "#") == "#"
        assert element.get("src", "data:image/").startswith("data:image/")


@given(pages)
def test_each_text_is_marked_with_where_the_page_has_it(page):
    for start, end, text in re.findall(r"<!--(\d+),(\d+)-->([^<]*)", snapshot(page, Look.BARE)):
        original = page.html[int(start) : int(end)].replace("\r", " ").replace("\0", "\ufffd")
        assert unescape(text) in (original, unescape(original))


def test_offsets_hold_across_comments_entities_and_scripts():
    html = "<script>1</script><p>Tom<!-- x --> &amp; Jerry</p>"
    shown = snapshot(Page(html)).rpartition("</style>")[2]
    assert re.sub(r"<!--.*?-->", "", shown) == '<p data-at="18,21">Tom &amp; Jerry</p>'
    assert f"<!--{html.index(' Jerry')},{html.index('</p>')}--> Jerry<!--/p,{len(html)}-->" in shown


def test_addresses_are_kept_only_on_request_and_only_for_the_web():
    html = (
        '<link rel=stylesheet href=a.css><img src=b.png><img src="file:///c.png"><style>p{color:red}</style>'
    )
    page = Page(html, "https://shop.example/find/")
    assert "shop.example" not in snapshot(page)
    assert re.findall(r'(?:href|src)="((?!data:)[^"]*)', snapshot(page, Look.REMOTE)) == [
        *("https://shop.example/find/", "https://shop.example/find/a.css", "https://shop.example/find/b.png")
    ]
    assert ["color:red" in snapshot(page, look) for look in (Look.SAVED, Look.BARE)] == [True, False]
