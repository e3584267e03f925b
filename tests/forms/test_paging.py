import pytest

from olera_scrapy import Page, find_forms, find_next_page
from olera_scrapy.forms import find_larger_page

ORIGIN = "http://shop.test"
DECOYS = (
    '<a href="?q=a&sort=title">Title ›</a> Show <a href="?q=a&size=10">10</a> <a href="?q=a&size=50">50</a>'
    '<div class="carousel"><a class="next" href="/offers">›</a></div>'
    + "".join(
        f'<div class="hit"><p><a href="/book/{number}">{title}</a></p><a href="/book/{number}">More</a></div>'
        for number, title in enumerate(["Next", "Emma", "1984", "1985", "Weiter", "Dune"])
    )
)


def step(html, at="/s?q=a&page=2", find=find_next_page):
    found = find(Page(html, ORIGIN + at))
    return found and found.url.removeprefix(ORIGIN)


@pytest.mark.parametrize(
    "text",
    [
        *(
            "Next »",
            "next 20 >",
            "Nächste Seite",
            "Suivant",
            "Siguiente",
            "Successiva",
            "Próxima",
            "Volgende",
        ),
        *(
            "Вперёд →",
            "下一页",
            "次の20件",
            "Load more books",
            "Older posts",
            "Next 21 - 40 titles",
            "<img alt='Next page'>",
        ),
        "<i class='icon-next'></i>",
    ],
)
def test_a_next_link_with_a_cursor_is_followed(text):
    assert step(f'{DECOYS}<a href="?q=a&c=Zm9v#top">{text}</a>', "/s?q=a") == "/s?q=a&c=Zm9v"


@pytest.mark.parametrize(
    "html",
    [
        '<link rel="next" href="?q=a&page=3">',
        '<a href="?q=a&page=1">‹</a><a href="?q=a&page=3">›</a><a href="?q=a&page=9">»</a>',
        '<a href="?q=a&page=1" aria-label="next page">« Previous</a><a href="?q=a&page=3">Next</a>',
        '<a href="?q=a&page=3"><img src="/i/arrow_right.gif"></a>',
        '<a href="?q=a&page=3">More</a>',
        '<a href="?q=a&page=1">1</a> | <b>2</b> | <a href="?q=a&page=3">3</a> <a href="?q=a&page=12">Next 10</a>',
        '<a href="?q=a&page=1">[1]</a> [2] <a href="?q=a&page=3">[3]</a><a href="?q=a&page=9">&gt;&gt;</a>',
        '<a href="?q=a&page=1">1</a> <a href="?q=a&page=2">2</a> <a href="?q=a&page=3">3</a>',
        '<ul><li class=active><a href="#">2 <span>(current)</span></a><li><a href="?q=a&page=3">3</a></ul>',
        '<a href="?q=a&page=1">1-10</a> 11-20 <a href="?q=a&page=3">21-30</a>',
        '<button data-url="?q=a&page=3">Show more results</button>',
        """<input type=button value=Next onclick="location.href='?q=a&page=3'">""",
        "<form><input type=hidden name=q value=a><button name=page value=3>Next</button></form>",
        "<form><input type=hidden name=q value=a><input type=submit name=page value=2 disabled>"
        "<input type=submit name=page value=3></form>",
        "<form name=f><input type=hidden name=q value=a><input type=hidden name=page value=2></form>"
        '<a href="javascript:document.f.page.value=3;document.f.submit()">Next</a>',
        '<a href="?q=a&page=3" class="next disabled:opacity-50">Next</a>',
    ],
)
def test_every_kind_of_pager_leads_to_page_three(html):
    assert step(DECOYS + html) == "/s?q=a&page=3"


@pytest.mark.parametrize(
    "html",
    [
        "",
        '<a href="?q=a&page=1">1</a> <b>2</b>',
        '<a href="?page=2&q=a">Next</a>',
        '<a href="?q=a&page=1">Next</a>',
        '<a href="?q=a">Next</a>',
        '<a href="#">Next</a>',
        '<li class="disabled"><a href="?q=a&page=3">Next</a></li>',
        "<form><button name=page value=3 disabled>Next</button></form>",
        '<button onclick="show(3)">Next</button>',
        '<a href="/logout?page=3">Next</a>',
        '<a href="http://elsewhere.test/">Next</a>',
        "<form method=post action=/join><input type=email name=m><button>Next</button></form>",
        "<form method=post action=/checkout><input type=hidden name=id><button>Weiter</button></form>",
        '<table class=calendar><tr><td>14<td><a href="/2020/05/15">15</a></table>',
        '<table><tr><td><a href="/s/6">6</a><td>6<tr><td><a href="/s?id=7">7</a><td>320</table>',
    ],
)
def test_the_last_page_has_no_next(html):
    assert step(DECOYS + html) is None


def test_numbers_are_followed_from_a_posted_first_page_to_the_last():
    def pager(current):
        cells = (
            f"<span>{n}</span>" if n == current else f'<a href="/list?start={n * 20 - 20}">{n}</a>'
            for n in (1, 2, 3)
        )
        return DECOYS + " ".join(cells)

    walk = [step(pager(1), "/find"), step(pager(2), "/list?start=20"), step(pager(3), "/list?start=40")]
    assert walk == ["/list?start=20", "/list?start=40", None]


def test_a_submit_button_posts_the_query_again():
    html = (
        "<form method=post><input name=q value=rose><input type=submit name=do value=Search>"
        "<input type=submit name=do value='&lt; Zurück'><input type=submit name=do value='Weiter &gt;'></form>"
    )
    assert find_next_page(Page(html, ORIGIN)).body == b"q=rose&do=Weiter+%3E"


def pager(address):
    return f'<div class=pager><b>1</b> <a href="{address}">2</a> <a href="{address}">Next</a></div>'


HITS = "".join(
    f"<p><a href='/book/{number}'>A rather long title, number {number}</a>" for number in range(20)
)


@pytest.mark.parametrize("box", ["aside", "div class=sidebar", "div"])
@pytest.mark.parametrize("counter", ["npage", "news_page", "start"])
@pytest.mark.parametrize("order", [1, -1])
def test_the_pager_of_the_results_wins_over_that_of_a_side_box(box, counter, order):
    news = f"<{box}><p>A reading{pager(f'?q=a&{counter}=2')}</{box.split()[0]}>"
    parts = [news, f"<div class=with-sidebar>{HITS}{pager('?q=a&page=2')}</div>"]
    assert step("".join(parts[::order]), "/s?q=a") == "/s?q=a&page=2"


@pytest.mark.parametrize(
    ("box", "at", "link"),
    [
        ("aside", "/s?q=a", "?q=a&npage=2"),
        ("div", "/s?q=a&page=3", "?q=a&page=3&npage=2"),
        ("div", "/s?q=a&page=3", "?q=a&npage=2"),
        ("div", "/s?q=a&page=3", "?q=a&news=2"),
    ],
)
def test_a_side_box_does_not_prolong_the_results(box, at, link):
    assert step(f"<{box}>{pager(link)}</{box}>{HITS}", at) is None


def test_a_counter_that_stands_still_does_not_hide_the_one_that_moves():
    html = '<a href="?npage=1&page=3&q=a">›</a>'
    assert step(html, "/s?npage=1&page=2&q=a") == "/s?npage=1&page=3&q=a"


def test_a_link_in_an_unknown_language_is_followed_if_it_leads_one_page_on_in_a_pager():
    html = '<div class=pager><a href="?q=a&page=1">Zorv</a> <a href="?q=a&page=3">Mulg</a></div>'
    assert step(html) == "/s?q=a&page=3"


def test_show_all_is_no_next_page():
    assert step('<div class=pager><a class=next href="?q=a&limit=all">Zorv</a></div>') is None


def options(current, value="{}", label="{}"):
    return "".join(
        f"<option value='{value.format(n)}' {'selected' * (n == current)}>{label.format(n)}"
        for n in (1, 2, 3)
    )


@pytest.mark.parametrize(
    "drop_down",
    [
        lambda n: (
            f"<form><input type=hidden name=q value=a><select name=page>{options(n)}</select><button>Go"
        ),
        lambda n: f"<form><input name=q value=a><select name=page>{options(0)}</select></form>",
        lambda n: f"<select onchange='go(this)'>{options(n, '?q=a&page={}', '{} / 3')}</select>",
        lambda n: (
            f"""Seite <select onchange="location.href='?q=a&page=' + this.value">{options(n)}</select>"""
        ),
    ],
)
def test_a_drop_down_of_page_numbers_is_followed_to_its_end(drop_down):
    walk = [step(DECOYS + drop_down(number), f"/s?q=a&page={number}") for number in (1, 2, 3)]
    assert walk == ["/s?q=a&page=2", "/s?q=a&page=3", None]


def test_a_posted_drop_down_presses_its_own_button_and_is_no_search_form():
    html = (
        "<form method=post action=/search><input type=submit name=do value=Print><select name=start>"
        "<option value=0 selected>1-20<option value=20>21-40</select><input type=submit name=do value=Go></form>"
    )
    assert find_next_page(Page(html, ORIGIN)).body == b"start=20&do=Go"
    assert not find_forms(Page(html, ORIGIN))[0].is_search


@pytest.mark.parametrize(
    "html",
    [
        f"<form><select name=qty>{options(1)}</select><button>Go</button></form>",
        f"<form>Day <select name=from>{options(1)}</select><button>Go</button></form>",
        f"<form method=post><select name=page>{options(1)}</select><button>Delete</button></form>",
        "<form>Per page <select name=n><option>10<option>20</select><button>Go</button></form>",
    ],
)
def test_other_drop_downs_of_numbers_are_no_pagers(html):
    assert step(html, "/s?q=a") is None


def test_a_blog_archive_is_not_walked():
    assert step('<a href="/blog/page/2/">Older posts</a>', "/blog/") is None


@pytest.mark.parametrize(
    ("html", "at", "larger"),
    [
        (DECOYS, "/s?q=a", "/s?q=a&size=50"),
        (DECOYS, "/s?q=a&size=50", None),
        ('<p><a href="?q=a&limit=20">20</a> | <b>100</b></p>', "/s?q=a", None),
        ('<a href="?q=a&page=50">50</a>', "/s?q=a", None),
        ('<a href="?all=&q=a">Show all</a> <a href="?">All</a>', "/s?q=a", "/s?all=&q=a"),
        ('<a href="?all=">Show all</a>', "/s?q=a", None),
        (
            "<form><input type=hidden name=q value=a><select name=per_page><option>20<option>60</select>",
            "/s",
            "/s?q=a&per_page=60",
        ),
        ("<form><select name=per_page><option>20<option selected>60</select>", "/s", None),
        (
            '<select id=limiter><option value="?limit=9">9<option value="?limit=30">30</select>',
            "/s",
            "/s?limit=30",
        ),
    ],
)
def test_the_largest_page_is_asked_for_once(html, at, larger):
    assert step(html, at, find_larger_page) == larger
