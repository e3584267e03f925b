"""The cheap routes, and when the planner may say that it has the whole stock."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from olera_scrapy.domain.model import load_domain
from olera_scrapy.forms.dimension import Dimension
from olera_scrapy.planner import Planner, Query, Step
from tests.support.catalogue_site import KEYWORD, YEARS, Crawl, Site, made_up_books

BOOKS = made_up_books(613)
SHELVES = Dimension("shelf", "subject", choices=tuple(f"shelf{number}" for number in range(12)))
BLANK = Query("form")


def crawl(site: Site) -> Crawl:
    return Crawl({"form": site}).run()


def using(done: Crawl, name: str) -> list[Step]:
    return [step for step in done.steps if name in dict(step.query.values)]


def test_a_blank_query_whose_total_is_reached_costs_only_its_pages() -> None:
    done = crawl(Site(BOOKS, blank=True, cap=None))
    assert done.steps == [Step(BLANK, number) for number in range(1, 32)]
    assert (done.planner.stop_reason, done.planner.coverage()) == ("whole stock", 1.0)
    assert not done.planner.wants_records


def test_coverage_follows_the_total_while_the_stock_is_listed() -> None:
    listing = Crawl({"form": Site(BOOKS, blank=True, cap=None)}).run(10)
    assert listing.planner.coverage() == 200 / 613
    assert listing.planner.stop_reason is None


@pytest.mark.parametrize("totals", ["none", "ahead"])
def test_a_listing_without_a_true_total_is_checked_with_a_few_words(totals: str) -> None:
    done = crawl(Site(BOOKS, blank=True, cap=None, totals=totals))
    assert done.planner.stop_reason == "whole stock"
    assert 1 <= len(using(done, "q")) <= 6


@pytest.mark.parametrize("totals", ["true", "none", "capped", "ahead"])
def test_a_capped_listing_is_not_taken_for_the_whole_stock(totals: str) -> None:
    done = crawl(Site(BOOKS, blank=True, cap=200, totals=totals))
    assert done.share > 0.93
    assert done.planner.stop_reason == ("whole stock" if done.share == 1 else "saturated")


def test_a_short_selection_for_the_blank_query_does_not_hide_the_wildcard() -> None:
    class Featuring(Site):
        def answer(self, step: Step) -> tuple[list[int], int | None, bool] | None:
            return super().answer(step) if step.query.values else (list(range(8)), None, False)

    done = crawl(Featuring(BOOKS, wildcard="%", cap=None))
    assert (done.share, done.planner.stop_reason) == (1, "whole stock")
    assert len(done.steps) < 50


@pytest.mark.parametrize("wildcard", "%*")
def test_a_wildcard_lists_a_site_that_refuses_the_blank_query(wildcard: str) -> None:
    done = crawl(Site(BOOKS, wildcard=wildcard, cap=None))
    assert (done.share, done.planner.stop_reason) == (1, "whole stock")
    assert len(done.steps) < 40


def test_one_letter_empties_most_of_a_site_that_matches_substrings() -> None:
    assert (crawl(Site(BOOKS, substrings=True, cap=None)).pages_for(0.9) or 999) < 36


def test_routes_that_fail_cost_few_requests() -> None:
    done = Crawl({"form": Site(BOOKS, (*KEYWORD, SHELVES, *YEARS), needs_text=True)}).run(40)
    assert done.progress[11] > 0


@pytest.mark.parametrize("blank", [True, False])
@pytest.mark.parametrize("extra", [(SHELVES,), YEARS])
def test_a_finite_field_or_a_range_partitions_a_capped_site(extra: tuple[Dimension], blank: bool) -> None:
    done = crawl(Site(BOOKS, KEYWORD + extra, blank=blank, cap=100))
    assert (done.share, done.planner.stop_reason) == (1, "whole stock")
    assert len(done.steps) < 70


def test_a_capped_part_is_cut_again_by_another_field() -> None:
    done = crawl(Site(BOOKS, (SHELVES, *YEARS), cap=20))
    assert (done.share, done.planner.stop_reason) == (1, "whole stock")
    assert any(len(step.query.values) == 3 for step in done.steps)


def test_a_range_of_selects_is_sent_only_its_own_choices() -> None:
    decades = tuple(str(year) for year in range(1880, 2040, 10))
    done = crawl(Site(BOOKS, [replace(end, choices=decades) for end in YEARS], cap=400))
    assert done.share == 1
    assert {value for step in done.steps for _, value in step.query.values} <= set(decades)


def test_a_partition_that_misses_records_is_followed_by_words() -> None:
    books = [
        book | {"subject": "unshelved"} if number % 4 == 0 else book for number, book in enumerate(BOOKS)
    ]
    assert crawl(Site(books, (*KEYWORD, SHELVES), cap=100)).share > 0.97


def test_a_field_that_the_site_ignores_is_given_up() -> None:
    many = replace(SHELVES, choices=tuple(f"shelf{number}" for number in range(60)))
    done = Crawl({"form": Site(BOOKS, (*KEYWORD, many), blank=True, cap=40, ignored=["shelf"])}).run(60)
    assert len([step for step in done.steps if list(dict(step.query.values)) == ["shelf"]]) < 12
    assert done.share > 0.5


def test_a_form_of_finite_fields_that_stays_capped_does_not_claim_the_whole_stock() -> None:
    done = crawl(Site(BOOKS, [SHELVES], cap=20))
    assert (len(done.seen), done.planner.stop_reason) == (240, "no more queries")


def test_a_dependent_field_is_sent_with_the_parent_that_offers_its_choice() -> None:
    years = {
        shelf: sorted({book["published"] for book in BOOKS if book["subject"] == shelf})
        for shelf in SHELVES.choices
    }
    running = Crawl({"form": Site(BOOKS, (SHELVES, Dimension("year", "year", depends_on="shelf")), cap=20)})
    assert running.run().share < 0.5
    for shelf, choices in years.items():
        running.planner.set_choices("form", "year", shelf, choices)
    assert running.run().share == 1
    sent = [dict(step.query.values) for step in using(running, "year")]
    assert all(values["year"] in years[values["shelf"]] for values in sent)


def test_pages_that_go_round_in_a_circle_end_the_query() -> None:
    class Looping(Site):
        def answer(self, step: Step) -> tuple[list[int], int | None, bool] | None:
            return super().answer(replace(step, number=1))

    done = crawl(Looping(BOOKS, blank=True, cap=None))
    assert max(step.number for step in done.steps) == 2
    assert done.share > 0.85


@pytest.mark.parametrize("number", [1, 7])
def test_a_listing_that_ends_in_an_error_is_followed_by_words(number: int) -> None:
    class Failing(Site):
        def answer(self, step: Step) -> tuple[list[int], int | None, bool] | None:
            return None if step == Step(BLANK, number) else super().answer(step)

    done = crawl(Failing(BOOKS, blank=True, cap=None))
    assert done.steps.count(Step(BLANK, number)) == 1
    assert done.share > 0.95


def test_a_page_missing_from_the_ledger_is_asked_again_and_the_pages_after_it_are_not() -> None:
    running = Crawl({"form": Site(BOOKS, blank=True, cap=None)})
    for number in (1, 2, 5, 4):
        running.fetch(Step(BLANK, number))
    assert [step.number for step in running.run().steps[4:6]] == [3, 6]
    assert (len(running.steps), running.planner.stop_reason) == (31, "whole stock")


def test_a_planner_without_forms_has_no_queries() -> None:
    planner = Planner(load_domain())
    assert (planner.choose(), planner.stop_reason, planner.coverage()) == (None, "no more queries", None)


@pytest.mark.slow
@settings(max_examples=25, deadline=None)
@given(
    count=st.integers(0, 260),
    cap=st.sampled_from([None, 20, 50, 100]),
    page_size=st.sampled_from([10, 25]),
    totals=st.sampled_from(["true", "none", "capped", "ahead"]),
    order=st.sampled_from(["fixed", "random"]),
    extra=st.sampled_from([(), (SHELVES,), YEARS]),
    blank=st.booleans(),
)
def test_any_crawl_ends_without_repeating_a_page_or_overstating(
    count: int, cap: int | None, page_size: int, totals: str, order: str, extra: tuple[Dimension], blank: bool
) -> None:
    site = Site(BOOKS[:count], KEYWORD + extra, page_size, cap, blank, totals=totals, order=order)
    done = Crawl({"form": site}).run(3000)
    assert done.planner.stop_reason is not None
    assert len(set(done.steps)) == len(done.steps)
    # Without a true total, a cap that hides a handful of records can pass the check.
    allowance = 0 if totals == "true" else 0.1 * count
    assert done.planner.stop_reason != "whole stock" or len(done.seen) >= count - allowance
