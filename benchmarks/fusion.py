"""How often the fused authors of a book are the right ones, also when few of its sources are known.

    python benchmarks/fusion.py DATA

DATA holds authors-claims.csv (isbn13, source, authors) and authors-golden.csv (isbn13, and authors written
"surname, given names & ..."). Each book is tried with all its sources, and with seeded samples of them.
Each fold of books is then scored with the weights of short lists that do best on the other folds.
"""

import argparse
import csv
import random
from collections import defaultdict
from pathlib import Path
from statistics import mean

from olera_scrapy.domain import load_domain
from olera_scrapy.domain.text import as_list, folded_words
from olera_scrapy.domain.values import normalise
from olera_scrapy.fitting import folds
from olera_scrapy.integrate import credits

SIZES, SAMPLES, FOLDS = (2, 3, 5, 10, 1000), 20, 5
WEIGHTS = [(one, more) for one in (0.05, 0.1, 0.15, 0.2, 0.3) for more in (0.15, 0.3, 0.5, 1.0)]

Claim = tuple[str, list[str]]


def read(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def read_claims(folder: Path, isbns: set[str]) -> dict[str, list[Claim]]:
    claims = defaultdict(list)
    for row in read(folder / "authors-claims.csv"):
        if row["isbn13"] in isbns and (values := normalise({"author": row["authors"]}, load_domain())):
            claims[row["isbn13"]].append((row["source"], as_list(values.get("author"))))
    return claims


def samples(claims: list[Claim], size: int) -> list[list[Claim]]:
    sites, chance = sorted({site for site, _ in claims}), random.Random(size)
    chosen = [chance.sample(sites, size) for _ in range(SAMPLES)] if size < len(sites) else [sites]
    return [[claim for claim in claims if claim[0] in some and claim[1]] for some in chosen]


def is_right(people: list[str], golden: list[str]) -> bool:
    """As many people, each surname, and no word that is not theirs. Order and initials are free."""
    got, known, surnames = (
        folded_words(" ".join(names).replace("'", ""))
        for names in (people, golden, [name.partition(",")[0] for name in golden])
    )
    is_theirs = all(
        len(word) < 3 or any(it.startswith(word) or word.startswith(it) for it in known) for word in got
    )
    return len(people) == len(golden) and is_theirs and set(surnames) <= set(got)


def accuracy(claims: list[Claim], golden: list[str], size: int) -> float:
    return mean(
        bool(some) and is_right(credits.fuse_people(some)[0], golden) for some in samples(claims, size)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data
    golden = {row["isbn13"]: row["authors"].split(" & ") for row in read(folder / "authors-golden.csv")}
    claims, shipped, scores = read_claims(folder, set(golden)), credits.SHORTER_LIST, {}
    for weight in {*WEIGHTS, shipped}:
        credits.SHORTER_LIST = weight
        scores[weight] = {
            isbn: [accuracy(claims[isbn], it, size) for size in SIZES] for isbn, it in golden.items()
        }

    fold = dict(zip(golden, folds(list(golden), FOLDS), strict=True))
    chosen = [
        max(WEIGHTS, key=lambda weight: sum(sum(scores[weight][it]) for it in golden if fold[it] != left))
        for left in range(FOLDS)
    ]
    print(f"{len(golden)} books. Weights chosen without each fold: {chosen}. Sources: 2, 3, 5, 10, all.")
    for name, weights in ((f"shipped, {shipped}", [shipped] * FOLDS), ("cross-validated", chosen)):
        columns = zip(*(scores[weights[fold[isbn]]][isbn] for isbn in golden), strict=True)
        print(f"{name:22}", *(f"{mean(column):.3f}" for column in columns))


if __name__ == "__main__":
    main()
