"""Writing a file whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


@contextmanager
def replacing(path: str | Path, *, follow_link: bool = True) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is complete, so neither a reader nor a kill sees half."""
    target = Path(os.path.realpath(path) if follow_link else path)
    draft = target.parent / f".{secrets.token_hex(8)}.tmp"
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
