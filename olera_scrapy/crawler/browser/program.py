"""Finding Chromium, without loading Playwright."""

import shutil

from olera_scrapy.harvest.options import Options
from olera_scrapy.sources.search.browser import NoBrowser

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
HOW_TO_GET = (
    "Install it (`apt install chromium`, or `playwright install chromium`), "
    "and set OLERA_CHROMIUM to its path if it is not on PATH."
)


def find_chromium(options: Options) -> str:
    if not options.browser:
        raise NoBrowser("The browser is turned off. Set OLERA_BROWSER=1 to use it.")
    if options.chromium:
        if found := shutil.which(options.chromium):
            return found
        raise NoBrowser(f"OLERA_CHROMIUM is {options.chromium!r}, which is no program. Correct the path.")
    if found := next(filter(None, map(shutil.which, NAMES)), None):
        return found
    raise NoBrowser(f"Chromium was not found. {HOW_TO_GET}")
