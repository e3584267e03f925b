"""Where a crawl keeps what it learns: in the rule file if it wrote that itself, and otherwise beside it."""

from dataclasses import replace

from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.review import stamp_of
from olera_scrapy.harvest.rulebook import Rulebook, SiteRule, database_text, name_for, stored_rule
from olera_scrapy.wrapper import Rule

IN_DATABASE = "kept in the database, as the rules folder cannot be written"


class RuleKeeper:
    def __init__(self, context: Context, found: SiteRule | None) -> None:
        self._context, self._rulebook = context, Rulebook(context.options.rules)
        self._hold(stored_rule(context.site, found, context.memory))
        self._learned_now = self.site is None

    def begin_anew(self) -> None:
        """What is kept from now on goes to a new file."""
        self._hold(None)
        self._learned_now = True

    def _hold(self, site: SiteRule | None) -> None:
        self.site = site
        self._context.outcome.repair = stamp_of(site) if site and site.is_repaired else ""

    @property
    def name(self) -> str:
        """What `olera repair` knows the site by."""
        return (self.site and self.site.name) or self._context.start

    @property
    def is_own(self) -> bool:
        """A rule from before this run may be a person's work."""
        return self._learned_now and not (self.site and self.site.repair)

    def keep(self, rule: Rule) -> str:
        """Save more of what is being learned, and say where."""
        site = self.site
        if site and not self.is_own and (site.name or site.repair or rule.results != site.rule.results):
            return self.keep_repair(rule)
        self._hold(site := SiteRule(site.name if site else "", rule))
        try:
            if site.name:
                return str(self._rulebook.write(site.name, rule))
            path = self._rulebook.save(name_for(self._context.site), rule)
        except OSError:
            self._context.memory.keep_rule(database_text(SiteRule("", rule)))
            return IN_DATABASE
        self._hold(SiteRule(path.stem, rule))
        return str(path)

    def keep_repair(self, rule: Rule) -> str:
        assert self.site
        site, where = replace(self.site, repair=rule), IN_DATABASE
        try:
            if site.name:
                where = str(self._rulebook.save_repair(site, rule))
        except OSError:
            pass
        if where == IN_DATABASE:
            self._context.memory.keep_rule(database_text(site))
        self._hold(site)
        return f"{where} (see `olera repair {self.name}`)"
