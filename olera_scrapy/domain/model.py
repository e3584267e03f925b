"""A domain: the fields of its records and the concepts of its search forms, read from a data file."""

from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, cached_property
from importlib import resources
from pathlib import Path
from typing import Any

from olera_scrapy.errors import InputError
from olera_scrapy.toml_text import toml_data

Record = dict[str, str | list[str]]
TITLE_URL = "title_url"
"""Holds the link of the title, in an offer that has one of its own. A listing's key is made of it."""
NO_URL = "-"
"""Its value where the title has none."""

CONTRIBUTOR = "contributor"

TERM_KINDS = ("list price", "shipping", "condition", "seller")
"""What an offer has beside its price. These are read with the offers, and not sought as a record's fields are."""
MONEY_KINDS = ("price", "list price", "shipping")
KINDS = (
    "text",
    "prose",
    "texts",
    "people",
    "isbn",
    "code",
    "date",
    "count",
    "decimal",
    "price",
    "currency",
    "availability",
    "language",
    "url",
    "image",
    *TERM_KINDS,
)
ROLES = ("name", "creator", "identifier", "offer")
_TEXT_KEYS = ("name", "singular", "plural", "extends")
_TOP_KEYS = (*_TEXT_KEYS, "nouns", "types", "fields", "concepts")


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
    keys: tuple[str, ...] = ()
    """What scripts call it, the surest first."""
    within: str | None = None
    """For an identifier that holds only together with another field, as a part number with a brand: that field."""
    unit: str | None = None
    """What a decimal or a count is a number of, such as "kg". Other units are converted to it."""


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

    @cached_property
    def sought(self) -> Mapping[str, Field]:
        """The fields without the terms of an offer, and without contributors that have no labels of their own."""
        return {
            name: field
            for name, field in self.fields.items()
            if field.kind not in TERM_KINDS
            and (name != self.contributor_field or field.labels != (name,) or field.markup or field.keys)
        }

    @cached_property
    def contributor_field(self) -> str | None:
        """The field for those whom the creators' credit marks as translators, illustrators or narrators."""
        field = self.fields.get(CONTRIBUTOR)
        return CONTRIBUTOR if field and field.kind == "people" and field.role is None else None

    @cached_property
    def name_field(self) -> str:
        return self.field_for("name") or ""


@cache
def load_domain(name: str = "books") -> Domain:
    """A built-in domain by name, or a domain file by path."""
    try:
        return _build(_read(name), name)
    except RecursionError:
        raise InputError(f"{name} nests too deeply to be a domain file. Check the name.") from None


def _built_in() -> list[str]:
    names = (item.name for item in resources.files(__package__).iterdir())
    return sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


def _read(name: str) -> dict[str, Any]:
    is_file, known = name.lower().endswith(".toml"), _built_in()
    try:
        if not is_file and name not in known:
            raise FileNotFoundError
        data = toml_data(
            (Path(name) if is_file else resources.files(__package__) / f"{name}.toml").read_bytes()
        )
    except FileNotFoundError:
        raise InputError(
            f"There is no domain {name!r}. Name one of {', '.join(known)}, or a .toml domain file."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not UTF-8 at byte {error.start}. Save it as UTF-8.") from None
    except ValueError as error:
        raise InputError(f"{name} is not TOML: {error}. Correct the file.") from None
    _check_top(data, name)
    if (parent := data.pop("extends", "")) and parent not in known:
        raise InputError(f"{name}: `extends` is {parent!r}. Name a built-in domain: {', '.join(known)}.")
    return _merged(_read(parent), data) if parent else data


def _check_top(data: dict[str, Any], source: str) -> None:
    for key, value in data.items():
        if key in _TEXT_KEYS and not isinstance(value, str):
            raise InputError(f'{source}: `{key}` must be one text. Write it as {key} = "...".')
        # Any other key may be a note of the file's author.
        if key not in _TOP_KEYS and (meant := get_close_matches(key.lower(), _TOP_KEYS, 1, 0.8)):
            raise InputError(f"{source}: there is no key {key!r}. Write `{meant[0]}`.")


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
            if not (name.strip() and name.isprintable()):
                raise InputError(f"{source}: {name!r} is no name for one of the {section}. Rename it.")
            if not isinstance(table, dict):
                raise InputError(f"{source}: `{section}` holds no tables. Write each as [{section}.{name}].")
            if stray := [key for key in table if key not in keys]:
                raise InputError(
                    f"{source}: [{section}.{name}] has the key {stray[0]!r}. Use only {', '.join(keys)}."
                )
        return dict(found)

    concepts = {
        name: Concept(name, *(texts(table.get(key, [])) for key in ("fields", "labels", "seeds")))
        for name, table in tables("concepts", "fields", "labels", "seeds").items()
    }
    fields = {}
    for name, table in tables(
        "fields", "kind", "role", "labels", "markup", "hints", "keys", "within", "unit"
    ).items():
        kind, role = table.get("kind", "text"), table.get("role")
        if kind not in KINDS or role not in (*ROLES, None):
            raise InputError(
                f"{source}: [fields.{name}] needs a kind among {', '.join(KINDS)}, "
                f"and no role or one among {', '.join(ROLES)}."
            )
        if role == "name" and kind in ("price", "count", "decimal"):
            raise InputError(
                f'{source}: [fields.{name}] names a record, and is no {kind}. Give it kind = "text".'
            )
        asked_as = [list(concept.labels) for concept in concepts.values() if concept.fields == (name,)]
        labels = texts([name, table.get("labels", []), asked_as])
        markup, hints, keys = (texts(table.get(key, [])) for key in ("markup", "hints", "keys"))
        within = table.get("within")
        if within is not None and (role != "identifier" or kind == "isbn"):
            raise InputError(
                f'{source}: [fields.{name}] has `within`, which is for a code with role = "identifier". '
                "Give it that role, or take `within` out."
            )
        if within is not None and within not in (others := [it for it in data["fields"] if it != name]):
            raise InputError(
                f"{source}: [fields.{name}] has within = {within!r}. Name one other field: {', '.join(others)}."
            )
        unit = table.get("unit")
        if unit is not None and not (kind in ("decimal", "count") and isinstance(unit, str) and unit.strip()):
            raise InputError(
                f"{source}: [fields.{name}] has unit = {unit!r}. "
                'Write one text, as in unit = "kg", and give the field kind = "decimal".'
            )
        fields[name] = Field(name, kind, role, labels, markup, hints, keys, within, unit and unit.strip())
    for concept in concepts.values():
        if unknown := [field for field in concept.fields if field not in fields]:
            raise InputError(f"{source}: [concepts.{concept.name}] names {unknown[0]!r}. Add that field.")
    if not any(field.role == "name" for field in fields.values()):
        raise InputError(f'{source}: no field has role = "name". Give it to the one that names a record.')
    name = str(data.get("name", Path(source).stem))
    singular, plural = str(data.get("singular", "record")), str(data.get("plural", name))
    nouns = texts([singular, plural, data.get("nouns", [])])
    return Domain(name, singular, plural, texts(data.get("types", [])), fields, concepts, nouns)
