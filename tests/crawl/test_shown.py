import pytest

from olera_scrapy import Page
from olera_scrapy.sources.search import shown


@pytest.mark.parametrize("room", [0, 100, shown.MOST_UNREAD])
def test_a_page_is_known_by_its_visible_text_whenever_it_is_read(monkeypatch, room):
    def page(text, token):
        return Page(f"<p>{text}</p><script>{token}</script>".encode("cp1252"), charset="cp1252")

    monkeypatch.setattr(shown, "MOST_UNREAD", room)
    pages = shown.ShownPages()
    for number in range(5):
        pages.add(page(f"Café {number}", "old"))
    assert [page(f"Café {number}", "new") in pages for number in range(6)] == [True] * 5 + [False]
    pages.add(page("Café 5", "old"))
    assert page("Café 5", "new") in pages
