"""Emptying a site by words, whatever its habits."""

import random
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from typing import Any

import pytest

from olera_scrapy.domain.model import load_domain
from olera_scrapy.forms.dimension import Dimension
from olera_scrapy.planner import Planner, Query, Step
from tests.support.catalogue_site import FOUR_BOXES, KEYWORD, Crawl, Site, made_up_books

BOOKS = made_up_books(700)
EVERYTHING = ("title", "author", "isbn", "publisher", "published", "subject")
SHELVES = Dimension("shelf", "subject", choices=tuple(f"shelf{number}" for number in range(12)))


def crawl(site: Site, budget: int = 2000) -> Crawl:
    return Crawl({"form": site}).run(budget)


def texts(done: Crawl) -> list[str]:
    return [value for step in done.steps if step.number == 1 for _, value in step.query.values]


@pytest.mark.parametrize(
    "habits",
    [
        {},
        {"order": "relevance"},
        {"order": "random"},
        {"totals": "none"},
        {"totals": "capped"},
        {"totals": "ahead"},
        {"substrings": True},
        {"any_word": True},
        {"stop_words": ("the", "of", "and", "a", "in")},
        {"page_size": 50},
    ],
    ids=str,
)
def test_words_empty_a_capped_site(habits: dict[str, Any]) -> None:
    done = crawl(Site(BOOKS, cap=100, **habits))
    assert (done.pages_for(0.9) or 999) < 330
    assert done.planner.stop_reason == "saturated"
    assert done.planner.coverage() == pytest.approx(done.share, abs=0.05)


def test_the_coverage_estimate_follows_a_crawl() -> None:
    running = Crawl({"form": Site(made_up_books(2000), cap=100)})
    for pages in (50, 100, 200, 400):
        assert running.run(pages).planner.coverage() == pytest.approx(running.share, abs=0.15)


def test_a_pass_after_one_that_was_stopped_early_does_not_take_the_known_records_for_all() -> None:
    def until(goal: float, earlier: dict) -> Crawl:
        running = Crawl({"form": Site(BOOKS)}, Planner(load_domain(), thorough=True))
        for key, record in earlier.items():
            running.planner.know(key, record, earlier=True)
        while (running.planner.coverage() or 0) < goal and not running.planner.stop_reason:
            running.run(len(running.steps) + 2)
        return running

    assert until(0.95, until(0.7, {}).seen).share > 0.92


def test_each_box_is_asked_words_of_its_own_field() -> None:
    done = crawl(Site(BOOKS, FOUR_BOXES, cap=100, shown_fields=EVERYTHING))
    boxes = Counter(name for step in done.steps for name, _ in step.query.values)
    assert set(boxes) == {"title", "author", "publisher"}
    assert done.share > 0.97
    assert done.empty_pages < 0.07 * len(done.steps)


def test_a_keyword_box_is_found_to_search_publishers_too_once_a_word_matches_there_alone() -> None:
    books = [book | {"publisher": f"{book['publisher']} of the North"} for book in BOOKS]
    site = Site(books, searched={"q": ("title", "author", "publisher")}, shown_fields=EVERYTHING)
    imprints = {book["publisher"].split()[0].lower() for book in BOOKS}
    assert len(imprints & set(texts(crawl(site, 200)))) > 10


def test_a_keyword_box_that_searches_only_titles_is_soon_spared_names() -> None:
    done = crawl(Site(BOOKS, searched={"q": ("title",)}), 300)
    surnames = {book["author"].split()[1].lower() for book in BOOKS}
    assert len(surnames & set(texts(done))) < 10
    assert done.empty_pages < 45


def test_a_box_with_the_wrong_label_is_asked_what_it_really_searches() -> None:
    done = crawl(Site(BOOKS, [Dimension("q", "title")], searched={"q": ("author",)}))
    assert done.share >= crawl(Site(BOOKS, [Dimension("q", "author")])).share > 0.1


def test_a_minimum_word_length_is_learned() -> None:
    books = [book | {"title": f"{book['title']} {number % 90}"} for number, book in enumerate(BOOKS)]
    done = crawl(Site(books, min_length=4), 250)
    assert len([text for text in texts(done) if len(text) < 4]) < 40
    assert done.share > 0.8


def test_a_stated_minimum_length_is_kept() -> None:
    done = crawl(Site(BOOKS, [replace(KEYWORD[0], min_length=3)]), 100)
    assert min(map(len, texts(done))) == 3


def test_text_without_spaces_is_asked_by_characters() -> None:
    rng = random.Random(0)
    characters = ["的", *map(chr, range(0x5000, 0x5200))]
    weights = [1 / rank for rank in range(2, len(characters) + 2)]
    books = [{"title": "".join(rng.choices(characters, weights, k=6))} for _ in range(600)]
    assert (crawl(Site(books, substrings=True, cap=60)).pages_for(0.95) or 999) < 200


def test_a_site_in_another_language_is_guessed_at_in_that_language() -> None:
    articles = ("Der", "Die", "Das", "Ein", "Vom", "Zur")
    books = [{"title": f"{articles[number % 6]} Wort{number}"} for number in range(60)]
    assert crawl(Site(books)).share == 1


def test_a_tiny_shop_is_emptied_and_left_soon() -> None:
    done = crawl(Site(BOOKS[:40]))
    assert done.share >= 0.8
    assert len(done.steps) < 150


def test_a_small_shop_is_left_once_a_record_costs_too_many_pages_unless_the_planner_is_thorough() -> None:
    site = Site(made_up_books(300, seed=1))
    usual, thorough = crawl(site), Crawl({"form": site}, Planner(load_domain(), thorough=True)).run()
    assert len(usual.steps) < min(len(thorough.steps), 0.7 * len(site.books))
    assert usual.share > thorough.share - 0.03
    assert usual.planner.stop_reason == "saturated"


def test_a_capped_word_is_narrowed_when_every_word_is_capped() -> None:
    rng = random.Random(0)
    vocabulary = ["the", *(f"word{number}" for number in range(13))]
    books = [{"title": " ".join(rng.sample(vocabulary, 3))} for _ in range(300)]
    done = crawl(Site(books, cap=20))
    assert done.share > 0.9
    assert any(" " in text for text in texts(done))


def test_a_capped_word_is_narrowed_by_a_finite_field() -> None:
    books = [book | {"title": "The", "author": "Anon"} for book in BOOKS[:200]]
    assert crawl(Site(books, (*KEYWORD, SHELVES), cap=40, needs_text=True)).share == 1


def test_required_boxes_are_filled_from_one_record() -> None:
    boxes = [Dimension(name, name, required=True) for name in ("title", "author")]
    done = crawl(Site(BOOKS, boxes), 200)
    assert all(len(step.query.values) == 2 for step in done.steps)
    assert done.empty_pages < 0.5 * len(done.steps)
    assert len(done.seen) > 50


def test_a_required_select_is_always_sent_and_each_choice_is_used() -> None:
    dimensions = (*KEYWORD, replace(SHELVES, required=True))
    done = crawl(Site(BOOKS, dimensions, needs_text=True, shown_fields=EVERYTHING))
    assert {dict(step.query.values)["shelf"] for step in done.steps} == set(SHELVES.choices)
    assert done.share > 0.6


def test_dimensions_that_share_a_box_are_never_sent_together() -> None:
    scoped = [Dimension(name, name, control="q", required=True) for name in ("title", "author")]
    done = crawl(Site(BOOKS, scoped, cap=20), 300)
    assert {len(step.query.values) for step in done.steps} == {1}
    assert {step.query.values[0][0] for step in done.steps} == {"title", "author"}


def test_the_form_that_shows_more_gets_the_requests() -> None:
    poor, rich = Site(BOOKS, page_size=3, cap=3), Site(BOOKS, page_size=50)
    done = Crawl({"poor": poor, "rich": rich}).run(80)
    assert Counter(step.query.form for step in done.steps)["rich"] > 55


def test_a_form_that_only_gives_errors_is_dropped() -> None:
    class Broken(Site):
        def answer(self, step: Step) -> None:
            return None

    done = Crawl({"broken": Broken(BOOKS), "sound": Site(BOOKS)}).run()
    assert Counter(step.query.form for step in done.steps)["broken"] <= 16
    assert done.share > 0.9
    alone = crawl(Broken(BOOKS))
    assert (len(alone.steps), alone.planner.stop_reason) == (12, "no more queries")


def test_a_box_that_the_site_ignores_is_given_up() -> None:
    done = crawl(Site(BOOKS, cap=20, ignored=["q"]))
    assert len(done.steps) < 20
    assert done.planner.stop_reason == "no more queries"


def test_a_query_that_lives_in_the_session_is_seldom_left_and_resumed() -> None:
    def returns(stays: bool) -> int:
        running = Crawl({"form": Site(made_up_books(2000), page_size=10)}, in_flight=1)
        if stays:
            running.planner.stay_on_query("form")
        steps = running.run(200).steps
        return sum(step.number > 1 and step.query != before.query for before, step in pairwise(steps))

    assert returns(stays=True) < returns(stays=False) / 2


def test_patience_decides_when_a_site_is_saturated() -> None:
    hasty = Crawl({"form": Site(BOOKS)}, Planner(load_domain(), patience=10), in_flight=1).run()
    assert hasty.planner.stop_reason == "saturated"
    assert hasty.progress[-12] < hasty.progress[-11] == hasty.progress[-1]


def test_the_users_values_come_first_and_are_all_asked() -> None:
    running = Crawl({"form": Site(BOOKS, (*FOUR_BOXES, SHELVES), blank=True, cap=None)})
    running.planner.suggest("author", ["Ann  Nobody", BOOKS[0]["author"]], first=True)
    running.planner.suggest("isbn", [BOOKS[1]["isbn"]], first=True)
    running.planner.suggest("subject", ["Shelf3"], first=True)
    assert [step.query.values for step in running.run().steps[:4]] == [
        (("author", "Ann Nobody"),),
        (("author", BOOKS[0]["author"]),),
        (("isbn", BOOKS[1]["isbn"]),),
        (("shelf", "shelf3"),),
    ]
    assert running.planner.stop_reason == "whole stock"


def test_values_that_find_nothing_do_not_use_up_the_patience() -> None:
    running = Crawl({"form": Site(BOOKS)})
    running.planner.suggest("title", [f"No such book {number}" for number in range(120)], first=True)
    assert running.run(300).share > 0.8


def test_a_value_that_no_form_takes_is_reported() -> None:
    running = Crawl({"form": Site(BOOKS, [Dimension("q", "author")])})
    running.planner.suggest("isbn", ["9780000000002"], first=True)
    assert running.run(5).planner.unplaced_values == [("isbn", "9780000000002")]


def test_another_sites_values_open_a_site_that_no_seed_matches() -> None:
    books = [{"title": f"Qux{number % 5} Zork{number % 7}"} for number in range(35)]
    assert crawl(Site(books)).share == 0
    running = Crawl({"form": Site(books)})
    running.planner.suggest("title", ["Zork1 returns", "More zork1"])
    assert running.run().share == 1


def test_a_second_pass_uses_what_the_first_one_found() -> None:
    first, second = crawl(Site(BOOKS)), Crawl({"form": Site(BOOKS)})
    for key, record in first.seen.items():
        second.planner.know(key, record)
    assert (second.run(400).pages_for(0.9) or 999) < (first.pages_for(0.9) or 0)


def test_a_replayed_planner_goes_on_where_the_first_one_stopped() -> None:
    before, after = crawl(Site(BOOKS), 80), Crawl({"form": Site(BOOKS)})
    for step in before.steps:
        after.fetch(step)
    after.run()
    assert len(set(after.steps)) == len(after.steps)
    assert (after.pages_for(0.9) or 999) < 1.15 * (before.run().pages_for(0.9) or 0)


def test_pages_reported_before_their_form_are_kept() -> None:
    planner = Planner(load_domain())
    planner.observe(Step(Query("form")), range(20), total=45, more=True, outcome="results")
    planner.add_form("form", KEYWORD)
    assert planner.choose() == Step(Query("form"), 2)


def test_fields_that_arrive_late_are_used() -> None:
    running = crawl(Site(BOOKS, [Dimension("q", "author")], shown_fields=["title"]), 20)
    surnames = {book["author"].split()[1].lower() for book in BOOKS}
    assert not surnames & set(texts(running))
    for key in running.seen:
        running.planner.know(key, {"author": BOOKS[key]["author"]})
    assert len(surnames & set(texts(running.run(60)))) > 10


def test_the_same_pages_give_the_same_plan() -> None:
    assert crawl(Site(BOOKS), 100).steps == crawl(Site(BOOKS), 100).steps


def test_a_step_in_flight_is_not_chosen_again_until_it_is_released() -> None:
    planner = Crawl({"form": Site(BOOKS)}, in_flight=1).run(30).planner
    first, second = planner.choose(), planner.choose()
    assert first and second and first != second
    planner.release(first)
    planner.release(second)
    planner.claim(second)
    assert planner.choose() == first
    assert planner.choose() not in (first, second)


def test_forms_that_are_not_allowed_or_dropped_are_not_chosen() -> None:
    planner = Crawl({"one": Site(BOOKS), "two": Site(BOOKS)}, in_flight=1).run(30).planner
    assert {step.query.form for _ in range(5) if (step := planner.choose(lambda key: key == "two"))} == {
        "two"
    }
    planner.drop_form("two")
    assert {step.query.form for _ in range(5) if (step := planner.choose())} == {"one"}


def test_a_page_that_a_dead_job_held_is_fetched_although_the_site_is_saturated():
    crawl = Crawl({"form": Site(made_up_books(60))})
    orphan = Step(Query("form", (("q", "unheard"),)))
    crawl.planner.claim(orphan)
    crawl.run()
    assert crawl.planner.choose() is None
    crawl.planner.release(orphan)
    assert crawl.planner.choose() == orphan
    assert crawl.planner.choose() is None


def test_the_stated_stock_is_believed_although_words_of_every_title_repeat_it() -> None:
    books = [book | {"title": f"The life of {book['title']}"} for book in BOOKS[:313]]
    done = crawl(Site(books, blank=True, cap=40), 25)
    assert {"the", "of"} <= set(texts(done))
    assert done.planner.coverage() == pytest.approx(done.share)
