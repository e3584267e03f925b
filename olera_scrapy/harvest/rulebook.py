"""The rules folder: one file a site, and beside it the repair that waits to be accepted."""

import os
import re
from dataclasses import dataclass, replace
from hashlib import sha256
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path

from olera_scrapy.atomic import replacing
from olera_scrapy.errors import InputError, RuleError
from olera_scrapy.harvest.project import RULES, rules_are_a_package, rules_folder
from olera_scrapy.harvest.rule_copies import keep_copy
from olera_scrapy.site import site_of
from olera_scrapy.store.sites import SiteMemory
from olera_scrapy.wrapper import Rule, parse_rule

REPAIR_SUFFIX = ".repair.toml"
_ORIGINAL = "#| "
ONLY_FOR_LOOKUPS = "A look-up asks the search, where a harvest would browse."
"""The reason that marks a rule which harvests pass over."""


@dataclass(frozen=True)
class SiteRule:
    name: str
    """The file's stem, which is also the spider's name."""
    rule: Rule
    repair: Rule | None = None

    @property
    def current(self) -> Rule:
        return self.repair or self.rule

    @property
    def is_repaired(self) -> bool:
        """A detail rule that a crawl has merely added is kept as a repair too, but changes nothing that was read."""
        if self.repair is None:
            return False
        before = Rule(self.repair.results, self.rule.detail and self.repair.detail)
        return self.repair.origin == "repaired" or fingerprint(before) != fingerprint(self.rule)


def repair_text(original: Rule, repair: Rule) -> str:
    """A repair says what it repairs, so that it lapses when the user teaches or edits the rule anew."""
    return f"{_stamp(original)}\n{repair.dumps()}"


def repair_of(original: Rule, text: str | bytes, name: str) -> Rule | None:
    """The repair in `text`, if it was made for `original`."""
    head = text[:200] if isinstance(text, str) else text[:200].decode("utf-8", "replace")
    if _stamp(original) not in head:
        return None
    repair = parse_rule(text, name)
    return replace(original, results=repair.results, detail=repair.detail, origin=repair.origin)


def stored_rule(site: str, found: SiteRule | None, memory: SiteMemory) -> SiteRule | None:
    """`found`, with the rule or the repair that had to be kept in the database."""
    text, source = memory.rule(), f"the rule of {site} in the database"
    if text is None or (found and found.repair):
        return found
    if found:
        return replace(found, repair=repair_of(found.rule, text, source))
    if quoted := [line.removeprefix(_ORIGINAL) for line in text.split("\n") if line.startswith(_ORIGINAL)]:
        original = parse_rule("\n".join(quoted), source)
        return SiteRule("", original, repair_of(original, text, source))
    return SiteRule("", parse_rule(text, source))


def database_text(site: SiteRule) -> str:
    """What `stored_rule` reads. A rule that has no file stands under its repair, as a comment."""
    if site.repair is None:
        return site.rule.dumps()
    quoted = () if site.name else site.rule.dumps().split("\n")
    return repair_text(site.rule, site.repair) + "".join(f"{_ORIGINAL}{line}\n" for line in quoted)


def fingerprint(rule: Rule) -> str:
    return sha256(Rule(rule.results, rule.detail).dumps().encode()).hexdigest()[:12]


def _stamp(original: Rule) -> str:
    return f"# Repairs the rule {fingerprint(original)}."


def name_for(site: str) -> str:
    """A file and spider name for a site."""
    return re.sub(r"[^a-z0-9]+", "_", site.lower()).strip("_")[:100] or "site"


class Rulebook:
    """`location` is a folder. By default it is the project's, which may be in an egg."""

    def __init__(self, location: str | Path = "") -> None:
        self.folder: Traversable = Path(location) if location else _default_folder()

    def names(self) -> list[str]:
        files = [file.name for file in self.folder.iterdir()] if self.folder.is_dir() else []
        wanted = (name for name in files if name.endswith(".toml") and not name.startswith("."))
        return sorted(name.removesuffix(".toml") for name in wanted if not name.endswith(REPAIR_SUFFIX))

    def load(self, name: str) -> SiteRule:
        if name not in self.names():
            if name.endswith(".toml"):
                file = Path(name)
                raise InputError(
                    f"A site is named without folder and ending: {file.stem} --rules {file.parent}"
                )
            known = f"Its sites are: {', '.join(self.names())}." if self.names() else "It has no rule files."
            raise InputError(
                f"{name!r} is neither an http(s) URL nor a site in {self.folder}. {known} "
                "To crawl a new site, give its whole address, with https://."
            )
        rule_file, repaired = self.folder / f"{name}.toml", self.folder / f"{name}{REPAIR_SUFFIX}"
        rule = parse_rule(_read(rule_file), str(rule_file))
        return SiteRule(
            name, rule, repair_of(rule, _read(repaired), str(repaired)) if repaired.is_file() else None
        )

    def load_all(self) -> tuple[list[SiteRule], dict[str, RuleError]]:
        """The sound rules, and the fault of each broken one."""
        sound, broken = [], {}
        for name in self.names():
            try:
                sound.append(self.load(name))
            except RuleError as error:
                broken[name] = error
        return sound, broken

    def save(self, name: str, rule: Rule) -> Path:
        """Add a site. An existing file is never replaced. Raises OSError if the folder cannot be written."""
        folder = self._writable()
        taken = set(self.names())
        free = next(n for n in (name, *(f"{name}_{i}" for i in range(2, len(taken) + 3))) if n not in taken)
        return _write(folder / f"{free}.toml", rule.dumps())

    def save_repair(self, site: SiteRule, repair: Rule) -> Path:
        return _write(self._writable() / f"{site.name}{REPAIR_SUFFIX}", repair_text(site.rule, repair))

    def write(self, name: str, rule: Rule) -> Path:
        """Replace a file of which no copy is wanted."""
        return _write(self._writable() / f"{name}.toml", rule.dumps())

    def accept(self, site: SiteRule) -> Path:
        """Make the repair the site's rule, and keep a copy of the file that it replaces."""
        keep_copy(self._writable() / f"{site.name}.toml", site.current)
        path = self.write(site.name, site.current)
        self.remove_repair(site.name)
        return path

    def remove_repair(self, name: str) -> None:
        if name and (self.folder / f"{name}{REPAIR_SUFFIX}").is_file():
            (self._writable() / f"{name}{REPAIR_SUFFIX}").unlink(missing_ok=True)

    def _writable(self) -> Path:
        if not isinstance(self.folder, Path):
            raise OSError(f"{self.folder} is inside an archive")
        self.folder.mkdir(parents=True, exist_ok=True)
        return self.folder


def rule_for(url: str, rules: list[SiteRule], source: str = "") -> SiteRule | None:
    """The rule with the URL's host and port; among several, one of that `source` that starts nearest to it."""
    matching = [found for found in rules if found.rule.start and site_of(found.rule.start) == site_of(url)]

    def nearness(found: SiteRule) -> tuple[bool, int, bool, bool]:
        shared = os.path.commonprefix([found.rule.start or "", url])  # noqa: RUF071 (these are URLs)
        is_asked = found.rule.way is not None and found.rule.way.kind == source.lower()
        return is_asked, len(shared), found.rule.origin == "taught", found.rule.start == url

    return max(matching, key=nearness, default=None)


def _default_folder() -> Traversable:
    return resources.files(RULES) if rules_are_a_package() else rules_folder()


def _read(file: Traversable) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise RuleError(f"Cannot read {file}: {error.strerror}. Check that it is a readable file.") from None


def _write(path: Path, text: str) -> Path:
    """A link in the rules folder must not lead a crawl or the studio to write elsewhere."""
    with replacing(path, follow_link=False) as file:
        file.write(text.encode())
    return path
