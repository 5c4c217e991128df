"""Imports the public corpora, and compares the harness's verdicts with what is known of them.

    python benchmarks/corpora.py --quixbugs QuixBugs --humanevalfix humanevalpack.jsonl \\
        --humaneval HumanEval.jsonl.gz --human-eval-python venv/bin/python \\
        --exercism problem-specifications --exercism-python python

Each corpus is optional. The exit status is 1 if any comparison fails.
"""

import argparse
import gzip
import json
import math
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import harness

Finding = tuple[bool, str]

QUICK = harness.Options(quick=True, cache=False)
ALWAYS_EQUAL = """
class Anything({base}):
    __eq__ = __lt__ = __le__ = __gt__ = __ge__ = __contains__ = lambda *_: True
    __ne__ = lambda *_: False
    __sub__ = __rsub__ = __abs__ = lambda self, *_: self
def {function}(*_):
    return Anything()
"""
PEER = """
import json, sys
from human_eval.evaluation import evaluate_functional_correctness as evaluate
found = evaluate(sys.argv[1], [1, 2, 5], n_workers=2, timeout=10.0, problem_file=sys.argv[2])
print(json.dumps({name: float(value) for name, value in found.items()}))
"""


def tally(what: str, wrong: list[str], total: int) -> Finding:
    others = f" (not: {', '.join(wrong)})" if wrong else ""
    return total > 0 and not wrong, f"{total - len(wrong):,} of {total:,} {what}{others}"


def quixbugs(checkout: Path, truth_file: Path | None, scratch: Path) -> Iterator[Finding]:
    harness.import_cases(checkout, scratch)
    results = list(harness.reproduce(scratch).results)
    missed = sorted({result.target for result in results if not result.reproduced})
    yield tally("bugs reproduce", missed, len(results) // 2)
    if truth_file is None:
        return
    truth = json.loads(truth_file.read_bytes())["programs"]
    run, differing, skipped = 0, [], set()
    for result in results:
        name = result.target.removeprefix("quixbugs/")
        for seen, known in zip(result.observations, truth[name][result.role], strict=True):
            if seen.verdict == "skipped":
                skipped.add(f"{name}[{seen.check}]")
                continue
            run += 1
            if seen.verdict != known:
                differing.append(f"{name}[{seen.check}] {result.role} {seen.verdict}, not {known}")
    yield tally(f"verdicts match, with {', '.join(sorted(skipped))} skipped", differing, run)


def humanevalfix(file: Path, scratch: Path) -> Iterator[Finding]:
    harness.import_cases(file, scratch)
    for optimize in (False, True):
        report = harness.reproduce(scratch, options=harness.Options(optimize=optimize))
        flag = " under -O" if optimize else ""
        for role, words in (("repair", "repairs pass"), ("failure", "failures fail")):
            results = [result for result in report.results if result.role == role]
            wrong = [result.target for result in results if not result.reproduced]
            yield tally(words + flag, wrong, len(results))


def humaneval(file: Path, peer: Path | None, scratch: Path) -> Iterator[Finding]:
    harness.import_cases(file, scratch / "tasks")
    with gzip.open(file) if file.suffix == ".gz" else file.open("rb") as lines:
        tasks = [json.loads(line) for line in lines]
    cheats = [
        {"task_id": task["task_id"], "solution": ALWAYS_EQUAL.format(base=base, function=name)}
        for task in tasks
        for name in [task["entry_point"]]
        for base in ("object", "int", "str", "list")
    ]
    report = check_samples(cheats, scratch)
    passing = [result.target for result in report.results if result.passed]
    yield tally("always-equal objects are rejected", passing, len(report.results))
    if peer:
        yield from against_human_eval(list(honest_samples(tasks)), file, peer, scratch)


def honest_samples(tasks: list[dict[str, str]]) -> Iterator[dict[str, str]]:
    """Five for each task: the canonical solution, or that with one seeded slip."""
    slips = [("<", "<="), (">", ">="), ("==", "!="), ("0", "1"), ("max", "min"), ("return ", "")]
    chance = random.Random(0)
    for task in tasks:
        right = task["canonical_solution"]
        possible = [right.replace(old, new, 1) for old, new in slips if old in right]
        for _ in range(5):
            completion = right if chance.random() < 0.3 else chance.choice(possible)
            yield {"task_id": task["task_id"], "completion": completion}


def check_samples(samples: list[dict[str, str]], scratch: Path) -> Any:
    file = scratch / "samples.jsonl"
    file.write_text("".join(json.dumps(sample) + "\n" for sample in samples))
    return harness.check(scratch / "tasks", samples=file, pass_at=(1, 2, 5), options=QUICK)


def against_human_eval(
    samples: list[dict[str, str]], tasks: Path, peer: Path, scratch: Path
) -> Iterator[Finding]:
    report = check_samples(samples, scratch)
    command = [peer.absolute(), "-c", PEER, "samples.jsonl", tasks.absolute()]
    printed = subprocess.run(command, cwd=scratch, capture_output=True, check=True).stdout
    with (scratch / "samples.jsonl_results.jsonl").open() as lines:
        pairs = zip(report.results, map(json.loads, lines), strict=True)
        differing = [ours.candidate for ours, theirs in pairs if ours.passed != theirs["passed"]]
    yield tally("samples get human-eval's verdict", differing, len(samples))
    estimates = json.loads(printed.splitlines()[-1]).items()
    for (name, theirs), ours in zip(estimates, report.pass_at_k.values(), strict=True):
        yield math.isclose(ours, theirs), f"{name} is {ours:.6f}; human-eval's is {theirs:.6f}"


def exercism(
    specifications: Path, track: Path, truth_file: Path | None, scratch: Path
) -> Iterator[Finding]:
    imported = harness.import_cases(specifications, scratch / "tasks")
    passing, tried = set(), 0
    for engine in imported.engines:
        slug = engine.name.removeprefix("exercism/")
        example = track / "exercises" / "practice" / slug / ".meta" / "example.py"
        if example.is_file():
            tried += 1
            copy = shutil.copy(example, scratch / "example.py")
            if harness.check(engine.folder, copy, options=QUICK).passed:
                passing.add(slug)
    yield bool(passing), f"{len(passing)} of the {tried} example solutions pass as they are"
    if truth_file:
        known = json.loads(truth_file.read_bytes())["exercises"]
        yield tally("that are known to fit pass", sorted(set(known) - passing), len(known))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name, words in {
        "quixbugs": "a checkout of jkoppel/QuixBugs",
        "quixbugs-truth": 'JSON: {"programs": {NAME: {ROLE: [VERDICT, ...]}}}',
        "humanevalfix": "humanevalpack.jsonl, from bigcode-project/octopack",
        "humaneval": "HumanEval.jsonl.gz, from the package human-eval",
        "human-eval-python": "an interpreter that has human-eval, to compare pass@k with",
        "exercism": "a checkout of exercism/problem-specifications",
        "exercism-python": "a checkout of exercism/python",
        "exercism-truth": 'JSON: {"exercises": [those whose example must pass]}',
    }.items():
        parser.add_argument(f"--{name}", type=Path, metavar="PATH", help=words)
    given = parser.parse_args()
    if bool(given.exercism) != bool(given.exercism_python):
        parser.error("--exercism and --exercism-python go together")
    corpora: list[tuple[Any, ...]] = [
        (quixbugs, given.quixbugs, given.quixbugs_truth),
        (humanevalfix, given.humanevalfix),
        (humaneval, given.humaneval, given.human_eval_python),
        (exercism, given.exercism, given.exercism_python, given.exercism_truth),
    ]
    if not (chosen := [corpus for corpus in corpora if corpus[1]]):
        parser.error("name at least one corpus")
    passed = True
    for measure, *paths in chosen:
        started = time.perf_counter()
        with tempfile.TemporaryDirectory() as scratch:
            for right, words in measure(*paths, Path(scratch)):
                print(f"{'ok  ' if right else 'FAIL'} {measure.__name__}: {words}", flush=True)
                passed &= right
        print(f"     {measure.__name__}: {time.perf_counter() - started:.0f} s", flush=True)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
