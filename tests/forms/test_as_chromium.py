"""Each awkward form is sent by a real Chromium to a server on 127.0.0.1. Our request must be the same bytes."""

import queue
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from olera_scrapy import Page, find_forms

Q = '<input name="q" id="box">'
GO = '<button id="go">Search</button>'


def form(inside, attributes="", button=GO):
    return f'<form action="/search" {attributes}>{Q}{inside}{button}</form>'


def post(inside, attributes=""):
    return form(inside, f"method=post {attributes}")


CONTROLS = {
    "disabled": form("<input name=a value=1 disabled><select name=b disabled><option>x</select>"),
    "disabled fieldset": form(
        "<fieldset disabled><legend><input type=hidden name=a value=1></legend>"
        "<legend><input type=hidden name=b value=2></legend><input type=hidden name=c value=3></fieldset>"
    ),
    "check boxes": form(
        "<input type=checkbox name=a checked><input type=checkbox name=b>"
        '<input type=CHECKBOX name=c value="" checked>'
    ),
    "two checked radios": form("<input type=radio name=a value=1 checked><input type=radio name=a checked>"),
    "first option disabled": form("<select name=a><option disabled>x<option>y<option>z</select>"),
    "two selected options": form("<select name=a><option selected>x<option selected>y</select>"),
    "selected but disabled": form("<select name=a><option>x<option selected disabled>y</select>"),
    "disabled group": form("<select name=a><optgroup disabled><option>x</optgroup><option>y</select>"),
    "list box": form("<select name=a size=3><option>x<option>y</select><select name=b></select>"),
    "multiple": form("<select name=a multiple><option selected>x<option>y<option selected>z</select>"),
    "option text": form("<select name=a><option label=L>\n x \t y&nbsp;z &amp; </option></select>"),
    "no name": form('<input type=hidden value=1><input type=hidden name="" value=2>'),
    "same name twice": form("<input type=hidden name=a value=1><input type=hidden name=a value=2>"),
    "unknown type": form("<input type=fancy name=a value=1 readonly>"),
    "line breaks": post('<input type=hidden name=a value="1\n2&#13;3"><input name=b value="4\n5" readonly>'),
    "text area": post("<textarea name=a readonly>\n\none\r\n<b>&amp;</textarea>"),
    "sanitised": form(
        "<input type=number name=a value=1,5 readonly><input type=date name=b value=2023-02-30 readonly>"
        '<input type=url name=c value=" http://a.example/ " readonly><input type=color name=d>'
        "<input type=number name=e value=1e3 readonly>"
    ),
    "ranges": form(
        "<input type=range name=a><input type=range name=b min=1 max=4><input type=range name=c value=900>"
        "<input type=range name=d min=0 max=10 step=4 value=10>"
    ),
    "dirname": form("<input name=a dirname=a.dir value=x readonly>"),
    "other elements": form("<output name=a>1</output><object name=b></object><fieldset name=c></fieldset>"),
    "template": form("<template><input type=hidden name=a value=1></form></template>"),
    "comment and script": form(
        '<!-- </form><input name=a> --><script>"</form><input name=b>"</script>'
        '<input type=hidden name=c value="</form>">'
    ),
    "entities": form('<input type=hidden name="a&amp;b" value="&copy=1 &copy; &#150; &notit;">'),
    "attribute twice": form("<INPUT TYPE=hidden NAME=a name=b VALUE=1 value=2>"),
}
BUTTONS = {
    "named button": form("", button="<button id=go name=do value=it>Search</button>"),
    "button without value": form("", button="<button id=go name=do>Search</button>"),
    "input without value": form("", button="<input id=go type=submit name=do>"),
    "several buttons": form(
        "<input type=submit name=do value=Clear><input type=reset name=r><button type=button name=b>?</button>",
        button="<input id=go type=submit name=do value=Search><input type=hidden name=z value=1>",
    ),
    "image": form("", button="<input id=go type=image name=do alt=Search>"),
    "image with value": form("", button="<input id=go type=image name=do value=v alt=Search>"),
    "image without name": form("", button="<input id=go type=image alt=Search>"),
    "no button": form("", button=""),
    "button overrides": form(
        "",
        button='<button id=go formaction="/other?x=1" formmethod=POST formenctype=multipart/form-data>Search</button>',
    ),
}
OWNERS = {
    "straddles rows": f"<table><form action=/search><tr><td>{Q}<tr><td><input type=hidden name=a>{GO}</form></table>",
    "straddles cells": f"<table><tr><td><form action=/search>{Q}</td><td><input name=a>{GO}</form></td></table>",
    "straddles blocks": f"<div><form action=/search>{Q}</div><div><input name=a>{GO}</div></form><input name=b>",
    "ends inside a block": f"<form action=/search><div>{Q}</form><input name=a>{GO}</div><input name=b>",
    "ends inside a table": f"<form action=/search><table><tr><td>{Q}</form><td><input name=a></table>{GO}",
    "ends in a paragraph": f"<form action=/search><p>{Q}{GO}</form><input name=a>",
    "ends inside a font": f"<form action=/search><font size=2><b>{Q}</form><input name=a>{GO}</b></font><input name=b>",
    "nested": f"<form action=/search>{Q}<form action=/inner><input name=a>{GO}</form><input name=b></form>",
    "never closed": f"<div><form action=/search>{Q}{GO}</div><p><input name=a>",
    "two in one table": (
        f"<table><form action=/search><tr><td>{Q}{GO}</td></tr></form>"
        "<form action=/other><tr><td><input name=a></td></tr></form></table>"
    ),
    "between cells": (
        f"<form action=/search><table><tr><td>{Q}</td></tr><input name=a><input type=hidden name=b>"
        f"<tr><td>{GO}</td></tr></table></form>"
    ),
    "form attribute": (
        f"<input name=a form=f><form id=f action=/search>{Q}<input name=b form=g><input name=c form=none></form>"
        "<form id=g><input name=d form=f></form><button id=go form=f name=e>Search</button>"
    ),
    "after the body": f"<body><form action=/search>{Q}{GO}</body><input name=a></html>",
}
ENCODINGS = {
    "reserved characters": form('<input type=hidden name="a[] ~" value="*-._~!\'()+%&amp;=/?#">'),
    "query is replaced": f'<form action="/search?old=1#top">{Q}{GO}</form>',
    "query is kept by POST": f'<form method=PoSt action=" /search?a=é b#top ">{Q}{GO}</form>',
    "path is escaped": f'<form action="../a b/é/./search">{Q}{GO}</form>',
    "base": f'<base href="/deep/er/"><form action="search">{Q}{GO}</form>',
    "empty action ignores base": f'<base href="/deep/"><form method=post action="">{Q}{GO}</form>',
    "unknown method": form("", "method=put enctype=multipart/form-data"),
    "unknown encoding": post("", "enctype=application/json"),
    "multipart": post(
        "<input type=hidden name='a\"b' value='1\n2'><input type=file name=f>", "enctype=MULTIPART/form-data"
    ),
    "file name only": post("<input type=file name=f>"),
    "plain text": post("<input type=hidden name=a value='1 = 2'>", "enctype=text/plain"),
    "accept-charset": form("<input type=hidden name=_charset_>", 'accept-charset="nonsense ISO-8859-1"'),
    "accept UTF-16": form("<input type=hidden name=_CHARSET_>", "accept-charset=utf-16"),
    "multipart in Latin-2": post(
        "<input type=hidden name=_charset_>", "enctype=multipart/form-data accept-charset=latin2"
    ),
}
CASES = {name: (html, "utf-8") for name, html in (CONTROLS | BUTTONS | OWNERS | ENCODINGS).items()}
CASES |= {
    f"page in {charset}": (form("<input type=hidden name=_charset_>"), charset)
    for charset in ("windows-1251", "shift_jis", "gbk", "big5", "euc-jp", "koi8-r")
}
TYPED = "naïve € книга 日本 😀"


@pytest.fixture(scope="module")
def site():
    state = SimpleNamespace(page=b"", received=queue.Queue())

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            is_form = (self.command, self.path) == ("GET", "/shop/form?from=1")
            if not is_form and self.path != "/favicon.ico":
                state.received.put((self.command, self.path, self.headers.get("Content-Type"), body))
            self.send_response(200 if is_form else 204)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(state.page if is_form else b"")

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        state.origin = f"http://127.0.0.1:{server.server_port}"
        yield state
        server.shutdown()


@pytest.fixture(scope="module")
def tab(chromium):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking"]
        )
        yield browser.new_page()
        browser.close()


def without_boundary(method, path, content_type, body):
    if found := re.search("boundary=(.+)", content_type or ""):
        return method, path, content_type.replace(found[1], "B"), body.replace(found[1].encode(), b"B")
    return method, path, content_type, body


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_the_request_is_what_chromium_sends(name, site, tab):
    html, charset = CASES[name]
    site.page = f"<!doctype html><meta charset={charset}><title>Shop</title>{html}".encode(charset)
    url = f"{site.origin}/shop/form?from=1"
    tab.goto(url)
    tab.evaluate(
        """text => {
            const box = document.getElementById("box"), go = document.getElementById("go");
            box.value = text;
            go ? go.click() : box.form.requestSubmit();
        }""",
        TYPED,
    )
    theirs = site.received.get(timeout=20)

    request = find_forms(Page(site.page, url))[0].submission({"q": TYPED})
    ours = request.method, request.url.removeprefix(site.origin), request.content_type, request.body
    assert without_boundary(*ours) == without_boundary(*theirs)
