"""What a later pass is spared, and that it still sees every change."""

import pytest

from tests.support import api as styles
from tests.support.api import Api
from tests.support.shop import Shop, make_books


def prices(work):
    return {one.values["isbn"]: one.values.get("price") for one in work.listings() if not one.gone}


def true_prices(shop):
    return {book["isbn"]: book["price"] for book in shop.books}


@pytest.mark.slow
@pytest.mark.parametrize("is_api", [False, True], ids=["form", "api"])
def test_a_capped_site_is_covered_over_several_runs_and_jobs(work, serve, is_api):
    shop = serve(Api(styles.capped(20), 120) if is_api else Shop(120, blank=False, cap=20))
    start = shop.start if is_api else shop.url
    if not is_api:
        work.teach(shop)
    work.crawl(start)
    known = set(prices(work))
    sold = [book for book in shop.books if book["isbn"] in known][5::40]
    shop.books = [book | {"price": "77.00"} for book in shop.books if book not in sold] + make_books(
        2, seed=1
    )
    assert "budget is spent" in work.crawl(start, OLERA_MAX_REQUESTS=15)
    other = work.start(start, OLERA_MAX_REQUESTS=15)
    work.crawl(start)
    other.communicate()
    assert {one.values["isbn"] for one in work.listings() if one.gone} == {book["isbn"] for book in sold}
    assert prices(work).items() <= true_prices(shop).items()
