import json

from tests.support.processes import olera

STOCK = """site,title,author,isbn,price,availability
north,Salt Road,"Lee, Ann",0441172695,$9.00,In stock
south,Salt Road,Ann Lee,9780441172696,$7.00,In stock
south,Salt Marsh,Bo Ek,,$3.00,Sold out
"""


def test_import_search_rebuild_and_export(db_url, tmp_path):
    def run(*arguments, status=0):
        return olera(*arguments, "--db", db_url, cwd=tmp_path, status=status)

    (tmp_path / "stock.csv").write_text(STOCK)
    assert "3 new" in run("import", "stock.csv").stdout
    before = run("export", "--by", "listing").stdout
    assert "0 new, 0 changed, 3 already known" in run("import", "stock.csv").stdout
    rows = "".join(f"Book {n},\n" for n in range(600))
    (tmp_path / "bad.csv").write_text(f"title,isbn\n{rows}Last,9.78E+12\n")
    assert "bad.csv, row 602" in run("import", "bad.csv", status=1).stderr
    assert run("export", "--by", "listing").stdout == before

    found = run("search", "salt")
    assert found.stdout.splitlines()[:3] == [
        "Salt Road",
        "  Ann Lee | 9780441172696",
        "  south: 7.00 USD in stock",
    ]
    assert "1 book. --all shows 1 more" in found.stderr

    assert "Listings: 1 (were 3)" in run("rebuild", "--forget", "south").stdout
    run("export", "-o", "books.jsonl")
    book = json.loads((tmp_path / "books.jsonl").read_text())
    assert (book["author"], book["price"], book["sources"]["title"]) == (["Ann Lee"], "9.00", ["north"])


def test_mistyped_names_are_explained_and_make_no_files(tmp_path):
    assert "Cannot read stock.csv" in olera("import", "stock.csv", cwd=tmp_path, status=1).stderr
    assert "There is no database olera.db" in olera("export", cwd=tmp_path, status=1).stderr
    assert list(tmp_path.iterdir()) == []


def test_out_of_stock_listings_can_be_dropped(tmp_path):
    (tmp_path / "stock.csv").write_text(STOCK)
    said = olera("import", "stock.csv", "--drop-out-of-stock", cwd=tmp_path).stdout
    assert "2 new" in said
    assert "1 dropped" in said
    assert "Cannot write no/x.csv" in olera("export", "-o", "no/x.csv", cwd=tmp_path, status=1).stderr
