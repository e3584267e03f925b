"""The requests of an API, and what is read from its answers, without a crawl."""

import asyncio
import json
from contextlib import suppress
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.parse import parse_qs
from urllib.request import Request, urlopen

import pytest
from hypothesis import given
from hypothesis import strategies as st

from olera_scrapy.domain import load_domain
from olera_scrapy.errors import RuleError
from olera_scrapy.harvest.channel import FetchError, Reply
from olera_scrapy.sources.api.answer import ApiAnswer, find_list, header_links
from olera_scrapy.sources.api.client import Client
from olera_scrapy.sources.api.endpoint import Endpoint, is_filtered
from olera_scrapy.sources.api.guesses import pagings
from olera_scrapy.sources.api.paging import ByCursor, ByLink, ByOffset, ByPage
from olera_scrapy.sources.api.picking import Picker
from olera_scrapy.sources.api.request import SECRET, ApiRequest
from olera_scrapy.sources.api.roots import offers
from olera_scrapy.wrapper import Way
from tests.support.api import Api, as_json

URL = "http://shop.test/api/books"
WORDS = st.sampled_from(
    "next href rel total links paths servers url name /books value error ?a=1 //[ 7".split()
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5) | WORDS,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(WORDS, inner, max_size=4),
)


def posted(body, url=URL, **headers):
    return ApiRequest.of("post", url, {"Content-Type": "application/json", **headers}, json.dumps(body))


class Entrance:
    """Plain HTTP in the engine's place."""

    context = SimpleNamespace(start=URL)

    async def fetch(self, target, depth, headers, is_document):
        url, body = (target, None) if isinstance(target, str) else (target.url, target.body)
        try:
            response = urlopen(Request(url, body, headers))
        except HTTPError as error:
            response = error
        with response:
            return Reply(response.read(), url, response.status, headers=dict(response.headers))


@pytest.mark.parametrize(
    ("request_", "place"),
    [
        (ApiRequest(f"{URL}?a=%7e&q=x&a=2"), "/query/q"),
        (ApiRequest(f"{URL}?variables=%7B%22q%22%3A%22x%22%7D"), "/query/variables/q"),
        (ApiRequest(f"{URL}/x"), "/path/3"),
        (ApiRequest(URL, "POST", body="page=1&q=x"), "/body/q"),
        (posted({"queries": [{"q": "x", "page": 1}]}), "/body/queries/0/q"),
        (posted({"requests": [{"params": "query=x&facets=%5B%5D"}]}), "/body/requests/0/params/query"),
    ],
)
@given(words=st.text(st.characters(codec="utf-8", exclude_characters="{[="), min_size=1))
def test_a_parameter_is_set_wherever_it_stands_and_no_other_changes(request_, place, words):
    assert request_.parameters()[place] == "x"
    assert request_.with_values({place: words}).parameters() == request_.parameters() | {place: words}


@given(st.text(), st.text() | JSON.map(json.dumps))
def test_any_request_can_be_masked_saved_and_loaded(query, body):
    request = ApiRequest.of("POST", f"{URL}?{query}", {"Accept": "*/*"}, body).masked()
    assert set(request.secrets().values()) <= {SECRET}
    assert ApiRequest.load(Way("json", request.url, settings=request.settings())) == request


def test_keys_are_told_from_words_cursors_and_authors():
    body = {"apiKey": "a", "author": "b", "pageToken": "c", "filters": [{"key": "year"}], "keyword": "d"}
    headers = {"Authorization": "Bearer e", "X-Shop": "0123456789abcdef01234567", "Cookie": "f=g"}
    request = posted(body, f"{URL}?x-algolia-api-key=h&key=i&q=j", **headers)
    assert sorted(request.secrets()) == [
        "/body/apiKey",
        "/header/authorization",
        "/header/x-shop",
        "/query/key",
        "/query/x-algolia-api-key",
    ]
    assert "cookie" not in dict(request.headers)


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        (
            ApiRequest(f"{URL}?format=json&page[size]=5&ordering=-id&fields[books]=title&api_key=k&genre="),
            False,
        ),
        (ApiRequest(f"{URL}?genre=poetry"), True),
        (ApiRequest(f"{URL}?filter[page]=3"), True),
        (ApiRequest("http://shop.test/api/2/books/page/3"), False),
        (ApiRequest("http://shop.test/authors/3/books"), True),
        (posted({"index": "stock", "params": "query=&facetFilters=%5B%5D"}), False),
        (posted({"index": "stock", "filter": ["year > 2000"]}), True),
    ],
)
def test_a_filter_is_told_from_a_way_to_show_the_list(request_, expected):
    assert is_filtered(request_) == expected


def test_a_refused_key_is_asked_for_again_once(serve):
    api = serve(
        Api(lambda _, call: as_json({"key": call.fields["key"]}, 200 if call.fields["key"] == good else 401))
    )
    keys, good, asked = iter(["first-key", "second-key", "third-key"]), "second-key", []

    async def provide(is_stale):
        asked.append(is_stale)
        return {"/query/key": next(keys)}

    client, request = Client(Entrance(), provide), ApiRequest(f"{api.start}?key={SECRET}")
    page = asyncio.run(client.ask(request))
    assert (page.status, page.url, page.json) == (200, request.url, {"key": SECRET})
    good = "none"
    assert [asyncio.run(client.ask(request)).status for _ in range(3)] == [401] * 3
    assert asked == [False, True, True]


def multi_search(api, call):
    query = json.loads(call.body)["queries"][0]
    hits, size = api.hits(query)[:100], query["hitsPerPage"]
    shown = hits[(query["page"] - 1) * size : query["page"] * size] if query["page"] else []
    return {"results": [{"hits": shown, "page": query["page"], "totalHits": len(hits)}]}


def packed_parameters(api, call):
    fields = {
        name: values[0] for name, values in parse_qs(json.loads(call.body)["requests"][0]["params"]).items()
    }
    hits, page = api.hits({"q": fields.get("query", "")}), int(fields.get("page", 0))
    return {"results": [{"hits": hits[page * 20 : page * 20 + 20], "page": page, "nbHits": len(hits)}]}


def connection(api, call):
    asked = json.loads(call.body)["variables"]
    start = int(asked.get("after") or 0)
    end = start + min(asked["first"], 30)
    edges = [{"node": book} for book in api.books[start:end]]
    info = {"hasNextPage": end < len(api.books), "endCursor": str(end)}
    return {"data": {"shelves": {"totalCount": 999}, "books": {"edges": edges, "pageInfo": info}}}


def nested_hits(api, call):
    start = json.loads(call.body).get("from", 0)
    hits = [{"_score": start, "_source": book} for book in api.cut(start)]
    return {"_shards": {"total": 500}, "hits": {"total": {"value": len(api.books)}, "hits": hits}}


@pytest.mark.parametrize(
    ("style", "body", "search", "paging", "total"),
    [
        (
            multi_search,
            {"queries": [{"q": "river", "page": 1, "hitsPerPage": 5}]},
            "/body/queries/0/q",
            ByPage("/body/queries/0/page", 1, 100),
            "/body/results/0/totalHits",
        ),
        (
            packed_parameters,
            {"requests": [{"params": "query=river"}]},
            "/body/requests/0/params/query",
            ByPage("/body/requests/0/params/page", 0, 20),
            "/body/results/0/nbHits",
        ),
        (
            connection,
            {"query": "query Books { ... }", "variables": {"first": 5, "after": "10"}},
            None,
            ByCursor("/body/variables/after", "/body/data/books/pageInfo/endCursor"),
            None,
        ),
        (nested_hits, {"size": 10}, None, ByOffset("/body/from", 0, 10), "/body/hits/total/value"),
    ],
)
def test_a_posted_list_is_paged_from_its_start_with_no_words(serve, style, body, search, paging, total):
    api, client = serve(Api(style, 120)), Client(Entrance())
    request = posted(body, api.start)

    async def pick():
        page = await client.ask(request)
        titles = [book["title"] for book in api.books if book["isbn"] in page.html]
        endpoint = await Picker(
            client, Endpoint(request, find_list(page, titles), search=search), page
        ).pick()
        return endpoint, await client.ask(endpoint.request)

    endpoint, first = asyncio.run(pick())
    assert (endpoint.paging, endpoint.total, endpoint.partial) == (paging, total, False)
    assert all(book["isbn"] in first.html for book in api.books[:10])
    assert Endpoint.load(endpoint.way("")) == endpoint


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"pagin": {}}, "Did you mean `paging`"),
        ({"method": "DELETE"}, "cannot be 'DELETE'"),
        ({"paging": {"by": "page"}}, "`source.paging.parameter` is missing"),
        ({"paging": {"by": "cursor", "parameter": "/query/after"}}, "`source.paging.cursor` is missing"),
        ({"search": "q"}, "`source.search` is no place"),
    ],
)
def test_a_wrong_setting_is_named(settings, message):
    with pytest.raises(RuleError, match=message):
        Endpoint.load(Way("json", URL, settings=settings))


XML = st.recursive(
    WORDS,
    lambda inner: st.builds(
        '<{0} {1}="{2}">{3}</{0}>'.format,
        *[st.sampled_from("next href rel total error link offset".split())] * 2,
        WORDS,
        st.lists(inner, max_size=4).map("".join),
    ),
).map("<?xml version='1.0'?><list>{}</list>".format)


@given(JSON.map(json.dumps) | XML, st.text() | st.just('<a,b>; rel="next last", <c>'))
def test_any_answer_is_read_or_refused(text, link):
    page = Reply(text, URL, headers={"Link": link})
    assert all(url in link for _, url, _ in header_links(page))
    assert page.kind == "xml" or all(offer.url.startswith("http") for offer in offers(page, load_domain()))
    answer = ApiAnswer(page, find_list(page, ["next"]) or "/body")
    with suppress(FetchError):
        answer = ApiAnswer(page, answer.records, answer.find_total())
        assert answer.total is None or answer.total >= len(answer.items)
        for paging in pagings(ApiRequest(URL), answer, None) if answer.items else ():
            if step := paging.following(answer, None):
                assert paging.request(ApiRequest(URL), step.step).url.startswith(f"{URL}?")
        following = ByLink().following(answer, None)
        assert following is None or ByLink().request(ApiRequest(URL), following.step).url.startswith(
            "http://shop.test"
        )
