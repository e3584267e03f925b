"""Whatever a page holds, reading it gives an answer, and a query arrives as it was asked."""

from html import escape
from urllib.parse import parse_qsl

from hypothesis import given, settings
from hypothesis import strategies as st

from olera_scrapy import Page, find_forms, find_next_page, page_outcome
from olera_scrapy.forms import find_larger_page, form_links, is_blocked, shown_total

TAGS = """form input input input select option option optgroup textarea button label fieldset legend table tr td div
    span a a li template script title base meta img p h2 svg noscript plaintext frame""".split()
ATTRIBUTES = """type name value id for form action method enctype href class selected checked disabled multiple min max
    step size accept-charset charset formaction onchange onclick rel minlength aria-labelledby data-url""".split()
WORDS = [
    *(
        "search",
        "q",
        "title",
        "Author",
        "Year from",
        "to",
        "radio",
        "checkbox",
        "range",
        "image",
        "password",
        "submit",
    ),
    *(
        "hidden",
        "post",
        "multipart/form-data",
        "next",
        "pager",
        "size",
        "1",
        "2",
        "50",
        "²",
        "1e999",
        "-0",
        "",
    ),
    *(
        "?page=2",
        "?size=50",
        "http://[",
        "//a:b",
        "utf-7",
        "rot13",
        "idna",
        "shift_jis",
        "__VIEWSTATE",
        "\ud800",
        "İ",
    ),
    *(
        "__doPostBack('a','Page$2')",
        "this.form.submit()",
        "12 results",
        "No results",
        "<!--",
        "-->",
        '"',
        "<",
        "\0",
    ),
]
word = st.sampled_from(WORDS) | st.text(max_size=4)
start_tag = st.builds(
    lambda tag, pairs: f"<{tag}" + "".join(f' {name}="{value}"' for name, value in pairs) + ">",
    st.sampled_from(TAGS),
    st.lists(st.tuples(st.sampled_from(ATTRIBUTES), word), max_size=4),
)
soup = st.lists(start_tag | start_tag | st.sampled_from(TAGS).map("</{}>".format) | word, max_size=40).map(
    "".join
)


@settings(max_examples=300)
@given(soup, st.sampled_from(["", "http://shop.test/s?q=a"]))
def test_tag_soup_is_read(markup, url):
    page = Page(f"<form role=search><input name=q>{markup}", url)
    forms = find_forms(page)
    assert [form.index for form in forms] == list(range(len(page.tree.xpath("//form"))))
    for form in forms:
        assert form.reasons
        assert len({item.name for item in form.dimensions}) == len(form.dimensions)
        for item in form.dimensions:
            assert form.submission({item.name: next(iter(item.choices), "x")}).method in ("GET", "POST")
    for step in (find_next_page(page), find_larger_page(page)):
        assert step is None or step.method in ("GET", "POST")
    assert page_outcome(page) in ("results", "no-results", "error")
    assert not (is_blocked(page) and shown_total(page))
    assert all(link.startswith("http") and 0 <= score <= 1 for link, score in form_links(page))


text = st.text(st.characters(exclude_categories=["Cs", "Cc"]), min_size=1)


@given(text, text, text)
def test_names_and_values_arrive_unchanged(name, token, query):
    hidden = f'<input type=hidden name="x{escape(name)}" value="{escape(token)}">'
    form = find_forms(Page(f"<form method=post action=/search>{hidden}<input name=q></form>"))[0]
    assert parse_qsl(form.submission({"q": query}).body.decode()) == [(f"x{name}", token), ("q", query)]
