"""An implementation as one file that checks itself on a bare Python."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from harness.loading.answers import PROGRAM_MARK
from harness.loading.jsonfile import dump_json
from harness.loading.locations import PACKAGE_PARENT
from harness.loading.text import read_bytes
from harness.presenting.evidence import visible
from harness.values.compare import EXACT
from harness.values.model import Fixture, Implementation, Target

_SUPPORT = (
    "harness/presenting/selftest.py",
    "harness/execution/child/modules.py",
    "harness/values/canonical.py",
    "harness/values/compare.py",
    "harness/values/tagged.py",
)
_HEAD = f'''{PROGRAM_MARK.decode()}
"""Run this file with Python 3.10 or later; it needs nothing else.

It checks the program in the first entry of FILES against the fixtures in plan.json, prints
{{"observations": [...], "passed": ...}}, and exits 0 if all of them pass and 1 if not.
"""

import os
import subprocess
import sys
import tempfile

FILES = {{}}

'''
_TAIL = """
if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for name, content in FILES.items():
            path = os.path.join(folder, name)
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
        env = {k: v for k, v in os.environ.items() if not k.startswith("PYTHON")}
        env.update(PYTHONHASHSEED="0", PYTHONUTF8="1")
        command = [sys.executable, "-m", "harness.presenting.selftest"]
        status = subprocess.call(command, cwd=folder, env=env)
    sys.exit(status)
"""


def standalone(target: Target, implementation: Implementation, needs: Iterable[Path]) -> bytes:
    if implementation.published:  # It checks itself already, and its hash is part of the record.
        return implementation.program.source
    entries = "".join(_entry(*file) for file in files_of(target, implementation, needs).items())
    return (_HEAD + entries + _support() + _TAIL).encode()


def files_of(
    target: Target, implementation: Implementation, needs: Iterable[Path]
) -> dict[str, bytes]:
    """The program, what it needs, and the plan that `selftest` follows."""
    engine, program = target.engine, implementation.program
    main, *others = needs
    root = program.root or engine.folder
    top = engine.folder if root.is_relative_to(engine.folder) else root

    def place(path: Path) -> str:
        inside = path.relative_to(top if path.is_relative_to(top) else PACKAGE_PARENT)
        return Path("source", inside).as_posix()

    function = program.function or engine.calling.function
    plan = {
        "program": {
            "path": place(main),
            "root": place(root),
            "module": program.module,
            "function": function,
        },
        "calling": vars(engine.calling),
        "limits": vars(engine.limits),
        "fixtures": [_planned(fixture) for fixture in target.fixtures if not fixture.skip],
    }
    sources = {place(main): program.source, **{place(file): read_bytes(file) for file in others}}
    return sources | {"plan.json": dump_json(plan)}


def _planned(fixture: Fixture) -> dict[str, Any]:
    optional = {
        "raises": fixture.raises,
        "script": fixture.script,
        "function": fixture.function,
        "compare": vars(fixture.compare) if fixture.compare != EXACT else None,
    }
    given = {key: value for key, value in optional.items() if value is not None}
    return {"check": fixture.check, "input": fixture.input, "wanted": fixture.wanted, **given}


@cache
def _support() -> str:
    files = {name: read_bytes(PACKAGE_PARENT / name) for name in _SUPPORT}
    packages = sorted({above for name in _SUPPORT for above in Path(name).parents[:-1]})
    files |= {f"{package.as_posix()}/__init__.py": b"" for package in packages}
    heading = (
        "# The rest is the same in every program: the checker, from fixture-harness (MIT).\n\n"
    )
    return heading + "".join(_entry(*file) for file in files.items())


def _entry(name: str, content: bytes) -> str:
    return f"FILES[{name!a}] = {_literal(content)}\n\n"


def _literal(content: bytes) -> str:
    """The content as it stands, if a raw string can hold it exactly."""
    text = content.decode(errors="surrogateescape")
    if text.endswith("\n") and visible(text) == text:
        for quotes in ("'''", '"""'):
            if quotes not in text:
                return f"r{quotes}{text}{quotes}"
    return repr(content)
