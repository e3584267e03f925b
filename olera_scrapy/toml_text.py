"""Reading TOML as editors save it."""

import json
import re
import tomllib
from typing import Any


def toml_data(source: str | bytes) -> dict[str, Any]:
    """Raises UnicodeDecodeError, ValueError or RecursionError."""
    # Windows editors and PowerShell's `>` write UTF-16. TOML starts with ASCII, as JSON does.
    text = source if isinstance(source, str) else source.decode(json.detect_encoding(source))
    return tomllib.loads(re.sub(r"\r+\n?", "\n", text.lstrip("\ufeff")))
