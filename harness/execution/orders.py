"""What a child is told to run. An order holds a program and its limits, and never an answer."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from harness.execution.sandbox import Sandbox, Subject
from harness.loading.locations import PACKAGE_PARENT
from harness.values.model import Calling, Engine, Limits

Order = dict[str, Any]

_CHILD = Path(__file__).with_name("child")
_PACKAGE = _CHILD.parents[1]
PROJECT_SUPPORT = [
    os.path.realpath(p) for p in (_CHILD, _PACKAGE / "observer", _PACKAGE / "values")
]
HOOK_LIMITS = Limits(cpu_seconds=60, result_bytes=1 << 28, load_seconds=60)


def program_order(
    sandbox: Sandbox,
    subject: Subject,
    calling: Calling,
    limits: Limits,
    functions: Iterable[str | None] = (None,),
) -> Order:
    program = subject.program
    order = _common(sandbox, subject, calling, limits)
    default = program.function or calling.function
    if program.command:
        command = {"command": program.command, "folder": str(program.root), "function": default}
        return order | {"kind": "command", **command}
    source = {
        "source": program.source.decode("latin-1"),
        "module": program.module,
        "path": str(program.path or "candidate.py"),
        "root": str(program.root) if program.root else None,
        "shadows": sandbox.access.shadows(program.root),
    }
    named = [[name, name or default] for name in functions]
    return order | {"kind": "python", "program": source, "functions": named}


def script_order(sandbox: Sandbox, subject: Subject, limits: Limits) -> Order:
    """To run a program whole, as `python FILE` would."""
    order = program_order(sandbox, subject, Calling(), limits)
    sandbox.require_readable(order["read"])
    return order | {"kind": "script"}


def with_tracing(order: Order, steps: int) -> Order:
    """See `child.tracing`."""
    return order | {"steps": steps, "read": (*order["read"], os.path.realpath(_CHILD))}


def probe_order(sandbox: Sandbox, subject: Subject, calling: Calling, limits: Limits) -> Order:
    """To ask about a program's function; see `child.probing`."""
    order = program_order(sandbox, subject, calling, limits)
    return order | {"kind": "probe", "read": (*order["read"], os.path.realpath(_CHILD))}


def project_order(sandbox: Sandbox, subject: Subject, limits: Limits, **job: Any) -> Order:
    """To run a project's tests or examples, which import `observer` and what it needs."""
    order = _common(sandbox, subject, Calling(), limits)
    read = *order["read"], *PROJECT_SUPPORT, *job.get("read", ())
    listed = *order["listed"], os.path.realpath(_PACKAGE)
    return order | job | {"read": read, "listed": listed}


def hooks_order(sandbox: Sandbox, subject: Subject, engine: Engine, limits: Limits) -> Order:
    """To serve an engine's own code: its domain, invariants, strategy, scripts and verifier."""
    described = {"folder": str(engine.folder), "manifest": engine.manifest}
    order = _common(sandbox, subject, engine.calling, limits)
    return order | {
        "kind": "engine",
        "engine": described | {"input_schema": engine.guessed_schema or engine.input_schema},
    }


def _common(sandbox: Sandbox, subject: Subject, calling: Calling, limits: Limits) -> Order:
    paths = subject.environment.paths or ()
    if subject.home:
        grants = sandbox.access.for_engine(subject.home, paths)
    else:
        grants = sandbox.access.for_program(subject.program, paths, sandbox.observed)
    return {
        "calling": calling.to_json(),
        "limits": vars(limits),
        **vars(grants),
        "paths": list(paths),
        # A bundled engine may import a package that ships beside the harness.
        "extra_paths": [str(PACKAGE_PARENT)] if subject.home else [],
    }
