"""Where the rules folder is, if no option or setting says."""

import os
from importlib.util import find_spec
from pathlib import Path
from zipimport import zipimporter

RULES = "rules"


def rules_folder() -> Path:
    """Beside the nearest scrapy.cfg, as Scrapy finds its project; without one, in the current folder."""
    here = Path.cwd()
    root = next((folder for folder in (here, *here.parents) if (folder / "scrapy.cfg").is_file()), here)
    return Path(os.path.relpath(root / RULES))


def rules_are_a_package() -> bool:
    """Whether they come with the project's code: in an egg, or on the path beside its settings."""
    spec = find_spec(RULES)
    if not (spec and spec.origin and spec.submodule_search_locations) or "site-packages" in spec.origin:
        return False
    project = os.environ.get("SCRAPY_SETTINGS_MODULE", "").partition(".")[0]
    is_beside = bool(project) and (Path(spec.origin).parents[1] / project).is_dir()
    return isinstance(spec.loader, zipimporter) or (is_beside and not rules_folder().is_dir())
