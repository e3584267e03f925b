"""The leaves that may hold a field, and which of them does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from olera_scrapy.discovery.data.judge import Judge
from olera_scrapy.discovery.data.keys import KeyReader, key_words, listed
from olera_scrapy.discovery.data.leaves import Leaf
from olera_scrapy.discovery.data.readings import as_shown, way_to
from olera_scrapy.discovery.embedded.walk import Thing
from olera_scrapy.discovery.naming import LEAST_CONFIDENCE, Named
from olera_scrapy.domain import Field
from olera_scrapy.wrapper.paths.groups import FieldPath

_LEAST_FOR_NAME = 0.1
_LEAST_BY_VALUES = 0.7
_BY_VALUES = ("people", "isbn", "date", "price", "text")
"""The kinds that can be told without a key."""


@dataclass(frozen=True)
class Claim:
    field: Field
    leaf: Leaf
    way: FieldPath
    named: Named

    @property
    def is_by_key(self) -> bool:
        return self.leaf.meaning.field == self.field.name and self.leaf.meaning.sureness == 1

    @property
    def is_untaxed(self) -> bool:
        return self.field.kind == "price" and listed("without_tax").meets(self.leaf.words)

    @property
    def order(self) -> tuple[float, ...]:
        """A field's own keys first: the fullest, then as the domain file ranks them. Else the likeliest."""
        leaf, kind = self.leaf, self.field.kind
        if not self.is_by_key:
            return 1, self.is_untaxed, -self.named.confidence
        return (
            0,
            self.is_untaxed,
            leaf.in_list and kind != "people",
            # Of these, the next key is read where a record lacks the first.
            0 if kind in ("price", "isbn") else -len(self.named.column.rows),
            leaf.meaning.rank,
            len(leaf.path) + (kind == "people" and not leaf.way.join),
            listed("amounts").rank(key_words(leaf.keys[-1])) if kind == "price" else 0,
        )


def claims_to(
    field: Field, found: Sequence[Leaf], things: Sequence[Thing], judge: Judge, more: Sequence[Thing] = ()
) -> Iterator[Claim]:
    """`more` are looked at for a field's own key that is null in all of `things`."""
    for leaf in found:
        is_called = leaf.meaning.field == field.name
        if not is_called and not _may_tell_by_values(field, leaf, judge.reader):
            continue
        own = things
        if is_called and not any(map(leaf.way.values, things)):
            own = [it for it in more if leaf.way.values(it)][: len(things)]
        if not (way := way_to(field, leaf, own, judge.domain)):
            continue
        values = [[as_shown(field, it, is_called) for it in way.values(thing)] for thing in own]
        if not is_called and field.kind == "text" and len(own) > 2 and len(set(map(tuple, values))) == 1:
            continue  # It names the table, or the site.
        named = judge.weigh(field, values, leaf.meaning, " ".join(leaf.words))
        least = LEAST_CONFIDENCE if is_called else _LEAST_BY_VALUES
        if named and named.confidence >= (_LEAST_FOR_NAME if field.role == "name" else least):
            yield Claim(field, leaf, way, named)


def _may_tell_by_values(field: Field, leaf: Leaf, reader: KeyReader) -> bool:
    if (
        field.kind == "isbn"
        and leaf.keys
        and all(it in listed("handles") or reader.is_own(it) for it in leaf.keys)
    ):
        return True  # An "id" may well be one, and the check digit tells.
    if leaf.meaning.is_foreign or leaf.meaning.sureness == 1 or field.kind not in _BY_VALUES:
        return False
    if listed("classing").meets(leaf.words[-1:]):
        return False
    return field.kind != "text" or field.role == "name" or bool(field.hints)


def granted(claims: Sequence[Claim]) -> dict[str, Claim]:
    """For each field, the first. Where only values speak, and another key's as loudly, neither."""
    chosen: dict[str, Claim] = {}
    for claim in claims:
        taken = [it.leaf for it in chosen.values()]
        if claim.field.name in chosen or (claim.leaf in taken and claim.field.kind != "isbn"):
            continue
        rivals = (it for it in claims if it.field is claim.field and it.leaf not in (claim.leaf, *taken))
        is_open = claim.leaf.meaning.field != claim.field.name and claim.field.kind in (
            "date",
            "price",
            "people",
        )
        if not (is_open and any(_is_as_likely(it, claim) for it in rivals)):
            chosen[claim.field.name] = claim
    return chosen


def _is_as_likely(rival: Claim, claim: Claim) -> bool:
    return 1 - rival.named.confidence < 3 * (1 - claim.named.confidence)


def with_fallbacks(claim: Claim, claims: Sequence[Claim]) -> FieldPath:
    """Only some records have a sale price, or an ISBN of thirteen digits."""
    if claim.field.kind not in ("price", "isbn") or not claim.is_by_key:
        return claim.way
    alike = [
        it for it in claims if it.field is claim.field and it.is_by_key and it.way.read == claim.way.read
    ]
    alike = [it for it in alike if it.is_untaxed == claim.is_untaxed]
    return replace(claim.way, paths=tuple(dict.fromkeys(path for it in alike[:3] for path in it.way.paths)))
