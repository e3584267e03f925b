from urllib.parse import urlsplit

import pytest

from olera_scrapy import Page, find_forms
from olera_scrapy.domain import load_domain
from olera_scrapy.domain.labels import LabelMatcher
from olera_scrapy.errors import InputError

URL = "http://shop.test/find"


def read(html, url=URL):
    return find_forms(Page(html, url))[0]


def search(inside, button="<button>Search</button>"):
    return read(f'<form action="/results">{inside}{button}</form>')


def select(name, *labels, attributes=""):
    options = "".join(f'<option value="{value}">{label}' for value, label in enumerate(labels))
    return f'<select name="{name}" {attributes}>{options}</select>'


def sent(form, **values):
    return dict(form.submission(values).fields)


@pytest.mark.parametrize(
    "html",
    [
        "<input name=x id=i><p>Other text</p><label for=i>Written by</label>",
        "<label><input name=x> Written by</label>",
        "<b id=one>Written</b><b id=two>by</b><p>Title</p><input name=x aria-labelledby='one two'>",
        "<input name=x aria-label='Written by'>",
        "<input name=x placeholder='Written by'>",
        "<input name=x title='Written by'>",
        "<input name=y> Title<br><input name=x> Written by<br>",
        "<table><tr><td>Title<td><input name=y><tr><td><b>Written by</b><td>:<td><input name=x></table>",
        "<table><tr><td>Title<td>Written by<tr><td><input name=y><td><input name=x></table>",
        "<table><thead><tr><th>Title<th>Written by<tbody><tr><td><input name=y><td><input name=x></table>",
        "<p>Give a title or a subject.</p><div><span>Written</span> by</div><div><input name=x></div>",
        "Title <input name=y><br><img alt='Written by'><input name=x>",
    ],
)
def test_a_label_is_found_wherever_it_stands(html):
    form = search(html)
    assert (form.labels["x"], form.concepts["x"]) == ("Written by", "author")


def test_the_name_counts_only_where_no_label_is_understood():
    form = search(
        "Author <input name=title> Wydawca <input name=ctl00$Main$txtPublisher> Translator <input name=author2>"
    )
    assert form.concepts == {"title": "author", "ctl00$Main$txtPublisher": "publisher"}


def test_words_that_only_qualify_a_label_do_not_change_its_concept():
    form = search(
        "ISBN without hyphens <input name=a> Author or editor <input name=b> Wort im Titel <input name=c>"
        "Without the words <input name=title> Publisher's country <input name=d>"
    )
    assert form.concepts == {"a": "isbn", "b": "author", "c": "title"}


def test_an_example_in_the_placeholder_does_not_hide_the_label():
    assert search("Author: <input name=x placeholder='e.g. Austen'>").concepts == {"x": "author"}


@pytest.mark.parametrize(
    "words",
    [
        "Verfasst von:|Name des Buches:|Erschienen bei:|ISBN-Nr.:|Buch finden",
        "Écrit par :|Nom du livre :|Maison d’édition :|N° ISBN :|Trouver un livre",
        "Escrito por|Nombre de la obra|Casa editorial|Nº ISBN|Enviar",
        "Scritto da|Titolo dell'opera|Edito da|Cod. ISBN|Vai",
        "Autor(a)|Nome da obra|Editora|ISBN|Procurar livro",
        "Naam auteur|Titel van het boek|Uitgeverij|ISBN|Boek zoeken",
        "Фамилия автора|Название книги|Издательство|ISBN|Искать",
        "作者姓名|图书名称|出版单位|ISBN号|查询",
        "著者名|本の題名|出版社名|ＩＳＢＮ|本を探す",
        "Who wrote it?|Book name|Publishing house|Book number (ISBN)|Look it up",
    ],
)
def test_a_form_that_straddles_its_table_is_read_in_any_language(words):
    *labels, button = words.split("|")
    rows = "".join(f"<tr><td>{label}<td><input name=f{number}>" for number, label in enumerate(labels))
    form = read(
        f"<table><form method=post action=/search>{rows}<tr><td><input type=submit value='{button}'></form></table>"
    )
    assert form.is_search
    assert form.concepts == {"f0": "author", "f1": "title", "f2": "publisher", "f3": "isbn"}


def test_learned_labels_and_other_domains_are_used(tmp_path):
    page = Page("<form>Penned by <input name=a> Dish <input name=b><button>Search</button></form>", URL)
    assert find_forms(page, LabelMatcher(load_domain(), {"penned by": "author"}))[0].concepts == {
        "a": "author"
    }
    path = tmp_path / "recipes.toml"
    path.write_text('[fields.name]\nrole = "name"\n[concepts.name]\nfields = ["name"]\nlabels = ["dish"]\n')
    assert find_forms(page, LabelMatcher(load_domain(str(path))))[0].concepts == {"b": "name"}


def test_a_scope_select_gives_its_box_a_dimension_for_each_concept():
    form = search(f"<input name=q>{select('in', 'Everything', 'Title', 'Author', 'Shelf mark')}")
    assert form.concepts == {"q": "keyword", "in": "scope"}
    assert [item.concept for item in form.dimensions] == ["keyword", "title", "author"]
    assert len({item.control for item in form.dimensions}) == 1
    assert form.submission({"scope:author": "eco"}).fields == (("q", "eco"), ("in", "2"))
    with pytest.raises(InputError, match="share one box"):
        form.submission({"scope:author": "eco", "scope:title": "rose"})


def test_radio_buttons_can_be_a_scope():
    form = search(
        "<input name=q><input type=radio name=by value=t checked>Title<input type=radio name=by value=a>Author"
    )
    assert form.submission({"scope:author": "eco"}).fields == (("q", "eco"), ("by", "a"))


def test_rows_with_the_same_names_ask_for_several_concepts_at_once():
    row = f"<p>{select('op', 'and', 'or', 'not')}{select('in', 'Title', 'Author')}<input name=q></p>"
    request = search(row * 2).submission({"scope:title": "rose", "scope:author": "eco"})
    assert urlsplit(request.url).query == "op=0&in=0&q=rose&op=0&in=1&q=eco"


def test_a_column_filter_leaves_the_search_box_alone_and_asks_for_a_part():
    form = search(
        "<div><input type=search name=q></div>"
        f"<div>{select('column', '- column -', 'id', 'title', 'authors')}{select('op', '=', '!=', 'contains')}"
        "<input name=value></div>"
    )
    assert sent(form, q="rose") == {"q": "rose", "column": "0", "op": "0", "value": ""}
    assert sent(form, **{"scope:title": "rose"}) == {"q": "", "column": "2", "op": "2", "value": "rose"}


def test_sorting_page_size_and_exclusions_are_no_dimensions():
    form = search(
        f"<input name=q> Sort by {select('s', 'Title', 'Author')} Per page {select('n', 10, 100, 50)}"
        f"Exclude language {select('x', 'None', 'French')} Branch {select('b', 'All', 'North', 'South')}"
    )
    assert form.concepts == {"q": "keyword"}
    assert [(item.name, item.choices) for item in form.dimensions] == [("q", ()), ("b", ("1", "2"))]
    assert (form.page_sizes, sent(form)["n"]) == ((10, 50, 100), "1")


def test_a_finite_field_may_be_known_by_its_choices():
    form = search(
        f"<input name=q>{select('a', 'All languages', 'Dutch')}{select('b', '', 'Paperback', 'E-book')}"
    )
    assert form.concepts == {"q": "keyword", "a": "language", "b": "format"}


@pytest.mark.parametrize(
    "html",
    [
        "Year from <input name=a> to <input name=b>",
        "Erscheinungsjahr <input name=a> - <input name=b>",
        "Published after <input name=a> and before <input name=b>",
        "<input name=a placeholder='Year from'><input name=b placeholder='Year to'>",
        "出版年 <input name=a> ～ <input name=b>",
    ],
)
def test_a_range_has_two_ends(html):
    ends = [(item.name, item.concept, item.bound) for item in search(html).dimensions]
    assert ends == [("a", "year", "from"), ("b", "year", "to")]


def test_a_year_becomes_a_date_where_a_date_is_wanted():
    form = search("Year from <input type=date name=a> to <input type=date name=b>")
    assert sent(form, a="1990", b="1999") == {"a": "1990-01-01", "b": "1999-12-31"}


def test_required_fields_and_least_lengths_are_told():
    form = search(
        "Title * <input name=t minlength=3> Author <input name=a pattern='.{2,}' required> ISBN <input name=i>"
        f"Subject {select('s', 'Art', 'Law')}"
    )
    told = [(item.required, item.min_length) for item in form.dimensions]
    assert told == [(True, 3), (True, 2), (False, 0), (True, 0)]


def test_a_query_starts_afresh_on_a_result_page():
    form = search(
        "Title <input name=t value=old> Author <input name=a value=old><input name=trap value=x hidden>"
        "Subject <select name=s><option value=''>Any<option selected>Art</select>"
    )
    assert sent(form, a="eco") == {"t": "", "a": "eco", "trap": "x", "s": ""}
    with pytest.raises(InputError, match="It has: t, a, s"):
        form.submission({"title": "x"})


def test_the_key_ignores_tokens_and_values_but_not_the_address_or_the_boxes():
    def key(action="/s", token="a", name="q", value="", url=URL):
        inside = f"<input type=hidden name=csrf value={token}><input name={name} value='{value}'>"
        return read(f"<header><form action='{action}'>{inside}</form></header>", url).key

    assert key() == key("/s;jsessionid=12AB?x=1", "b", value="rose", url="http://shop.test/other")
    assert key("") == key("", url="http://shop.test/other")
    assert len({key(), key("/t"), key(name="author")}) == 3


def test_tokens_are_noticed():
    hidden = ["csrfmiddlewaretoken value=x", "t value=8f14e45fceea167a5a36", "lang value=en"]
    found = [search(f"<input name=q><input type=hidden name={item}>").has_token for item in hidden]
    assert found == [True, True, False]


@pytest.mark.parametrize(
    ("html", "needs"),
    [
        ("<form action='javascript:find()'><input type=search name=q></form>", True),
        ("<form onsubmit='find(); return false;'><input type=search name=q></form>", True),
        ("<form action=/s><input type=search></form>", True),
        ("<form action=/s onsubmit='return check()'><input type=search name=q></form>", False),
        ("<form onsubmit='if (!q.value) return false'><input type=search name=q></form>", False),
    ],
)
def test_a_form_that_only_a_script_can_send_needs_a_browser(html, needs):
    assert read(html).needs_browser is needs
