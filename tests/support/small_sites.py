"""Made-up blogs, wikis and shops: a list and a page for each book, with its facts worded in several ways."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from html import escape

from olera_scrapy import Page

URL = "http://127.0.0.1/"
OWNER = "Margaret Okafor"

FACTS = {
    "none": "",
    "imprint": "<p>{publisher}, {year}. ISBN {isbn}.</p>",
    "citation": "<p>By {author}. {publisher}, {year}. ISBN {isbn}.</p>",
    "sentence": "<p>A book by {author}, published by {publisher} in {year}. ISBN {isbn}.</p>",
    "brackets": "<p>Written by {author} ({publisher}, {year}). ISBN: {isbn}</p>",
    "items": "<ul><li><b>Author:</b> {author}</li><li><b>Publisher:</b> {publisher}</li>"
    "<li><b>Year:</b> {year}</li><li><b>ISBN:</b> {isbn}</li></ul>",
    "lines": "<p>Author: {author}<br>Publisher: {publisher}, {year}<br>ISBN: {isbn}</p>",
    "table": "<table><tr><th>Author</th><td>{author}</td></tr><tr><th>Publisher</th><td>{publisher}</td></tr>"
    "<tr><th>Year</th><td>{year}</td></tr><tr><th>ISBN</th><td>{isbn}</td></tr></table>",
    "cells": "<table><thead><tr><th>Field</th><th>Value</th></tr></thead><tr><td>Authors</td><td>{author}</td></tr>"
    "<tr><td>Publisher</td><td>{publisher}</td></tr><tr><td>Published</td><td>{year}</td></tr>"
    "<tr><td>ISBN</td><td>{isbn}</td></tr></table>",
    "box": '<table class="infobox"><tr><th colspan="2">{title}</th></tr><tr><th>Author</th><td>{author}</td></tr>'
    "<tr><th>Publisher</th><td>{publisher}</td></tr><tr><th>Published</th><td>{year}</td></tr>"
    "<tr><th>ISBN</th><td>{isbn}</td></tr></table>",
    "aside": '<aside class="portable-infobox"><h2>{title}</h2><div><h3>Author</h3><div>{author}</div></div>'
    "<div><h3>Publisher</h3><div>{publisher}</div></div><div><h3>Year</h3><div>{year}</div></div>"
    "<div><h3>ISBN</h3><div>{isbn}</div></div></aside>",
    "attributes": "<dl><dt>Author</dt><dd>{author}</dd><dt>Publisher</dt><dd>{publisher}</dd>"
    "<dt>Year</dt><dd>{year}</dd></dl>",
    "blurb": "<p>By {author}. Published by {publisher}, {year}.</p>",
}


@dataclass(frozen=True)
class Skin:
    item: str
    page: str
    around: str = "<div>{}</div>"
    first: str = ""
    """The first item of the first list, if that has a layout of its own."""


_BYLINE = (
    '<p class="byline author vcard"><span class="fn" itemprop="author">{owner}</span></p><p class="dateline">'
    '<time class="published dt-published" datetime="{day}T00:00:00Z" itemprop="datePublished">{day} 00:00</time></p>'
)
_INFO = (
    '<footer class="post-info"><abbr class="published" title="{day}T00:00:00">Published: {long_day}</abbr>'
    '<address class="vcard author">By <a href="/author/{id}">{author}</a></address></footer>'
)
_PRODUCT = '<li class="product"><a href="{url}"><h2>{title}</h2><span class="price">${price}</span></a></li>'

SKINS = {
    "summaries": Skin(
        '<article class="post-entry"><header><h2>{title}</h2></header><div class="entry-content">{facts}</div>'
        '<footer class="entry-footer"><span title="{day} 00:00:00 UTC">{us_day}</span> · 1 min · {owner}</footer>'
        '<a class="entry-link" href="{url}"></a></article>',
        '<article><header><h1 class="post-title">{title}</h1><div class="post-meta"><span>{us_day}</span> · 1 min · '
        '{owner}</div></header><div class="post-content">{facts}</div></article>',
        first='<article class="first-entry"><header><h2>{title}</h2></header><div class="entry-content">{facts}</div>'
        '<footer class="entry-footer"><span>{us_day}</span> · {owner}</footer><a class="entry-link" href="{url}"></a>'
        "</article>",
    ),
    "entries": Skin(
        '<article class="h-entry" itemscope itemtype="http://schema.org/Article"><header><h1 class="entry-title">'
        f'<a href="{{url}}">{{title}}</a></h1><div class="metadata">{_BYLINE}</div></header>'
        '<div class="entry-content">{facts}</div></article>',
        '<article class="h-entry" itemscope itemtype="http://schema.org/Article"><header><h1 class="entry-title" '
        f'itemprop="headline name"><a href=".">{{title}}</a></h1><div class="metadata">{_BYLINE}</div></header>'
        '<div class="entry-content" itemprop="articleBody">{facts}</div></article>',
    ),
    "posts": Skin(
        '<div class="blog-post"><h2><a href="{url}">{title}</a></h2>'
        '<p class="meta">written by {owner} on {day}</p>{facts}</div>',
        '<div class="blog-post"><h2>{title}</h2><p class="meta">written by {owner} on {day}</p>{facts}</div>',
    ),
    "featured": Skin(
        f'<li><article class="hentry"><header><h1><a href="{{url}}">{{title}}</a></h1></header><div>{_INFO}{{facts}}'
        '<a class="readmore" href="{url}">read more</a></div></article></li>',
        f'<article><header><h1 class="entry-title">{{title}}</h1></header><div>{_INFO}{{facts}}</div></article>',
        '<section><h1>Other articles</h1><ol id="posts-list">{}</ol></section>',
        '<aside id="featured"><article><h1 class="entry-title"><a href="{url}">{title}</a></h1>'
        f"{_INFO}{{facts}}</article></aside>",
    ),
    "archive": Skin(
        '<li><span class="post-meta">{us_day}</span><h3><a class="post-link" href="{url}">{title}</a></h3></li>',
        '<article class="post" itemscope itemtype="http://schema.org/BlogPosting"><header><h1 itemprop="name headline">'
        '{title}</h1><p class="post-meta"><time datetime="{day}T00:00:00+00:00" itemprop="datePublished">{us_day}'
        '</time> • <span itemprop="author" itemscope itemtype="http://schema.org/Person"><span itemprop="name">{owner}'
        '</span></span></p></header><div class="post-content" itemprop="articleBody">{facts}</div></article>',
        '<h2>Posts</h2><ul class="post-list">{}</ul>',
    ),
    "manual": Skin(
        '<li class="toctree-l1"><a href="{url}">{title}</a></li>',
        '<section><h1>{title}<a class="headerlink" href="#top" title="Permanent link">¶</a></h1>{facts}</section>',
        "<h1>Contents</h1><ul>{}</ul>",
    ),
    "wiki": Skin(
        '<li><a href="{url}">{page_name}</a></li>',
        '<h1 id="firstHeading">{page_name}</h1><div id="content">{facts}</div>'
        '<div id="lastmod">This page was last edited on {long_day}, at 10:12.</div>',
        "<h1>All pages</h1><ul>{}</ul>",
    ),
    "slugs": Skin(
        '<li class="level2"><div class="li"><a href="{url}" class="wikilink1">{slug}</a></div></li>',
        '<div class="pageId"><span>books:{slug}</span></div><div class="page"><h1>{title}</h1><div class="level1">'
        '{facts}</div></div><div class="docInfo">books/{slug}.txt · Last modified: {day} 10:12 by {owner}</div>',
        '<h1>Sitemap</h1><ul class="idx">{}</ul>',
    ),
    "sku": Skin(
        _PRODUCT,
        '<div class="summary"><h1>{title}</h1><p class="price">${price}</p><p class="stock">7 in stock</p>'
        '<div class="product_meta"><span>SKU: <span class="sku">{isbn}</span></span> <span>Category: '
        '<a href="/c/1">Stock</a></span></div></div><h2>Additional information</h2>{facts}',
        '<ul class="products">{}</ul>',
    ),
    "code": Skin(
        _PRODUCT,
        "<div>{facts}</div><div><h1>{title}</h1><ul><li>Product Code: {isbn}</li><li>Availability: In Stock</li></ul>"
        "<ul><li><h2>${price}</h2></li><li>Ex Tax: ${price}</li></ul></div>",
        '<ul class="products">{}</ul>',
    ),
}


class SmallSite:
    """Nothing but its facts says that it is about books."""

    def __init__(self, books, skin, facts):
        self.books, self._skin, self._facts = books, SKINS[skin], FACTS[facts]
        self._values = [self._values_of(number, book) for number, book in enumerate(books)]

    def _values_of(self, number, book):
        day, slug = (
            date(2021, 3, 1) + timedelta(3 * number),
            "_".join(re.findall(r"\w+", book["title"].lower())),
        )
        namesakes = sum(other["title"] == book["title"] for other in self.books[:number])
        values = {name: escape(str(value)) for name, value in book.items()} | {
            "id": number,
            "author": escape(" & ".join(book["author"])),
            "page_name": escape(book["title"]) + f" ({book['year']})" * bool(namesakes),
            "url": f"/{slug}/{number}",
            "slug": slug,
            "owner": OWNER,
            "day": day,
            "long_day": f"{day.day} {day:%B %Y}",
            "us_day": f"{day:%B} {day.day}, {day.year}",
        }
        return values | {"facts": self._facts.format(**values)}

    def list(self, start, stop):
        skin, values = self._skin, self._values[start:stop]
        first = skin.first.format(**values.pop(0)) if skin.first and not start else ""
        items = skin.around.format("".join(skin.item.format(**one) for one in values))
        return Page(_frame("Larkfield", first + items), f"{URL}page/{start}")

    def page(self, url):
        values = self._values[int(url.rpartition("/")[2])]
        return Page(_frame(f"{values['page_name']} | Larkfield", self._skin.page.format(**values)), url)


def _frame(title, body):
    return (
        f'<!doctype html><html lang="en"><head><title>{title}</title></head><body><header><a href="/">Larkfield</a>'
        '<nav><a href="/about">About</a> <a href="/archive">Archive</a> <a href="/tags">Tags</a></nav></header>'
        f"<main>{body}</main><footer>© 2024 {OWNER}</footer></body></html>"
    )
