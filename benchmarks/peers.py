"""Times one peer on the candidates in a folder, and prints its seconds and its passes.

throughput.py runs this under an interpreter that has the peers. Their imports are not timed.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from workload import fixtures

FIXTURES = fixtures()
ASSERTIONS = "".join(f"    assert candidate({x!r}) == {y!r}\n" for x, y in FIXTURES)
RUN_ONE = """import json, sys
names = {}
exec(compile(open(sys.argv[1]).read(), sys.argv[1], "exec"), names)
print(json.dumps([names["solve"](x) for x in json.load(sys.stdin)]))"""


def evalplus():
    from evalplus.eval import untrusted_check

    inputs, expected = [[x] for x, _ in FIXTURES], [y for _, y in FIXTURES]
    settings = {"expected": expected, "atol": 0, "ref_time": [0.001] * len(inputs)}
    return lambda f: (
        untrusted_check("humaneval", f.read_text(), inputs, "solve", **settings)[0] == "pass"
    )


def human_eval():
    from human_eval.execution import check_correctness

    test = f"def check(candidate):\n{ASSERTIONS}"
    problem = {"task_id": "pegging", "prompt": "", "test": test, "entry_point": "solve"}
    return lambda file: check_correctness(problem, file.read_text(), 3.0)["passed"]


def pytest():
    def passes(file):
        test = file.parent.parent / "test_fix.py"
        test.write_text(
            f"import pytest\n{file.read_text()}\n"
            f"@pytest.mark.parametrize('x, y', {FIXTURES!r})\n"
            "def test(x, y):\n    assert solve(x) == y\n"
        )
        command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", test.name]
        return subprocess.run(command, capture_output=True, cwd=test.parent).returncode == 0

    return passes


def interpreter_each():
    inputs = json.dumps([x for x, _ in FIXTURES]).encode()

    def passes(file):
        run = subprocess.run(
            [sys.executable, "-c", RUN_ONE, file], input=inputs, capture_output=True
        )
        return json.loads(run.stdout) == [y for _, y in FIXTURES]

    return passes


def bare_fork():
    def passes(file):
        reading, writing = os.pipe()
        if (pid := os.fork()) == 0:
            names = {}
            exec(compile(file.read_text(), file, "exec"), names)
            os.write(writing, json.dumps([names["solve"](x) for x, _ in FIXTURES]).encode())
            os._exit(0)
        os.close(writing)
        with open(reading) as answers:
            passed = json.load(answers) == [y for _, y in FIXTURES]
        os.waitpid(pid, 0)
        return passed

    return passes


if __name__ == "__main__":
    name, folder, count = sys.argv[1:]
    passes, files = globals()[name](), sorted(Path(folder).glob("*.py"))[: int(count)]
    started = time.perf_counter()
    passed = sum(map(passes, files))
    print(json.dumps([time.perf_counter() - started, passed]))
