"""Another site's page, written anew so that it can be shown and pointed at, but can do nothing.

Nothing is passed through: tags and attributes come from fixed lists, and all text is escaped. The
sandbox and the policy would each stop a script on their own. No library cleaner will do, because every
token must keep its offsets in `page.html`, in which the wrapper takes a block and gives a slot:

    <li data-at="120,124"><!--124,128-->Dune<!--/li,133--></li>
"""

import re
from collections.abc import Iterator
from enum import StrEnum
from html import escape

from olera_scrapy.html.markup import ENTITY, StrippedHtml, attributes, decode, split_tags, token_of
from olera_scrapy.page import Page, join_url
from olera_scrapy.web.templating import live_link


class Look(StrEnum):
    SAVED = "saved"
    """With the styles that the page itself holds."""
    BARE = "bare"
    REMOTE = "remote"
    """With images and style sheets from the web."""


_TAGS = frozenset(
    """a abbr address article aside b bdi bdo big blockquote body br button caption center cite code col colgroup
    dd del dfn dir div dl dt em fieldset figcaption figure font footer h1 h2 h3 h4 h5 h6 header hgroup hr html i img
    input ins kbd label legend li main menu nav nobr ol optgroup option p pre q rp rt ruby s samp section select
    small span strike strong sub sup table tbody td tfoot th thead time tr tt u ul var""".split()
)
_STAND_INS = {"details": "div", "summary": "div", "dialog": "div", "xmp": "pre", "listing": "pre"}
_UNSHOWN = frozenset(["title", "template", "textarea"])
_CUSTOM_TAG = re.compile(r"[a-z][a-z0-9]*+(?:-[a-z0-9]++)++")
_ATTRIBUTES = frozenset(
    """align alt bgcolor border cellpadding cellspacing class color colspan dir face height id lang placeholder
    rowspan size span start text type valign value width""".split()
)
_SAME_LENGTH = str.maketrans({"\r": " ", "\0": "\ufffd"})
_BLANK_IMAGE = (
    "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' width='32' height='32'%3E"
    "%3Crect width='100%25' height='100%25' fill='%238883'/%3E%3C/svg%3E"
)
_DEFAULTS = (
    "html{background:#fff;font:15px/1.4 sans-serif}body{margin:16px}a{color:#1a5a96}"
    "p,h1,h2,h3,h4,h5,h6,ul,ol,dl{margin-block:.25em}"
)
# The frame is as tall as the page, and the studio scrolls it.
_OVERRIDES = (
    "html,body{height:auto!important;min-height:0!important;opacity:1!important;visibility:visible!important}"
    "html{overflow:hidden!important}body{display:block!important;overflow:visible!important}"
    "*{animation:none!important;transition:none!important;pointer-events:auto!important}"
)


def policy_for(look: Look) -> str:
    """The Content-Security-Policy. The studio's script must read the frame, hence the same origin."""
    web = " http: https:" if look is Look.REMOTE else ""
    return (
        f"sandbox allow-same-origin; default-src 'none'; style-src 'unsafe-inline'{web}; img-src data:{web}; "
        f"font-src data:{web}; form-action 'none'; frame-ancestors 'self'"
    )


def snapshot(page: Page, look: Look = Look.SAVED) -> str:
    source = StrippedHtml(page.html)
    # Without a doctype, old pages keep the quirks that they were laid out for.
    doctype = "<!doctype html>" if "<!doctype html>" in page.html[:2000].lower() else ""
    written = [doctype, f"<style>{_DEFAULTS}</style>", *_styles(page, look), f"<style>{_OVERRIDES}</style>"]
    position = 0
    for number, part in enumerate(split_tags(source.html)):
        if number % 2:
            written.append(_tag(part, source.to_original(position, position + len(part)), page, look))
        elif part:
            written.extend(_text(part, position, source))
        position += len(part)
    return "".join(written)


def _styles(page: Page, look: Look) -> Iterator[str]:
    if look is Look.REMOTE and live_link(page.base_url):
        yield f'<base href="{escape(page.base_url)}">'
    for element in page.tree.iter("style", "link") if look is not Look.BARE else ():
        media = escape(element.get("media", "all"))
        if element.tag == "style":
            css = (element.text or "").replace("<!--", "").replace("<", "\\3c ")
            yield f'<style media="{media}">{css}</style>'
        elif look is Look.REMOTE and element.get("rel", "").lower() == "stylesheet":
            url = live_link(join_url(page.base_url, element.get("href", "")))
            yield from [f'<link rel="stylesheet" media="{media}" href="{escape(url)}">'] if url else []


def _tag(tag: str, span: tuple[int, int], page: Page, look: Look) -> str:
    own_name = token_of(tag).strip("</>")
    name = "span" if own_name in _UNSHOWN else _STAND_INS.get(own_name, own_name)
    if name not in _TAGS and not _CUSTOM_TAG.fullmatch(name):
        return ""
    if tag.startswith("</"):
        return f"<!--/{name},{span[1]}--></{name}>"
    given = attributes(tag)
    kept = {key: value for key, value in given.items() if key in _ATTRIBUTES}
    if "style" in given and look is not Look.BARE:
        kept["style"] = given["style"]
    if own_name in _UNSHOWN:
        kept["style"] = "display:none!important"
    if name == "a" and "href" in given:
        kept["href"] = "#"
    if name == "img" or (name == "input" and given.get("type", "").lower() == "image"):
        kept["src"] = _image(given.get("data-src") or given.get("src", ""), page, look)
    written = "".join(f' {key}="{escape(value)}"' for key, value in kept.items())
    return f'<{name} data-at="{span[0]},{span[1]}"{written}>'


def _image(link: str, page: Page, look: Look) -> str:
    if link.startswith("data:image/"):
        return link
    return (look is Look.REMOTE and link and live_link(join_url(page.base_url, link))) or _BLANK_IMAGE


def _text(text: str, position: int, source: StrippedHtml) -> Iterator[str]:
    """Pieces that are each one entity, or else the same as the page's HTML, character for character."""
    for number, piece in enumerate(ENTITY.split(text)):
        end = position + len(piece)
        if number % 2:
            yield _marked(decode(piece), source.to_original(position, end))
        elif piece:
            yield from _unbroken(source, position, end)
        position = end


def _unbroken(source: StrippedHtml, start: int, end: int) -> Iterator[str]:
    """A text may have had a comment or a script in its middle."""
    span = source.to_original(start, end)
    if span[1] - span[0] == end - start or end - start == 1:
        yield _marked(source.html[start:end], span)
    else:
        yield from _unbroken(source, start, (start + end) // 2)
        yield from _unbroken(source, (start + end) // 2, end)


def _marked(text: str, span: tuple[int, int]) -> str:
    return f"<!--{span[0]},{span[1]}-->{escape(text, quote=False).translate(_SAME_LENGTH)}"
