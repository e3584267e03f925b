"""A cookie banner is rejected, closed or hidden, and never accepted."""

import json

import pytest

from olera_scrapy.crawler.browser.banners import find_banner
from tests.crawl.test_browser import BOX, SHOW, ScriptShop, drawn
from tests.support.shop import Answer, redirect


def banner(*captions, text="We use cookies.", names=""):
    buttons = [{"caption": caption, "names": names, "leaves": False} for caption in captions]
    return find_banner([{"text": text, "names": "", "framed": False, "buttons": buttons}])


@pytest.mark.parametrize(
    "caption",
    [
        "Reject all",
        "Reject non-essential cookies",
        "I do not accept",
        "Accept only necessary cookies",
        "Continue without accepting",
        "Alle ablehnen",
        "Nur notwendige Cookies akzeptieren",
        "Continuer sans accepter",
        "Rechazar todas",
        "Odrzuć wszystkie",
        "Отклонить все",
        "すべて拒否",
    ],
)
def test_rejecting_comes_before_closing(caption):
    assert banner("Accept all", "×", caption).button == 2


@pytest.mark.parametrize(
    "caption",
    [
        "OK",
        "Got it",
        "Accept and close",
        "Continue",
        "Alle Cookies",
        "Reject and subscribe",
        "Settings",
        "Yes",
    ],
)
def test_nothing_else_is_pressed(caption):
    assert banner("Accept", caption).button is None


def test_a_cross_is_pressed_unless_that_would_accept():
    assert banner("OK", "Schließen").button == 1
    assert banner("×", text="By closing this banner you agree to our cookies.").button is None
    assert banner("OK", "×", names="cookie-accept").button is None


def test_a_button_in_an_unknown_language_is_known_by_its_name():
    assert banner("Hafna öllu", names="onetrust-reject-all-handler").button == 0


def test_other_overlays_are_left_alone():
    assert banner("No thanks", "Close", text="Join our newsletter") is None
    assert banner("Cookie policy", "Contact", text="Cookie policy Contact") is None


def choice(caption, answer):
    return f"""<button onclick="fetch('/{answer}').then(top.start)">{caption}</button>"""


COVER = "position:fixed;inset:0;z-index:9"
ASKING = f"<p>Wir verwenden Cookies.</p>{choice('Alle akzeptieren', 'yes')}{choice('Ablehnen', 'no')}"
START = f"function start() {{ app.innerHTML = {json.dumps(BOX)} }}"
BANNERS = {
    "shadow root": drawn(
        '<div id="host"></div>',
        f"host.attachShadow({{mode: 'closed'}}).innerHTML = {json.dumps(f'<div style={COVER}>{ASKING}</div>')};"
        f"{START};{SHOW}",
    ),
    "frame": drawn(f'<iframe style="{COVER}" src="/banner"></iframe>', f"{START};{SHOW}"),
    "form that leads away": drawn(
        f'<form style="{COVER}" method="post" action="/no">Cookies? <button formaction="/yes">Yes</button>'
        f"<button>No thanks</button></form>{BOX}"
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("app", BANNERS.values(), ids=BANNERS)
def test_a_banner_is_rejected(work, serve, chromium, app):
    shop = serve(ScriptShop(app, books=10))
    shop.pages = {"/banner": Answer(ASKING), "/no": redirect("/contact")}
    work.teach(shop)
    work.crawl(shop.url)
    assert work.isbns() == shop.isbns
    assert (shop.paths.count("/no"), shop.paths.count("/yes")) == (1, 0)


@pytest.mark.slow
def test_a_banner_that_can_only_be_accepted_is_hidden(work, serve, chromium):
    covered = "const ask2 = ask; ask = page => notice.offsetWidth ? {count: '', list: ''} : ask2(page)"
    notice = f'<div id="notice" style="{COVER}">This site uses cookies. {choice("OK", "yes")}</div>'
    shop = serve(ScriptShop(drawn(notice + BOX, f"{SHOW};{covered}"), books=10))
    work.teach(shop)
    work.crawl(shop.url)
    assert work.isbns() == shop.isbns
    assert "/yes" not in shop.paths
