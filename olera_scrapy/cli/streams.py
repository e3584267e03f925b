"""Standard output and error, so that no text can steer a terminal and no full disk ends in a traceback."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO

from olera_scrapy.controls import escape_controls
from olera_scrapy.errors import InputError


class ReaderGone(Exception):
    """The reader of standard output, such as `head`, has had enough."""


class _Outlet(io.BufferedIOBase):
    """The bytes of a standard stream. A failure is raised once, and only if the stream `matters`."""

    def __init__(self, stream: TextIO, matters: bool) -> None:
        self._buffer, self._matters, self._failed = stream.buffer, matters, False

    def close(self) -> None:
        """The stream is the process's, and a log handler may still hold it."""

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._buffer.isatty()

    def fileno(self) -> int:
        return self._buffer.fileno()

    def write(self, data: Any) -> int:
        try:
            # Without a buffer of Python's own (`python -u`), a write may take only a part.
            rest = memoryview(data).cast("B")
            while rest and not self._failed:
                rest = rest[self._buffer.write(rest) :]
        except OSError as error:
            self._fail(error)
        return len(data)

    def flush(self) -> None:
        try:
            if not (self._failed or self._buffer.closed):
                self._buffer.flush()
        except OSError as error:
            self._fail(error)

    def _fail(self, error: OSError) -> None:
        self._failed = True
        # Python would try the rest again as it ends, and complain.
        with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), self.fileno())
        if self._matters:
            if isinstance(error, BrokenPipeError):
                raise ReaderGone from None
            raise InputError(f"Cannot write the output: {error.strerror}. Check the disk.") from None


class _Messages(io.TextIOWrapper):
    """A command whose messages nobody reads goes on to its end, since its exit status still counts."""

    def write(self, text: str) -> int:
        with suppress(ReaderGone):
            super().write(text)
        return len(text)

    def flush(self) -> None:
        with suppress(ReaderGone):
            super().flush()


class _Text(_Messages):
    plain: TextIO

    def write(self, text: str) -> int:
        super().write(escape_controls(text))
        return len(text)


def styled(stream: TextIO) -> TextIO:
    """The same stream for Rich, whose own escape codes must pass. Escape the text that it is given."""
    return stream.plain if isinstance(stream, _Text) else stream


@contextmanager
def guarded_streams() -> Iterator[None]:
    out, err = _guarded(sys.stdout, matters=True), _guarded(sys.stderr, matters=False)
    with redirect_stdout(out), redirect_stderr(err):
        try:
            with suppress(ReaderGone):
                yield
        finally:
            if out:
                out.flush()


def _guarded(stream: TextIO, *, matters: bool) -> TextIO:
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    stream.flush()
    options: dict[str, Any] = {
        "encoding": stream.encoding,
        "errors": "backslashreplace",
        "line_buffering": stream.line_buffering,
        "write_through": True,
    }
    outlet: Any = _Outlet(stream, matters)
    guarded = _Text(outlet, **options)
    guarded.plain = _Messages(outlet, **options)
    return guarded
