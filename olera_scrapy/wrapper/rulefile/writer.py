"""Writing a rule file: the same way each time, one column a line, so that a change reads as a diff.

A repair is stamped with a hash of this text, so its layout cannot be left to a TOML library.
"""

import re
from collections.abc import Iterator, Mapping

from olera_scrapy.wrapper.encoding import AUTO
from olera_scrapy.wrapper.extract.extractor import Extractor
from olera_scrapy.wrapper.signature import Column, Signature, Slot, Template

_ESCAPED = re.compile(r'["\\\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff\ud800-\udfff]')
_SHORT = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}


class _Written(str):
    """TOML that needs no quoting."""


def _escape(found: re.Match[str]) -> str:
    code = ord(found[0])
    return _SHORT.get(found[0]) or f"\\u{0xFFFD if 0xD800 <= code <= 0xDFFF else code:04X}"


def _value(value: object) -> str:
    if isinstance(value, _Written):
        return value
    if isinstance(value, str):
        return f'"{_ESCAPED.sub(_escape, value)}"'
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Mapping):
        return f"{{ {', '.join(toml_lines(value))} }}" if value else "{}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    return repr(value if isinstance(value, int) else float(str(value)))


def toml_lines(table: Mapping[str, object]) -> Iterator[str]:
    for key, value in table.items():
        if value is not None:
            yield f"{key if re.fullmatch(r'[A-Za-z0-9_-]+', key) else _value(key)} = {_value(value)}"


def _filled(**table: object) -> dict[str, object]:
    return {key: value for key, value in table.items() if value}


def _slot(slot: Slot, depth: int) -> dict[str, object]:
    return _filled(
        slot=slot.name,
        attribute=slot.attribute,
        split=slot.split,
        encoding=slot.drill and slot.encoding != AUTO and slot.encoding,
        drill=slot.drill and _signature(slot.drill, depth + 1),
    )


def _column(column: Column, depth: int) -> dict[str, object]:
    is_tag = len(column.token) > 2 and column.token[0] + column.token[-1] == "<>"
    table: dict[str, object] = {"text": column.text}
    if column.token:
        table = {"tag": column.token[1:-1]} if is_tag else {"delimiter": column.token}
    table |= _filled(
        marks=sorted(column.marks),
        kind=column.kind,
        optional=column.optional,
        label=column.label,
        repeat=column.repeat,
        rolled=column.rolled,
    )
    slots = [_slot(slot, depth) for slot in column.slots]
    return table | (slots[0] if len(slots) == 1 and slots[0] else _filled(slots=slots))


def _signature(signature: Signature, depth: int = 0) -> _Written:
    indent = "  " * depth
    lines = (f"{indent}  {_value(_column(column, depth))},\n" for column in signature)
    return _Written(f"[\n{''.join(lines)}{indent}]")


def _template(template: Template) -> dict[str, object]:
    within = template.within
    return {
        "encoding": template.encoding,
        "threshold": template.threshold,
        **_filled(
            anchors=[{"html": html, "tags_before": before} for html, before in template.anchors],
            opener=sorted(template.opener),
            span=template.span,
            within=within and _filled(tag=within.token[1:-1], marks=sorted(within.marks)),
            after=template.after,
            before=template.before,
            heading=template.heading,
            separated=template.separated,
            lines=template.lines,
        ),
        "signature": _signature(template.signature),
    }


def template_lines(section: str, extractor: Extractor) -> Iterator[str]:
    for template in extractor.templates:
        yield from ("", f"[[{section}.templates]]", *toml_lines(_template(template)))


def profile_lines(section: str, extractor: Extractor) -> Iterator[str]:
    if extractor.profiles:
        profiles = {
            name: {
                "fill": it.fill,
                "confidence": it.confidence,
                "shape": dict(sorted(it.shape.items())) or None,
            }
            for name, it in sorted(extractor.profiles.items())
        }
        yield from ("", f"[{section}.profiles]", *toml_lines(profiles))
