"""Whether `olera import` of a library format needs more memory for more records.

    python benchmarks/import_memory.py [--records N] [--formats marc marcxml ris]

The records are those of repository_scale.py, each with an id and a call number. A tenth of them and then all of them
are imported into a new SQLite database, each time by a process of its own.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from repository_scale import made_up

from olera_scrapy.domain import load_domain
from olera_scrapy.domain.values import normalise
from olera_scrapy.files import export
from olera_scrapy.integrate.listings import StoredListing


def listings(count: int) -> Iterator[StoredListing]:
    for number, (site, record) in enumerate(islice(made_up(), count), 1):
        raw = record | {"record id": f"b{number}", "call number": f"F {number}"}
        values = normalise(raw, load_domain())
        yield StoredListing(number, number, site, "", "", raw, values, None, 0, 0, 0, False, False)


def measure(form: str, count: int, folder: Path) -> str:
    path = folder / "records"
    with path.open("wb") as file:
        export.write(export.listing_sheet(listings(count), load_domain()), form, file)
    command = [sys.executable, "-m", "olera_scrapy", "import", str(path), "--db", str(folder / "books.db")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        said, usage = process.stdout.read().strip(), os.wait4(process.pid, 0)[2]
    size, seconds = path.stat().st_size / 1e6, usage.ru_utime + usage.ru_stime
    return f"{form:8}{count:>8,}{size:7.0f} MB file{usage.ru_maxrss / 1024:6.0f} MB peak{seconds:6.0f} s CPU   {said}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--formats", nargs="+", default=["marc", "marcxml", "ris"])
    arguments = parser.parse_args()
    for form in arguments.formats:
        for count in (arguments.records // 10, arguments.records):
            with tempfile.TemporaryDirectory() as folder:
                print(measure(form, count, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
