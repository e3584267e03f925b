"""Forms that are a whole page, and fields that depend on one another."""

import pytest

from olera_scrapy import Page, find_forms, find_next_page

STATE = (
    "<input type=hidden name=__EVENTTARGET><input type=hidden name=__EVENTARGUMENT>"
    "<input type=hidden name=__VIEWSTATE value='/wEPDw=='>"
)
LOGIN = "User name <input name=c$top$user>"
LOGIN += "<input type=password name=c$top$pw><input type=submit name=c$top$in value=Login>"
SUBJECTS = (
    "Subject <select name=s {}><option value=''>Any<option value=art {}>Art<option value=law>Law</select>"
)
POSTS_BACK = r"""onchange="javascript:setTimeout('__doPostBack(\'s\',\'\')', 0)" """


def page(inside):
    return Page(
        f"<form method=post action=./Default.aspx>{STATE}{inside}</form>", "http://shop.test/Default.aspx"
    )


def read(inside):
    return find_forms(page(inside))[0]


def chained(parent="", options="", script="", box="Title <input name=t>", selected=""):
    child = f"Series <select name=c><option value=''>Any{options}</select>"
    button = "<input type=submit name=go value=Search>"
    return read(f"{box}{SUBJECTS.format(parent, selected)}{child}{button}<script>{script}</script>")


def test_in_a_whole_page_form_the_search_button_is_pressed_and_the_login_left_empty():
    form = read(f"{LOGIN} Title <input name=c$main$t><input type=submit name=c$main$go value=Search>")
    assert form.submission({"c$main$t": "rose"}).fields[2:] == (
        ("__VIEWSTATE", "/wEPDw=="),
        ("c$top$user", ""),
        ("c$top$pw", ""),
        ("c$main$t", "rose"),
        ("c$main$go", "Search"),
    )
    signed = dict(form.sign_in("ann", "pw").fields)
    assert (signed["c$top$user"], "c$top$in" in signed, "c$main$go" in signed) == ("ann", True, False)


def test_a_whole_page_form_without_a_search_button_is_no_search():
    assert not read(f"{LOGIN} <input name=c$main$search>").is_search


def test_a_link_that_posts_back_is_a_button():
    link = """<a href="javascript:__doPostBack('c$main$go','')">Search</a>"""
    fields = read(f"{LOGIN} Title <input name=c$main$t>{link}").submission({}).fields
    assert fields[0] == ("__EVENTTARGET", "c$main$go")
    assert "c$top$in" not in dict(fields)


@pytest.mark.parametrize(("current", "text"), [(1, "2"), (10, "...")])
def test_a_grid_is_paged_by_postback_with_its_query_kept(current, text):
    link = f"""<a href="javascript:__doPostBack('grid','Page${current + 1}')">{text}</a>"""
    pager = f"<table><tr><td><span>{current}</span></td><td>{link}</td></tr></table>"
    request = find_next_page(
        page(f"<input name=t value=rose><input type=submit name=go value=Search>{pager}")
    )
    assert request.method == "POST"
    assert dict(request.fields) == {
        "__EVENTTARGET": "grid",
        "__EVENTARGUMENT": f"Page${current + 1}",
        "__VIEWSTATE": "/wEPDw==",
        "t": "rose",
    }


def test_a_postback_fills_the_dependent_field():
    form = chained(POSTS_BACK)
    assert form.dimensions[2].depends_on == "s"
    assert form.choices_for("c", "art") is None
    assert form.refresh({"t": "rose"}) is None
    fields = dict(form.refresh({"s": "art", "c": "7"}).fields)
    assert (fields["__EVENTTARGET"], fields["s"], fields["c"], "go" in fields) == ("s", "art", "", False)

    filled = chained(POSTS_BACK, "<option value=7>Painters", selected="selected")
    assert (filled.key, filled.dimensions) == (form.key, form.dimensions)
    assert filled.choices_for("c", "art") == ("7",)
    assert filled.refresh({"s": "art", "c": "7"}) is None
    assert filled.refresh({"s": "law"}) is not None
    assert dict(filled.submission({"s": "art", "c": "7"}).fields)["c"] == "7"


@pytest.mark.parametrize(
    ("options", "script"),
    [
        ("<option data-parent=art>1<option data-parent=art>2<option data-parent=law>3", ""),
        ("<optgroup label=Art><option>1<option>2</optgroup><optgroup label=Law><option>3</optgroup>", ""),
        ("", 'var series = {"art": [{"id": 1, "name": "A"}, {"id": 2}], "law": [[3, "C"]]};'),
        ("", "var series = {art: ['1', '2'], law: ['3']};"),
        ("", "series['art'] = new Array('1', '2'); series['law'] = ['3'];"),
    ],
)
def test_dependent_choices_are_read_from_the_page(options, script):
    form = chained("onchange='fill()'", options, script)
    assert (form.choices_for("c", "art"), form.choices_for("c", "law")) == (("1", "2"), ("3",))
    assert form.refresh({"s": "law"}) is None
    assert dict(form.submission({"s": "law", "c": "3"}).fields)["c"] == "3"
    assert not form.needs_browser


def test_choices_that_only_a_script_knows_need_a_browser_unless_a_box_will_do():
    assert chained("onchange='load()'", box="").needs_browser
    form = chained("onchange='load()'")
    assert not form.needs_browser
    assert [item.name for item in form.dimensions] == ["t", "s"]
    assert "only a script knows the choices of 'c'" in form.reasons


def test_two_filled_selects_are_independent():
    assert chained(POSTS_BACK, "<option>1<option>2").dimensions[2].depends_on is None
