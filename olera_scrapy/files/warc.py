"""A folder of WARC files: each writer adds files of its own, and a reader takes only whole records."""

import gzip
import os
import time
import uuid
import zlib
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.client import responses
from io import BytesIO
from pathlib import Path
from typing import IO, Any

from warcio.archiveiterator import ArchiveIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.statusandheaders import StatusAndHeaders, StatusAndHeadersParserException
from warcio.warcwriter import WARCWriter

from olera_scrapy.errors import InputError

FILE_BYTES = 2**30
_RECENT_RECORDS, _RECENT_BYTES = 500, 32 * 2**20
_DAMAGE = (ArchiveLoadFailed, StatusAndHeadersParserException, zlib.error, EOFError, ValueError)


@dataclass(frozen=True)
class WarcRecord:
    kind: str
    uri: str
    body: bytes
    content_type: str = ""
    status: int = 0
    """Of a response, which alone has `headers`."""
    headers: tuple[tuple[str, str], ...] = ()
    refers_to: str = ""
    id: str = field(default_factory=lambda: f"<urn:uuid:{uuid.uuid4()}>")
    time: float = field(default_factory=time.time)


class WarcWriter:
    """Each record is a gzip member, written by one call. So a kill can cut off only the last."""

    def __init__(self, folder: Path, *, private: bool) -> None:
        self._folder, self._mode = folder, 0o600 if private else 0o666
        self._recent: deque[tuple[int, WarcRecord]] = deque()
        self._recent_bytes = self._size = 0
        with self._explained():
            folder.mkdir(parents=True, exist_ok=True)
            self._begin_file()

    def write(self, record: WarcRecord) -> None:
        """Raises InputError, and then leaves no part of the record."""
        with self._explained():
            if self._size > FILE_BYTES:
                self.close()
                self._begin_file()
            self._append(record)

    def revise(self, change: Callable[[WarcRecord], WarcRecord], last: int = _RECENT_RECORDS) -> None:
        """Write the `last` records again, from the first that `change` changes."""
        tail = [(offset, record, change(record)) for offset, record in list(self._recent)[-last:]]
        first = next((at for at, (_, old, new) in enumerate(tail) if old != new), None)
        if first is None:
            return
        with self._explained():
            self._cut(tail[first][0])
            for _ in tail[first:]:
                self._recent_bytes -= len(self._recent.pop()[1].body)
            for _, _, record in tail[first:]:
                self._append(record)

    def close(self) -> None:
        self._file.close()

    def _begin_file(self) -> None:
        name = f"olera-{datetime.now(UTC):%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:8]}.warc.gz"
        self._file = open(  # noqa: SIM115
            self._folder / name,
            "xb",
            buffering=0,
            opener=lambda path, flags: os.open(path, flags, self._mode),
        )
        self._recent.clear()
        self._recent_bytes = self._size = 0
        self._append(
            WarcRecord("warcinfo", "", b"software: olera-scrapy\r\nformat: WARC File Format 1.1\r\n")
        )

    def _append(self, record: WarcRecord) -> None:
        packed = gzip.compress(_serialised(record), 6)
        try:
            rest = memoryview(packed)
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError:
            with suppress(OSError):
                self._cut(self._size)
            raise
        self._recent.append((self._size, record))
        self._size += len(packed)
        self._recent_bytes += len(record.body)
        while len(self._recent) > _RECENT_RECORDS or self._recent_bytes > _RECENT_BYTES:
            self._recent_bytes -= len(self._recent.popleft()[1].body)

    def _cut(self, size: int) -> None:
        self._file.truncate(size)
        self._size = self._file.seek(size)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
            raise InputError(
                f"Cannot write to the archive {self._folder}: {cause}. Free some disk space, or set "
                "OLERA_ARCHIVE to a folder that you may write to. The next run resumes."
            ) from None


def _serialised(record: WarcRecord) -> bytes:
    writer = WARCWriter(out := BytesIO(), gzip=False, warc_version="1.1")
    date = f"{datetime.fromtimestamp(record.time, UTC):%Y-%m-%dT%H:%M:%S.%fZ}"
    own = {"WARC-Record-ID": record.id, "WARC-Date": date, "WARC-Refers-To": record.refers_to}
    http = None
    if record.status:
        headers = [*record.headers, ("Content-Length", str(len(record.body)))]
        http = StatusAndHeaders(f"{record.status} {responses.get(record.status, '')}", headers, "HTTP/1.1")
    given: dict[str, Any] = {"warc_headers_dict": {name: value for name, value in own.items() if value}}
    given |= {"warc_content_type": record.content_type, "http_headers": http}
    body = BytesIO(record.body), len(record.body)
    writer.write_record(writer.create_warc_record(record.uri, record.kind, *body, **given))
    return out.getvalue()


class WarcFolder:
    def __init__(self, folder: Path) -> None:
        self._files = (
            [folder] if folder.is_file() else sorted(filter(Path.is_file, folder.glob("**/*.warc*")))
        )
        if not self._files:
            raise InputError(f"{folder} holds no WARC files. Name the folder that OLERA_ARCHIVE was set to.")
        self._places: dict[str, tuple[Path, int]] = {}
        self.damaged: list[Path] = []
        """The files with a record that is cut off or unreadable."""

    def scan(self) -> Iterator[WarcRecord]:
        """Every whole record."""
        self.damaged = []
        for path in self._files:
            with _opened(path) as file:
                for offset, record in _records(file):
                    if record:
                        self._places[record.id] = path, offset
                        yield record
                    elif path not in self.damaged:
                        self.damaged.append(path)

    def is_in_whole_file(self, record_id: str) -> bool:
        return self._places[record_id][0] not in self.damaged

    def __getitem__(self, record_id: str) -> WarcRecord | None:
        """A record that `scan` has met."""
        if record_id not in self._places:
            return None
        path, offset = self._places[record_id]
        with _opened(path) as file:
            file.seek(offset)
            record = next(_records(file), (0, None))[1]
        return record if record and record.id == record_id else None


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check that you may read it.") from None


def _records(file: IO[bytes]) -> Iterator[tuple[int, WarcRecord | None]]:
    """With their offsets. None stands for what cannot be read."""
    records, end = ArchiveIterator(file, check_digests=True), file.tell()
    try:
        for found in records:
            body, own = found.raw_stream.read(), found.rec_headers
            offset = records.get_record_offset()
            end = offset + records.get_record_length()
            # warcio ends a record that is cut off without a word.
            is_whole = not found.digest_checker.problems and found.raw_stream.tell() == found.length
            yield offset, _read(found, own, body) if is_whole else None
    except (*_DAMAGE, AttributeError):  # The last is warcio's answer to headers that are cut off.
        end = -1
    if not 0 <= os.fstat(file.fileno()).st_size - end <= len(b"\r\n\r\n") or end < 0:
        yield end, None


def _read(found: Any, own: Mapping[str, str], body: bytes) -> WarcRecord:
    http = found.http_headers if found.rec_type == "response" else None
    return WarcRecord(
        found.rec_type,
        own.get("WARC-Target-URI") or "",
        body,
        found.content_type or "",
        int(http.get_statuscode()) if http else 0,
        tuple(http.headers) if http else (),
        own.get("WARC-Refers-To") or "",
        own.get("WARC-Record-ID") or "",
        datetime.fromisoformat(own.get("WARC-Date") or "").timestamp(),
    )
