"""A domain: the fields of its records and the concepts of its search forms, read from a data file."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

from olera_scrapy.errors import InputError

Record = dict[str, str | list[str]]

KINDS = (
    "text",
    "prose",
    "texts",
    "people",
    "isbn",
    "code",
    "date",
    "count",
    "price",
    "currency",
    "availability",
    "language",
    "url",
    "image",
)
ROLES = ("name", "creator", "identifier", "offer")


@dataclass(frozen=True)
class Field:
    """Something that a record says."""

    name: str
    kind: str
    """Chooses the normaliser and the shape that a value must have."""
    role: str | None
    """What names the thing, who made it, what identifies it, or `offer`: true of one listing only."""
    labels: tuple[str, ...]
    """What pages and spreadsheets call it."""
    markup: tuple[str, ...]
    """Its schema.org, Open Graph, Dublin Core and COinS properties."""
    hints: tuple[str, ...]
    """Words that its values often hold, such as "press" in a publisher."""


@dataclass(frozen=True)
class Concept:
    """Something that a search form asks for."""

    name: str
    fields: tuple[str, ...]
    """The fields whose values it searches."""
    labels: tuple[str, ...]
    seeds: tuple[str, ...]
    """Values to ask for before any record is known."""


@dataclass(frozen=True, eq=False)
class Domain:
    name: str
    singular: str
    plural: str
    types: tuple[str, ...]
    """The schema.org and Open Graph types of its records."""
    fields: Mapping[str, Field]
    concepts: Mapping[str, Concept]
    nouns: tuple[str, ...] = ()
    """What sites call the records and a collection of them, in several languages."""

    def field_for(self, role: str) -> str | None:
        """The name of the first field with this role."""
        return next((field.name for field in self.fields.values() if field.role == role), None)

    @property
    def name_field(self) -> str:
        return self.field_for("name") or ""


@cache
def load_domain(name: str = "books") -> Domain:
    """A built-in domain by name, or a domain file by path."""
    return _build(_read(name), name)


def _read(name: str) -> dict[str, Any]:
    folder = resources.files(__package__)
    try:
        source = Path(name) if name.endswith(".toml") else folder / f"{name}.toml"
        data = tomllib.loads(source.read_text("utf-8-sig"))
    except OSError:
        known = sorted(item.name[:-5] for item in folder.iterdir() if item.name.endswith(".toml"))
        raise InputError(
            f"There is no domain {name!r}. Name one of {', '.join(known)}, or a .toml domain file."
        ) from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{name} is not TOML in UTF-8: {error}. Correct the file.") from None
    parent = data.pop("extends", None)
    if parent is not None and (not isinstance(parent, str) or parent.endswith(".toml")):
        raise InputError(f'{name}: `extends` must name a built-in domain, such as "books".')
    return _merged(_read(parent), data) if parent else data


def _merged(base: Any, extra: Any) -> Any:
    if isinstance(base, dict) and isinstance(extra, dict):
        return base | {key: _merged(base.get(key), value) for key, value in extra.items()}
    if isinstance(base, list | dict):
        return [base, extra]
    return extra


def _build(data: dict[str, Any], source: str) -> Domain:
    def texts(value: Any) -> tuple[str, ...]:
        """A list of texts, or a table of such lists by language."""
        if isinstance(value, str):
            return (value,)
        if not isinstance(value, list | dict):
            raise InputError(f"{source}: {value!r} is no text. Put it in quotes.")
        parts = value.values() if isinstance(value, dict) else value
        return tuple(dict.fromkeys(text for part in parts for text in texts(part)))

    def tables(section: str, *keys: str) -> dict[str, dict[str, Any]]:
        found = data.get(section, {})
        for name, table in found.items() if isinstance(found, dict) else [("NAME", None)]:
            if not isinstance(table, dict) or set(table) - set(keys):
                raise InputError(f"{source}: [{section}.{name}] must be a table with only {', '.join(keys)}.")
        return dict(found)

    concepts = {
        name: Concept(name, *(texts(table.get(key, [])) for key in ("fields", "labels", "seeds")))
        for name, table in tables("concepts", "fields", "labels", "seeds").items()
    }
    fields = {}
    for name, table in tables("fields", "kind", "role", "labels", "markup", "hints").items():
        kind, role = table.get("kind", "text"), table.get("role")
        if kind not in KINDS or role not in (*ROLES, None):
            raise InputError(
                f"{source}: [fields.{name}] needs a kind among {', '.join(KINDS)}, "
                f"and no role or one among {', '.join(ROLES)}."
            )
        asked_as = [list(concept.labels) for concept in concepts.values() if concept.fields == (name,)]
        labels = texts([name, table.get("labels", []), asked_as])
        fields[name] = Field(
            name, kind, role, labels, texts(table.get("markup", [])), texts(table.get("hints", []))
        )
    for concept in concepts.values():
        if unknown := [field for field in concept.fields if field not in fields]:
            raise InputError(f"{source}: [concepts.{concept.name}] names {unknown[0]!r}. Add that field.")
    if not any(field.role == "name" for field in fields.values()):
        raise InputError(f'{source}: no field has role = "name". Give it to the one that names a record.')
    name = str(data.get("name", Path(source).stem))
    singular, plural = str(data.get("singular", "record")), str(data.get("plural", name))
    nouns = texts([singular, plural, data.get("nouns", [])])
    return Domain(name, singular, plural, texts(data.get("types", [])), fields, concepts, nouns)
