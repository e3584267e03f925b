"""From a table to a rule: enclosing some of its records, as a person would, until the rule finds the rest."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import median, mode

from olera_scrapy.discovery.cells import PageCell
from olera_scrapy.discovery.known import Known, values_key
from olera_scrapy.discovery.naming import RecordTable, weight_of
from olera_scrapy.discovery.profiles import profiles_of
from olera_scrapy.domain import Domain, Record
from olera_scrapy.domain.text import as_list
from olera_scrapy.errors import LearnError
from olera_scrapy.page import Page
from olera_scrapy.wrapper import Example, Extractor, learn_extractor
from olera_scrapy.wrapper.effort import with_shared_effort
from olera_scrapy.wrapper.signature import only_fields

_ATTEMPTS = 5
_WORK = 25_000
"""For further attempts, in elements times fields times examples. The wrapper's time grows with each."""
_GOOD_ENOUGH = 0.97
_FAIR = 0.8
_LEAST_PRECISION = 0.75
_LEAST_AGREEMENT = 0.5

Fact = tuple[int, str, str]
"""A page's number, a record's name, and one of its values."""


@dataclass(frozen=True)
class Lesson:
    extractor: Extractor
    examples: tuple[int, ...]
    """The rows that it was learned from."""
    records: list[list[Record]]
    """What it extracts from each page."""
    agreement: Mapping[str, float]
    """For each field, the F1 of its values against the table's."""
    precision: Mapping[str, float]
    """For each field, the share of its values that the table has too."""
    missed: Counter[int]
    """For each row, the weight of the values that it gets wrong."""
    score: float


def teach(
    table: RecordTable,
    domain: Domain,
    known: Known,
    fields: Collection[str] | None = None,
    *,
    single: bool | None,
    threshold: float | None = None,
    learn: Callable[..., Extractor] | None = None,
) -> Lesson:
    """The rule that agrees best with `table`, less the fields that no rule reads reliably."""
    wanted = [name for name in table.fields if fields is None or name in fields]
    learner = with_shared_effort(partial(learn or learn_extractor, single=single, threshold=threshold))
    teacher = _Teacher(table, domain, known, learner)
    lesson = teacher.best(wanted)
    if lesson is None or (lesson.score < 0.9 and not teacher.must_do(lesson, _FAIR)):
        # Each further field is one more thing that can lead the wrapper astray.
        essential = teacher.essential(wanted)
        other = teacher.best(essential) if 0 < len(essential) < len(wanted) else None
        if other is not None and (lesson is None or teacher.is_better(other, lesson)):
            lesson = other
    while lesson is not None and 0 < len(reliable := teacher.reliable(lesson)) < len(lesson.agreement):
        lesson = teacher.narrowed(lesson, reliable)
    if lesson is None or min(lesson.agreement.values()) < _LEAST_AGREEMENT:
        sample = table.record(table.rows[0])[table.name_field]
        raise LearnError(
            f"Found {domain.plural} such as {sample[:60]!r}, but no rule that reads them all.",
            "Teach one with --field NAME=VALUE.",
        )
    records = [record for page in lesson.records for record in page]
    profiles = {
        name: replace(
            profile, confidence=round(min(0.99, table.fields[name].confidence * lesson.agreement[name]), 2)
        )
        for name, profile in profiles_of(lesson.extractor.fields, records).items()
    }
    return replace(lesson, extractor=lesson.extractor.with_profiles(profiles))


class _Teacher:
    def __init__(
        self,
        table: RecordTable,
        domain: Domain,
        known: Known,
        learner: Callable[[Sequence[Page], Sequence[Example]], Extractor],
    ):
        self._table, self._domain, self._learner = table, domain, learner
        self._records = {row: table.record(row) for row in table.rows}
        self._pages: list[Page] = list(dict.fromkeys(table.regions[row].sheet.page for row in table.rows))
        self._page_of = {row: self._pages.index(table.regions[row].sheet.page) for row in table.rows}
        self._usual_labels = {
            name: mode(map(_label, named.column.firsts)) for name, named in table.fields.items()
        }
        regions = [*(table.regions[row] for row in table.rows), *table.unread]
        # On a detail page the wrapper aligns only what surrounds the values.
        self._size = sum(len(region.nodes) for region in regions) // (3 if table.detail else 1)
        self._usual_size = median(len(region.nodes) for region in regions)
        self._work_left = _WORK
        self._ranked = sorted(table.rows, key=lambda row: self._merit(row, known), reverse=True)

    def _merit(self, row: int, known: Known) -> tuple[int, bool, int, bool, bool]:
        """A good example has every field, a repeated value, and values that stand nowhere else."""
        record = self._records[row]
        name = record[self._table.name_field]
        cell = self._table.fields[self._table.name_field].column.rows[row][0]
        alone = sum(other[self._table.name_field] == name for other in self._records.values()) == 1
        # Only a name that the text cuts short shows that the attribute is meant.
        telling = cell.is_attribute and cell.value not in self._table.regions[row].sheet.layout.text
        repeated = min(3, max(len(as_list(value)) for value in record.values()))
        # A record whose labels are unusual is a poor example, and may be one that the table has misread.
        odd = sum(
            _label(named.column.rows[row][0]) != self._usual_labels[field]
            for field, named in self._table.fields.items()
            if row in named.column.rows
        )
        # Nor would the others be like one that has a large part of its own, such as a box of further editions.
        is_large = len(self._table.regions[row].nodes) > 1.4 * self._usual_size + 10
        return len(record) - odd - 3 * is_large, telling, repeated, alone, bool(known.find(record))

    def _weight(self, name: str) -> float:
        return weight_of(self._domain.fields[name]) if name in self._domain.fields else 1.0

    def reliable(self, lesson: Lesson) -> list[str]:
        return [
            name
            for name, value in lesson.agreement.items()
            if name == self._table.name_field
            # A gap is harmless, but a lesser field is not worth many wrong values.
            or (
                value >= _LEAST_AGREEMENT
                and self._table.fields[name].confidence * lesson.precision[name] >= _LEAST_AGREEMENT
                and (self._weight(name) >= 2 or lesson.precision[name] >= _LEAST_PRECISION)
            )
        ]

    def essential(self, fields: Sequence[str]) -> list[str]:
        return [name for name in fields if self._weight(name) >= 1]

    def is_better(self, one: Lesson, other: Lesson) -> bool:
        """A field that is wrong more often than right costs more than it gives."""

        def gain(lesson: Lesson) -> float:
            return sum(
                self._weight(name) * (value - _LEAST_AGREEMENT) for name, value in lesson.agreement.items()
            )

        return gain(one) > gain(other)

    def must_do(self, lesson: Lesson, least: float) -> bool:
        """The work is spent, and the fields that tell records apart agree at least so well."""
        vital = (value for name, value in lesson.agreement.items() if self._weight(name) >= 2)
        return self._work_left < 0 and min(vital, default=lesson.score) >= least

    def narrowed(self, lesson: Lesson, fields: Sequence[str]) -> Lesson | None:
        """A rule for some of the lesson's fields: learned afresh, or when the work is spent, cut from its own."""
        if self._work_left > 0 and (fresh := self.best(fields)):
            return fresh
        return self._judge(
            Extractor(only_fields(fields, lesson.extractor.templates)), lesson.examples, fields
        )

    def best(self, fields: Sequence[str]) -> Lesson | None:
        """Start from the best example, and add the record that the rule gets most wrong, while that helps."""
        best: Lesson | None = None
        untried = list(self._ranked)
        examples: tuple[int, ...] = ()
        for attempts in range(_ATTEMPTS):
            if not untried or (best is not None and self._is_good(best, attempts)):
                break
            if best is None:
                examples = (untried[0],)
            else:
                worst = max(untried, key=best.missed.__getitem__)
                # If adding did not help, the first example may be the odd one.
                helped = (
                    examples == best.examples
                    and len(examples) < 3
                    and best.missed[worst]
                    and best.score > 0.5
                )
                examples = (*best.examples, worst) if helped else (worst,)
            self._work_left -= self._size * len(fields) * len(examples)
            if best is not None and self.must_do(best, _GOOD_ENOUGH if attempts == 1 else _FAIR):
                break
            untried.remove(examples[-1])
            lesson = self._learn(examples, fields)
            if lesson is not None and (best is None or lesson.score > best.score):
                best = lesson
        return best

    def _is_good(self, lesson: Lesson, attempts: int) -> bool:
        """The table has its errors too. The less a field matters, the fewer attempts it is worth."""
        least = 1 if attempts < 3 else 2
        return all(
            value >= _GOOD_ENOUGH for name, value in lesson.agreement.items() if self._weight(name) >= least
        )

    def _learn(self, rows: tuple[int, ...], fields: Sequence[str]) -> Lesson | None:
        examples = [
            Example(
                {name: value for name, value in self._records[row].items() if name in fields},
                self._page_of[row],
            )
            for row in rows
        ]
        try:
            extractor = self._learner(self._pages, examples)
        except LearnError:
            return None
        return self._judge(extractor, rows, fields)

    def _judge(self, extractor: Extractor, rows: tuple[int, ...], fields: Sequence[str]) -> Lesson:
        records = [extractor.extract(page) for page in self._pages]
        extractor = (self._labelled_first if self._table.detail else self._pruned)(extractor, records)
        if self._table.unread:
            del records[-1][Counter(self._page_of.values())[len(records) - 1] :]
        agreement, precision, missed = {}, {}, Counter[int]()
        named = self._table.name_field in fields and not self._table.detail
        for name in fields:
            wanted = {
                row: self._facts(self._page_of[row], record, name, named)
                for row, record in self._records.items()
            }
            got = {
                fact
                for at, page in enumerate(records)
                for record in page
                for fact in self._facts(at, record, name, named)
            }
            agreement[name], precision[name] = _compare(
                got, set().union(*wanted.values()), self._judged(name, named)
            )
            missed.update(
                {row: round(2 * self._weight(name)) for row, facts in wanted.items() if not facts <= got}
            )
        score = sum(self._weight(name) * value for name, value in agreement.items()) / sum(
            map(self._weight, fields)
        )
        return Lesson(extractor, rows, records, agreement, precision, missed, score)

    def _labelled_first(self, extractor: Extractor, records: list[list[Record]]) -> Extractor:
        """Of two places that give a field, the first is read. A byline may name fewer people than "Authors:"."""
        ordered = sorted(extractor.templates, key=lambda it: not any(column.label for column in it.signature))
        shared = sum(len(it.fields) for it in ordered) > len(extractor.fields)
        other = Extractor(tuple(ordered))
        return other if shared and [other.extract(page) for page in self._pages] == records else extractor

    def _pruned(self, extractor: Extractor, records: list[list[Record]]) -> Extractor:
        """Without the templates that add nothing to `records`."""
        for template in reversed(extractor.templates):
            rest = Extractor(tuple(other for other in extractor.templates if other is not template))
            pairs = zip(self._pages, records, strict=True)
            if rest.templates and all(rest.extract(page) == own for page, own in pairs):
                extractor = rest
        return extractor

    def _facts(self, page: int, record: Record, field: str, named: bool) -> set[Fact]:
        owner = values_key(record.get(self._table.name_field)) if named else ""
        return {(page, owner, values_key(value)) for value in as_list(record.get(field))}

    def _judged(self, field: str, named: bool) -> set[tuple[int, str]]:
        """The records in which the table has no value for this field."""
        return {
            (self._page_of[row], values_key(record[self._table.name_field]) if named else "")
            for row, record in self._records.items()
            if field not in record
        }


def _label(cell: PageCell) -> str | None:
    return cell.caption.match.name if cell.caption and cell.caption.match else None


def _compare(got: set[Fact], wanted: set[Fact], gaps: set[tuple[int, str]]) -> tuple[float, float]:
    """F1 and precision. The table misses values too, so one that fills a gap in it is only half wrong."""
    surplus = sum(0.5 if fact[:2] in gaps else 1 for fact in got - wanted)
    right = len(got & wanted)
    return (2 * right / (right + surplus + len(wanted)), right / (right + surplus)) if right else (0.0, 0.0)
