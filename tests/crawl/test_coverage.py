"""Stopping at a share of the stock, and what the progress line foresees."""

import math

import pytest

from olera_scrapy.cli.progress import _line
from olera_scrapy.errors import InputError
from olera_scrapy.harvest.forecast import Forecast, Moment
from olera_scrapy.harvest.options import as_share
from olera_scrapy.harvest.outcome import Outcome
from tests.support.crawling import figure
from tests.support.shop import Shop


def test_a_crawl_stops_at_the_share_asked_for_is_clean_and_marks_nothing_gone(work, serve):
    shop = serve(Shop(305))
    work.crawl(shop.url)
    summary = work.crawl(shop.url, OLERA_COVERAGE=0.5, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    assert "Covered:" in summary and "Not clean" not in summary, summary
    assert figure(summary, "Pages") == 16, summary
    assert [listing.gone for listing in work.listings()] == [False] * 305


def test_a_crawl_that_runs_dry_before_the_share_asked_for_says_so(work, serve):
    shop = serve(Shop(20, blank=False))
    work.teach(shop)
    assert "ended short of the 99% that --coverage asked for" in work.crawl(shop.url, OLERA_COVERAGE=0.99)


@pytest.mark.parametrize(("text", "share"), [("0.95", 0.95), ("95%", 0.95), ("0,5", 0.5), ("1", 1)])
def test_a_share_is_read_as_people_write_it(text, share):
    assert as_share("--coverage", text) == share


@pytest.mark.parametrize("text", ["95", "-1", "most", "nan", "101%"])
def test_what_is_no_share_is_refused(text):
    with pytest.raises(InputError, match=r"such as 0\.95 or 95%"):
        as_share("--coverage", text)


def followed(coverage_after, requests, details=0, by_words=False, begun=0, **limits):
    """A harvest of 10,000 records, at two seconds a request."""
    forecast = Forecast(**limits)
    for number in range(1, requests + 1):
        coverage = coverage_after(begun + number)
        forecast.add(Moment(2.0 * number, number, round(10_000 * coverage), coverage, details, by_words))
    return forecast


def test_a_listing_is_foreseen_to_go_on_at_its_pace():
    forecast = followed(lambda pages: pages / 500, 200)
    assert (forecast.lately, round(forecast.seconds_left)) == (2000, 600)
    outcome = Outcome("shop.example", plural="books", coverage=0.4, forecast=forecast)
    outcome.counts.update({"forms/found": 1, "requests": 200})
    assert _line(outcome).endswith(
        "40% of the stock, 2,000 new from the last 100 requests, about 10 min left"
    )
    outcome.counts["queries"] = 1
    assert ", 1 query, 200 requests" in _line(outcome)


def test_a_budget_and_waiting_detail_pages_are_counted_in():
    assert round(followed(lambda pages: pages / 500, 200, budget=250).seconds_left) == 100
    assert round(followed(lambda pages: pages / 500, 200, details=1000).seconds_left) == 2600


def by_words(pages):
    return 1 - math.exp(-pages / 500)


def test_words_are_foreseen_to_slow_down():
    forecast = followed(by_words, 800, by_words=True, goal=0.95)
    assert forecast.seconds_left == pytest.approx(2 * (500 * math.log(20) - 800), rel=0.3)


def test_an_unsteady_estimate_does_not_make_the_time_left_jump():
    def unsteady(pages):
        return by_words(pages) + 0.05 * math.sin(pages / 10)

    left = [followed(unsteady, pages, by_words=True).seconds_left for pages in range(300, 400, 5)]
    assert max(left) < 2 * min(left)


def test_a_run_that_has_just_resumed_among_words_foresees_nothing():
    assert followed(by_words, 60, by_words=True, begun=1000).seconds_left is None


def test_nothing_is_foreseen_from_a_few_requests():
    forecast = followed(lambda pages: pages / 500, 10)
    assert (forecast.lately, forecast.seconds_left) == (None, None)
