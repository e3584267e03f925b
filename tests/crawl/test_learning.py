"""Sites that write and repair their own rules."""

from html import escape

from olera_scrapy import load_rule
from tests.support.crawling import figure
from tests.support.processes import olera, olera_process
from tests.support.shop import CHECKS, Shop, cards, links, make_books, rows


def records(books):
    return {(book["isbn"], book["title"], *book["author"]) for book in books}


def test_a_url_is_enough_and_the_probes_records_are_kept(work, serve):
    shop = serve(Shop(57))
    assert "Learned a rule" in work.crawl(shop.url)
    assert records(work.books()) == records(shop.books)
    assert len(shop.searches) == 6 + CHECKS
    (path,) = work.rules.iterdir()
    assert load_rule(path).origin == "learned"
    assert "Learned" not in work.crawl(path.stem)


def test_the_rule_goes_to_the_database_where_the_folder_cannot_be_written(work, serve):
    shop = serve(Shop(30))
    work.rules.write_text("a file is in the way")
    assert "kept in the database" in work.crawl(shop.url)
    assert "Learned" not in work.crawl(shop.url)
    assert work.isbns() == shop.isbns
    olera("repair", shop.url, "--accept", "--db", work.db, "--rules", work.folder / "mine")
    assert [load_rule(path).start for path in (work.folder / "mine").iterdir()] == [shop.url]


def test_detail_pages_follow_their_list_and_come_once_a_book(work, serve):
    shop = serve(Shop(37, layout=links))
    work.crawl(shop.url, "--max-requests", 20, "-O", "first.jsonl")
    assert len(work.feed("first.jsonl")) == len(work.books()) == 20
    assert sum("isbn" in book for book in work.books()) >= 12
    work.crawl(shop.url)
    assert len(shop.searches) == 4 + CHECKS
    assert records(work.books()) == records(shop.books)
    work.crawl(shop.url, "-O", "again.jsonl")
    details = [call.path for call in shop.calls if call.path.startswith("/book/")]
    assert len(set(details)) == 37
    assert len(details) <= 40  # The three that the rule was learned from may be fetched again after a stop.
    assert sorted(item["isbn"] for item in work.feed("again.jsonl")) == sorted(shop.isbns)


def test_detail_pages_give_the_authors_that_the_list_leaves_out(work, serve):
    shop = serve(Shop(27, layout=lambda books: links([b | {"author": b["author"][:1]} for b in books])))
    work.crawl(shop.url, "-O", "feed.jsonl")
    assert records(work.books()) == records(work.feed("feed.jsonl")) == records(shop.books)


def test_only_a_title_that_is_cut_short_costs_a_detail_page(work, serve):
    def layout(books):
        def item(book):
            title = book["title"] if book["id"] % 4 else f"{book['title'][:16]}..."
            heading = f'<h2><a href="/book/{book["id"]}">{title}</a></h2>'
            return cards([book])[4:-5].replace(f"<h2>{book['title']}</h2>", heading)

        return f"<ul>{''.join(map(item, books))}</ul>"

    shop = serve(Shop(37, layout=layout))
    summary = work.crawl(shop.url, "-O", "feed.jsonl")
    assert records(work.books()) == records(work.feed("feed.jsonl")) == records(shop.books)
    assert (figure(summary, "Detail pages"), len(work.feed("feed.jsonl"))) == (10, 37)


def test_a_site_without_books_gets_a_plain_message(work, serve):
    def recipes(books):
        dishes = (
            f"<li><h2>Leek soup {b['id']}</h2><p>Cooking time: {b['id'] + 9} minutes</p><p>Serves 4</p>"
            for b in books
        )
        return f"<ul>{''.join(dishes)}</ul>"

    class Kitchen(Shop):
        def frame(self, body):
            return f'<title>Recipes</title><a href="/find">Search</a>{body}'

        def form(self, call):
            return '<form action="/search"><input name="q" placeholder="Search recipes"><button>Search</button></form>'

    assert "No books were found" in work.crawl(serve(Kitchen(layout=recipes)).url, status=1)
    assert not work.books()
    assert not work.rules.exists()


def test_a_redesign_is_repaired_beside_the_taught_rule(work, serve):
    books = make_books(50)
    shop = serve(Shop(books[:30]))
    path = work.teach(shop)
    taught = path.read_bytes()
    work.crawl("shop")
    shop.layout, shop.books = rows, books
    summary = work.crawl("shop")
    assert "repaired" in summary
    assert "\n    +" in summary
    assert records(work.books()) == records(books)
    assert path.read_bytes() == taught
    assert "Using a repair" in work.crawl("shop")
    olera("repair", "shop", "--accept", "--db", work.db, "--rules", work.rules)
    assert sorted(file.name for file in work.rules.iterdir()) == ["shop.toml", "shop.toml.bak"]
    assert (work.rules / "shop.toml.bak").read_bytes() == taught
    assert "repair" not in work.crawl("shop")


def test_check_and_repair_on_demand(work, serve):
    shop = serve(Shop(40))
    work.teach(shop)
    work.crawl("shop")
    options = ["shop", "--db", work.db, "--rules", work.rules, "-s", "DOWNLOAD_DELAY=0"]
    assert "fits" in olera_process("check", *options).stdout
    assert "needs no repair" in olera_process("repair", *options).stdout
    shop.layout = rows
    assert "layout has changed" in olera_process("check", *options, status=3).stdout
    assert "shop.repair.toml" in olera_process("repair", *options).stdout
    assert "--accept" in olera_process("check", *options).stdout


def test_a_site_that_cannot_be_repaired_is_stopped_and_stores_no_rubbish(work, serve):
    shop = serve(Shop(60))
    work.teach(shop)
    work.crawl("shop")
    shop.layout = lambda books: "".join(
        f'<div><img src="/scan/{b["id"]}.png"> Item {b["id"]}</div>' for b in books
    )
    assert "cannot be repaired" in work.crawl("shop", status=1)
    assert records(work.books()) == records(shop.books)
    assert not any(listing.gone for listing in work.listings())


def test_another_domain_is_another_data_file(work, serve):
    def films(books):
        return "".join(
            f"<article><h2>{escape(film['title'])}</h2><p>Directed by: {film['author'][0]}</p>"
            f"<p>Year: {1950 + film['id']}</p></article>"
            for film in books
        )

    class Cinema(Shop):
        def frame(self, body):
            return f'<title>Film archive</title><a href="/find">Search films</a>{body}'

        def form(self, call):
            return '<form action="/search"><label>Film title <input name="q"></label><button>Search</button></form>'

    shop = serve(Cinema(30, layout=films))
    assert figure(work.crawl(shop.url, "--domain", "films"), "New films") == 30
    assert {(film["title"], *film["director"]) for film in work.books()} == {
        (b["title"], b["author"][0]) for b in shop.books
    }


def test_plain_documents_are_kept_and_searchable(work, serve):
    class Archive(Shop):
        def detail(self, book):
            return (
                f"<h1>{book['title']}</h1><p>Minutes taken by {book['author'][0]}, mark zq{book['id']}x.</p>"
            )

    shop = serve(
        Archive(
            25, layout=lambda books: "".join(f'<p><a href="/book/{b["id"]}">{b["title"]}</a>' for b in books)
        )
    )
    work.crawl(shop.url, "--documents")
    assert {book["url"] for book in work.books()} == {f"{shop.url}book/{book['id']}" for book in shop.books}
    assert shop.books[7]["title"] in olera("search", "--keyword", "zq7x", "--db", work.db).stdout
