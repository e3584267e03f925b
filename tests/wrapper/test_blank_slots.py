import pytest

from olera_scrapy import Page
from olera_scrapy.wrapper import Workbench, block_by_css


@pytest.mark.parametrize(
    ("lines", "column"),
    [
        # The record that a slot upsets shows this when it is read alone.
        (["<p>Teak</p><p>Yew</p>", "<p>Yew</p><p>Teak</p>", "<i>Elm</i><b>Teak</b><p>1m</p>"], 1),
        # Here it takes the whole page.
        (["<b>Elm</b><i>Elm</i>", "<i>Yew</i>", "<i>1m</i><b>Yew</b>"], 3),
    ],
)
def test_a_blank_slot_that_would_take_from_a_named_one_is_left_out(lines, column):
    page = Page("".join(f"<div><h3>H{n}x</h3>{it}</div>" for n, it in enumerate(lines)))
    bench = Workbench([page]).enclose(*block_by_css(page, "div"))
    headings = bench.sheets[0].headings
    named = bench.name(headings[column].id, "wood")
    slotted = named.with_blank_slots().extractor
    assert slotted.extract(page) == named.extractor.extract(page)
    assert 1 < sum(len(it.slots) for it in slotted.templates[0].signature) < len(headings)
