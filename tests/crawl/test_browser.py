"""Whole crawls of shops that work only with JavaScript, in a real Chromium."""

import json
import os
import secrets
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

import pytest

from tests.support.crawling import figure
from tests.support.processes import olera, olera_process, wait_for
from tests.support.shop import PUBLISHERS, Answer, Shop, links, redirect

pytestmark = pytest.mark.slow

BOX = '<input id="box" placeholder="Title or author"><button onclick="show(1)">Search</button><div id="out"></div>'
SHOW = """
async function ask(page, more) {
  return (await fetch("/api?" + new URLSearchParams({q: box.value, page, ...more}))).json();
}
async function show(page) {
  const found = await ask(page);
  out.innerHTML = found.count + found.list + `<button onclick="fetch('/basket', {method: 'POST'})">Buy now</button>`
    + (found.more ? `<button onclick="show(${page + 1})">Next</button>` : "");
}"""


def drawn(markup, script=SHOW):
    return f"<div id=app></div><script>app.innerHTML = {json.dumps(markup)};{script}</script>"


class ScriptShop(Shop):
    """`app` is the content of /find, and /api answers its searches."""

    def __init__(self, app=None, books=25, **habits):
        super().__init__(books, **habits)
        self.app, self.pages = app or drawn(BOX), {}

    @property
    def searches(self):
        return [call for call in self.calls if call.path == "/api"]

    @property
    def paths(self):
        return [call.path for call in self.calls]

    def form(self, call):
        return self.app

    def api(self, call):
        hits, end = self.hits(call.fields), int(call.fields.get("page", 1)) * self.page_size
        shown = hits[end - self.page_size : end]
        count = f"<p>{len(hits)} results</p>" if hits else "<p>No results found.</p>"
        found = {"count": count, "list": self.layout(shown), "more": end < len(hits), "books": shown}
        return Answer(json.dumps(found), headers={"Content-Type": "application/json"})

    def answer(self, call):
        if call.path in self.pages:
            return self.pages[call.path]
        return self.api(call) if call.path == "/api" else super().answer(call)


@pytest.fixture
def crawl(work, chromium):
    """Teaches the shop's rule, crawls, and checks what holds for every shop."""

    def run(shop, **settings):
        work.teach(shop)
        summary = work.crawl(shop.url, **settings)
        assert work.isbns() == shop.isbns, summary
        assert figure(summary, "Requests") == len(shop.calls)
        assert not {"/basket", "/subscribe", "/logout"} & set(shop.paths)
        return summary

    return run


def test_a_url_is_enough_and_the_page_is_loaded_once(work, serve, chromium):
    shop = serve(ScriptShop(books=30, blank=False))
    summary = work.crawl(shop.url, OLERA_MAX_REQUESTS=25)
    assert len(work.isbns() & shop.isbns) == len(work.books()) >= 24
    assert figure(summary, "Requests") == len(shop.calls) <= 25
    assert shop.paths.count("/find") == 1
    assert "/basket" not in shop.paths


APPS = {
    "Enter, a slow drawing and numbered pages, under a banner": drawn(
        '<div style="position:fixed;inset:0;z-index:9"><button onclick="fetch(\'/basket\')">OK</button></div>'
        '<input id="box" placeholder="Titel oder Autor"><div id="out"></div>',
        SHOW
        + """
        box.addEventListener("keyup", event => event.keyCode == 13 && turn(1));
        out.addEventListener("click", event => event.target.dataset.page && turn(+event.target.dataset.page));
        async function turn(page) {
          out.innerHTML = "Einen Moment";
          const found = await ask(page);
          const numbers = [1, 2, 3].map(n => `<span data-page=${n} class="${n == page ? "active" : ""}">${n}</span>`);
          setTimeout(() => out.innerHTML = found.list + `<div class=pagination>${numbers.join(" ")}</div>`, 400);
        }""",
    ),
    "load more": drawn(
        '<form onsubmit="return show(1), false"><input id="box" type="search"></form><ul id="out"></ul>'
        '<div id="more" hidden onclick="show(at + 1)">Voir plus</div>',
        SHOW
        + """
        show = async page => {
          const found = await ask(at = page);
          out.innerHTML = (page > 1 ? out.innerHTML : "") + found.list.slice(4, -5);
          more.hidden = !found.more;
        }""",
    ),
    "infinite scroll": drawn(
        f'<style>li {{height: 200px}}</style>{BOX}<div id="end"></div>',
        SHOW
        + """
        let at = 0;
        show = async page => {
          at = 0;
          const found = await ask(page);
          out.innerHTML = (page > 1 ? out.innerHTML : "") + found.list;
          at = found.more && page;
        };
        new IntersectionObserver(([seen]) => seen.isIntersecting && at && show(at + 1)).observe(end);""",
    ),
    "a shadow root behind a route": drawn(
        '<a href="#/search">Search</a><div id="host"></div>',
        SHOW
        + f"""
        let box, out;
        onhashchange = () => {{
          const root = host.attachShadow({{mode: "closed"}});
          root.innerHTML = {json.dumps(BOX)};
          [box, out] = ["box", "out"].map(id => root.getElementById(id));
        }};""",
    ),
    "a frame that a script writes": drawn(
        '<iframe id="inner"></iframe>',
        f"inner.srcdoc = {json.dumps('<body>' + drawn(BOX))}".replace("</script>", "<\\/script>"),
    ),
}


@pytest.mark.parametrize("app", APPS.values(), ids=APPS)
def test_each_page_of_the_results_is_asked_for_once(crawl, serve, app):
    shop = serve(ScriptShop(app))
    crawl(shop)
    listing = [call.fields["page"] for call in shop.searches if not call.fields["q"]]
    assert listing == ["1", "2", "3"]


class ShellShop(ScriptShop):
    """A plain form, whose answer is only the script that fetches the results."""

    form = Shop.form

    def search(self, call):
        if "asked" not in call.fields:
            return redirect(f"/search?{urlencode({**call.fields, 'asked': 1})}")
        start = 'const box = {value: new URLSearchParams(location.search).get("q")}; show(1);'
        return Answer(self.frame(drawn('<div id="out"></div>', SHOW + ";" + start)))


class ButtonShop(ShellShop):
    """Only the paging takes a script."""

    def search(self, call):
        found = json.loads(self.api(call).body)
        first = found["count"] + found["list"] + '<button onclick="show(2)">Next</button>' * found["more"]
        script = f"const box = {{value: {json.dumps(call.fields['q'])}}};{SHOW}"
        return Answer(self.frame(f'<div id="out">{first}</div><script>{script}</script>'))


@pytest.mark.parametrize("kind", [ShellShop, ButtonShop])
def test_a_plain_form_goes_over_to_the_browser_if_its_results_need_it(crawl, serve, kind):
    assert "Complete" in crawl(serve(kind()))


class DependentShop(ScriptShop):
    """The publisher is required, and its choices come when a language is picked."""

    def hits(self, fields):
        return [book for book in self.books if book["publisher"] == fields.get("publisher")]

    def answer(self, call):
        if call.path == "/choices":
            return Answer(json.dumps(PUBLISHERS[:2] if call.fields["language"] == "en" else PUBLISHERS[2:]))
        return super().answer(call)


def test_choices_that_a_script_fills_in_are_all_asked(crawl, serve):
    app = """<form action="/search" onsubmit="event.preventDefault(); show(1)">
    <label>Language <select name="language" onchange="fill(this.value)"><option value="">Choose
    <option value="en">English<option value="de">German</select></label>
    <label>Publisher <select name="publisher" id="house" required disabled><option value="">Choose</select></label>
    <button>Search</button></form><div id="out"></div><script>"""
    script = """
    ask = async page => (await fetch("/api?" + new URLSearchParams({publisher: house.value, page}))).json();
    async function fill(language) {
      const names = await (await fetch("/choices?language=" + language)).json();
      house.innerHTML = '<option value="">Choose' + names.map(name => `<option>${name}`).join("");
      house.disabled = false;
    }</script>"""
    crawl(serve(DependentShop(app + SHOW + script)))


class DrawnDetailShop(Shop):
    def answer(self, call):
        if call.path.startswith("/book/"):
            load = f"fetch('/facts?id={call.path[6:]}').then(got => got.text()).then(html => app.innerHTML = html)"
            return Answer(self.frame(drawn("", load)))
        if call.path == "/facts":
            return Answer(self.detail(self.books[int(call.fields["id"])]))
        return super().answer(call)


def test_detail_pages_that_a_script_draws_are_read(work, serve, chromium):
    shop = serve(DrawnDetailShop(6, layout=links))
    summary = work.crawl(shop.url)
    assert work.isbns() == shop.isbns, summary


class MemberShop(ScriptShop):
    """The API wants the login, a token that the script reads from a cookie, and a cookie that the script sets."""

    def answer(self, call):
        if call.path == "/login" and call.fields.get("password") == "quince":
            call.session["token"] = secrets.token_hex(8)
            return redirect("/")
        if call.path != "/robots.txt" and "token" not in call.session:
            form = '<input name="user"><input type="password" name="password"><button>Log in</button>'
            return Answer(f'<form action="/login" method="post">{form}</form>', 401)
        if call.path == "/api":
            cookies = call.headers["Cookie"]
            if "scripts=on" not in cookies or f"sid={call.fields['sid']}" not in cookies:
                return Answer("{}", 403)
            if len(self.searches) == 2:
                call.session.clear()
                return Answer("{}", 401)
        return super().answer(call)


def test_the_login_and_the_scripts_cookies_are_one_session_which_is_renewed(crawl, serve):
    script = SHOW.replace("...more", "sid: document.cookie.match(/sid=(\\w+)/)[1]")
    shop = serve(MemberShop(drawn(BOX, f'document.cookie = "scripts=on";{script}')))
    crawl(shop, OLERA_LOGIN_USER="marguerite", OLERA_LOGIN_PASSWORD="quince")
    assert shop.paths.count("/login") == 2


def test_nothing_leaves_the_site_and_nothing_needless_or_forbidden_is_fetched(crawl, serve):
    other, shop = serve(Shop(1)), serve(ScriptShop())
    away = other.url
    shop.robots = "User-agent: *\nDisallow: /private\n"
    shop.pages = {
        "/out": redirect(away),
        "/worker.js": Answer(f"fetch('{away}')", headers={"Content-Type": "text/javascript"}),
    }
    tags = f"""<script src="{away}a.js"></script><iframe src="{away}"></iframe><iframe src="/out"></iframe>
    <link rel="preconnect" href="{away}"><link rel="prefetch" href="{away}"><img src="/cover.png">
    <video src="/film.mp4" autoplay></video><style>@font-face {{font-family: f; src: url(/f.woff)}} * {{font-family: f}}
    </style><script type="speculationrules">{{"prefetch": [{{"urls": ["{away}", "/ahead"]}}]}}</script>"""
    script = f"""
    for (const url of ["{away}", "/out", "/private", "/logout"]) fetch(url).catch(() => {{}});
    fetch("/book/1", {{method: "DELETE"}}).catch(() => {{}});
    navigator.sendBeacon("{away}");
    new WebSocket("{away.replace("http", "ws")}");
    new Worker("/worker.js");
    navigator.serviceWorker.register("/service.js");
    open("{away}"); open("/popup");
    box.onfocus = () => location = "{away}";"""
    shop.app = tags + drawn(BOX, script + SHOW)
    summary = crawl(shop)
    assert other.calls == []
    needed = {"/", "/robots.txt", "/sitemap.xml", "/find", "/contact", "/api", "/out", "/worker.js"}
    assert set(shop.paths) <= needed
    assert figure(summary, "Off-site") >= 5
    assert figure(summary, "Forbidden") == 1
    assert away.split("/")[2] in summary


class BusyShop(ScriptShop):
    def api(self, call):
        busy = len(self.searches) == 2
        return Answer("{}", 429, {"Retry-After": "2"}) if busy else super().api(call)


def test_scripts_keep_the_pace_and_wait_out_retry_after_and_polling_is_cut_short(crawl, serve):
    script = f"for (const n of [1, 2, 3]) fetch('/part' + n); setInterval(() => fetch('/news'), 200);{SHOW}"
    shop = serve(BusyShop(drawn(BOX, script)))
    shop.pages["/news"] = Answer("nothing")
    crawl(shop, DOWNLOAD_DELAY=0.3)
    times = [call.time for call in shop.calls]
    assert times[-1] - times[0] >= 0.3 * (len(times) - 2)
    parts = [call.time for call in shop.calls if call.path.startswith("/part")]
    assert max(parts) - min(parts) >= 0.3
    refused, again = shop.searches[1:3]
    assert again.time - refused.time >= 1.9
    assert shop.paths.count("/news") <= 6


def test_the_browser_repeats_only_a_search_and_heeds_no_idle_timer(crawl, serve):
    class Posting(BusyShop):
        def api(self, call):
            return super().api(call) if f"{call.headers.get('Origin')}/" == self.url else Answer(status=403)

    script = SHOW.replace("...more})))", "...more}), {method: 'POST'}))")
    note = "setTimeout(() => {}, 2000); fetch('/visit', {method: 'POST'});"
    timer = '<meta http-equiv="refresh" content="1; url=/timeout">'
    shop = serve(Posting(timer + drawn(BOX, note + script), books=10))
    shop.pages["/visit"] = Answer(status=500)
    crawl(shop)
    assert shop.searches[1].query == shop.searches[2].query
    assert "/timeout" not in shop.paths
    assert "\n/visit\n/visit" not in "\n".join(shop.paths)


def descendants(pid):
    found = set()
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            for child in children.read_text().split():
                found |= {child, *descendants(child)}
    return found


def is_running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_budget_ctrl_c_and_kill_leave_no_process_and_the_crawl_resumes(work, serve, chromium):
    shop = serve(ScriptShop(books=85, delay=0.2))
    work.teach(shop)
    summary = work.crawl(shop.url, OLERA_MAX_REQUESTS=6)
    assert "budget is spent" in summary
    assert (len(shop.calls), len(work.books())) == (6, 10 * len(shop.searches))
    for ending in (signal.SIGINT, signal.SIGKILL):
        crawler, goal = work.start(shop.url), len(shop.searches) + 4
        wait_for(lambda goal=goal: len(shop.searches) >= goal)
        started = descendants(crawler.pid)
        assert len(started) > 2
        crawler.send_signal(ending)
        output = crawler.communicate(timeout=60)[0]
        assert ending == signal.SIGKILL or (crawler.returncode, "Traceback" in output) == (130, False), output
        wait_for(lambda started=started: not any(map(is_running, started)), 40)
    shop.delay = 0
    assert "Complete" in work.crawl(shop.url)
    assert sorted(listing.values["isbn"] for listing in work.listings()) == sorted(shop.isbns)


def test_a_script_that_never_ends_is_given_up(work, serve, chromium):
    shop = serve(ScriptShop(drawn(BOX, "for (;;);")))
    assert "take too long (DOWNLOAD_TIMEOUT)" in work.crawl(shop.url, status=1, DOWNLOAD_TIMEOUT=3)


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({}, "apt install chromium"),
        ({"OLERA_BROWSER": 0}, "Set OLERA_BROWSER=1"),
        ({"OLERA_CHROMIUM": "nowhere"}, "OLERA_CHROMIUM is 'nowhere'"),
        ({"OLERA_CHROMIUM": sys.executable}, "does not start as Chromium"),
    ],
)
def test_without_a_browser_the_crawl_says_how_to_get_one(work, serve, settings, advice):
    shop = serve(ScriptShop())
    bare = {**os.environ, "PATH": str(work.folder)}
    done = olera_process(*work.arguments([shop.url], settings), cwd=work.folder, status=1, env=bare)
    assert advice in " ".join((done.stdout + done.stderr).split())


class AnalyticsShop(Shop):
    def frame(self, body):
        return super().frame(f"<script>var visits = 1</script>{body}")


def test_a_plain_site_with_scripts_does_not_even_import_playwright(work, serve):
    shop = serve(AnalyticsShop(30, blank=False))
    command = [sys.executable, "-X", "importtime", "-m", "olera_scrapy", *work.arguments([shop.url], {})]
    imported = subprocess.run(command, cwd=work.folder, capture_output=True, text=True, check=True).stderr
    assert work.isbns() == shop.isbns
    assert "olera_scrapy.crawler.browser.site" in imported
    assert "playwright" not in imported


def test_olera_forms_says_that_a_page_may_need_the_browser(work, serve):
    shop = serve(ScriptShop())
    assert "runs them in a browser" in olera("forms", f"{shop.url}find", cwd=work.folder).stdout
