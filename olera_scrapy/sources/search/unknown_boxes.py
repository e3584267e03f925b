"""The trials of a site's unknown boxes: when they begin, and what becomes of their findings."""

from collections.abc import Callable, Mapping, Sequence

from olera_scrapy.harvest.context import Context
from olera_scrapy.planner import Planner, Step
from olera_scrapy.sources.search.box_trial import BoxTrial, Finding
from olera_scrapy.sources.search.searcher import Searcher
from olera_scrapy.sources.search.session import Session

_SAMPLED = 100


class UnknownBoxes:
    def __init__(
        self, session: Session, planner: Planner, searchers: Mapping[str, Searcher], keep: Callable[[], None]
    ) -> None:
        """`keep` writes the forms to the database."""
        self._context: Context = session.context
        self._read, self._planner, self._searchers, self._keep = session.read, planner, searchers, keep
        self._trials: dict[str, BoxTrial] = {}
        self._shown: set[int] = set()
        self._begun_at = (0, 0)

    def saw(self, keys: Sequence[int]) -> None:
        """Only a listing of this pass is sure to be there still."""
        self._shown.update(keys[: max(_SAMPLED - len(self._shown), 0)])

    def next_step(self, allowed: Callable[[str], bool]) -> Step | None:
        self._begin()
        for key, trial in list(self._trials.items()):
            if allowed(key) and (step := trial.next_step()):
                self._planner.claim(step)
                self._context.count("boxes/queries")
                return step
            if (findings := trial.findings()) is not None:
                del self._trials[key]
                self._adopt(self._searchers[key], findings)
        return None

    def _begin(self) -> None:
        now, context = (len(self._shown), len(self._searchers)), self._context
        if not self._shown or now == self._begun_at:
            return
        self._begun_at = now
        for key, searcher in self._searchers.items():
            if key not in self._trials and any(box.is_unknown for box in searcher.form.dimensions):
                known = context.stores.repository.listings(context.site, keys=sorted(self._shown))
                trial = BoxTrial(context, self._planner, searcher.form, [one.values for one in known])
                if trial.can_ask:
                    self._trials[key] = trial

    def _adopt(self, searcher: Searcher, findings: Mapping[str, Finding]) -> None:
        context, key, labels = self._context, searcher.form.key, searcher.form.labels
        self._read.add_findings(key, findings)
        searcher.form = self._read.with_findings(searcher.form)
        for dimension in searcher.form.dimensions:
            if dimension.name in findings:
                self._planner.relabel(key, dimension)
        self._keep()
        context.count("boxes/tried", len(findings))
        context.count("boxes/understood", sum(bool(finding.concept) for finding in findings.values()))
        told = (
            f"{labels.get(name, name)[:40]!r} ({name}) {f'is used as {one.concept}' if one.concept else 'is not used'}"
            for name, one in sorted(findings.items())
        )
        context.note(f"Boxes with unknown labels were tried on {searcher.page}: {'; '.join(told)}.")
