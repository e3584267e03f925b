"""Where drafts come from and go to: the rules folder, and what the database remembers of a site."""

import re
from dataclasses import replace
from pathlib import Path

from starlette.exceptions import HTTPException

from olera_scrapy.domain import load_domain
from olera_scrapy.errors import InputError, RuleError
from olera_scrapy.harvest.review import keep_written
from olera_scrapy.harvest.rulebook import Rulebook, SiteRule, rule_for, stored_rule
from olera_scrapy.site import site_of
from olera_scrapy.store.jobs import LOOK_UP
from olera_scrapy.store.reports import site_reports
from olera_scrapy.store.sites import SiteMemory
from olera_scrapy.web.studio import repairs
from olera_scrapy.web.studio.drafts import Draft
from olera_scrapy.web.studio.parts import Opened, opened
from olera_scrapy.web.workspace import Workspace
from olera_scrapy.wrapper import Extractor, Rule, parse_rule

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}(?<!\.repair)(?<!\.toml)", re.IGNORECASE | re.ASCII)


def crawled_sites(workspace: Workspace) -> dict[str, str]:
    """Each site's start URL. That of its harvests prevails."""
    repository = workspace.repository()
    reports = site_reports(repository.database) if repository else []
    reports.sort(key=lambda each: not each.site.endswith(LOOK_UP))
    return {each.site.removesuffix(LOOK_UP): each.start for each in reports}


def _memory(workspace: Workspace, site: str) -> SiteMemory | None:
    repository = workspace.repository()
    return SiteMemory(repository.database, site) if repository and site.isprintable() else None


def recent_pages(workspace: Workspace, site: str, draft: Draft) -> list[Opened]:
    memory = _memory(workspace, site)
    return [
        opened(page, page.url, draft.domain, detail=False) for page in (memory.samples() if memory else ())
    ]


def new_draft(workspace: Workspace, rule_name: str = "", site: str = "") -> Draft:
    """A draft of the rule that a crawl would use, on the site's recent pages; or with neither, an empty one."""
    rulebook, found, start = Rulebook(workspace.rules), None, None
    if rule_name:
        found = rulebook.load(rule_name)
        site = site_of(found.rule.start or "") or ""
    elif site:
        if (start := crawled_sites(workspace).get(site)) is None:
            raise InputError(f"{site!r} has not been crawled into this database. Open its pages by address.")
        found = rule_for(start, rulebook.load_all()[0])
    if memory := _memory(workspace, site):
        found = stored_rule(site, found, memory)
    draft = _draft_of(found, workspace) if found else _blank(workspace, start)
    pages = recent_pages(workspace, site, draft)
    draft.change("results", draft.parts["results"].adding(pages, trial=False), undoable=False)
    return draft


def _blank(workspace: Workspace, start: str | None) -> Draft:
    name = workspace.domain_name or workspace.domain().name
    try:
        return Draft(Rule(Extractor(()), start=start, domain=name), load_domain(name))
    except InputError:
        raise InputError(
            f"The database holds {name}, and a new rule must name that domain's file. "
            "Start `olera serve` with --domain FILE."
        ) from None


def _draft_of(site: SiteRule, workspace: Workspace) -> Draft:
    draft = Draft(site.current, load_domain(site.rule.domain))
    draft.name = site.name
    if site.repair:
        draft.waiting, draft.earlier = site, repairs.earlier_records(site, workspace.repository())
    draft.file_text = _text_of(workspace.rules / f"{site.name}.toml") if site.name else None
    return draft


def _text_of(path: Path) -> str | None:
    try:
        return path.read_text("utf-8", "replace")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise RuleError(f"Cannot read {path}: {error.strerror}. Choose another name.") from None


def save(workspace: Workspace, draft: Draft, name: str, start: str, *, overwrite: bool) -> Path:
    """Only with `overwrite` is a file replaced that the draft has not seen."""
    if not _NAME.fullmatch(name):
        raise InputError(
            "A rule's name is made of letters, digits, _, - and points, and has no ending. "
            "Try one like my_shop."
        )
    if start and not (site_of(start) and start.isprintable()):
        raise InputError(f"{start!r} is no web address. Write it whole, such as https://books.example/.")
    if reason := draft.why_not_saved():
        raise InputError(reason)
    if waiting := draft.waiting:
        repairs.check_waiting(workspace, waiting)
    rule = replace(draft.rule(), start=start or None)
    text, path = rule.dumps(), workspace.rules / f"{name}.toml"
    # A file that could not be loaded again must not take the place of one that can.
    parse_rule(text, path.name)
    there, own = _text_of(path), name == draft.name
    if there is not None and not overwrite and not (own and there == draft.file_text):
        clash = "has changed since you opened it" if own else "is there already"
        raise HTTPException(409, f"{path.name} {clash}. Replace it, or choose another name.")
    try:
        Rulebook(workspace.rules).accept(SiteRule(name, rule))
    except OSError as error:
        raise RuleError(
            f"Cannot write {path}: {error.strerror}. Copy the rule from the Rule file tab, "
            "or make the folder writable and save again."
        ) from None
    if waiting and (own or not draft.name) and (repository := workspace.repository()):
        keep_written(repairs.site_name(waiting), repository)
    draft.settle(name, rule, text)
    return path
