"""Fits the planner's two networks on simulated crawls, where the true yield of every word is known.

    python -m training.planner CATALOGUE.csv... [--write]

Each round crawls shops drawn from the catalogues, and made-up ones, with the networks of the round before.
A file needs a title column; authors are joined by " & ".
"""

import argparse
import json
import random
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.planning import SITES, read_catalogue
from olera_scrapy import planner
from olera_scrapy.domain import load_domain
from olera_scrapy.planner import Step, coverage
from olera_scrapy.planner.box import YIELDS, Box
from olera_scrapy.planner.network import Floats, Network
from tests.support.catalogue_site import Book, Crawl, Site, made_up_books

Samples = list[tuple[Floats, Floats]]
HABITS = {name: habits for name, habits in SITES.items() if name not in ("blank", "year-range")} | {
    "hidden-field": {"searched": {"q": ("title", "author", "publisher")}},
    "titles-only": {"searched": {"q": ("title",)}, "totals": "capped"},
    "capped-substrings": {"substrings": True, "cap": 50, "page_size": 10, "totals": "capped"},
    "long-pages": {"page_size": 50, "cap": 1000, "order": "random"},
}
SIZES = (60, 100, 150, 300, 300, 600, 1000, 2000, 3500)
ROUNDS = 4
LEANING = {10: -0.015, 11: 0.015, 17: 0.03, 20: 0.02, 21: 0.02, 32: 0.02, 33: 0.05}
"""Added to the linear term, by feature: towards given names and words of many people. These overlap least with later
queries, which one page's yield does not show. It was found by varying the weights over whole crawls."""
_BATCH = 256


def true_share(box: Box, crawl: Crawl, term: str) -> float:
    """The share of a page that is new: on the next one or, if that is more, on all that are left."""
    site, query = crawl.sites[box.form.key], box.query_for(term)
    hits, run = site.hits(Step(query)), box.form.runs.get(query)
    left = [key not in crawl.seen for key in hits[run.shown if run else 0 : site.cap]]
    first, size = sum(left[: site.page_size]), site.page_size
    whole = sum(left) / max(-(-len(left) // size), 1)
    # With hindsight a long query always has a good stretch, which a crawl cannot count on.
    return (
        (first + whole) / 2 if len(hits) > min(site.cap or len(hits), 10 * size) else max(first, whole)
    ) / size


def sample(crawl: Crawl, yields: Samples | None, unseen: Samples, rng: np.random.Generator) -> None:
    """Crawls to the end, and notes along the way what the networks are told and what they should say."""
    feedback, (site,) = crawl.planner._feedback, crawl.sites.values()
    stock = sum(bool(book["title"]) for book in site.books)
    while (pages := len(crawl.steps)) < len(
        crawl.run(pages + 1 + pages // 14).steps
    ) and pages < stock / 4 + 400:
        if not crawl.planner.wants_records:
            continue
        feedback.catch_up()
        if feedback.stock.clock >= 10 and crawl.seen:
            odds = np.log((stock - len(crawl.seen) + 0.5) / len(crawl.seen))
            unseen.append((coverage.signs(feedback)[:, None], np.array([odds])))
        if yields is None or feedback.cover.wanted:
            continue
        for box in feedback.boxes.values():
            ids = box.candidates()
            ids = ids[(box.vocabulary.known(ids) > 0) & (box.chances(ids) > 0.5)]
            if len(ids):
                order, many = ids[np.argsort(-box.promises(ids))], 10 + stock // 100
                begun = np.array([n for n in ids if box.vocabulary.terms[n] in box.asked], np.intp)
                drawn = (order[:many], rng.choice(order[: 10 * many], many), rng.choice(order, many // 4))
                picked = np.unique(np.concatenate([*drawn, rng.permutation(begun)[:many]]))
                shares = [true_share(box, crawl, box.vocabulary.terms[number]) for number in picked]
                yields.append((box.features(picked), np.array(shares)))


def fit(network: Network, samples: Samples, units: int, slope: Callable[[Floats, Floats], Floats]) -> None:
    """By Adam. `slope` is that of the loss, for outputs and their targets."""
    features, targets = np.hstack([x for x, _ in samples]).T.copy(), np.concatenate([y for _, y in samples])
    rng, width, steps = np.random.default_rng(0), features.shape[1], min(4000 + len(targets) // 10, 25_000)
    network.hidden, network.output = rng.normal(0, width**-0.5, (units + 1, width)), rng.normal(0, 0.1, units)
    network.hidden[-1] = 0
    weights = network.hidden, network.output
    means, squares = [0 * each for each in weights], [0 * each for each in weights]
    for step in range(1, steps + 1):
        chosen = rng.integers(len(targets), size=_BATCH)
        sums = network.hidden @ features[chosen].T
        active = np.maximum(sums[:-1], 0)
        errors = slope(network.output @ active + sums[-1], targets[chosen]) / _BATCH
        inner = np.vstack([np.outer(network.output, errors) * (active > 0), errors])
        gradients = inner @ features[chosen], active @ errors
        for each, gradient, mean, square in zip(weights, gradients, means, squares, strict=True):
            gradient += 0.1 / len(targets) ** 0.55 * each * (5 if units < 20 else 1)
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            each -= 0.01 * (1 - step / steps) * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)


def _yield_slope(outputs: Floats, shares: Floats) -> Floats:
    """Between a Poisson and a gamma loss, so that the poor pages at a crawl's end count."""
    expected = np.exp(np.minimum(outputs, 2))
    return np.asarray((expected - shares) / np.sqrt(expected + 0.02))


def thorough(site: Site) -> Crawl:
    return Crawl({"": site}, planner.Planner(load_domain(), thorough=True))


def after(first: Crawl, later: Crawl, share: float, rng: random.Random) -> Crawl:
    """A later pass. The first was stopped at a share of its records, and a few have come since."""
    for key, record in list(first.seen.items())[: int(share * len(first.seen))]:
        if rng.random() < 0.96:
            later.planner.know(key, record, earlier=True)
    return later


def crawls(catalogues: Sequence[list[Book]], number: int, rng: random.Random) -> Iterator[Crawl]:
    largest = max(catalogues, key=len)
    for size in (0.5, 0.9, 1)[:number]:
        yield thorough(Site(rng.sample(largest, int(size * len(largest)))))
    for name in [*HABITS, *["capped"] * 7] if number else ["capped"] * 4:
        size, books = rng.choice(SIZES), rng.choice([*catalogues, *catalogues, []])
        books = rng.sample(books, min(size, len(books))) or made_up_books(size, rng.randrange(1000))
        yield (first := thorough(Site(books, **HABITS[name])))
        if rng.random() < 0.25:
            yield after(first, Crawl(first.sites), 1, rng)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("catalogues", nargs="+", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    parser.add_argument("--coverage-only", action="store_true", help="keep the network for yields")
    args = parser.parse_args()
    catalogues, rng = list(map(read_catalogue, args.catalogues)), random.Random(0)
    yields: Samples = []
    for number in range(0 if args.coverage_only else ROUNDS):
        for crawl in crawls(catalogues, number, rng):
            sample(crawl, yields, [], np.random.default_rng(number))
        fit(YIELDS, yields, 32, _yield_slope)
        YIELDS.hidden[-1, list(LEANING)] += list(LEANING.values())
        print(f"round {number + 1}: {sum(len(y) for _, y in yields):,} words", flush=True)
    # An estimate depends on how the planner behaves, so it is fitted on the last one alone.
    unseen: Samples = []
    for crawl in (crawl for number in (3, 1, 2, 1) for crawl in crawls(catalogues, number, rng)):
        sample(crawl, None, unseen, np.random.default_rng(0))
    for habits, books in product(HABITS.values(), [*catalogues, made_up_books(4000, 1)]):
        site = Site(rng.sample(books, min(len(books), rng.randrange(1500, 4000))), **habits)
        sample(first := thorough(site), None, unseen, np.random.default_rng(0))
        sample(after(first, thorough(site), rng.uniform(0.5, 1), rng), None, unseen, np.random.default_rng(0))
    for habits, size in product(HABITS.values(), SIZES[1:-2]):
        site = Site(rng.sample(books := rng.choice(catalogues), min(size, len(books))), **habits)
        sample(first := thorough(site), None, unseen, np.random.default_rng(0))
        sample(after(first, thorough(site), rng.uniform(0.5, 1), rng), None, unseen, np.random.default_rng(0))
    largest = max(catalogues, key=len)
    for name, share in product(("four-boxes", "cap-50", "substrings", "no-totals"), (0.5, 0.9)):
        site = Site(rng.sample(largest, int(share * len(largest))), **HABITS[name])
        sample(thorough(site), None, unseen, np.random.default_rng(0))
    for size, name in ((25_000, "cap-50"), (25_000, "capped"), (50_000, "no-totals"), (100_000, "capped")):
        site = Site(made_up_books(size, 2), **HABITS[name])
        sample(thorough(site), None, unseen, np.random.default_rng(0))
    # To promise too much is the worse error.
    fit(coverage.UNSEEN, unseen, 16, lambda outputs, odds: np.clip(outputs - odds, -0.4, 0.25))
    for name, network in (("yields", YIELDS), ("coverage", coverage.UNSEEN)) if args.write else ():
        rows = ",\n".join(json.dumps(row) for row in network.hidden.round(3).tolist())
        text = f'{{"hidden": [\n{rows}\n], "output": {json.dumps(network.output.round(3).tolist())}}}\n'
        (Path(planner.__file__).parent / f"{name}.json").write_text(text)


if __name__ == "__main__":
    main()
