"""Saved pages with the records that a rule must find on them, for `olera check --expect`."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from pathlib import Path

from olera_scrapy.domain import Record
from olera_scrapy.errors import InputError

_HOW = "Write it with: olera extract RULE PAGE >"


@dataclass(frozen=True)
class Expectation:
    pages: Sequence[str]
    file: Path
    records: list[Record]


def expectations(expect: Path, pages: Sequence[str]) -> list[Expectation]:
    """`expect` is the file for all of `pages`, or a folder in which NAME.jsonl is that for the page NAME.*."""
    if not expect.is_dir():
        records = _read(expect)
        if not pages:
            raise InputError(
                f"{expect} has records, but of which pages? Give them too, or give --expect a folder."
            )
        return [Expectation(pages, expect, records)]
    if pages:
        raise InputError(f"The folder {expect} has its own pages. Leave out PAGE, or give --expect a file.")
    try:
        files = sorted(path for path in expect.iterdir() if path.is_file() and not path.name.startswith("."))
    except OSError as error:
        raise InputError(
            f"Cannot read {expect}: {error.strerror}. Give a folder that you can read."
        ) from None
    wanted = {path.stem: path for path in files if path.suffix == ".jsonl"}
    saved = [path for path in files if path.suffix.lower() in (".html", ".htm") or path.stem in wanted]
    found = []
    for page in (path for path in saved if path.suffix != ".jsonl"):
        if page.stem not in wanted:
            raise InputError(f"{page} has no expected records. {_HOW} {page.with_suffix('.jsonl')}")
        found.append(Expectation([str(page)], wanted[page.stem], _read(wanted[page.stem])))
    if alone := sorted(set(wanted.values()) - {one.file for one in found}):
        raise InputError(
            f"{alone[0]} has no page. Save it as {alone[0].with_suffix('.html')}, or delete the file."
        )
    if not found:
        raise InputError(f"{expect} holds nothing to test. Put NAME.html and NAME.jsonl there for each page.")
    return found


def _read(path: Path) -> list[Record]:
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. {_HOW} {path}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    # Not splitlines: a value may hold U+2028, which JSON does not escape.
    lines = enumerate(text.split("\n"), 1)
    return [_record(line, f"{path}, line {number}") for number, line in lines if line.strip()]


def _record(line: str, where: str) -> Record:
    advice = "Each line is one record, as `olera extract` prints it."
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{where} is not JSON ({getattr(error, 'msg', 'nested too deep')}). {advice}"
        ) from None
    if not isinstance(record, dict):
        raise InputError(f"{where} is not a JSON object. {advice}")
    for name, value in record.items():
        if not all(isinstance(one, str) for one in (value if isinstance(value, list) else [value])):
            raise InputError(
                f"{where}: {name} is neither a text nor a list of texts. Quote it, or leave it out."
            )
    return record


def differences(expected: Sequence[Record], got: Sequence[Record]) -> Iterator[str]:
    """Records are aligned first, so that one that is missing does not make all after it differ."""
    expected, got = ([_plain(record) for record in side] for side in (expected, got))
    wanted, found = ([json.dumps(record, sort_keys=True) for record in side] for side in (expected, got))
    for change, start, end, got_start, got_end in SequenceMatcher(
        None, wanted, found, autojunk=False
    ).get_opcodes():
        pairs = zip_longest(expected[start:end], got[got_start:got_end]) if change != "equal" else ()
        for number, (want, have) in enumerate(pairs, start + 1):
            if want is None:
                yield f"a record that is not expected: {_shown(have)}"
            elif have is None:
                yield f"record {number} is missing: {_shown(want)}"
            else:
                for name in (name for name in want | have if want.get(name) != have.get(name)):
                    yield f"record {number}, {name}: expected {_shown(want.get(name))}, got {_shown(have.get(name))}"


def _plain(record: Record) -> Record:
    """A list of one is its value."""
    return {name: it[0] if isinstance(it, list) and len(it) == 1 else it for name, it in record.items()}


def _shown(value: object) -> str:
    return "nothing" if value is None else json.dumps(value, ensure_ascii=False)
