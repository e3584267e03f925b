"""Next page or not."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from olera_scrapy.fitting import fit
from olera_scrapy.forms.counters import moves_on
from olera_scrapy.forms.paging import next_page
from olera_scrapy.forms.steps import Stepper, place_of
from olera_scrapy.forms.turners import Turner, turners
from olera_scrapy.linear import Features, Weights
from olera_scrapy.page import Page
from training.forms.labelled import AS_SAVED, GUISES, labelled_pages
from training.forms.made_pagers import made_pagers
from training.forms.validation import f1, held_out

_DISGUISED = 0.3
_STRENGTH = 0.1


@dataclass(frozen=True)
class Case:
    site: str
    guise: str
    stepper: Stepper
    turners: list[Turner]
    wanted: set[str]
    rows: list[tuple[Features, bool]]


def _case(site: str, guise: str, page: Page, wanted: set[str]) -> Case:
    stepper = Stepper(page)
    found = list(turners(stepper))
    steps = ((one, step) for one in found if (step := stepper.press(one.element)))
    # A page's twenty "More" links are one example.
    rows = {
        (tuple(one.features), step.url in wanted): one.features
        for one, step in steps
        if step.method == "POST" or moves_on(stepper.here, place_of(step.url))
    }
    return Case(site, guise, stepper, found, wanted, [(row, key[1]) for key, row in rows.items()])


def cases(folder: Path) -> Iterator[Case]:
    """A page whose only way on is a script or a bare number has no label, and is left out."""
    for one in labelled_pages(folder / "pagination", "next", "numbered"):
        links = {url.partition("#")[0] for url in one.truth["next"] if url.startswith("http")}
        links.discard(one.page.url.partition("#")[0])
        if links or not (one.truth["next"] or one.truth["numbered"]):
            yield from (_case(one.site, guise, change(one.page), links) for guise, change in GUISES.items())


def made_cases() -> list[Case]:
    return [_case("", AS_SAVED, page, wanted) for page, wanted in made_pagers()]


def fitted(all_cases: Sequence[Case]) -> Weights:
    rows = [(*row, 1 if case.guise == AS_SAVED else _DISGUISED) for case in all_cases for row in case.rows]
    features, labels, weights = zip(*rows, strict=True)
    return fit(features, labels, weights=weights, strength=_STRENGTH)


def refit(folder: Path) -> tuple[Weights, list[str]]:
    """The weights from all sites, and the lines that report the cross-validation."""
    real, made = list(cases(folder)), made_cases()
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for case, weights in held_out(real, lambda rest: fitted(rest + made)):
        step = next_page(case.stepper, case.turners, weights)
        right = step is not None and step.url in case.wanted
        counts[case.guise].update(
            right=int(right), given=int(step is not None), wanted=int(bool(case.wanted))
        )
    lines = [f"Next page: {len(real) // len(GUISES)} pages of {len({case.site for case in real})} sites"]
    lines += [f"  {guise:<17} F1 {f1(**counts[guise]):.3f}" for guise in counts]
    return fitted(real + made), lines
