"""Sites whose books are linked from their pages. Each has no search form, unless it is given one."""

from html import escape

from tests.support.shop import Answer, Shop

XMLNS = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'


def urlset(urls, lastmods=None):
    lastmods = lastmods or {}
    items = (
        f"<url><loc>{url}</loc>{f'<lastmod>{lastmods[url]}</lastmod>' if url in lastmods else ''}</url>"
        for url in urls
    )
    return f'<?xml version="1.0"?><urlset {XMLNS}>{"".join(items)}</urlset>'


def sitemap_index(urls):
    return f"<sitemapindex {XMLNS}>{''.join(f'<sitemap><loc>{url}</loc></sitemap>' for url in urls)}</sitemapindex>"


def anchors(pairs):
    items = (f'<li><a href="{url}">{escape(text)}</a></li>' for url, text in pairs)
    return f"<ul>{''.join(items)}</ul>"


class Site(Shop):
    """`pages` gives the body of each page but the books' own, or its Answer, by path and query."""

    has_form = False

    def __init__(self, books=24, pages=lambda site: {}, **habits):
        super().__init__(books, **habits)
        self.pages = pages

    @property
    def paths(self):
        return [call.path + (f"?{call.query}" if call.query else "") for call in self.calls]

    def path_of(self, book):
        return f"/book/{book['title'].lower().replace(' ', '-')}"

    def urls(self, books=None):
        return [self.url + self.path_of(book)[1:] for book in books or self.books]

    def titles(self, books):
        return anchors((self.path_of(book), book["title"]) for book in books)

    def card(self, book):
        return (
            f'<li class="hit"><h2><a href="{self.path_of(book)}">{escape(book["title"])}</a></h2>'
            f"<p>by {', '.join(book['author'])}</p><p>Publisher: {book['publisher']}</p>"
            f"<p>ISBN: {book['isbn']}</p></li>"
        )

    def cards(self, books):
        return f"<ul>{''.join(map(self.card, books))}</ul>"

    def paged(self, path, books, layout, head="", size=6):
        """The pages of one list, by their addresses."""
        paths = [path, *(f"{path.rstrip('/')}/page/{n}/" for n in range(2, -(-len(books) // size) + 1))]
        pagers = [*(f'<a href="{one}">Older posts</a>' for one in paths[1:]), ""]
        return {one: head + layout(books[at * size :][:size]) + pagers[at] for at, one in enumerate(paths)}

    def frame(self, body):
        form = self.form(None) if self.has_form else ""
        return (
            '<!doctype html><html lang="en"><title>Test Books</title><nav><a href="/">Home</a> '
            f'<a href="/contact">Contact</a> <a href="/logout">Log out</a></nav>{form}<main>{body}</main></html>'
        )

    def answer(self, call):
        page = self.pages(self).get(call.path + (f"?{call.query}" if call.query else ""))
        if page is not None:
            return page if isinstance(page, Answer) else Answer(self.frame(page))
        if book := next((book for book in self.books if self.path_of(book) == call.path), None):
            return Answer(self.frame(self.detail(book)))
        if call.path.startswith("/book/"):
            return Answer(self.frame("<p>Page not found.</p>"), 404)
        return super().answer(call)
