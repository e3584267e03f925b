import pytest

from olera_scrapy.html.labels import is_label, label_at_end, label_key, labelled_values, split_label
from olera_scrapy.html.text import short_text, title_of, visible_texts
from olera_scrapy.page import Page


def test_visible_texts_leave_out_what_a_visitor_does_not_see():
    page = Page(
        "<title> The\n shop </title><nav>Home</nav><p>One <!-- note --> two<script>x()</script> three"
        "<span hidden>a</span><span style='display: none'>b</span><b class='d-none d-md-block'>four</b>"
    )
    assert visible_texts(page) == ["Home", "One", "two", "three", "four"]
    assert visible_texts(page, without={"nav", "b"}) == ["One", "two", "three"]
    assert title_of(page) == "The shop"


def test_an_elements_text_has_its_images_and_ends_with_it():
    link = Page("<a><b>N</b>ext<img alt=page><div>two</div><script>x</script></a> after").tree.find(".//a")
    assert short_text(link) == "Next page two"


@pytest.mark.parametrize(
    ("text", "label", "value"),
    [
        ("Author: Jane Austen", "Author", "Jane Austen"),
        ("作者：鲁迅", "作者", "鲁迅"),
        ("ISBN-13 :", "ISBN-13", ""),
        ("See http://shop.test", "", "See http://shop.test"),
        ("Open at 10:30", "", "Open at 10:30"),
        ("2001: A Space Odyssey", "", "2001: A Space Odyssey"),
    ],
)
def test_a_label_is_split_from_its_value(text, label, value):
    assert split_label(text) == (label, value)
    assert is_label(text) == (not value)


def test_a_label_is_known_after_a_value_and_in_the_plural():
    assert label_at_end("2015 | Publisher:") == "Publisher:"
    assert label_at_end("Publisher") == ""
    assert label_key("Author:") == label_key("AUTHORS") == label_key("Author(s) :")


def test_values_are_paired_with_their_labels_outside_forms():
    page = Page(
        "<p>Author: Ann Lee<p><b>Series:</b> <b>Publisher:</b> Ace<dl><dt>Subject<dd>Tides</dl>"
        "<table><tr><th>Title<th>Year<tr><th>Format<td>Paperback</table><form>Title: <b>any</b></form>"
    )
    assert list(labelled_values(page)) == [
        ("Author", "Ann Lee"),
        ("Publisher", "Ace"),
        ("Subject", "Tides"),
        ("Format", "Paperback"),
    ]
