import pytest

from olera_scrapy import Page, page_outcome
from olera_scrapy.forms import is_blocked, shown_total

TITLES = [
    "1001 Books to Read",
    "Error",
    "No Results Guaranteed",
    "Access Denied",
    "The 7 Hits of 1969",
    "I, Robot",
]
RECORDS = "".join(
    f"<li><h3>{title}</h3><p>by Ann Author, Small Press, 2001</p><p>No reviews found.</p>" for title in TITLES
)
LIST = f"<ul>{RECORDS}</ul>"
FRAME = (
    "<title>Corner shop</title><nav><a href=/>Home</a> <a href=/new>New books</a></nav>"
    "<div class=minicart>0 items</div><p>There are no items in your basket.</p>"
    "<p style='display: none'>No results</p><script>say('0 results', 'An error occurred')</script>"
    "<form><input name=q><select><option>50 results</select></form><main>{}</main>"
)


def page(body, status=200):
    return Page(FRAME.format(body), "http://shop.test/s?q=a", status)


@pytest.mark.parametrize(
    "text",
    [
        "1,234 results",
        "Showing <b>21</b> to <b>40</b> of <b>1234</b> entries",
        "20 results per page. Results 1 - 20 of about 1,234",
        "Showing 20 of 1,234 results",
        "You have viewed 24 of 1234 products",
        "Your search for 1984 returned 1234 results.",
        "Results: 1234",
        "1234 Results for: history",
        "“basket”: 1234 hits",
        "Search results (1234)",
        "1234 books",
        "1234 recipes were found",
        "Treffer 1 bis 20 von 1.234",
        "Ihre Suche ergab 1'234 Treffer",
        "1\xa0234 résultats",
        "Se encontraron 1.234 libros",
        "Risultati 1-20 di 1234",
        "1234 livros encontrados",
        "1234 resultaten",
        "Найдено: 1 234",
        "共 62 页，共1234条",
        "1,234件中 1～20件を表示",
    ],
)
def test_the_total_is_read(text):
    assert shown_total(page(f"<p>{text}</p>{LIST}")) == 1234
    assert page_outcome(page(f"<p>{text}</p>{LIST}")) == "results"


@pytest.mark.parametrize(
    "body",
    [
        "<p>Page 1 of 62</p>",
        "<div><p>Your cart</p><p>0 items</p></div>",
        f"<p>{'Prices may change at any time. ' * 6} We take no blame for the results.</p>",
        "<p>20 results per page</p>",
        "<p>Total: $12.50</p>",
        "<table><tr><td>2005<td>Results May Vary</table>",
        "<a href=/s?q=old>233 hits</a>",
    ],
)
def test_other_numbers_are_no_total(body):
    assert shown_total(page(body + LIST)) is None
    assert page_outcome(page(body + LIST)) == "results"


@pytest.mark.parametrize(
    "text",
    [
        "Sorry, nothing matched your search.",
        "No <b>matching</b> titles.",
        "No books.",
        "No results for history",
        "Your search 'other reviews' returned no matches",
        "Your search did not match any documents. If you like, try again.",
        "We couldn’t find anything for “zzz”",
        "0 results",
        "Leider wurden keine passenden Titel gefunden.",
        "Aucun livre ne correspond à votre recherche.",
        "No se han encontrado libros.",
        "La ricerca non ha prodotto risultati",
        "Nenhum resultado",
        "Geen boeken gevonden",
        "По вашему запросу ничего не найдено",
        "抱歉，没有找到相关图书",
        "該当する資料が見つかりませんでした。",
    ],
)
def test_an_empty_result_is_told_even_above_recommendations(text):
    assert page_outcome(page(f"<p>{text}</p><h2>Bestsellers</h2>{LIST}")) == "no-results"


@pytest.mark.parametrize(
    ("body", "status", "outcome"),
    [
        (LIST, 500, "error"),
        ("<h1>Page not found</h1>", 404, "error"),
        ("<h1>No results</h1>", 404, "no-results"),
        ("<p>Your session has expired.</p>", 200, "error"),
        ("<p>Please enter something to search for.</p>", 200, "error"),
        ("<p>Bitte geben Sie mindestens drei Zeichen ein.</p>", 200, "error"),
        ("<p class=error>Zapytanie jest niepoprawne</p>", 200, "error"),
        ("<h1>Fehler</h1>", 200, "error"),
        ("<table><thead><tr><th>Title<th>Author<tbody></table>", 200, "no-results"),
        (f"<h1>Emma</h1><p>{'A novel about a matchmaker. ' * 5}</p>", 200, "results"),
        (f"<p>6 results</p>{LIST}<p>No results in other libraries.</p>", 200, "results"),
    ],
)
def test_outcomes(body, status, outcome):
    assert page_outcome(page(body, status)) == outcome


@pytest.mark.parametrize(
    ("html", "status", "blocked"),
    [
        ("<title>Just a moment...</title><p>One second</p>", 403, True),
        ("<p>We noticed unusual traffic from your network.</p>", 200, True),
        ("<p>Bitte bestätigen Sie, dass Sie kein Roboter sind.</p>", 200, True),
        ("<form><div class=g-recaptcha></div><button>Continue</button></form>", 200, True),
        ("<form><input name=u><input type=password><div class=g-recaptcha></div></form>", 200, False),
        ("<p>We are busy. Try again shortly.</p>", 503, False),
        ("<p>This form has expired.</p>", 403, False),
        ("<p>1 result</p><h2>Access Denied</h2>", 200, False),
        ("<p>No results.</p><form><input name=mail><div class=g-recaptcha></div></form>", 200, False),
        (LIST, 200, False),
    ],
)
def test_block_pages(html, status, blocked):
    assert is_blocked(Page(html, status=status)) is blocked
    assert not blocked or page_outcome(Page(html, status=status)) == "error"


def test_a_page_without_a_body_tag_is_read():
    html = f"<!doctype html><title>No results</title><header><h1>Shop</h1></header><main><p>63 Treffer</p>{LIST}</main>"
    assert (page_outcome(Page(html)), shown_total(Page(html))) == ("results", 63)
