"""Sites that keep state between requests: tokens, queries in the session, logins, postbacks."""

import secrets
from html import escape
from pathlib import Path

import pytest

from tests.support.crawling import figure
from tests.support.shop import CHECKS, Answer, Shop, redirect

LOGIN = {"OLERA_LOGIN_USER": "marguerite", "OLERA_LOGIN_PASSWORD": "hunter2-quince"}


class TokenShop(Shop):
    """Each token is good for `uses` searches."""

    def __init__(self, uses):
        super().__init__(60, blank=False)
        self.uses, self.tokens = uses, {}

    def form(self, call):
        self.tokens[token := secrets.token_hex(12)] = self.uses
        return (
            f'<form action="/search" method="post"><input type="hidden" name="csrf_token" value="{token}">'
            '<label>Title or author <input name="q"></label><button>Search</button></form>'
        )

    def search(self, call):
        if call.method == "POST":
            token = call.fields.pop("csrf_token")
            if not self.tokens.get(token):
                return Answer(self.frame("<p>This form has expired.</p>"), 403)
            self.tokens[token] -= 1
        return super().search(call)


@pytest.mark.parametrize("uses", [1, 5])
def test_an_expired_token_is_fetched_anew(work, serve, uses):
    shop = serve(TokenShop(uses))
    work.teach(shop)
    work.crawl(shop.url)
    assert work.isbns() == shop.isbns
    assert work.report().failed_pages == 0


class SessionShop(Shop):
    """The query lives in the session, so every query has the same result URLs."""

    def next_link(self, fields, number):
        return f'<a href="/search?page={number}">Next</a>'

    def search(self, call):
        if "q" in call.fields:
            call.session["q"] = call.fields["q"]
            return redirect("/search?page=1")
        if "q" not in call.session:
            return redirect("/find")
        return Answer(self.frame(self.results({**call.session, **call.fields})))


def test_queries_in_the_session_are_never_mixed_up(work, serve):
    shop = serve(SessionShop(150, blank=False, cap=30, delay=0.002))
    work.teach(shop)
    work.crawl(shop.url, CONCURRENT_REQUESTS_PER_DOMAIN=4)
    assert len(work.isbns() & shop.isbns) >= 147
    for listing in work.listings():
        found_by = {book["isbn"] for book in shop.hits({"q": listing.query.partition("=")[2]})}
        assert listing.values["isbn"] in found_by


def test_a_query_in_the_session_is_resumed_in_a_new_session(work, serve):
    shop = serve(SessionShop(100))
    work.teach(shop)
    work.crawl(shop.url, "--max-requests", 10)
    before = len(work.books())
    assert 0 < before < 100
    assert figure(work.crawl(shop.url), "New books") == 100 - before


class PostbackShop(Shop):
    """As ASP.NET pages: one form, the state in a hidden field, and a script link to the next page."""

    def form(self, call, state="", body=""):
        return (
            '<form id="aspnetForm" action="/search" method="post"><input type="hidden" name="__EVENTTARGET">'
            f'<input type="hidden" name="__EVENTARGUMENT"><input type="hidden" name="__VIEWSTATE" value="{state}">'
            '<label>Title or author <input name="ctl00$q"></label><input type="submit" name="go" value="Search">'
            f"{body}</form>"
        )

    def next_link(self, fields, number):
        return """<a href="javascript:__doPostBack('ctl00$grid','Page$Next')">Next</a>"""

    def search(self, call):
        asked, number = call.fields["ctl00$q"], 1
        if call.fields["__EVENTARGUMENT"] == "Page$Next":
            asked, shown = bytes.fromhex(call.fields["__VIEWSTATE"]).decode().split("|")
            number = int(shown) + 1
        body = self.results({"q": asked, "page": number})
        return Answer(self.frame(self.form(call, f"{asked}|{number}".encode().hex(), body)))


def test_view_state_pages_by_postback(work, serve):
    shop = serve(PostbackShop(55))
    work.teach(shop)
    assert "Complete" in work.crawl(shop.url)
    assert work.isbns() == shop.isbns
    assert len(shop.searches) == 6 + CHECKS


class SizedShop(Shop):
    def results(self, fields):
        self.page_size = int(fields.get("per_page", 10))
        sizes = "".join(
            f' <a href="/search?q={escape(fields["q"])}&per_page={n}">{n}</a>' for n in (10, 50, 100)
        )
        return f"<p>Results per page:{sizes}</p>{super().results(fields)}"


def test_the_largest_page_size_is_taken(work, serve):
    shop = serve(SizedShop(293))
    work.teach(shop)
    work.crawl(shop.url)
    assert work.isbns() == shop.isbns
    assert len(shop.searches) == 4


class MembersShop(Shop):
    """Everything is behind a login, which lasts for a few pages."""

    action = "/login"

    def answer(self, call):
        if call.path == "/login" and call.method == "POST":
            if [call.fields["user"], call.fields["pass"]] == list(LOGIN.values()):
                call.session["pages"] = 6
                return redirect("/")
        elif call.path == "/robots.txt" or (call.path != "/login" and call.session.get("pages")):
            call.session["pages"] = call.session.get("pages", 1) - 1
            answer = super().answer(call)
            return Answer(answer.body.replace("<main>", f"<p>Hello, {LOGIN['OLERA_LOGIN_USER']}</p><main>"))
        elif call.path != "/login":
            return redirect("/login")
        return Answer(
            f'<form action="{self.action}" method="post"><label>User <input name="user"></label>'
            '<label>Password <input type="password" name="pass"></label><button>Log in</button></form>'
        )


def test_the_login_is_renewed_and_kept_out_of_logs_and_files(work, serve):
    shop = serve(MembersShop(120))
    work.teach(shop)
    output = work.crawl(shop.url, LOG_LEVEL="DEBUG", **LOGIN)
    assert work.isbns() == shop.isbns
    assert sum(call.method == "POST" for call in shop.calls) > 1
    assert "/logout" not in {call.path for call in shop.calls}
    written = b"".join(map(Path.read_bytes, filter(Path.is_file, work.folder.rglob("*"))))
    for secret in LOGIN.values():
        assert secret not in output
        assert secret.encode() not in written


@pytest.mark.parametrize(("lost", "status"), [({2}, 0), ({2, 3}, 1)], ids=["once", "twice"])
def test_a_renewal_whose_connection_breaks_gets_one_more_attempt(work, serve, lost, status):
    def logins():
        return sum(call.method == "POST" for call in shop.calls)

    class HangsUp(MembersShop):
        def answer(self, call):
            return None if call.method == "POST" and logins() in lost else super().answer(call)

    shop = serve(HangsUp(120))
    work.teach(shop)
    work.crawl(shop.url, status=status, **LOGIN)
    assert logins() == 3 if status else work.isbns() == shop.isbns


def test_a_wrong_password_is_tried_once(work, serve):
    shop = serve(MembersShop())
    assert "refused the login" in work.crawl(shop.url, status=1, **LOGIN | {"OLERA_LOGIN_PASSWORD": "wrong"})
    assert sum(call.method == "POST" for call in shop.calls) == 1


def test_without_a_login_the_settings_are_named(work, serve):
    assert "OLERA_LOGIN_USER" in work.crawl(serve(MembersShop()).url, status=1)


def test_the_password_goes_to_no_other_site(work, serve):
    shop, other = serve(MembersShop()), serve(Shop())
    shop.action = f"{other.url}login"
    assert "another site" in work.crawl(shop.url, status=1, **LOGIN)
    assert "one by one" in work.crawl(shop.url, other.url, status=1, **LOGIN)
    assert not other.calls
