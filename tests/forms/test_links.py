import pytest

from olera_scrapy import Page
from olera_scrapy.forms import form_links, is_harmful_link


@pytest.mark.parametrize(
    ("url", "text"),
    [
        ("/accounts/logout/", ""),
        ("/LogOff.aspx", ""),
        ("/index.php?action=sign_out", ""),
        ("/index.php?route=checkout/cart/add&id=3", ""),
        ("/book/5/delete/", ""),
        ("/?add-to-cart=7", ""),
        *(("/x", text) for text in ("Sign out (ann)", "Abmelden", "Ajouter au panier", "Eliminar", "Esci")),
        *(("/x", text) for text in ("Sair", "Uitloggen", "В корзину", "加入购物车", "ログアウト")),
    ],
)
def test_harmful_links(url, text):
    assert is_harmful_link(f"http://shop.test{url}", text)


@pytest.mark.parametrize(
    ("url", "text"),
    [
        ("/book/how-to-buy-a-house", "How to Buy a House"),
        ("/book/exit-1234", "Exit West"),
        ("/book/5", "Der Warenkorb des Grauens"),
        ("/search?q=delete&order=title", "Next"),
        ("/search?q=logout", ""),
        ("/catalog/outdoors", "Catalog outlet"),
        ("/admin/book/5/change/", "Emma"),
    ],
)
def test_titles_and_queries_with_such_words_are_harmless(url, text):
    assert not is_harmful_link(f"http://shop.test{url}", text)


def test_links_are_ranked_by_their_promise_of_a_search_form():
    html = """<base href="/en/"><a href=about>About us</a>
        <a href="b/in-search-of-lost-time-volume-one">In Search of
        Lost Time, Volume One</a><a href=k>Katalog</a><a href=find#top>Find a book</a>
        <a href=x>Erweiterte Suche</a>
        <a href=bye>Log out</a><a href=bye><img></a><a href=search.pdf>Search tips</a>
        <a href="mailto:a@b.test">Search</a>
        <a href="http://[bad">Search</a><a href=/ >Home</a><iframe src=inner></iframe>"""
    found = [
        url.removeprefix("http://shop.test/en/") for url, _ in form_links(Page(html, "http://shop.test/"))
    ]
    assert found == ["x", "find", "k", "inner", "b/in-search-of-lost-time-volume-one", "about"]


def test_an_idle_timer_is_no_link():
    for html in ("content='90; url=/idle'>", "content='5; url=/idle'><form></form>"):
        assert form_links(Page(f"<meta http-equiv=refresh {html}", "http://books.example/")) == []


def test_frames_and_refreshes_are_links():
    html = "<meta http-equiv=refresh content='0; URL=/start'><frameset><frame src=/main></frameset>"
    assert dict(form_links(Page(html, "http://shop.test/"))).keys() == {
        "http://shop.test/start",
        "http://shop.test/main",
    }
