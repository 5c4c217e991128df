"""Where the bundled files and the cache are."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
PACKAGE_PARENT = _PACKAGE.parent
# A wheel carries the data inside the package; a checkout has it beside the package.
_DATA = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else PACKAGE_PARENT
BUNDLED_CASES = _DATA / "cases"
SCHEMAS = _DATA / "schemas"


def companions() -> list[Path]:
    """The packages that ship beside the harness, which bundled engines may import."""
    return [PACKAGE_PARENT / "poker_run"]


def cache_folder() -> Path:
    if chosen := os.environ.get("HARNESS_CACHE_DIR"):
        return Path(chosen).absolute()
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(base, "fixture-harness").absolute()
