"""Scripts and search APIs on other hosts: used only if allowed, and never told the login."""

import json

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from olera_scrapy.errors import RuleError
from olera_scrapy.hosts import is_among, read_hosts
from olera_scrapy.wrapper import parse_rule
from tests.crawl.test_browser import BOX, SHOW, ScriptShop, drawn
from tests.support.crawling import figure
from tests.support.shop import Answer, Shop, redirect


def host(shop):
    return shop.url.split("/")[2]


def test_the_list_is_read_as_people_type_it():
    typed = (
        " API.Example.com , https://cdn.example.com/app.js?v=1;[::1]:7700 example.org:443 bücher.example.:81,"
    )
    hosts = read_hosts(typed)
    assert hosts == (
        "api.example.com",
        "cdn.example.com",
        "[::1]:7700",
        "example.org",
        "xn--bcher-kva.example:81",
    )
    assert is_among("https://example.org/search", hosts)
    for other in ("http://example.org:81/", "https://a.example.org/", "http://example.org@evil.example/"):
        assert not is_among(other, hosts)


@pytest.mark.parametrize(
    "text",
    ["*", "*.example.com", "ftp://x.example", "x:port", "x:99999", "7700", ":80", "/api", "a..b", "u:p@x"],
)
def test_nonsense_is_refused(text):
    with pytest.raises(ValueError, match=r"HOST|Name each"):
        read_hosts(text)


@seed(1)
@settings(max_examples=300, deadline=None)
@given(st.text("ab1.:/[]@%, -ü\0"))
def test_what_is_read_reads_the_same_again(text):
    try:
        hosts = read_hosts(text)
    except ValueError as error:
        assert str(error).startswith("has ")
    else:
        assert read_hosts(*hosts) == hosts


def test_a_wrong_host_is_named_with_its_place(work, serve):
    shop = serve(Shop(10))
    assert "OLERA_ALLOW_HOSTS has 'x:y'" in work.crawl(shop.url, status=1, OLERA_ALLOW_HOSTS="x:y")
    assert shop.calls == []
    text = 'allow_hosts = ["*"]\n' + work.teach(shop).read_text()
    with pytest.raises(RuleError, match="`allow_hosts` has '\\*'"):
        parse_rule(text, "shop.toml")


def two_hosts(serve, shop=None):
    """The shop's script and its API, which takes a preflight, are on another port."""
    api, shop = serve(ScriptShop()), serve(shop or ScriptShop())
    script = SHOW.replace('"/api?"', f'"{api.url}api?"').replace(
        "...more})))", '...more}), {headers: {"X-Client": "shop"}}))'
    )
    api.pages["/app.js"] = Answer(script, headers={"Content-Type": "text/javascript"})
    shop.app = drawn(BOX, "") + f'<script src="{api.url}app.js"></script><a href="{api.url}find">Search</a>'
    return shop, api


@pytest.mark.slow
def test_the_remedy_is_exact_and_works_in_the_rule_file(work, serve, chromium):
    shop, api = two_hosts(serve)
    shop.app = drawn(BOX, api.pages["/app.js"].body)
    rule = work.teach(shop)
    assert f"OLERA_ALLOW_HOSTS={host(api)} " in work.crawl(shop.url, status=1).split("Stopped")[-1]
    assert api.calls == []
    rule.write_text(f'allow_hosts = ["{api.url}"]\n{rule.read_text()}')
    assert "OLERA_ALLOW_HOSTS" not in work.crawl(shop.url)
    assert work.isbns() == api.isbns


class Members(ScriptShop):
    def answer(self, call):
        if call.path != "/robots.txt" and "Authorization" not in call.headers:
            return Answer(status=401, headers={"WWW-Authenticate": 'Basic realm="shop"'})
        call.session["member"] = True
        return super().answer(call)


@pytest.mark.slow
def test_an_allowed_host_is_counted_obeyed_and_told_nothing_of_the_login(work, serve, chromium):
    shop, api = two_hosts(serve, Members())
    api.robots = "User-agent: *\nDisallow: /private\n"
    api.pages["/locked"] = Answer(status=401, headers={"WWW-Authenticate": 'Basic realm="api"'})
    shop.pages["/away"] = redirect(f"{api.url}landed", 307)
    urls = ["/away", f"{api.url}locked", f"{api.url}private"]
    shop.app += f"""<iframe src="{api.url}framed"></iframe><script>
    for (const url of {json.dumps(urls)}) fetch(url, {{credentials: "include"}}).catch(() => {{}});
    fetch("{api.url}told?" + document.cookie).catch(() => {{}})</script>"""
    work.teach(shop)
    login = {"OLERA_LOGIN_USER": "marguerite", "OLERA_LOGIN_PASSWORD": "quince"}
    summary = work.crawl(shop.url, OLERA_ALLOW_HOSTS=api.url.upper(), **login)
    assert work.isbns() == api.isbns
    assert set(api.paths) == {"/robots.txt", "/app.js", "/api", "/landed", "/locked"}
    assert not [call.path for call in api.calls if {"Cookie", "Authorization"} & set(call.headers)]
    assert "Cookie" in shop.calls[-1].headers
    assert figure(summary, "Requests") == len(shop.calls) + len(api.calls)


@pytest.mark.slow
def test_a_list_that_grows_from_a_refused_host_is_not_complete(work, serve, chromium):
    api = serve(ScriptShop())
    script = f"""{SHOW}
    show = async () => {{
      out.innerHTML = (await ask(1)).list;
      onscroll = () => fetch("{api.url}api?page=2&q=" + box.value);
    }};
    fetch("http://localhost:{api.url.split(":")[2]}collect?search=1")"""
    shop = serve(ScriptShop(drawn(f"<style>li {{height: 200px}}</style>{BOX}", script)))
    work.teach(shop)
    summary = work.crawl(shop.url, OLERA_MAX_REQUESTS=10)
    assert f"OLERA_ALLOW_HOSTS={host(api)} " in summary
    assert "localhost" not in summary
    assert "Not clean" in summary
    assert api.calls == []
