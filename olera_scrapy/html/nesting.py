"""Which token lies in which element, by the forgiving rules that browsers follow."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from olera_scrapy.html.markup import BLOCK, VOID, is_closer, opener_of, tags

_CELLS = tags("td th")
_TABLE = tags("table tbody thead tfoot tr td th")
_HEADINGS = tags("h1 h2 h3 h4 h5 h6")
# A tag: the open elements that it ends, and those that shield them from it.
_ENDS = {
    "<li>": (tags("li"), tags("ul ol menu dir table")),
    "<tr>": (tags("tr td th"), tags("table")),
    "<option>": (tags("option"), tags("select")),
    "<a>": (tags("a"), tags("table")),
    "<body>": (tags("head"), tags("table")),
    **dict.fromkeys(_CELLS, (_CELLS, tags("table"))),
    **dict.fromkeys(tags("dt dd"), (tags("dt dd"), tags("dl table"))),
    **dict.fromkeys(tags("tbody thead tfoot"), (_TABLE - tags("table"), tags("table"))),
    **dict.fromkeys(_HEADINGS, (_HEADINGS | tags("p"), tags("table div li"))),
    **dict.fromkeys(tags("p div ul ol dl hr pre blockquote section article"), (tags("p"), tags("table"))),
}


@dataclass(frozen=True)
class Nesting:
    parents: list[int]
    """For each token, the opening tag around it, or -1. A closing tag has the parent of its element."""
    ends: list[int]
    """For each token, the last token of the element that it opens, or itself."""
    openers: list[int]
    """For each closing tag, its opening tag, or -1 if it has none. Other tokens have themselves."""

    def ancestors(self, index: int) -> Iterator[int]:
        while (index := self.parents[index]) >= 0:
            yield index

    def holds(self, outer: int, inner: int) -> bool:
        return outer < 0 or outer <= inner <= self.ends[outer]

    def common(self, first: int, last: int) -> int:
        """The smallest element that holds both tokens, or -1."""
        first, last = sorted((first, last))
        while not self.holds(first, last):
            first = self.parents[first]
        return first

    def child(self, parent: int, index: int) -> int:
        """The child of `parent` that holds the token."""
        while self.parents[index] > parent:
            index = self.parents[index]
        return index


def nest(tokens: Sequence[str]) -> Nesting:
    count = len(tokens)
    parents, ends, openers = [-1] * count, list(range(count)), list(range(count))
    stack: list[int] = []
    open_by_name: defaultdict[str, list[int]] = defaultdict(list)

    def latest(names: frozenset[str]) -> int:
        return max([open_by_name[name][-1] for name in names if open_by_name[name]], default=-1)

    def close(target: int, last: int) -> None:
        while stack and stack[-1] >= target:
            ends[stack[-1]] = last
            open_by_name[tokens[stack.pop()]].pop()

    blocks = [-1] * count
    for index, token in enumerate(tokens):
        if is_closer(token):
            name = opener_of(token)
            target = open_by_name[name][-1] if open_by_name[name] else -1
            if target >= 0 and target != stack[-1] and name != "<table>":
                tables = open_by_name["<table>"]
                shield = (tables[-1] if tables else -1) if name in BLOCK else blocks[stack[-1]]
                target = (
                    -1 if shield > target or (name == "<form>" and blocks[stack[-1]] > target) else target
                )
            openers[index] = target
            if target >= 0:
                close(target, index - 1)
                ends[target] = index
        elif token in _ENDS:
            ended, shields = _ENDS[token]
            while (target := latest(ended)) >= 0 and target > latest(shields):
                close(target, index - 1)
        if stack:
            parents[index] = stack[-1]
        if token.startswith("<") and not is_closer(token) and token not in VOID:
            blocks[index] = index if token in BLOCK else blocks[stack[-1]] if stack else -1
            stack.append(index)
            open_by_name[token].append(index)
    close(0, count - 1)
    return Nesting(parents, ends, openers)
