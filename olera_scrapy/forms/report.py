"""Forms described for a person."""

from collections.abc import Iterator, Sequence

from olera_scrapy.domain import Domain
from olera_scrapy.forms.dimension import Dimension
from olera_scrapy.forms.form import Form

_MAX_LINE = 1200


def describe_forms(
    forms: Sequence[Form], links: Sequence[tuple[str, float]], domain: Domain, *, scripts: bool = False
) -> str:
    """`links` are offered if none of the forms searches. `scripts` is whether the page has any."""
    alike: dict[object, list[Form]] = {}
    for form in forms:
        alike.setdefault(form.index if form.is_search else (form.key, form.reasons), []).append(form)
    lines = [
        line for first, *others in alike.values() for line in (*_describe(first, len(others), domain), "")
    ]
    found = sum(form.is_search for form in forms)
    lines.append(f"Forms: {len(forms)}. Search forms: {found}. Nothing was submitted.")
    if not found:
        if scripts:
            lines.append("The page has scripts, which may add a search box. A crawl runs them in a browser.")
        lines += [f"This link may lead to a search form: {url}" for url, score in links[:3] if score >= 0.5]
    return "\n".join(map(_printable, lines))


def _describe(form: Form, others: int, domain: Domain) -> Iterator[str]:
    verdict = "search form" if form.is_search else "login form" if form.is_login else "not a search form"
    yield f"Form {form.index}{f' (and {others} like it)' if others else ''}: {verdict}"
    yield f"  Action: {form.method} {form.action or '(this page)'}"
    yield f"  Because: {'; '.join(form.reasons)}"
    concepts, labels = form.concepts, form.labels
    shown = (item for item in form.controls if item.name and item.kind != "hidden" and not item.is_button)
    rows = [("Control", "Type", "Label", "Concept")]
    rows += dict.fromkeys(
        (item.name, item.kind, labels.get(item.name, "-")[:40], concepts.get(item.name, "-"))
        for item in shown
    )
    widths = [min(40, max(map(len, column))) for column in zip(*rows, strict=True)]
    for row in rows if len(rows) > 1 else ():
        yield "    " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
    if form.is_search:
        yield from _describe_search(form, domain)


def _describe_search(form: Form, domain: Domain) -> Iterator[str]:
    yield f"  Can ask: {', '.join(map(_dimension, form.dimensions)) or 'nothing but the blank query'}"
    if form.page_sizes:
        yield f"  Page sizes: {', '.join(map(str, form.page_sizes))}"
    if form.needs_browser:
        yield "  It would be filled in a browser."
        return
    query = _sample(form.dimensions, domain)
    request = form.submission(query)
    asked = ", ".join(f"{name} = {value!r}" for name, value in query.items()) or "the blank query"
    yield f"  For {asked} it would send:"
    yield f"    {request.method} {request.url}"
    if request.method == "POST":
        yield f"    Content-Type: {request.content_type}"
        # Field by field, because a view state would fill the screen.
        yield from (
            f"    {name} = {value[:60]}{'...' * (len(value) > 60)}".rstrip() for name, value in request.fields
        )


def _dimension(dimension: Dimension) -> str:
    notes = [
        "a crawl tries what it searches"
        if dimension.is_unknown
        else dimension.concept
        if not dimension.name.endswith(dimension.concept or "")
        else None,
        dimension.bound,
        f"{len(dimension.choices)} choices" if dimension.choices else None,
        f"follows {dimension.depends_on}" if dimension.depends_on else None,
        "required" if dimension.required else None,
    ]
    return f"{dimension.name} ({', '.join(filter(None, notes))})" if any(notes) else dimension.name


def _sample(dimensions: Sequence[Dimension], domain: Domain) -> dict[str, str]:
    for dimension in dimensions:
        concept = domain.concepts.get(dimension.concept or "")
        if concept and not (dimension.choices or dimension.depends_on or dimension.bound):
            return {dimension.name: next(iter(concept.seeds), "example")}
    return {dimension.name: dimension.choices[0] for dimension in dimensions[:1] if dimension.choices}


def _printable(line: str) -> str:
    """A page must not be able to send escape codes to the terminal."""
    clean = "".join(character if character.isprintable() else "?" for character in line[:_MAX_LINE])
    return clean + "..." * (len(line) > len(clean))
