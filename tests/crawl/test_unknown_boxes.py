"""A shop whose labels are in a language that no list has: Swahili."""

import pytest

from olera_scrapy.store.database import Database
from olera_scrapy.store.sites import SiteMemory
from tests.support.processes import olera
from tests.support.shop import Answer, Shop

pytestmark = pytest.mark.slow

LABELS = {
    "isbn": "Nambari ya kitabu",
    "author": "Mwandishi",
    "title": "Kichwa",
    "publisher": "Mchapishaji",
    "keyword": "Neno lolote",
    "shelf": "Rafu",
    "ignored": "Maelezo",
    "number": "Idadi ya kurasa",
}


class Duka(Shop):
    """Its boxes are f0, f1 and so on, and search what `boxes` says."""

    def __init__(self, boxes, books=80, **habits):
        super().__init__(books, **habits)
        self.boxes = {f"f{number}": kind for number, kind in enumerate(boxes.split())}

    def form(self, call):
        rows = (
            f'<p><label>{LABELS[kind]} <input name="{name}"></label>' for name, kind in self.boxes.items()
        )
        return f'<form action="/search">{"".join(rows)}<button>Tafuta</button></form>'

    def hits(self, fields):
        asked = [
            (kind, fields[name].lower().split()) for name, kind in self.boxes.items() if fields.get(name)
        ]
        if not asked and not self.blank:
            return []
        return [
            book
            for book in self.books
            if all(kind == "ignored" or set(words) <= self.words(book, kind) for kind, words in asked)
        ]

    def words(self, book, kind):
        texts = {**book, "author": " ".join(book["author"])}
        texts["keyword"] = f"{texts['title']} {texts['author']}"
        return set(texts.get(kind, "").lower().split())

    def search(self, call):
        if any(kind == "number" and call.fields.get(name) for name, kind in self.boxes.items()):
            return Answer("Hitilafu", 500)
        return Answer(super().search(call).body.replace("No results found.", "Hakuna kitu."))

    def asked(self, kind):
        (name,) = (name for name in self.boxes if self.boxes[name] == kind)
        return [call.fields[name] for call in self.searches if call.fields.get(name)]


def findings(work):
    with Database.open(work.db) as database:
        (form,) = SiteMemory(database, work.report().site).forms()
    return form.tried


def test_a_shop_with_no_known_label_and_no_rule_is_emptied_and_its_boxes_are_tried_once(work, serve):
    shop = serve(Duka("isbn author title publisher shelf", blank=False, cap=20))
    said = work.crawl(shop.url)
    assert work.isbns() == shop.isbns
    assert findings(work) == {"f0": "isbn", "f1": "author", "f2": "title", "f3": "publisher", "f4": None}
    assert "'Mwandishi' (f1) is used as author" in said
    assert "'Rafu' (f4) is not used" in said
    assert len(shop.asked("shelf")) <= 6

    shop.calls.clear()
    assert "were tried" not in work.crawl(shop.url)
    assert shop.asked("title")
    assert not shop.asked("shelf")
    assert findings(work)["f0"] == "isbn"


def test_a_box_for_any_word_an_ignored_box_and_one_that_fails_on_words_are_told_apart(work, serve):
    shop = serve(Duka("ignored number keyword", 40))
    work.teach(shop)
    said = work.crawl(shop.url, RETRY_TIMES=0)
    assert findings(work) == {"f0": None, "f2": "keyword"}
    assert work.isbns() == shop.isbns
    assert "Complete" in said
    assert work.report().is_clean
    # Its errors may have been a passing fault, so it has a second pass.
    work.crawl(shop.url, RETRY_TIMES=0)
    assert findings(work) == {"f0": None, "f1": None, "f2": "keyword"}


def test_the_users_values_go_to_the_box_that_turns_out_to_take_them(work, serve):
    shop = serve(Duka("title author", 30))
    work.teach(shop)
    olera("values", "author", "--add", "Greta Nobody", "--db", work.db)
    work.crawl(shop.url)
    assert "Greta Nobody" in shop.asked("author")


def test_a_trial_that_the_budget_cuts_short_goes_on_in_the_next_run(work, serve):
    shop = serve(Duka("author shelf title", 30))
    work.teach(shop)
    assert "were tried" not in work.crawl(shop.url, OLERA_MAX_REQUESTS=7)
    work.crawl(shop.url)
    assert findings(work) == {"f0": "author", "f1": None, "f2": "title"}
    assert work.isbns() == shop.isbns
