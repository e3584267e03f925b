from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from olera_scrapy import Page, find_next_page, learn
from olera_scrapy.domain import load_domain
from olera_scrapy.forms import shown_total
from olera_scrapy.harvest.channel import Reply
from olera_scrapy.planner import Query, Step
from olera_scrapy.sources.search.pagers import Pager, Pagers

SIZE = 5
ADDRESSES = {
    "page": lambda n: f"/find?q=1984&amp;page={n}",
    "offset": lambda n: f"/find?q=sea&amp;start={(n - 1) * SIZE}",
    "path": lambda n: f"/find/sea/page/{n}/",
    "cursor": lambda n: f"/find?q=sea&amp;page={n}&amp;after={n * n * 7919 % 1000}",
}


def numbered(n, last, to):
    near = range(max(1, n - 2), min(last, n + 2) + 1)
    links = " ".join(f"<b>{k}</b>" if k == n else f'<a href="{to(k)}">{k}</a>' for k in near)
    return f'<div class="pager">{links}</div>'


PAGERS = {
    "next": lambda n, last, to: f'<a href="{to(n + 1)}">Next</a>' * (n < last),
    "disabled": lambda n, last, to: (
        f'<p class="pager"><span class="{"on" if n < last else "disabled"}"><a href="{to(n + 1)}">Next</a></span>'
    ),
    "to itself": lambda n, last, to: f'<a href="{to(min(n + 1, last))}">Next</a>',
    "round": lambda n, last, to: f'<a href="{to(n % last + 1)}">Next</a>',
    "numbers": numbered,
}
TOTALS = {
    "none": lambda n, count: "",
    "plain": lambda n, count: f"<p>{count} results</p>",
    "range": lambda n, count: f"<p>Showing {(n - 1) * SIZE + 1} - {min(n * SIZE, count)} of {count}</p>",
    "creeping": lambda n, count: f"<p>{(n + 1) * SIZE} results</p>",
    "restocked": lambda n, count: f"<p>{count + (n > 5)} results</p>",
}


def result_page(n, count, address="page", pager="next", total="plain", among_records=False):
    to, last = ADDRESSES[address], -(-count // SIZE)
    parts = [
        f'<li class="hit"><h3>The Sea, Part {k}</h3><p>Ann Lee</p><strong>${k}.50</strong></li>'
        for k in range((n - 1) * SIZE, min(n * SIZE, count))
    ]
    parts.insert(2 if among_records else SIZE, f"</ul>{PAGERS[pager](n, last, to)}<ul>")
    html = f"<html><body>{TOTALS[total](n, count)}<ul>{''.join(parts)}</ul></body></html>"
    return Reply(html, "http://shop.example" + to(n).replace("&amp;", "&"))


@cache
def extractor():
    return learn([result_page(1, 50)], {"title": "The Sea, Part 1", "price": "$1.50"}).results


def walk(count, **style):
    """What is read of each page, and whether it was parsed for that."""
    pagers = Pagers(load_domain())
    for n in range(1, -(-count // SIZE) + 1):
        page = result_page(n, count, **style)
        page.frame = extractor().run(page).frame
        yield pagers.read(Step(Query("search"), n), page), "tree" in vars(page), page


@given(
    st.sampled_from([40, 43, 55, 61]),
    st.fixed_dictionaries(
        {
            "address": st.sampled_from(list(ADDRESSES)),
            "pager": st.sampled_from(list(PAGERS)),
            "total": st.sampled_from(list(TOTALS)),
            "among_records": st.booleans(),
        }
    ),
)
def test_every_page_of_a_list_is_read_as_it_would_be_alone(count, style):
    for read, _, page in walk(count, **style):
        alone = Page(page.html, page.url)
        assert read == Pager(find_next_page(alone), shown_total(alone))


@pytest.mark.parametrize("address", ["page", "offset", "path"])
def test_only_the_first_pages_and_the_last_are_parsed(address):
    parsed = [is_parsed for _, is_parsed, _ in walk(50, address=address, total="range")]
    assert parsed == [True] * 3 + [False] * 6 + [True]
