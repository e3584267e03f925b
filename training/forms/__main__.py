"""Refit the forms' two models, and print their cross-validation by site: python -m training.forms FOLDER"""

import argparse
import sys
from pathlib import Path

from olera_scrapy import forms
from olera_scrapy.errors import OleraError
from olera_scrapy.forms.paging import WEIGHTS as PAGING_WEIGHTS
from olera_scrapy.forms.verdict import WEIGHTS as VERDICT_WEIGHTS
from training.forms import paging, verdict


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m training.forms", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds form-types/ and pagination/, or forms/ with these")
    parser.add_argument("--dry-run", action="store_true", help="leave the shipped weights as they are")
    options = parser.parse_args(arguments)
    folder = options.folder / "forms" if (options.folder / "forms").is_dir() else options.folder
    try:
        for refit, name in ((verdict.refit, VERDICT_WEIGHTS), (paging.refit, PAGING_WEIGHTS)):
            weights, report = refit(folder)
            print(*report, sep="\n")
            if not options.dry_run:
                path = Path(forms.__file__).parent / name
                path.write_text(weights.dumps(), "utf-8")
                print(f"Wrote {path}")
    except OleraError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
