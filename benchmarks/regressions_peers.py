"""CrossHair's diffbehavior and Hypothesis's ghostwriter on the commits of regressions.py.

    python benchmarks/regressions_peers.py COMMITS.json CLONES --python PY [--seconds 15]

PY has crosshair-tool, hypothesis[cli], pytest and the projects' dependencies. Both peers need the
two versions in one process, so this writes that glue for them. They compare one call, which for a
class is its construction. Any difference that they report counts, the intended one too.
"""

import argparse
import json
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from regressions import checked_out

GLUE = """import importlib, inspect, itertools, sys

def load(folder, name):
    module, _, attribute = {target!r}.partition(":")
    sys.path[:0] = [folder + "/src", folder]
    for loaded in [each for each in sys.modules if each.split(".")[0] == module.split(".")[0]]:
        del sys.modules[loaded]
    target = getattr(importlib.import_module(module), attribute)
    del sys.path[:2]

    def call(*args, **kwargs):
        answer = target(*args, **kwargs)
        if hasattr(answer, "__next__"):
            return list(itertools.islice(answer, 40))
        own = type(answer).__module__.split(".")[0] == module.split(".")[0]
        return repr(answer).partition(" at 0x")[0] if own else answer

    call.__name__ = call.__qualname__ = name
    try:
        call.__signature__ = inspect.signature(target, eval_str=True)
    except Exception:
        call.__signature__ = inspect.signature(target)
    return call

old, new = load("before", "old"), load("after", "new")
"""


def output(python, folder, seconds, *words):
    with suppress(subprocess.TimeoutExpired):
        command = [python, "-m", *words]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=seconds)
        return done.stdout
    return "timed out"


def crosshair(python, folder, seconds):
    limit = f"--per_condition_timeout={seconds}"
    words = "crosshair", "diffbehavior", "pair.old", "pair.new", limit
    said = output(python, folder, 3 * seconds, *words, "--exception_equivalence=SAME_TYPE")
    return "differs" if "Given:" in said else "same" if "No differences" in said else "cannot run"


def ghostwriter(python, folder, seconds):
    code = "import pair; from hypothesis.extra import ghostwriter as g; "
    code += "print(g.equivalent(pair.old, pair.new, allow_same_errors=True))"
    (folder / "write.py").write_text(code)
    (folder / "test_pair.py").write_text(output(python, folder, 2 * seconds, "write"))
    words = "pytest", "-q", "--hypothesis-seed=0", "test_pair.py"
    said = output(python, folder, 2 * seconds, *words)
    return "differs" if "Falsifying" in said else "same" if "1 passed" in said else "cannot run"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commits", type=Path)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--python", required=True)
    parser.add_argument("--seconds", type=int, default=15)
    given = parser.parse_args()
    for commit in json.loads(given.commits.read_text())["commits"]:
        with tempfile.TemporaryDirectory() as scratch:
            folder, clone = Path(scratch), given.clones / commit["repo"].partition("/")[2]
            for side in ("before", "after"):
                checked_out(clone, commit[side], folder / side)
            (folder / "pair.py").write_text(GLUE.format(target=commit["target"]))
            verdicts = (
                f"{peer.__name__}: {peer(given.python, folder, given.seconds):10}"
                for peer in (crosshair, ghostwriter)
            )
            print(f"{commit['after'][:7]} {commit['kind']:10}", *verdicts, flush=True)


if __name__ == "__main__":
    main()
