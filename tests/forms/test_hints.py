"""A rule's hints, and `olera forms`, which shows their effect."""

import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from olera_scrapy import Page, find_forms, learn
from olera_scrapy.errors import RuleError
from olera_scrapy.wrapper import FormHint
from tests.support.processes import olera

HTML = """<form action=/news><input name=mail placeholder=E-mail></form>
<form method=post action=/cgi/x>Tytuł <input name=a> Title <input name=b>
<select name=c><option>1<option>2</select><input type=submit name=one value=A><input type=submit name=two value=B>
</form><form action=/search>Written by <input name=w><button>Search</button></form>"""
PAGE = Page(HTML, "http://shop.test/find")
HINT = FormHint(
    "/cgi/", search=True, concepts={"a": "title", "b": "none"}, values={"c": "2", "d": "x"}, submit="two"
)


def searches(*hints):
    return [form.index for form in find_forms(PAGE, hints=hints) if form.is_search]


def test_hints_override_verdict_concepts_values_and_button():
    form = find_forms(PAGE, hints=[HINT])[1]
    assert form.concepts == {"a": "title"}
    assert [item.name for item in form.dimensions] == ["a"]
    assert form.submission({"a": "rose"}).body == b"a=rose&b=&c=2&two=B&d=x"


def test_hints_pick_forms_by_action_index_and_page():
    assert searches() == [2]
    assert searches(FormHint(index=1, search=True), FormHint("/search", search=False)) == [1]
    assert searches(FormHint(index=1, page="/find", search=True)) == [1, 2]
    assert searches(FormHint(index=1, page="/other", search=True)) == [2]


def test_a_hint_that_picks_nothing_applies_to_search_forms_only():
    forms = find_forms(PAGE, hints=[FormHint(search=True, browser=True)])
    assert [(form.is_search, form.needs_browser) for form in forms] == [
        (False, False),
        (False, False),
        (True, True),
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [({"concepts": {"a": "colour"}}, "'colour'. Use one of title"), ({"submit": "three"}, "has: 'A', 'B'")],
)
def test_a_wrong_hint_is_named_with_the_choices(change, message):
    with pytest.raises(RuleError, match=message):
        find_forms(PAGE, hints=[replace(HINT, **change)])


def test_the_command_describes_each_form_and_submits_none(tmp_path):
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(HTML.encode())

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        origin = f"http://127.0.0.1:{server.server_port}"
        shown = olera("forms", f"{origin}/find", cwd=tmp_path).stdout
        server.shutdown()
    assert asked == ["/robots.txt", "/find"]
    assert "Form 0: not a search form" in shown
    assert "it asks for 'E-mail'" in shown
    assert ["w", "text", "Written", "by", "author"] in [line.split() for line in shown.splitlines()]
    assert f"GET {origin}/search?w=john" in shown


def test_the_command_applies_the_sites_rule_and_names_a_broken_one(tmp_path):
    (tmp_path / "page.html").write_text(HTML.replace("Tytuł", "Tytuł\x1b[2J"), "utf-8")
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules/broken.toml").write_text("format =")
    listing = Page("<ul><li><b>Emma</b></li><li><b>Dune</b></li><li><b>Kim</b></li></ul>", PAGE.url)
    rule = replace(learn([listing], {"title": "Emma"}), start=PAGE.url, forms=(HINT,))
    rule.save(tmp_path / "rules/shop.toml")
    done = olera("forms", "page.html", "--url", PAGE.url, cwd=tmp_path)
    assert "Form 1: search form" in done.stdout
    assert "    a = the\n" in done.stdout
    assert "\x1b" not in done.stdout
    assert "broken.toml" in done.stderr
    assert "no folder" in olera("forms", "page.html", "--rules", "none", cwd=tmp_path, status=1).stderr


def test_the_command_points_to_a_likely_page_when_it_finds_no_search_form(tmp_path):
    (tmp_path / "page.html").write_text("<a href=/about>About</a><a href=/s>Advanced search</a>")
    shown = olera("forms", "page.html", "--url", PAGE.url, cwd=tmp_path).stdout
    assert "may lead to a search form: http://shop.test/s\n" in shown
    assert "/about" not in shown
