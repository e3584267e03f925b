"""Putting values from data before the models that were fitted on pages.

They stand on a blank page, so that no feature of layout speaks for or against them, and keys take the place of labels.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from olera_scrapy.discovery.belonging import signs_of_domain, signs_of_reading
from olera_scrapy.discovery.captions import Caption
from olera_scrapy.discovery.cells import PageCell
from olera_scrapy.discovery.columns import CellColumn
from olera_scrapy.discovery.data.keys import Meaning, reader_of
from olera_scrapy.discovery.evidence import ColumnEvidence
from olera_scrapy.discovery.known import Known
from olera_scrapy.discovery.models import shipped, sort_of
from olera_scrapy.discovery.naming import Named, RecordTable
from olera_scrapy.discovery.regions import whole_page
from olera_scrapy.discovery.sample import ColumnSample
from olera_scrapy.discovery.shapes import shape_of
from olera_scrapy.discovery.survey import context_of
from olera_scrapy.domain import Domain, Field, Record
from olera_scrapy.domain.labels import Match
from olera_scrapy.linear import Features
from olera_scrapy.page import Page

# In data these mean nothing: a value is whole, and one that is null is not missing from a template.
_OF_LAYOUT = ("divider", "open bracket", "wording of a form", "a label's words", "always several")
_OF_DOUBT = (
    "gaps",
    "same in every record",
    "unvaried words",
    "people",
    "repeats itself",
    "digits",
    "says more",
    "a place",
    "opens with a place",
    "another field's words",
)
"""They tell look-alikes apart, of which a field's own key leaves none."""


class Judge:
    def __init__(
        self, domain: Domain, known: Known, queries: Sequence[str] = (), listed: Sequence[Record] = ()
    ):
        self.domain, self.reader = domain, reader_of(domain)
        context = context_of([Page("<p>")], domain, known, shipped(), queries=[" ".join(queries)])
        (sheet,) = context.markup
        self._context = replace(context, stated={sheet: Known(listed, domain)})
        self._region = whole_page(sheet)

    def weigh(
        self, field: Field, values: Sequence[Sequence[str]], meaning: Meaning, key: str
    ) -> Named | None:
        """How likely it is that the field has these values, given for each record. None if it cannot."""
        column = self._column(values, meaning, key)
        is_linked = all(value.startswith(("/", "http://", "https://")) for own in values for value in own)
        if not column.rows or (is_linked and field.kind in ("text", "texts", "people")):
            return None
        sample = ColumnSample(column, [self._region] * len(values), self._context, detail=False)
        features = ColumnEvidence(sample).features(field, None if field.role == "name" else column)
        if features is None:
            return None
        is_called = meaning.field == field.name and meaning.sureness == 1
        left_out = (*_OF_LAYOUT, *(_OF_DOUBT if is_called else ()))
        features = {name: it for name, it in features.items() if not name.endswith(left_out)}
        return Named(column, self._context.models.fields[sort_of(field)].probability(features), features)

    def stored_as(self, values: Sequence[str]) -> set[str]:
        """The fields in which the store holds most of these texts."""
        known, texts = (
            self._context.known,
            {it for it in values if shape_of(it) not in ("number", "date", "price")},
        )
        counts = (
            Counter(name for text in texts for name in known.fields_of(text)) if len(known) else Counter()
        )
        return {name for name, count in counts.items() if count >= max(3, 0.6 * len(texts))}

    def _column(self, values: Sequence[Sequence[str]], meaning: Meaning, key: str) -> CellColumn:
        node = self._region.roots[0]
        match = Match(meaning.field, meaning.sureness) if meaning.field else None
        caption = None if meaning.is_blank else Caption(0, 0, key, match)
        # A key is a label, a property and a programmer's name at once.
        sources = ("label", "markup", "class") if meaning.sureness == 1 else ("label",) * bool(match)
        clues = {(source, meaning.field): meaning.sureness for source in sources}
        rows = {
            row: [PageCell(value[:2000], 0, 0, node, "run", node, caption) for value in own[:8]]
            for row, own in enumerate(values)
            if own
        }
        self._context.clues.update((cells[0], clues) for cells in rows.values())
        return CellColumn(rows, 1)

    def signs_of_domain(self, fields: Mapping[str, Named], count: int) -> dict[str, float]:
        table = RecordTable([self._region] * count, fields, self.domain.name_field, False)
        return signs_of_domain(table, self._context) | signs_of_reading(fields[table.name_field].confidence)

    def chance_of_domain(self, signs: Features) -> float:
        return self._context.models.belonging.probability(signs)
