"""The word lists of this package's data files, which hold every language that it reads."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib import resources

from olera_scrapy.domain.labels import label_words

_FILES = ("controls.toml", "navigation.toml", "messages.toml", "consent.toml")
_MAX_TEXT = 400
_QUOTED = re.compile(r"""["“„«「][^"“”»」]*["“”»」]|(?<!\w)['‘][^'’]*['’]|[:：].*""")


@cache
def _lists() -> dict[str, dict[str, str]]:
    """Each list's entries by language."""
    lists = {name: languages for file in _FILES for name, languages in _read(file).items()}
    for language, table in _read("languages.toml").items():
        for name, line in table.items():
            lists[name][language] = line
    return lists


def _read(file: str) -> dict[str, dict[str, str]]:
    return tomllib.loads((resources.files(__package__) / "data" / file).read_text("utf-8"))


def entries(name: str) -> list[str]:
    """A list's entries in all languages, as they are written."""
    return [entry.strip() for line in _lists()[name].values() for entry in line.split(",") if entry.strip()]


def alternatives(texts: Iterable[str]) -> str:
    """A regular expression for any of `texts`, with common beginnings tried only once."""
    tails: dict[str, list[str]] = {}
    for text in texts:
        tails.setdefault(text[:1], []).append(text[1:])
    optional = tails.pop("", None) is not None
    branches = [re.escape(first) + alternatives(rest) for first, rest in tails.items()]
    if len(branches) > 1 or (branches and optional):
        return f"(?:{'|'.join(branches)}){'?' * optional}"
    return "".join(branches)


@cache
def pattern(name: str) -> re.Pattern[str]:
    """Finds the list's entries in `spaced` text. A star lets a word go on at that end."""
    return re.compile(
        alternatives(
            ("" if entry.startswith("*") else " ")
            + " ".join(label_words(entry))
            + ("" if entry.endswith("*") else " ")
            for entry in entries(name)
        )
    )


@lru_cache(8192)
def _spaced(text: str) -> str:
    return f" {' '.join(label_words(text))} "


def spaced(text: str) -> str:
    """The folded words of a short text, each between two spaces."""
    return _spaced(text[:_MAX_TEXT])


def mentions(name: str, text: str) -> bool:
    return bool(text) and pattern(name).search(spaced(text)) is not None


def says(name: str, text: str) -> bool:
    """Whether `text` is one of the list's entries and nothing else."""
    words = spaced(text)
    found = pattern(name).search(words)
    return found is not None and " " not in words[1 : found.start() + 1] + words[found.end() - 1 : -1]


def without_echo(text: str) -> str:
    """A message without the query that it repeats, which may be any word at all."""
    words = spaced(_QUOTED.sub(" ", text[:_MAX_TEXT]))
    echo = pattern("echo").search(words)
    return words[: echo.start()] if echo else words
