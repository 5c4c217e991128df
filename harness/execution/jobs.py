"""What a child is told to run. A job holds a program and its limits, and never an answer."""

import os
import sys
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

from harness.execution.access import Grants
from harness.execution.sandbox import Sandbox
from harness.loading.locations import PACKAGE_PARENT, companions
from harness.values.model import Calling, Engine, Limits, Program

Job = dict[str, Any]

HOOK_LIMITS = Limits(cpu_seconds=60, result_bytes=1 << 28, load_seconds=60)


def program_job(
    sandbox: Sandbox,
    program: Program,
    engine: Engine,
    limits: Limits,
    functions: Iterable[str | None] = (None,),
    *,
    trusted: bool = False,
) -> Job:
    """A job for a candidate or, if `trusted`, for code that may read its engine's files."""
    calling = engine.calling
    grants = _engine_grants(engine) if trusted else sandbox.access.for_program(program)
    job = _common(calling, limits, grants, trusted=trusted)
    default = program.function or calling.function
    if program.command:
        command = {"command": program.command, "folder": str(program.root), "function": default}
        return job | {"kind": "command", **command}
    return job | {
        "kind": "python",
        "program": _source(program),
        "functions": [[name, name or default] for name in functions],
    }


def script_job(sandbox: Sandbox, program: Program, limits: Limits) -> Job:
    """A job that runs a program whole, as `python FILE` would."""
    job = _common(Calling(), limits, sandbox.access.for_program(program), trusted=False)
    return job | {"kind": "script", "program": _source(program)}


def hooks_job(engine: Engine) -> Job:
    """A job that serves an engine's own code: its domain, invariants, strategy and verifier."""
    job = _common(engine.calling, HOOK_LIMITS, _engine_grants(engine), trusted=True)
    described = {"folder": str(engine.folder), "manifest": engine.manifest}
    return job | {"kind": "engine", "engine": described | {"input_schema": engine.input_schema}}


def _common(calling: Calling, limits: Limits, grants: Grants, *, trusted: bool) -> Job:
    return {
        "calling": vars(calling),
        "limits": vars(limits),
        "read": grants.read,
        "listed": grants.listed,
        # A bundled engine may import a package that ships beside the harness.
        "extra_paths": [str(PACKAGE_PARENT)] if trusted else [],
    }


def _engine_grants(engine: Engine) -> Grants:
    hooks = Path(__file__).with_name("child")
    return Grants(tuple(map(str, (engine.folder, hooks, *companions()))), (str(PACKAGE_PARENT),))


def _source(program: Program) -> dict[str, Any]:
    root = program.root
    return {
        "source": program.source.decode("latin-1"),
        "module": program.module,
        "path": str(program.path or "candidate.py"),
        "root": str(root) if root else None,
        "shadows": _shadows(root, program.siblings) if root else [],
    }


@lru_cache(maxsize=16)
def _shadows(root: Path, siblings: tuple[Path, ...]) -> list[str]:
    """The standard modules that siblings hide, which a warm server may have imported already."""
    tops = {os.path.relpath(file, root).split(os.sep)[0] for file in siblings}
    names = {top.partition(".")[0] for top in tops if top.endswith(".py") or "." not in top}
    return sorted((names & sys.stdlib_module_names) - {"os", "sys", "builtins"})
