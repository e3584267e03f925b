"""Back ends whose results are plain documents, with no record structure."""

from collections import defaultdict
from collections.abc import Hashable
from math import log
from urllib.parse import urldefrag

from olera_scrapy.discovery.layout import HEADINGS, Layout, Node
from olera_scrapy.domain import Record
from olera_scrapy.domain.text import has_letters, squeeze
from olera_scrapy.domain.urls import with_query_in
from olera_scrapy.forms import is_harmful_link
from olera_scrapy.html.text import title_of
from olera_scrapy.page import Page, join_url
from olera_scrapy.site import same_site

LONGEST_TEXT = 200_000


def document(page: Page) -> Record:
    """The page's `url`, `title` and `text`, without its menus, forms' controls and scripts."""
    layout = Layout(page)
    main = _main(layout)
    pieces, end = [], 0
    for run in layout.runs:
        if main.holds(run.node) and _is_content(run.node):
            pieces += [" " * (run.start > end), layout.text[run.start : run.end]]
            end = run.end
    head = title_of(page)
    headings = [layout.shown(node) for node in layout.nodes if node.tag == "h1" and _is_content(node)]
    text = squeeze("".join(pieces))[:LONGEST_TEXT]
    # Of several headings, the site's name comes first and the document's own last.
    title = next(
        filter(None, reversed([heading for heading in headings if heading in head] or headings[:1])), head
    )
    values = {"url": page.url, "title": title or text[:80], "text": text}
    return {name: value for name, value in values.items() if value}


def result_links(page: Page) -> list[str]:
    """The absolute URLs of the documents that a result page lists on its own site, in order.

    Links are grouped by their path alone. Taking one from each record that `regions` finds was measured on 41
    real result lists: F1 0.81 against this 0.83, in four times as long.
    """
    layout = Layout(page)
    groups: dict[Hashable, dict[str, Node]] = defaultdict(dict)
    for node in layout.nodes:
        if node.tag == "a" and _is_content(node) and (url := _document_url(node, layout)):
            groups[tuple(above.tag for above in node.lineage(12)), node.style].setdefault(url, node)

    def merit(links: dict[str, Node]) -> float:
        """Results have long names, often as headings; menus have short ones."""
        length = sum(min(80, node.end - node.start) for node in links.values()) / len(links)
        listed = {above.tag for above in next(iter(links.values())).lineage(4)}
        return log(1 + len(links)) * length * (2 if listed & {*HEADINGS, "ol", "dt"} else 1)

    return list(max(groups.values(), key=merit, default={}))


def _document_url(link: Node, layout: Layout) -> str | None:
    page, text = layout.page, layout.shown(link)
    written = with_query_in(link.attributes.get("href", ""), page.charset)
    url = urldefrag(join_url(page.base_url, written) or "").url
    if not has_letters(text) or not same_site(url, page.url) or is_harmful_link(url, text):
        return None
    # The result page with other parameters is another page or another order of the same results.
    path, _, query = url.partition("?")
    own_path, _, own_query = page.url.partition("?")
    again = path == own_path and (not query or not set(query.split("&")).isdisjoint(own_query.split("&")))
    return None if again else url


def _main(layout: Layout) -> Node:
    articles = [node for node in layout.nodes if node.tag == "article"]
    marked = [node for node in layout.nodes if node.tag == "main" or node.attributes.get("role") == "main"]
    return (marked or (articles if len(articles) == 1 else layout.nodes))[0]


def _is_content(node: Node) -> bool:
    if node.in_margin or any(above.tag in ("title", "button", "label") for above in node.lineage(3)):
        return False
    # A header directly in the body is the site's; one in an article is the article's.
    return not any(
        above.tag == "header" and above.parent and above.parent.tag in ("body", "head")
        for above in node.lineage(6)
    )
