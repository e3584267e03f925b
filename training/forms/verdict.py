"""Search form or not."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from olera_scrapy.domain import load_domain
from olera_scrapy.domain.labels import LabelMatcher
from olera_scrapy.fitting import fit
from olera_scrapy.forms.reader import read_evidence
from olera_scrapy.forms.signs import is_mute, signs
from olera_scrapy.forms.verdict import LIKELY
from olera_scrapy.forms.vetoes import vetoes
from olera_scrapy.linear import Features, Weights
from olera_scrapy.page import Page
from training.forms.labelled import AS_SAVED, GUISES, labelled_pages
from training.forms.made_forms import made_forms
from training.forms.validation import f1, held_out

SEARCH, OTHER, HARMFUL = "search", "other", "harmful"
# To send a harmful form is worse than to miss a search.
_COSTS = {SEARCH: 1.0, OTHER: 1.0, HARMFUL: 3.0}
_DISGUISED = 0.3
_STRENGTH = 0.1


@dataclass(frozen=True)
class Case:
    site: str
    guise: str
    kind: str
    features: Features
    is_vetoed: bool


def cases(folder: Path) -> list[Case]:
    found: list[Case] = []
    for one in labelled_pages(folder / "form-types", "forms"):
        types = {form["index"]: form["type"] for form in one.truth["forms"]}
        kinds = {index: name if name in (SEARCH, OTHER) else HARMFUL for index, name in types.items()}
        found += _in_all_guises(one.site, one.page, kinds)
    for name, kind in (("book-forms", SEARCH), ("book-lookalikes", HARMFUL)):
        for one in labelled_pages(folder / name, "form_index") if (folder / name).is_dir() else ():
            found += _in_all_guises(one.site, one.page, {one.truth["form_index"]: kind})
    return found


def _in_all_guises(site: str, page: Page, kinds: Mapping[int, str]) -> Iterator[Case]:
    for guise, disguised in GUISES.items():
        yield from _cases(site, guise, disguised(page), kinds)


def _cases(site: str, guise: str, page: Page, kinds: Mapping[int, str]) -> Iterator[Case]:
    for index, form in enumerate(read_evidence(page, LabelMatcher(load_domain()))):
        if index in kinds:
            found = signs(form)
            yield Case(
                site, guise, kinds[index], dict.fromkeys(found, 1.0), is_mute(found) or any(vetoes(form))
            )


def made_cases() -> list[Case]:
    return [
        case
        for page, searches in made_forms()
        for case in _cases("", AS_SAVED, page, {0: SEARCH if searches else HARMFUL})
    ]


def fitted(all_cases: Sequence[Case]) -> Weights:
    """The model never meets a vetoed form. It is the disguised ones that show what gets past the vetoes."""
    open_cases = [case for case in all_cases if not case.is_vetoed]
    return fit(
        [case.features for case in open_cases],
        [case.kind == SEARCH for case in open_cases],
        weights=[_COSTS[case.kind] * (1 if case.guise == AS_SAVED else _DISGUISED) for case in open_cases],
        strength=_STRENGTH,
    )


def refit(folder: Path) -> tuple[Weights, list[str]]:
    """The weights from all sites, and the lines that report the cross-validation."""
    real, made = cases(folder), made_cases()
    wanted: dict[str, Counter[str]] = defaultdict(Counter)
    sent: dict[str, Counter[str]] = defaultdict(Counter)
    for case, weights in held_out(real, lambda rest: fitted(rest + made)):
        wanted[case.guise][case.kind] += 1
        sent[case.guise][case.kind] += not case.is_vetoed and weights.probability(case.features) >= LIKELY
    lines = [
        f"Search form or not: {wanted[AS_SAVED].total()} forms of {len({case.site for case in real})} sites"
    ]
    lines += [
        f"  {guise:<17} F1 {f1(sent[guise][SEARCH], sent[guise].total(), wanted[guise][SEARCH]):.3f}, "
        f"harmful accepted {sent[guise][HARMFUL]} of {wanted[guise][HARMFUL]}"
        for guise in GUISES
    ]
    return fitted(real + made), lines
