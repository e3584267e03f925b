"""A page's forms, read with one site's labels and hints."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from olera_scrapy.domain.labels import LabelMatcher
from olera_scrapy.forms import Form, find_forms
from olera_scrapy.harvest.context import Context
from olera_scrapy.page import Page
from olera_scrapy.sources.search.box_trial import Finding
from olera_scrapy.store.sites import KnownForm
from olera_scrapy.wrapper import FormHint

RETRIAL = 30
"""A box that searched nothing is tried again in every so many passes: the site may have had a bad day."""


@dataclass(frozen=True)
class FoundForm:
    form: Form
    page: str
    live: bool = False
    """It works only in a browser."""
    depth: int = 0
    """How many links its page is from the start."""


class FormReader:
    def __init__(self, context: Context, hints: Sequence[FormHint]) -> None:
        self.hints = hints
        self.matcher = LabelMatcher(context.domain, context.stores.label_values.labels())
        self._findings = {
            form.key: {
                name: Finding(concept, is_final=True)
                for name, concept in form.tried.items()
                if concept in context.domain.concepts or (not concept and context.job.pass_number % RETRIAL)
            }
            for form in context.memory.forms()
        }

    def __call__(self, page: Page) -> list[Form]:
        return [self.with_findings(form) for form in find_forms(page, self.matcher, self.hints)]

    def add_findings(self, key: str, findings: Mapping[str, Finding]) -> None:
        self._findings.setdefault(key, {}).update(findings)

    def with_findings(self, form: Form) -> Form:
        found = self._findings.get(form.key)
        return form.with_findings({name: one.concept for name, one in found.items()}) if found else form

    def known(self, form: Form, page: str) -> KnownForm:
        """What the database keeps of a form."""
        tried = {name: one.concept for name, one in self._findings.get(form.key, {}).items() if one.is_final}
        labels, concepts = {name: name for name in tried} | form.labels, form.concepts
        controls = [(name, label, concepts.get(name)) for name, label in labels.items()]
        return KnownForm(form.key, page, form.method, form.action, controls, tried)
