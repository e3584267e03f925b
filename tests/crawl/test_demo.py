import pytest

from olera_scrapy import load_rule
from olera_scrapy.demo.stock import read_stock
from tests.support.crawling import Workplace
from tests.support.processes import olera_process

pytestmark = pytest.mark.slow


def test_demo_merges_six_shops_into_their_books(tmp_path):
    shown = olera_process("demo", "--keep", "kept", cwd=tmp_path).stdout
    stock, books = read_stock(), Workplace(tmp_path / "kept").books()
    assert {(b["isbn"], b["title"], *b["author"]) for b in books} == {
        (b.isbn, b.title, *b.authors) for b in stock
    }
    assert f"merged into {len(stock)} books" in shown
    assert "Learned a rule" in shown
    ways = [load_rule(path).way for path in (tmp_path / "kept/rules").iterdir()]
    assert sorted(way.kind if way else "" for way in ways) == ["", "", "browse", "json", "search", "search"]
    assert shown.count("Complete:") == 4


def test_demo_leaves_nothing_behind(tmp_path):
    olera_process("demo", cwd=tmp_path)
    assert not list(tmp_path.iterdir())
