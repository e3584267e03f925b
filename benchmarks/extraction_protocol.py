"""The protocol of the OLERA paper's section 5: add a page that fails, and learn again.

python benchmarks/extraction_protocol.py SITES [--runs 3]

SITES has a folder for each site, with pages/, site.json ({"kind": "list" or "detail"}) and truth.jsonl
(a line a page: {"page": file name, "records": [{field: value or list of values}]}).

A run starts with one random page (two for a single-record site) and one example record. While an unseen
page has a wrong or missing value, the first such page joins the training pages, with its first failing
record as a further example. A page that does not raise F1 on the whole site is taken out again.
The run ends when no unseen page fails, or after `--patience` pages in a row that did not help.
"""

import argparse
import json
import random
from pathlib import Path
from statistics import mean

from olera_scrapy.domain.model import Record
from olera_scrapy.domain.text import as_list, folded_words
from olera_scrapy.errors import LearnError
from olera_scrapy.page import Page, join_url
from olera_scrapy.wrapper import Example, Extractor, learn_extractor

URL = "http://labelled.test/"

Labelled = tuple[Page, list[Record]]
Cells = set[tuple[str, str]]
Counts = tuple[int, int, int]
"""Values that are right, that were extracted, and that are labelled."""


def read_site(folder: Path) -> list[Labelled]:
    lines = (folder / "truth.jsonl").read_text("utf-8").splitlines()
    return [
        (Page((folder / "pages" / row["page"]).read_bytes(), URL), row["records"])
        for row in map(json.loads, lines)
    ]


def plain(field: str, value: str) -> str:
    """Its letters and digits, as labellers differ on the blanks and signs around a value."""
    return "".join(folded_words((join_url(URL, value) or value) if "url" in field else value))


def cells(records: list[Record]) -> Cells:
    pairs = ((name, plain(name, it)) for row in records for name in row for it in as_list(row[name]))
    return {pair for pair in pairs if pair[1]}


def count(extractor: Extractor, pages: list[Labelled]) -> list[Counts]:
    sides = ((cells(extractor.extract(page)), cells(truth)) for page, truth in pages)
    return [(len(got & wanted), len(got), len(wanted)) for got, wanted in sides]


def f1(counts: list[Counts]) -> float:
    right, given, wanted = map(sum, zip(*counts, strict=True))
    return 2 * right / (given + wanted)


def run(site: list[Labelled], single: bool, chance: random.Random, patience: int) -> tuple[float, float, int]:
    """Precision and recall on all the site's pages, and the training pages that it took."""
    order = chance.sample(site, len(site))
    order.sort(key=lambda labelled: not labelled[1])
    training = [page for page, _ in order[: 2 if single else 1]]
    examples = [Example(max(order[0][1], key=len))]
    extractor = learn_extractor(training, examples)
    counts, in_vain = count(extractor, order), 0
    for number, (page, truth) in list(enumerate(order))[len(training) :]:
        if in_vain == patience:
            break
        if len(set(counts[number])) == 1:
            continue
        got = cells(extractor.extract(page))
        more = [Example(record, len(training)) for record in truth if cells([record]) - got][:1]
        try:
            new = learn_extractor([*training, page], [*examples, *more], strict=False)
        except LearnError:
            new = extractor
        if f1(new_counts := count(new, order)) > f1(counts):
            training, examples = [*training, page], [*examples, *more]
            extractor, counts, in_vain = new, new_counts, 0
        else:
            in_vain += 1
    right, given, wanted = map(sum, zip(*counts, strict=True))
    return 100 * right / max(1, given), 100 * right / wanted, len(training)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sites", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--patience", type=int, default=3)
    options = parser.parse_args()
    results: dict[str, list[list[float]]] = {"detail": [], "list": []}
    print(f"{'':32}precision  recall  training pages")
    for about in sorted(options.sites.glob("*/site.json")):
        kind, site = json.loads(about.read_text("utf-8"))["kind"], read_site(about.parent)
        if len(site) < 3:
            continue  # There would be no unseen page to test on.
        runs = [
            run(site, kind == "detail", random.Random(it), options.patience) for it in range(options.runs)
        ]
        results[kind].append([mean(column) for column in zip(*runs, strict=True)])
        print("{:32}{:9.1f}{:8.1f}{:16.1f}".format(about.parent.name, *results[kind][-1]), flush=True)
    if not any(results.values()):
        parser.error(f"{options.sites} holds no site with three pages or more.")
    for kind, rows in results.items():
        if rows:
            means = map(mean, zip(*rows, strict=True))
            print("{:32}{:9.1f}{:8.1f}{:16.1f}".format(f"mean of {len(rows)} {kind} sites", *means))


if __name__ == "__main__":
    main()
