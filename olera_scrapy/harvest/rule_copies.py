"""A rule file may be a person's work, so whatever replaces one keeps a copy. No copy ends in `.toml`."""

from itertools import count
from pathlib import Path

from olera_scrapy.atomic import replacing
from olera_scrapy.errors import RuleError
from olera_scrapy.wrapper import Rule


def keep_copy(path: Path, successor: Rule) -> Path | None:
    """Copy a rule file that `successor` is to replace to RULE.toml.bak. Earlier copies get a number."""
    if not path.is_file() or (content := path.read_bytes()) in (b"", successor.dumps().encode()):
        return None
    copy = path.with_name(f"{path.name}.bak")
    if copy.is_symlink() or (copy.is_file() and copy.read_bytes() != content):
        copy.rename(next(it for n in count(1) if not (it := copy.with_name(f"{copy.name}.{n}")).exists()))
    with replacing(copy) as file:
        file.write(content)
    return copy


def overwrite(path: Path, rule: Rule) -> Path | None:
    """Save a rule, and give the copy of the one that it replaces."""
    try:
        copy = keep_copy(path, rule)
    except OSError as error:
        raise RuleError(
            f"Cannot write a copy of {path}, so it was not replaced: {error.strerror}. Choose another place."
        ) from None
    rule.save(path)
    return copy
