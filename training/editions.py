"""Fit the weights that tell whether two listings are one edition, and cross-validate them.

    python -m training.editions DATA [--write]

DATA holds pairs/*.csv, with `label` and, for `left_` and `right_`, title, authors, publisher, date, pages
and isbn. The ISBNs are withheld from the matcher. Each file counts the same.
"""

import argparse
import csv
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import mean

from olera_scrapy import integrate
from olera_scrapy.domain import load_domain
from olera_scrapy.domain.values import normalise
from olera_scrapy.fitting import fit, folds
from olera_scrapy.integrate.books import RULING_OUT, BookMatcher, findings
from olera_scrapy.linear import Weights

COLUMNS = {
    "title": "title",
    "author": "authors",
    "publisher": "publisher",
    "published": "date",
    "pages": "pages",
}
FOLDS = 5
STRENGTH = 1.0

NAMED = ("the same title", "the same author")
PRINTING = ("the same year", "the same publisher")
RULES = [
    (True, *NAMED, "no date to compare"),
    (True, "one has a longer subtitle", "the same author", "no date to compare"),
    (True, "the same title, spelt otherwise", "the same author", "no date to compare"),
    (True, *NAMED, "uncertain dates that may agree"),
    (True, *NAMED, "the same year", "another publisher"),
    (True, "the same title", "no author to compare", "no date to compare", "the same page"),
    (True, "the same title", "no author to compare", *PRINTING),
    (False, "the same title", "no author to compare", "no date to compare"),
    (False, "the same title", "no author to compare", "the same year"),
    (False, "the same title", "no author to compare", "no date to compare", "the same publisher"),
    (False, *NAMED, "another year"),
    (False, *NAMED, "another year", "the same publisher"),
    (False, *NAMED, "a year apart"),
    (False, *NAMED, "a date that could not be read", "the same publisher"),
    (False, *NAMED, "no date to compare", "a very different number of pages"),
    (False, *NAMED, "no date to compare", "other notes in brackets"),
    (False, *NAMED, "no date to compare", "only one names an edition"),
    (False, "the same title", "only the author's surname is the same", *PRINTING),
    (False, "one title has more words", "the same author", "no date to compare", "the same publisher"),
    (False, "one title ends with the other", "the same author", "no date to compare", "the same publisher"),
    (False, "another subtitle", "the same author", *PRINTING),
    (False, "one has a longer subtitle", "only one names a volume", "the same author", "no date to compare"),
]  # fmt: skip
"""What a cataloguer expects, whatever the data say: shops give one ISBN the dates of its many printings."""
RANKS = [
    ("the same title", "the same title, spelt otherwise", "one has a longer subtitle", "only one names the series"),
    ("the same day", "the same month", "the same year", "another month", "a year apart", "another year"),
    ("the same number of pages", "nearly as many pages", "another number of pages", "a very different number of pages"),
    ("the same publisher", "", "another publisher"),
]  # fmt: skip
"""Each outweighs the next, so that a listing joins the likest of two books. "" is no finding."""
MARGIN = 0.1


@dataclass(frozen=True)
class Pair:
    source: str
    title: tuple[str, ...]
    """Its first words. The editions of one title stay in one fold."""
    found: frozenset[str]
    is_same: bool


def read_pairs(path: Path) -> list[Pair]:
    matcher, pairs = BookMatcher(), []
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            is_same = row["label"] == "1"
            if is_same and len({row["left_isbn"], row["right_isbn"]} - {""}) > 1:
                continue  # One work, but two editions.
            raws = [{name: row[f"{side}_{it}"] for name, it in COLUMNS.items()} for side in ("left", "right")]
            a, b = (matcher.profile(normalise(raw, load_domain()), raw) for raw in raws)
            pairs.append(Pair(path.stem, a.title.main[:2], frozenset(findings(a, b)), is_same))
    return pairs


def fitted(pairs: Sequence[Pair]) -> Weights:
    """Each rule is one more example, whose weight grows until the rule holds."""
    sizes = {source: sum(it.source == source for it in pairs) for source in {it.source for it in pairs}}
    examples = [it for it in pairs if it.found.isdisjoint(RULING_OUT)]
    rules = [{str(name): 1.0 if rule[0] else -1.0 for name in rule[1:]} for rule in RULES]
    ranked = [{more: 1.0, less: -1.0} for names in RANKS for more, less in pairwise(names)]
    rules += [{name: sign for name, sign in each.items() if name} for each in ranked]
    rows = [dict.fromkeys(it.found, 1.0) for it in examples] + rules
    labels = [it.is_same for it in examples] + [True] * len(rules)
    counts, pressure = [mean(sizes.values()) / sizes[it.source] for it in examples], [0.5] * len(rules)
    for _ in range(100):
        weights = fit(rows, labels, weights=counts + pressure, strength=STRENGTH)
        margins = [weights.score(rule) for rule in rules]
        if min(margins) > MARGIN:
            return weights
        pressure = [
            it * (1 if margin > MARGIN else 1.5) for it, margin in zip(pressure, margins, strict=True)
        ]
    raise SystemExit("The rules contradict each other.")


def report(name: str, judged: Sequence[tuple[Pair, Weights]]) -> None:
    figures = {}
    for source in sorted({pair.source for pair, _ in judged}):
        answers = [
            (
                pair.found.isdisjoint(RULING_OUT) and weights.score(dict.fromkeys(pair.found, 1.0)) > 0,
                pair.is_same,
            )
            for pair, weights in judged
            if pair.source == source
        ]
        figures[source] = 2 * sum(map(all, answers)) / sum(map(sum, answers))
    print(f"{name:22} F1 {mean(figures.values()):.3f}", *(f" {it} {f1:.3f}" for it, f1 in figures.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--write", action="store_true", help="replace integrate/editions.json")
    arguments = parser.parse_args()
    pairs = [pair for path in sorted((arguments.data / "pairs").glob("*.csv")) for pair in read_pairs(path)]
    splits: dict[str, Sequence[object]] = {
        "one file left out": [it.source for it in pairs],
        f"{FOLDS} folds of titles": folds([it.title for it in pairs], FOLDS),
    }
    for name, parts in splits.items():
        placed = list(zip(pairs, parts, strict=True))
        models = {left: fitted([pair for pair, part in placed if part != left]) for left in set(parts)}
        report(name, [(pair, models[part]) for pair, part in placed])
    weights = fitted(pairs)
    report("fitted on all", [(it, weights) for it in pairs])
    if arguments.write:
        Path(integrate.__file__).with_name("editions.json").write_text(weights.dumps(), "utf-8")


if __name__ == "__main__":
    main()
