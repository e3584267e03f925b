"""Records that the store already holds, as evidence of what a value is."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice

from olera_scrapy.discovery.shapes import shape_of
from olera_scrapy.domain import Domain, Record
from olera_scrapy.domain.text import as_list, folded_words

MOST_RECORDS = 5000
_NOTHING: frozenset[str] = frozenset()


@lru_cache(8192)
def value_key(value: str) -> str:
    """What is left of a value when a layout's ways of writing it are set aside."""
    words = folded_words(value[:400])
    shape = shape_of(value) if len(value) <= 32 and not value[-3:].isalpha() else ""
    if shape == "isbn":
        digits = "".join(words)
        return digits[3:12] if len(digits) == 13 else digits[:9]
    # Sorted, so that "Herbert, Frank" is "Frank Herbert".
    return " ".join(sorted(word for word in words if word != "and" and (shape != "price" or word.isdigit())))


def values_key(values: str | Sequence[str] | None) -> str:
    return value_key(values if isinstance(values, str) else ", ".join(values or ()))


class Known:
    """The first `MOST_RECORDS` of some normalised records, indexed by their values."""

    def __init__(self, records: Iterable[Record], domain: Domain):
        self._fields: dict[str, set[str]] = {}
        self._records: dict[tuple[str, str], list[Record]] = {}
        self._identifier, self._name = domain.field_for("identifier") or "", domain.name_field
        self._count = 0
        for record in islice(records, MOST_RECORDS):
            self._count += 1
            for name, values in record.items():
                if name in domain.fields and domain.fields[name].kind in ("url", "image", "prose"):
                    continue
                for key in {values_key(values), *map(value_key, as_list(values))} - {""}:
                    self._fields.setdefault(key, set()).add(name)
                    if name in (self._identifier, self._name):
                        self._records.setdefault((name, key), []).append(record)

    def __len__(self) -> int:
        return self._count

    def fields_of(self, value: str) -> set[str] | frozenset[str]:
        """The fields in which this value has been seen."""
        return self._fields.get(value_key(value), _NOTHING) if self._count else _NOTHING

    def find(self, record: Record) -> list[Record]:
        """The known records that have this one's identifier; or its name, and no other identifier."""
        identity = values_key(record.get(self._identifier))
        name = values_key(record.get(self._name))
        found = self._records.get((self._identifier, identity)) or self._records.get((self._name, name), [])
        return [
            other
            for other in found[:8]
            if not identity or values_key(other.get(self._identifier)) in ("", identity)
        ]


def agree(one: str | Sequence[str] | None, other: str | Sequence[str] | None) -> bool:
    """Whether two values say the same, though one may say more: a subtitle, a second author, the month."""
    first, second = set(values_key(one).split()), set(values_key(other).split())
    return bool(first and second) and (first <= second or second <= first)
