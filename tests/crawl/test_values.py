"""The label-value table and `olera values`."""

from hypothesis import given
from hypothesis import strategies as st

from olera_scrapy.crawler import keyset
from tests.support.processes import olera
from tests.support.shop import Shop


def test_values_are_listed_added_and_removed(db_url):
    olera("values", "author", "--add", "Woolf", "--remove", "john", "--add-label", "Scribe", "--db", db_url)
    listed = olera("values", "author", "--db", db_url).stdout.splitlines()
    assert {"label\tScribe", "value\tWoolf\tuser", "value\tmary\tbuilt-in"} <= set(listed)
    assert "value\tjohn\tbuilt-in" not in listed


def test_a_failed_edit_changes_nothing(work):
    olera("values", "title", "--add", "sea", "--db", work.db)
    assert (
        "no 'absent'"
        in olera("values", "title", "--add", "sky", "--remove", "absent", "--db", work.db, status=1).stderr
    )
    assert "sky" not in olera("values", "title", "--db", work.db).stdout
    assert "one of: title" in olera("values", "colour", "--db", work.db, status=1).stderr


def test_a_seed_page_gives_its_labelled_values(work):
    page = work.folder / "seed.html"
    page.write_text(
        "<p>Written by: Ada Quill</p><p><b>Verlag:</b> Mondhaus</p><table><tr><th>Title</th><td>Salt Roads</td></table>"
    )
    olera("values", "--seed-page", page, "--db", work.db)
    for concept, value in {"author": "Ada Quill", "publisher": "Mondhaus", "title": "Salt Roads"}.items():
        assert f"\t{value}\t" in olera("values", concept, "--db", work.db).stdout


def test_a_label_that_the_user_added_explains_a_form(work, serve):
    class Odd(Shop):
        def form(self, call):
            return '<form action="/search"><label>Quux <input name="q"></label><button>Search</button></form>'

    shop = serve(Odd(20, blank=False))
    work.teach(shop)
    olera("values", "author", "--add-label", "Quux", "--add", shop.books[0]["author"][0], "--db", work.db)
    work.crawl(shop.url)
    assert shop.books[0]["author"][0] in {call.fields["q"] for call in shop.searches}
    assert not {"harbour", "garden"} & {call.fields["q"] for call in shop.searches[:8]}


@given(st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(0, 9), max_size=60))
def test_key_set_agrees_with_a_set(keys):
    compact, plain = keyset.KeySet(recent=4), set()
    for key in keys:
        assert compact.add(key) == (key not in plain)
        plain.add(key)
