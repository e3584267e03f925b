"""What is concluded from a page's requests."""

import json

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from olera_scrapy.harvest.channel import Reply
from olera_scrapy.sources.api.answer import ApiAnswer
from olera_scrapy.sources.api.paging import ByCursor, ByLastItem, ByLink, ByOffset, ByPage
from olera_scrapy.sources.api.request import ApiRequest
from olera_scrapy.sources.overheard.requests import only_asks, paging_between, places_of_words, secret_places
from olera_scrapy.sources.search.browser import Exchange

URL = "https://shop.example"
DATA = {"rows": [{"id": "a"}, {"id": "b"}, {"id": "c"}], "mark": "m7", "next": "/list?at=z"}
ANSWER = ApiAnswer(Reply(json.dumps(DATA), f"{URL}/list"), "/body/rows")


@pytest.mark.parametrize(
    ("method", "path", "body", "asks"),
    [
        ("GET", "/api/search?q=mutation", "", True),
        ("POST", "/1/indexes/*/queries", '{"requests": []}', True),
        ("POST", "/graphql", '{"query": "query Books {books {title}}"}', True),
        (
            "POST",
            "/graphql",
            '[{"query": "{a}"}, {"query": "mutation Note($q: String) {note(q: $q)}"}]',
            False,
        ),
        ("POST", "/graphql", '{"operationName": "SaveSearch"}', False),
        ("POST", "/api/wishlist", "q=garden", False),
        ("POST", "/api", "action=add_item", False),
        ("PUT", "/api/search", "", False),
        ("GET", "/api/suggest?q=garden", "", False),
        ("GET", "/analytics?q=garden", "", False),
    ],
)
def test_only_what_asks_is_sent_again(method, path, body, asks):
    assert only_asks(Exchange(method, URL + path, {}, body, ANSWER.page)) is asks


@pytest.mark.parametrize(
    ("first", "second", "paging"),
    [
        ("/list?b=0&_=1700000000000", "/list?b=1&_=1700000000001", ByPage("/query/b", 0, 3)),
        ("/list", "/list?b=2", ByPage("/query/b", 1, 3)),
        ("/list/1", "/list/2", ByPage("/path/2", 1, 3)),
        ("/list?b=1", "/list?b=4", ByOffset("/query/b", 1, 3)),
        ("/list?draw=1&b=0", "/list?draw=2&b=3", ByOffset("/query/b", 0, 3)),
        ("/list", "/list?b=m7", ByCursor("/query/b", "/body/mark")),
        ("/list", "/list?b=c", ByLastItem("/query/b", "id")),
        ("/list", "/list?at=z", ByLink()),
        ("/list?b=1", "/list?b=9", None),
    ],
)
def test_paging_is_what_differs_between_two_pages(first, second, paging):
    assert paging_between(ApiRequest(URL + first), ANSWER, ApiRequest(URL + second)) == paging


def test_the_words_of_a_batch_are_those_of_the_query_that_lists():
    body = json.dumps({"requests": [{"params": "query=sea&hitsPerPage=0"}, {"params": "query=sea&page=0"}]})
    found = places_of_words(ApiRequest(URL, "POST", body=body), "Sea", "/body/results/1/hits")
    assert found[0] == "/body/requests/1/params/query"


def test_a_key_is_known_by_its_look_or_its_header():
    headers = {"X-Shop": "abc", "X-Requested-With": "XMLHttpRequest", "Accept": "*/*"}
    request = ApiRequest.of(
        "POST", f"{URL}/a81f3c9e22d04b/s?index=books_2024", headers, "z=Qm9va3M4NzY1NDMy&n=20"
    )
    assert secret_places(request) == {"/header/x-shop", "/path/1", "/body/z"}


@seed(1)
@settings(max_examples=200, deadline=None)
@given(*[st.text('ab12=&/%{}[]":, ', max_size=30)] * 3)
def test_a_paging_that_is_found_names_a_parameter_of_the_second_request(one, other, body):
    first, second = (ApiRequest(f"{URL}/?{query}", "POST", body=body) for query in (one, other))
    paging = paging_between(first, ANSWER, second)
    assert paging is None or paging.parameter in second.parameters()
    assert secret_places(second) <= second.parameters().keys()
