"""Learning is bounded by counting its work."""

import json
from html import escape

import pytest

from olera_scrapy.errors import LearnError
from olera_scrapy.wrapper import Example, effort, learn_extractor
from tests.support.layouts import BOOKS, page_of
from tests.wrapper.test_lists import TRAINING, UNSEEN, card, listing, record, taught

FIELDS = "title author isbn"


def test_a_page_that_takes_too_much_work_is_refused_with_advice(monkeypatch):
    monkeypatch.setattr(effort, "STEPS", 200_000)
    rows = [
        {"title": f"{it.title} {n}", "isbn": it.isbn, "about": "Long, and: well told. " * 9}
        for n in range(4)
        for it in BOOKS
    ]
    page = page_of(f"<pre>{escape(json.dumps({'results': rows}, indent=4))}</pre>")
    with pytest.raises(LearnError, match=r"limit of work.*--enclose"):
        learn_extractor([page], [Example({"title": rows[1]["title"], "isbn": rows[1]["isbn"]})])


def test_with_no_room_for_alternatives_the_first_good_rule_is_finished(monkeypatch):
    monkeypatch.setattr(effort, "_FOR_REFINING", 0)
    extractor = taught([listing(card, TRAINING)], record(BOOKS[0], FIELDS))
    assert extractor.extract(listing(card, UNSEEN)) == [record(it, FIELDS) for it in UNSEEN]


def test_attempts_at_one_rule_share_the_limit_and_extraction_has_none(monkeypatch):
    monkeypatch.setattr(effort, "STEPS", 100_000)
    attempt = effort.with_shared_effort(learn_extractor)
    lesson = [listing(card, TRAINING)], [Example(record(BOOKS[0], FIELDS))]
    extractor = attempt(*lesson)
    with pytest.raises(effort.OutOfEffortError):
        [attempt(*lesson) for _ in range(100)]
    assert len(extractor.extract(listing(card, BOOKS * 200))) == 200 * len(BOOKS)
    assert learn_extractor(*lesson) == extractor
