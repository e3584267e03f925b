"""Which record of a page's new reading is which of the old one, although any value may have been misread."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from olera_scrapy.domain import Record
from olera_scrapy.domain.text import as_list, folded_words

_ALIKE = 0.5
_COMMON = 30
"""A word that more of a page's records have brings no two of them together."""


def pair(old: Sequence[Record], new: Sequence[Record], identifier: str) -> dict[int, int]:
    """By the position in `new`, that in `old`. Words count wherever they stand, and the rare ones most."""
    olds, news = ([_words(record) for record in records] for records in (old, new))
    spread = Counter(word for words in olds for word in words) | Counter(w for words in news for w in words)
    holders = defaultdict(list)
    for at, words in enumerate(olds):
        for word in words:
            holders[word].append(at)

    def weight(words: frozenset[str]) -> float:
        return sum(sorted(1 / spread[word] for word in words))

    def conflict(one: int, other: int) -> bool:
        return len({record.get(identifier) for record in (old[one], new[other])} - {None}) > 1

    scored = []
    for other, words in enumerate(news):
        near = {one for word in words if spread[word] <= _COMMON for one in holders.get(word, ())}
        for one in near | ({other} if other < len(old) else set()):
            shared, least = weight(words & olds[one]), min(weight(words), weight(olds[one]))
            if shared and shared >= _ALIKE * least:
                scored.append((-round(shared, 6), conflict(one, other), abs(one - other), other, one))
    pairs: dict[int, int] = {}
    taken: set[int] = set()
    for _, is_in_conflict, distance, other, one in sorted(scored):
        # Two editions differ in little but their identifiers. A misread one stands in the same place.
        is_misplaced = is_in_conflict and (distance or len(old) != len(new))
        if other not in pairs and one not in taken and not is_misplaced:
            pairs[other] = one
            taken.add(one)
    if len(old) == len(new) and all(one == other for other, one in pairs.items()):
        pairs |= {at: at for at in range(len(new)) if not conflict(at, at)}
    return pairs


def _words(record: Record) -> frozenset[str]:
    """A number stays whole, as the halves of a price tell nothing."""
    texts = [text for value in record.values() for text in as_list(value)]
    words = ([text] if text.replace(".", "").isdigit() else folded_words(text) for text in texts)
    return frozenset().union(*words)
