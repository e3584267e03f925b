from olera_scrapy.discovery import document, result_links
from olera_scrapy.page import Page
from tests.support.layouts import page_of


def test_a_document_is_its_url_title_and_text_without_menus_or_scripts():
    page = page_of(
        "<h1>Tide tables</h1><script>var x = 1</script><p>High water is <b>late</b>r in June.</p><p>Bring boots.</p>",
        "Tide tables | Port office",
        url="/doc/4",
    )
    assert document(page) == {
        "url": "http://shop.test/doc/4",
        "title": "Tide tables",
        "text": "Tide tables High water is later in June. Bring boots.",
    }


def test_a_document_with_no_heading_takes_the_pages_title_or_its_first_words():
    assert document(Page("<title>Minutes</title><p>All agreed."))["title"] == "Minutes"
    assert document(Page("All agreed.")) == {"title": "All agreed.", "text": "All agreed."}


def test_result_links_leave_out_menus_paging_other_sites_and_repeats():
    hits = "".join(
        f'<li><a href="/doc/{at}#top">Report on the harbour wall, part {at}</a> '
        f'<small><a href="/similar/{at}">Similar</a></small>'
        for at in (1, 2, 2, 3)
    )
    page = page_of(
        f'<ol>{hits}<li><a href="http://elsewhere.test/doc">A report that another site holds</a></ol>'
        '<p><a href="/search?q=x&page=2">Show the next twenty results of this search</a> <a href="/logout">Log out</a>'
    )
    assert result_links(page) == [f"http://shop.test/doc/{at}" for at in (1, 2, 3)]


def test_a_page_with_no_results_has_no_result_links():
    assert result_links(page_of("<p>Nothing was found.</p>")) == []
