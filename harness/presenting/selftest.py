"""Checks one program against its fixtures, with nothing but the standard library.

A bundle's programs carry a copy of this module and of those that it imports. It starts itself
again as a child, so that a hang or a crash costs only the fixture on which it happens.
"""

import faulthandler
import json
import os
import random
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from harness.execution.child import modules
from harness.values.compare import Comparison, same
from harness.values.tagged import Encoder, Unencodable, decode

Data = dict[str, Any]


def report(plan: Data) -> int:
    """Print the observations, and return the exit status."""
    fixtures = plan["fixtures"]
    outcomes: list[Data] = []
    while len(outcomes) < len(fixtures):
        command = [sys.executable, "-m", "harness.presenting.selftest", str(len(outcomes))]
        child = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        outcomes += map(json.loads, child.stdout.split(b"\n")[:-1])
        if len(outcomes) < len(fixtures):
            out_of_time = -child.returncode == getattr(signal, "SIGPROF", None)
            outcomes.append({"actual": None, "verdict": "timeout" if out_of_time else "crashed"})
    observations = [
        {"check": fixture["check"], "expected": fixture["wanted"], **outcome}
        | {"passed": outcome["verdict"] == "pass"}
        for fixture, outcome in zip(fixtures, outcomes, strict=True)
    ]
    passed = bool(observations) and all(each["passed"] for each in observations)
    print(json.dumps({"observations": observations, "passed": passed}))
    return 0 if passed else 1


def observe(plan: Data, start: int) -> None:
    """Write one line for each fixture from `start` on."""
    limits = plan["limits"]
    with open(os.dup(1), "w", buffering=1) as channel:
        os.dup2(2, 1)  # What the program prints goes to standard error.
        _limit_memory(limits["memory_mib"])
        _limit_time(limits["load_seconds"])
        module = _load(plan["program"])
        for fixture in plan["fixtures"][start:]:
            _limit_time(limits["cpu_seconds"])
            actual, verdict = _outcome(plan, module, fixture) if module else (None, "load-error")
            channel.write(json.dumps({"actual": actual, "verdict": verdict}) + "\n")
    _limit_time(limits["load_seconds"])


def _load(program: Data) -> ModuleType | None:
    path, root = os.path.abspath(program["path"]), os.path.abspath(program["root"])
    source = Path(path).read_bytes().decode("latin-1")
    sys.path.append(os.path.abspath("source"))
    try:
        return modules.load(program | {"path": path, "root": root, "source": source, "shadows": []})
    except BaseException as error:
        print(f"loading the program raised {error!r}", file=sys.stderr)
        return None


def _outcome(plan: Data, module: ModuleType, fixture: Data) -> tuple[Any, str]:
    calling, limits = plan["calling"], plan["limits"]
    tagged, name = calling["tagged"], fixture.get("function", plan["program"]["function"])
    encoder = Encoder(
        tagged=tagged,
        iterables=calling["iterables"],
        depth=limits["result_depth"],
        items=limits["result_bytes"],
    )
    try:
        function = modules.find(module, name)
        if "script" in fixture:
            return None, _run_script(fixture["script"], module, calling["function"], function)
        value = decode(fixture["input"]) if tagged else fixture["input"]
        actual = encoder.encode(function(*value) if calling["arguments"] else function(value))
    except modules.MissingFunction:
        return None, "load-error"
    except Unencodable:
        return None, "invalid-output"
    except MemoryError:
        return None, "memory"
    except BaseException as error:
        expected = fixture.get("raises") in [kind.__name__ for kind in type(error).__mro__]
        return (fixture["wanted"], "pass") if expected else (None, "raised")
    rules = Comparison(**fixture.get("compare", {}))
    right = "raises" not in fixture and same(actual, fixture["wanted"], rules, tagged=tagged)
    return actual, "pass" if right else "wrong"


def _run_script(script: str, module: ModuleType, name: str, function: Callable[..., Any]) -> str:
    random.seed(0)
    code = compile(script, "<fixture>", "exec", dont_inherit=True, optimize=0)
    try:
        exec(code, {**vars(module), "candidate": function, name: function})
    except AssertionError:
        return "wrong"
    return "pass"


def _limit_time(seconds: float) -> None:
    if hasattr(signal, "setitimer"):
        signal.setitimer(signal.ITIMER_PROF, seconds)
    faulthandler.dump_traceback_later(max(10, 5 * seconds), exit=True)


def _limit_memory(mib: int) -> None:
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (mib << 20, mib << 20))


if __name__ == "__main__":
    PLAN = json.loads(Path("plan.json").read_bytes())
    if sys.argv[1:]:
        observe(PLAN, int(sys.argv[1]))
    else:
        sys.exit(report(PLAN))
