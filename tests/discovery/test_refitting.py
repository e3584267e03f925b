"""`python -m training.fields` on a few small sites."""

import json
import re

import pytest

from olera_scrapy import discovery
from olera_scrapy.linear import Weights
from tests.support.layouts import BOOKS, LISTS, page_of
from training import fields


@pytest.fixture
def folder(tmp_path):
    for number, (layout, shown) in enumerate(list(LISTS.values())[:5]):
        site = tmp_path / "sites" / f"shop{number}"
        (site / "pages").mkdir(parents=True)
        (site / "site.json").write_text('{"domain": "book", "kind": "list"}')
        (site / "pages/1.html").write_text(page_of(layout(BOOKS[:8])).html, "utf-8")
        records = [{name: it for name, it in book.record.items() if name in shown} for book in BOOKS[:8]]
        (site / "truth.jsonl").write_text(json.dumps({"page": "1.html", "records": records}))
    return tmp_path


@pytest.mark.slow
def test_the_command_scores_unseen_sites_and_writes_weights(folder, monkeypatch, capsys):
    monkeypatch.setattr(fields, "_MADE_UP", 24)
    monkeypatch.setattr(discovery, "__file__", str(folder / "__init__.py"))
    fields.main([str(folder), "--together", "shop0,shop1", "--write"])
    score = re.search(r"books: F1 ([\d.]+); refused 0 of 5", capsys.readouterr().out)
    assert float(score[1]) > 0.8
    written = {path.stem: Weights(json.loads(path.read_text())) for path in folder.glob("*.json")}
    assert written.keys() == {"fields", "readings", "belonging"}
    assert written["readings"].by_feature["sure names"] > 0


def test_a_folder_without_book_sites_is_refused_with_the_remedy(tmp_path, capsys):
    with pytest.raises(SystemExit):
        fields.main([str(tmp_path)])
    assert "has no book site with a labelled title. See docs/models.md" in capsys.readouterr().err
