"""`harness compare` on real commits whose regressions were fixed later.

    python benchmarks/regressions.py COMMITS.json CLONES --python PY [--unnamed] [--only TEXT]

COMMITS.json lists each commit's repo, before, after, kind, target and, for a regression, fixed_by.
CLONES holds a clone of each repository under its name, and PY has their dependencies. The harness
is given only the two revisions and, unless --unnamed, the target. A regression counts as found when
an example of the first ten changes gives its old result again at fixed_by, in plain Python.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from workload import ROOT

# Not `-m harness`, which would put the clone on the harness's own path.
LAUNCH = f"import sys; sys.path[0] = {str(ROOT)!r}; from harness.cli import main; main()"
PLAINLY = """import ast, contextlib, io, json, re, sys, warnings
warnings.simplefilter("ignore")
*statements, last = ast.parse(sys.stdin.read()).body
sys.modules["__main__"] = script = type(sys)("__main__")
names = vars(script)
try:
    with contextlib.redirect_stdout(io.StringIO()):
        exec(compile(ast.Module(statements, []), "<example>", "exec"), names)
        result = re.sub("0x[0-9a-fA-F]{8,}", "", repr(eval(ast.unparse(last), names)))
except BaseException as error:
    result = "raises " + type(error).__name__
print(json.dumps(result))"""


def checked_out(clone, revision, folder):
    folder.mkdir()
    archive = subprocess.run(
        ["git", "-C", clone, "archive", revision], capture_output=True, check=True
    )
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder


def plainly(python, folder, code):
    env = {"PYTHONPATH": f"{folder / 'src'}:{folder}", "PYTHONHASHSEED": "0"}
    how = {"env": env, "cwd": folder.parent, "capture_output": True, "text": True, "timeout": 10}
    try:
        return subprocess.run([python, "-c", PLAINLY], input=code, **how).stdout
    except subprocess.TimeoutExpired:
        return "no answer"


def examples(changes):
    """Those that run alone, each with the rank of its change and whether it comes first there."""
    for rank, change in enumerate(changes, 1):
        first = [] if change["test"] else [change]
        for each in first + change["further"]:
            yield rank, each is change, each["code"], change["minor"]


def measure(commit, clone, python, named):
    command = [sys.executable, "-c", LAUNCH, "compare", commit["before"], commit["after"]]
    command += [commit["target"]] * named + ["--python", python, "--json"]
    started = time.perf_counter()
    done = subprocess.run(command, cwd=clone, capture_output=True, text=True)
    row = {
        "seconds": time.perf_counter() - started,
        "status": done.returncode,
        "rank": None,
        "by_a_first": False,
        "unrepeated": 0,
    }
    if not done.stdout:
        return row | {"changes": [], "notes": [done.stderr[-2000:]]}
    report = json.loads(done.stdout)
    with tempfile.TemporaryDirectory() as scratch:
        keys = [key for key in ("before", "after", "fixed_by") if commit.get(key)]
        folders = [checked_out(clone, commit[key], Path(scratch, key)) for key in keys]
        for rank, is_first, code, is_minor in examples(report["changes"][:10]):
            before, after = (plainly(python, folder, code) for folder in folders[:2])
            is_effect = code.rpartition("\n")[2].startswith("#")  # Its last value is not the point.
            row["unrepeated"] += before == after and not (is_minor or is_effect)
            if folders[2:] and after != before == plainly(python, folders[2], code):
                row["rank"] = row["rank"] or rank
                row["by_a_first"] |= is_first
    return report | row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commits", type=Path)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--python", required=True, help="an interpreter")
    parser.add_argument("--unnamed", action="store_true")
    parser.add_argument(
        "--only", default="", help="kinds or starts of commits, with commas between"
    )
    parser.add_argument("--reports", type=Path, help="a folder for each run's report")
    given = parser.parse_args()
    rows = []
    for commit in json.loads(given.commits.read_text())["commits"]:
        if any(
            commit[key].startswith(word)
            for key in ("after", "kind")
            for word in given.only.split(",")
        ):
            row = measure(
                commit,
                given.clones / commit["repo"].partition("/")[2],
                given.python,
                not given.unnamed,
            )
            rows.append(row | {"kind": commit["kind"]})
            counts = f"exit {row['status']}, {len(row['changes'])} changes, found at {row['rank']}"
            print(
                f"{commit['after'][:7]} {commit['kind']:10} {commit['target']:36} "
                f"{row['seconds']:5.1f} s  {counts}",
                flush=True,
            )
            if given.reports:
                (given.reports / f"{commit['after'][:7]}.json").write_text(
                    json.dumps(row, indent=1)
                )
    faulty, controls = (
        [row for row in rows if row["kind"] == kind] for kind in ("regression", "control")
    )
    print(f"found {sum((row['rank'] or 11) <= 10 for row in faulty)} of {len(faulty)} regressions")
    print(f"{sum(row['by_a_first'] for row in faulty)} by the first example of a change")
    tests = ([c for c in row["changes"] if c["before"] == "passes"] for row in faulty)
    broken = ([c for c in some if c["after"].startswith("fails")] for some in tests)
    print(f"the project's own tests fail for {sum(map(bool, broken))}")
    print("refactors:", *(row.get("verdict", "error") for row in controls))
    print(f"{sum(row['unrepeated'] for row in rows)} examples failed to repeat")
    seconds = [row["seconds"] for row in rows]
    print(f"median {statistics.median(seconds):.1f} s, longest {max(seconds):.1f} s")


if __name__ == "__main__":
    main()
