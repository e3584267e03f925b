import json

import pytest

from olera_scrapy import find_forms, find_next_page
from training.forms import paging, verdict
from training.forms.__main__ import main
from training.forms.made_forms import made_forms
from training.forms.made_pagers import made_pagers

SEARCH = "<form action=/search><input name=q><button>Search</button></form>"
SIGN_UP = "<form method=post><input type=email name=m><button>Subscribe</button></form>"
PAGER = "<a href='?q=a&page=2'>Next</a>"


def labelled(folder, name, html, labels):
    (folder / name).mkdir()
    (folder / name / "page.html").write_text(html)
    rows = (
        {"page": "page.html", "url": f"http://{site}.test/?q=a", "encoding": "utf-8"}
        for site in ("north", "south")
    )
    (folder / name / "truth.jsonl").write_text(
        "\n".join(json.dumps(row | labels(row["url"])) for row in rows)
    )


@pytest.fixture
def folder(tmp_path):
    forms = [{"index": 0, "type": "search"}, {"index": 1, "type": "join mailing list"}]
    labelled(tmp_path, "form-types", SEARCH + SIGN_UP, lambda url: {"forms": forms})
    labelled(tmp_path, "pagination", PAGER, lambda url: {"next": [f"{url}&page=2"], "numbered": False})
    return tmp_path


def test_the_command_reports_both_models_by_site(folder, capsys):
    main([str(folder), "--dry-run"])
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[:2] == [
        "Search form or not: 4 forms of 2 sites",
        "as saved F1 1.000, harmful accepted 0 of 2",
    ]
    assert lines[5:7] == ["Next page: 2 pages of 2 sites", "as saved F1 1.000"]


def test_a_folder_without_labels_is_refused_with_the_remedy(tmp_path):
    with pytest.raises(SystemExit, match=r"There is no .*truth\.jsonl\. Give a folder"):
        main([str(tmp_path)])


def test_a_line_without_its_label_is_named(folder):
    (folder / "pagination" / "truth.jsonl").write_text(
        '{"page": "page.html", "url": "", "encoding": "utf-8"}'
    )
    with pytest.raises(SystemExit, match=r"Line 1 of .*lacks 'next'"):
        main([str(folder), "--dry-run"])


def test_the_shipped_weights_agree_with_the_examples_of_our_own_making():
    assert [page.html for page, searches in made_forms() if find_forms(page)[0].is_search != searches] == []
    steps = ((page, find_next_page(page), wanted) for page, wanted in made_pagers())
    assert [page.html for page, step, wanted in steps if ({step.url} if step else set()) != wanted] == []


def test_a_refit_learns_from_the_labels():
    assert verdict.fitted(verdict.made_cases()).by_feature["button searches"] > 0
    assert paging.fitted(paging.made_cases()).by_feature["leaves the count"] < 0
