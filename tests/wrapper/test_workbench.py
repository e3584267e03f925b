from itertools import combinations

import pytest

from olera_scrapy.errors import InputError, LearnError, OleraError
from olera_scrapy.page import Page
from olera_scrapy.wrapper import (
    Example,
    Rule,
    Workbench,
    block_by_css,
    block_by_text,
    encodings,
    learn_extractor,
    parse_rule,
    register_encoding,
    spreadsheet,
)


def shelf(*books, extra=""):
    items = (
        f"<li><h3><a href=/b/{pages}>{title}</a></h3>{extra}<!-- --><p>Paperback, 1st ed., {pages}pp.</p></li>"
        for title, pages in books
    )
    return Page(f"<h1>Shelf</h1><ul>{''.join(items)}</ul>")


PAGE = shelf(("Dune", 992), ("War &amp; Peace", 1362), ("Emma", 416))


def ids(bench):
    return [heading.id for heading in bench.sheets[0].headings]


def table(bench):
    rows = bench.sheets[0].rows
    return [[cell.text for slot in ids(bench) for cell in row.cells.get(slot, ())] for row in rows]


@pytest.fixture
def bench():
    return Workbench([PAGE]).enclose(*block_by_css(PAGE, "li"))


def test_enclosing_one_record_finds_the_others(bench):
    assert table(bench) == [
        ["/b/992", "Dune", "Paperback, 1st ed., 992pp."],
        ["/b/1362", "War & Peace", "Paperback, 1st ed., 1362pp."],
        ["/b/416", "Emma", "Paperback, 1st ed., 416pp."],
    ]
    assert table(Workbench([PAGE]).enclose(*block_by_text(PAGE, "Emma", "416pp."))) == table(bench)


@pytest.mark.parametrize("encoding", ["phrase", None])
def test_the_papers_drill_down_gives_three_slots_that_know_their_place(bench, encoding):
    drilled = bench.drill_down(ids(bench)[2], encoding)
    assert table(drilled)[1][2:] == ["Paperback", "1st ed.", "1362pp."]
    cells = drilled.sheets[0].rows[1].cells
    shown = [PAGE.html[slice(*cells[slot][0].span)] for slot in ids(drilled)]
    assert shown == ["<a href=/b/1362>", "War &amp; Peace", "Paperback", "1st ed.", "1362pp."]
    assert drilled.undo_drill(drilled.sheets[0].headings[2].parent).extractor == bench.extractor


def test_named_slots_make_a_rule_with_its_drill_downs_and_roll_ups(bench):
    bench = bench.drill_down(ids(bench)[2], "phrase")
    bench = bench.roll_up(*ids(bench)[2:4]).drill_down(ids(bench)[4], "sentence")
    for slot, name in zip(ids(bench), ("url", "title", "edition", "pages"), strict=True):
        bench = bench.name(slot, name)
    rule = parse_rule(Rule(bench.name(ids(bench)[0], "").extractor).dumps(), "rule")
    assert rule.extract(shelf(("Ulysses", 730))) == [
        {"title": "Ulysses", "edition": "Paperback, 1st ed.", "pages": "730pp"}
    ]


def test_a_roll_up_joins_texts_across_tags_and_can_be_undone(bench):
    rolled = bench.roll_up(*ids(bench)[1:])
    assert table(rolled)[0][1:] == ["Dune Paperback, 1st ed., 992pp."]
    assert table(rolled.undo_roll_up(ids(rolled)[1])) == table(bench)


@pytest.mark.parametrize(
    ("encoding", "content", "pieces"),
    [
        ("text-tag", "<b>Dune</b> by <i>Herbert</i>", ["Dune", "by", "Herbert"]),
        ("paragraph", "Dune\n\tHerbert", ["Dune", "Herbert"]),
        ("sentence", "Costs 1.50. Really? Yes!", ["Costs 1.50", "Really", "Yes"]),
        ("phrase", "Dune: a novel (1,000 copies) | new", ["Dune", "a novel", "1,000 copies", "new"]),
        ("word", "$5 each/new-ish", ["5", "each", "new", "ish"]),
    ],
)
def test_each_scheme_cuts_at_its_delimiters(encoding, content, pieces):
    page = Page(f"<ul>{f'<li><p>{content}</p></li>' * 3}</ul>")
    bench = Workbench([page]).enclose(*block_by_css(page, "li"), encoding="block-tag")
    assert len(ids(bench)) == 1
    assert table(bench.drill_down(ids(bench)[0], encoding)) == [pieces] * 3


def test_a_registered_scheme_reads_plain_text():
    register_encoding("bars", ["|", "\n"])
    page = Page("Stock list\nDune | Herbert | 1965\nEmma | Austen | 1815\nEnd of list")
    bench = Workbench([page]).enclose(*block_by_text(page, "Dune", "1965"), encoding="bars")
    bench = bench.name(ids(bench)[0], "title").name(ids(bench)[2], "year")
    rule = parse_rule(Rule(bench.extractor).dumps(), "rule")
    assert "bars" in encodings()
    assert rule.extract(Page("New\nKim | Kipling | 1901\nShe | Haggard | 1887\n")) == [
        {"title": "Kim", "year": "1901"},
        {"title": "She", "year": "1887"},
    ]


def test_a_further_page_adds_its_slots_and_keeps_the_names(bench):
    bench = bench.name(ids(bench)[1], "title").add_page(shelf(("Kim", 300), extra="<div>Signed</div>"))
    row = bench.sheets[0].rows[-1]
    assert (row.page, row.exact, row.record) == (1, True, {"title": "Kim"})
    assert "Signed" in table(bench)[-1]


def test_a_lower_threshold_takes_in_more_records():
    page = Page(PAGE.html.replace("</ul>", "<li><h3>Kim</h3></li></ul>"))
    bench = Workbench([page]).enclose(*block_by_css(page, "li"), threshold=0.9)
    assert len(table(bench)) == 3
    assert table(bench.set_threshold(0, 0.2))[3] == ["Kim"]


def test_a_block_of_a_single_record_page_is_found_on_the_others():
    pages = [
        Page(f"<nav>Home</nav><div id=book><h1>{it}</h1><p>In stock</p></div>") for it in ("Dune", "Emma")
    ]
    bench = Workbench(pages).enclose(*block_by_css(pages[0], "#book"))
    assert [row[-2:] for row in table(bench)] == [["Dune", "In stock"], ["Emma", "In stock"]]
    assert bench.sheets[0].headings[-1].constant


def test_where_two_templates_overlap_the_more_similar_wins(bench):
    other = shelf(("Kim", 300), ("She", 200), extra="<div><i>Signed</i></div>")
    second = Workbench([other]).enclose(*block_by_css(other, "li")).extractor.templates
    both = Workbench([PAGE, other], type(bench.extractor)(bench.extractor.templates + second))
    assert [[row.page for row in sheet.rows] for sheet in both.sheets] == [[0, 0, 0], [1, 1]]
    assert both.remove_template(1).extractor == bench.extractor


def test_a_learned_extractor_shows_its_records_and_their_blocks():
    extractor = learn_extractor([PAGE], [Example({"title": "Dune", "pages": "992"})])
    (sheet,) = spreadsheet(extractor, [PAGE])
    assert [row.record for row in sheet.rows] == extractor.extract(PAGE)
    assert [heading.name for heading in sheet.headings if heading.name] == ["title", "pages"]
    assert sheet.rows[0].spans == (block_by_css(PAGE, "li"),)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda it: it.name("0/99", "x"), "no slot"),
        (lambda it: it.drill_down(ids(it)[1], "phrase"), "cannot be cut"),
        (lambda it: it.drill_down(ids(it)[1], "runes"), "no encoding"),
        (lambda it: it.roll_up(*ids(it)[:2]), "Only texts"),
        (lambda it: it.set_threshold(0, 2), "out of range"),
        (lambda it: it.remove_template(3), "no template"),
        (lambda it: it.enclose(9, 2), "empty"),
    ],
)
def test_a_step_that_cannot_be_done_says_why(bench, step, message):
    with pytest.raises(OleraError, match=message):
        step(bench)


def test_bad_ways_to_enclose_say_why():
    with pytest.raises(LearnError, match="no CSS selector"):
        block_by_css(PAGE, "li[")
    with pytest.raises(LearnError, match="selects nothing"):
        block_by_css(PAGE, "table")
    with pytest.raises(LearnError, match="Swap them"):
        block_by_text(PAGE, "Emma", "Dune")
    with pytest.raises(InputError, match="built in"):
        register_encoding("word", ["|"])


PUBLISHERS = ["Del Rey / Ballantine Books", "Tor", "The Press of the Open Road, Inc.", "Ace Books", "Folio 4"]


@pytest.mark.parametrize("lead", ["by ", "Paperback - by "])
def test_a_roll_up_of_words_takes_all_that_lies_between_its_ends(lead):
    page = Page("".join(f"<li><h3>Kim</h3><p>{lead}{name}</p></li>" for name in PUBLISHERS))
    bench = Workbench([page]).enclose(*block_by_css(page, "li"))
    bench = bench.drill_down(ids(bench)[1], "word")
    for first, last in combinations(range(1, len(ids(bench))), 2):
        rolled = bench.roll_up(ids(bench)[first], ids(bench)[last])
        for row, now in zip(bench.sheets[0].rows, rolled.sheets[0].rows, strict=True):
            spans = [it.span for slot in ids(bench)[first : last + 1] for it in row.cells.get(slot, ())]
            between = [page.html[spans[0][0] : spans[-1][1]]] if spans else []
            assert [it.text.strip(" /-") for it in now.cells.get(ids(bench)[first], ())] == between


def test_a_record_with_more_lines_than_the_others_finds_them_all():
    extras = "".join(
        f'<div class="{it}"><i>{it}</i> <a href="/{it}">Yes</a></div>' for it in ("signed", "boxed", "rare")
    )
    items = (
        f'<div class="hit"><h3>Kim {n}</h3><p>By {n}</p><b>${n}</b>{extras * (n == 3)}</div>'
        for n in range(9)
    )
    page = Page(f"<main>{''.join(items)}</main>")
    bench = Workbench([page]).enclose(*block_by_css(page, ".hit:nth-child(4)"))
    assert [row[0] for row in table(bench)] == [f"Kim {n}" for n in range(9)]
    assert "rare" in table(bench)[3]


def test_a_heading_row_stays_out_whatever_is_named():
    lines = (
        f"<tr><td>{title}</td><td>{year}</td></tr>"
        for title, year in [("Title", "Year"), *zip("ABCDE", range(1990, 1995), strict=True)]
    )
    page = Page(f"<table>{''.join(lines)}</table>")
    bench = Workbench([page], learn_extractor([page], [Example({"title": "B", "year": "1991"})]))
    assert bench.name(ids(bench)[1], "").extractor.extract(page) == [{"title": it} for it in "ABCDE"]
