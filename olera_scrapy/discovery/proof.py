"""The evidence that a repair needs before it may read anything into the store."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from olera_scrapy.discovery.drift import check, distinct, doubted, misplaced, watched_fields
from olera_scrapy.discovery.embedded.choice import stated_records
from olera_scrapy.discovery.first_rule import ProbedPage, first_rule
from olera_scrapy.discovery.known import Known, agree, values_key
from olera_scrapy.discovery.one_hit import check_results, is_one_hit, joined
from olera_scrapy.discovery.repair import Repaired, relearn
from olera_scrapy.discovery.survey import survey
from olera_scrapy.domain import Domain, Record
from olera_scrapy.domain.text import as_list, folded_words, is_cut
from olera_scrapy.domain.values import field_of_kind, normalise
from olera_scrapy.errors import LearnError
from olera_scrapy.page import Page
from olera_scrapy.wrapper import LearnedExtractor, PathExtractor, RecordExtractor, reads_data

_TEACHING_PAGES = 3
_LEAST_RECORDS = 5
_LEAST_SINGLE_RECORDS = 3
"""Where each costs a request."""
_FEW_KNOWN = 10
"""A store with fewer cannot be expected to have its records on the pages at hand."""
_ONE_WRONG_IN = 20
"""Shops correct their records too."""
_AGREEMENT = 0.9
_SURE = 0.8


@dataclass(frozen=True)
class Repair:
    extractor: RecordExtractor
    adds: bool
    """The old templates are all kept, as they still read other pages."""
    lost: tuple[str, ...]
    """The old fields that it does not read on the new pages."""
    evidence: str


@dataclass(frozen=True)
class _Trial:
    """A candidate, and what it reads on the pages of its kind."""

    candidate: Repaired
    pages: dict[Page, list[Record]]
    domain: Domain
    known: Known

    @property
    def records(self) -> list[Record]:
        return [record for records in self.pages.values() for record in records]

    def held_out(self) -> list[tuple[Page, Record]]:
        """Normalised, each thing once, and none that it was taught."""
        domain, fields = self.domain, self.candidate.extractor.fields
        examples = (normalise(record, domain) for record in self.candidate.examples)
        taught = [{name: record[name] for name in fields if name in record} for record in examples]
        read = [
            (page, normalise(record, domain)) for page, records in self.pages.items() for record in records
        ]
        fresh = {id(record) for record in distinct([*taught, *(record for _, record in read)], domain)}
        return [(page, record) for page, record in read if id(record) in fresh]


def prove(
    old: RecordExtractor,
    drifted: Sequence[Page],
    readable: Sequence[Page],
    domain: Domain,
    stored: Sequence[Record],
) -> Repair:
    """A rule for the `drifted` pages. If `old` still reads some pages, given as `readable`, it is only added to.

    `stored` has the site's normalised records. Raises LearnError, whose cause is a clause, if the evidence is
    too little or speaks against the new rule.
    """
    pages = sorted({page.html: page for page in drifted}.values(), key=lambda page: -len(page.html))
    known = known_on(pages, stored, domain)
    # The fullest page teaches most, and the next is the best test.
    several = [*pages[:1], *pages[2:]][:_TEACHING_PAGES]
    # One misreading, such as a cut that is off by a row, need not be repeated on another page.
    alone = ([page] for page in pages[:_TEACHING_PAGES] if [page] != several)
    failures = []
    for teaching in (several, *alone):
        try:
            candidate = relearn(old, teaching, domain, known)
            new = candidate.extractor
            read = {page: found for page in pages if (found := new.extract(page))}
            trial = _Trial(candidate, read, domain, known)
            _test_values(trial, old)
            evidence = _test_records(trial, old, stored, [page for page in read if page not in teaching])
        except LearnError as error:
            failures.append(error)
        else:
            return _as_repair(old, readable, new, list(read), evidence)
    raise failures[0]


def restored(
    original: RecordExtractor,
    repair: RecordExtractor,
    drifted: Sequence[Page],
    readable: Sequence[Page],
    domain: Domain,
    stored: Sequence[Record],
) -> Repair | None:
    """The rule from before `repair`, if the pages that this does not fit are in the old layout."""
    known = known_on(drifted, stored, domain)
    if any(check(original, page, original.extract(page), domain, known).status != "ok" for page in drifted):
        return None
    evidence = "the pages in its first layout"
    try:
        return _as_repair(repair, readable, original, drifted, evidence)
    except LearnError:
        return None


def widened(
    old: RecordExtractor,
    drifted: Sequence[Page],
    one_hits: Sequence[Page],
    domain: Domain,
    stored: Sequence[Record],
) -> LearnedExtractor:
    """A rule that was learned from `one_hits` or their like, learned again now that other pages have come.

    This is still the first learning, so it needs no known records. But it may contradict none.
    """
    known = known_on(drifted, stored, domain)
    answers = [
        ProbedPage(
            page,
            "",
            page in one_hits or is_one_hit(page, "", domain, known),
            getattr(page, "redirected", False),
        )
        for page in (*reversed(drifted), *one_hits)
    ]
    try:
        new = first_rule(answers, domain, known).results
    except LearnError:
        raise LearnError(f"no rule reads the {domain.plural} of the new pages") from None
    pages = {page: found for page in drifted if (found := new.extract(page))}
    trial = _Trial(Repaired(new, ()), pages, domain, known)
    for page, records in pages.items():
        if reasons := check_results(new, page, records, domain, known).reasons:
            raise LearnError(f"with the best new rule, {reasons[0]}")
    if not pages or (new.single and not all(map(new.extract, one_hits))):
        raise LearnError("no rule reads both the new pages and the earlier ones")
    _test_values(trial, old)
    _count_right(trial, trial.held_out())
    return new


def _as_repair(
    old: RecordExtractor, readable: Sequence[Page], new: RecordExtractor, pages: Sequence[Page], evidence: str
) -> Repair:
    lost = tuple(name for name in old.fields if name not in new.fields)
    if not readable:
        return Repair(new, False, lost, evidence)
    if (both := joined(old, readable, new, pages)) is None:
        raise LearnError("the old rule still reads other pages, and no rule tells the two kinds apart")
    return Repair(both, True, lost, evidence)


def known_on(pages: Sequence[Page], stored: Sequence[Record], domain: Domain) -> Known:
    """An index holds only so many records, so those that the pages may name come first."""
    words = {word for page in pages for word in _words(page)}

    def is_absent(record: Record) -> bool:
        return not words.issuperset(folded_words(" ".join(as_list(record.get(domain.name_field)))))

    return Known(sorted(stored, key=is_absent), domain)


def _words(page: Page) -> Sequence[str]:
    if page.kind == "json":
        return folded_words(json.dumps(page.json, ensure_ascii=False))
    return folded_words(" ".join(map(str, page.tree.itertext())))


def _test_values(trial: _Trial, old: RecordExtractor) -> None:
    """Each value is of its field's kind, and the rule passes the check that a crawl would put it to."""
    new, domain, records = trial.candidate.extractor, trial.domain, trial.records
    for page, own in trial.pages.items():
        if reasons := misplaced(old, own, domain) or check(new, page, own, domain, trial.known).reasons:
            raise LearnError(f"with the best new rule, {reasons[0]}")
    for name in new.fields:
        if name in domain.fields and domain.fields[name].kind in ("isbn", "price", "date"):
            values = [record[name] for record in records if name in record]
            invalid = [value for value in values if not normalise({name: value}, domain)]
            if 2 * len(invalid) > len(values):
                raise LearnError(f"the best new rule reads {as_list(invalid[0])[0][:60]!r} as {name}")


def _test_records(
    trial: _Trial, old: RecordExtractor, stored: Sequence[Record], unseen: Sequence[Page]
) -> str:
    """Says what the proof rests on."""
    new, domain = trial.candidate.extractor, trial.domain
    keys = [name for name in (domain.name_field, domain.field_for("identifier")) if name in new.fields]
    findable = distinct([record for record in stored if any(name in record for name in keys)], domain)
    held_out = trial.held_out()
    right = _count_right(trial, held_out)
    least = _LEAST_SINGLE_RECORDS if new.single else _LEAST_RECORDS
    enough_known = right >= min(least, max(2, len(findable) // 2))
    # Pages that show the same records are one page.
    pages = len({frozenset(map(str, records)) for records in trial.pages.values()})
    whole_stock = enough_known and 2 * (right + len(trial.candidate.examples)) > len(findable)
    if not (whole_stock or (pages > 1 and unseen)):
        raise LearnError("one page is too little to prove a new rule")
    on_pages = f"{pages} page{'s' * (pages > 1)}"
    if enough_known:
        _test_afresh(trial, unseen, [field_of_kind(domain, "price")])
        return f"{on_pages} and {right} known {domain.plural}"
    if len(findable) >= _FEW_KNOWN:
        raise LearnError(
            f"the pages show only {right} of the {least} known {domain.plural} that would prove a new rule"
        )
    if len(held_out) < least:
        raise LearnError(
            f"the pages show only {len(held_out)} of the {least} {domain.plural} that would prove a new rule"
        )
    _test_without_store(trial, old, unseen)
    return f"{on_pages} and {len(held_out)} {domain.plural}, too few of them stored to compare"


def _count_right(trial: _Trial, held_out: Sequence[tuple[Page, Record]]) -> int:
    """How many known records are right in every lasting field."""
    domain, texts = trial.domain, {page: " ".join(_words(page)) for page in trial.pages}
    lasting = [
        name
        for name in watched_fields(trial.candidate.extractor, domain)
        if name not in domain.fields or domain.fields[name].role != "offer"
    ]
    tested, faulty, wrong = 0, 0, Counter[str]()
    for page, record in held_out:
        if found := trial.known.find(record):
            # An offer's own terms, such as its seller, may be those of any stored offer.
            faults = [
                name for name in lasting if not any(_is_right(name, record, it, texts[page]) for it in found)
            ]
            tested, faulty = tested + 1, faulty + bool(faults)
            wrong.update(faults)
    if faulty > tested // _ONE_WRONG_IN:
        name, count = wrong.most_common(1)[0]
        raise LearnError(
            f"the best new rule gets the {name} of only {tested - count} of {tested} known {domain.plural} right"
        )
    return tested - faulty


def _is_right(name: str, record: Record, stored: Record, page_text: str) -> bool:
    if name not in stored:
        return True
    was = " ".join(folded_words(as_list(stored[name])[0]))
    if name not in record:
        return was not in page_text
    now = " ".join(folded_words(as_list(record[name])[0]))
    if is_cut(record[name]) or is_cut(stored[name]):
        return was.startswith(now) or now.startswith(was)
    # It may say more, such as a subtitle, but not take in another field.
    more = set(values_key(record[name]).split()) - set(values_key(stored[name]).split())
    others = (set(values_key(stored[other]).split()) for other in stored if other != name)
    return agree(record[name], stored[name]) and not any(words and words <= more for words in others)


def _test_without_store(trial: _Trial, old: RecordExtractor, unseen: Sequence[Page]) -> None:
    """All that is known of the site is what the old rule says its values look like."""
    new, domain = trial.candidate.extractor, trial.domain
    watched = watched_fields(new, domain)
    if unlike := doubted(old, distinct(trial.records, domain), watched):
        raise LearnError(f"what the best new rule reads as {min(unlike)} is unlike what the old one read")
    for name in watched:
        if (
            name in domain.fields
            and domain.fields[name].role
            and (new.profiles[name].confidence or 0) < _SURE
        ):
            raise LearnError(f"neither the pages nor the store show clearly which value is the {name}")
    if not _test_afresh(trial, unseen, watched):
        raise LearnError(f"no second page shows {domain.plural} to test a new rule on")


def _test_afresh(trial: _Trial, unseen: Sequence[Page], fields: Sequence[str]) -> bool:
    """Compare the rule with a reading of pages that it was not learned from. False if there is no such reading."""
    domain, new = trial.domain, trial.candidate.extractor
    try:
        table = survey(unseen, domain, trial.known, single=new.single)
    except LearnError:
        # Data that names its own fields needs no second reading.
        by_paths = isinstance(new, PathExtractor) and not new.templates and bool(unseen)
        return by_paths and (reads_data(new) or all(stated_records(page, domain, new) for page in unseen))
    for name in (name for name in fields if name in table.fields and name in new.fields):
        rows = [(table.regions[row].sheet.page, table.record(row)) for row in table.rows]
        rows = [(page, shown) for page, shown in rows if name in shown]
        same = sum(any(_same(name, shown, it, domain) for it in trial.pages[page]) for page, shown in rows)
        if same < _AGREEMENT * len(rows):
            raise LearnError(
                f"on a further page, the best new rule gets the {name} of only {same} of {len(rows)} right"
            )
    return True


def _same(name: str, shown: Record, read: Record, domain: Domain) -> bool:
    owner = domain.name_field
    if owner in read and not agree(shown[owner], read[owner]):
        return False
    one, other = (normalise({name: record.get(name)}, domain).get(name) for record in (shown, read))
    return one == other or (name != field_of_kind(domain, "price") and agree(one, other))
