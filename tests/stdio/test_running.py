"""Programs that read standard input: their verdicts, languages and limits."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import harness
from harness.values.output import difference, rules_of

SUM = "input()\nprint(sum(map(int, input().split())))\n"
TOTAL = "sum(map(int, sys.stdin.read().split()[1:]))"


@pytest.mark.parametrize(
    ("source", "verdict", "cause"),
    [
        (SUM, "pass", ""),
        ("if __name__ == '__main__':\n    print(sum(map(int, open(0).read().split()[1:])))", "pass", ""),
        ("import os\nos.write(1, b'%d' % sum(map(int, os.read(0, os.fstat(0).st_size).split()[1:])))", "pass", ""),
        ("print(sum(map(int, open('/dev/stdin').read().split()[1:])))\nexit()", "pass", ""),
        (f"import sys, threading, time\nthreading.Thread(target=lambda: time.sleep(.01) or print({TOTAL})).start()", "pass", ""),
        (f"import sys, atexit\natexit.register(print, {TOTAL})", "pass", ""),
        (f"import sys\nout = open(1, 'w')\nout.write(str({TOTAL}))", "pass", ""),
        ("import math\nprint(getattr(math, 'seen', ''))\nmath.seen = 1\n" + SUM, "pass", ""),
        ("print(3)", "wrong", "10: line 1, token 1 is '3', not '15'"),
        (SUM + "raise SystemExit(4)", "crashed", "exited with status 4"),
        (SUM + "import os\nos.abort()", "crashed", "SIGABRT"),
        (SUM + "1 / 0", "raised", "ZeroDivisionError"),
        ("print(", "load-error", "SyntaxError"),
        ("while True: pass", "timeout", "CPU time"),
        ("while True: print('x' * 9999)", "invalid-output", "printed more than the limit"),
        (SUM + "x = b'x' * (90 << 20)", "memory", "64 MiB"),
        ("print(open(__file__.replace('fix.py', 'data/1.ans')).read())", "raised", "PermissionError"),
    ],
)  # fmt: skip
def test_verdicts(contest, source, verdict, cause):
    limits = {"time_limit": 0.5, "max_timeouts": 1, "memory_limit": 64}
    result = contest.check(source, options=limits)
    assert result.verdict == verdict
    assert cause in result.cause


@pytest.mark.parametrize(
    ("output", "answer", "flags", "found"),
    [
        ("a  B\r\n\n", "A b", "", ""),
        ("a\nb c", "a b d", "", "line 2, token 2 is 'c', not 'd'"),
        ("a", "a\nb", "", "the output ends early: line 2, token 1 of the answer is 'b'"),
        ("a b", "a", "", "line 1, token 2 is 'b', after the end of the answer"),
        ("a", "A", "case_sensitive", "line 1, token 1 is 'a', not 'A'"),
        ("a  b", "a b", "space_change_sensitive", "line 1, token 2 is ' ', not 'b'"),
        ("1.0", "1", "", "line 1, token 1 is '1.0', not '1'"),
        ("1005 .01", "1e3 0.", "float_tolerance 0.01", ""),
        ("1005", "1e3", "float_absolute_tolerance 0.01", "line 1, token 1 is '1005', not '1e3'"),
        (".001", "0", "float_relative_tolerance 0.5", "line 1, token 1 is '.001', not '0'"),
        ("nan", "1", "float_tolerance 1", "line 1, token 1 is 'nan', not '1'"),
        ("1_0", "10", "float_tolerance 1", "line 1, token 1 is '1_0', not '10'"),
        ("0" * 99 + "1", "0" * 100, "", "line 1, token 1 is …'00000000001', not …'00000000000'"),
    ],
)
def test_comparing_output(output, answer, flags, found):
    assert difference(output.encode(), answer.encode(), rules_of(flags)) == found


def test_flags_are_given_and_checked(contest):
    near = SUM.replace("print(", "print(1e-7 + ")
    assert contest.check(near, validator_flags="float_tolerance 1e-6").verdict == "pass"
    with pytest.raises(harness.InputError, match="float_tolerance needs a number"):
        contest.check(near, validator_flags="float_tolerance")


C = '#include <stdio.h>\nint main() { long n, x, s = 0; scanf("%ld", &n); while (scanf("%ld", &x) > 0) s += x; printf("%ld\\n", s); }'
OTHERS = {
    "sum.cpp": ("g++", C),
    "sum.js": ("node", "console.log(require('fs').readFileSync(0, 'utf8').trim().split(/\\s+/).slice(1).reduce((a, b) => a + +b, 0))"),
    "Sum.java": ("javac", "class Main { public static void main(String[] a) { var in = new java.util.Scanner(System.in); long s = 0; for (in.next(); in.hasNext();) s += in.nextLong(); System.out.println(s); } }"),
    "sum.rs": ("rustc", 'fn main() { let t = std::io::read_to_string(std::io::stdin()).unwrap(); println!("{}", t.split_whitespace().skip(1).map(|x| x.parse::<i64>().unwrap()).sum::<i64>()) }'),
    "sum.go": ("go", 'package main\nimport "fmt"\nfunc main() { var n, x, s int; fmt.Scan(&n); for ; n > 0; n-- { fmt.Scan(&x); s += x }; fmt.Println(s) }'),
}  # fmt: skip
needs_gcc = pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not on PATH")


@pytest.mark.slow
@pytest.mark.parametrize("name", OTHERS)
def test_each_language(contest, name):
    tool, source = OTHERS[name]
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not on PATH")
    result = contest.check(source, name)
    assert (result.verdict, result.cause) == ("pass", "")


@needs_gcc
def test_a_build_is_confined_and_its_failure_has_the_compilers_words(contest):
    assert "undeclared" in contest.check("int main() { return x; }", "fix.c").cause
    result = contest.check('int a =\n#include "data/1.ans"\n;' + "\n" + C, "fix.c")
    assert result.verdict == "load-error"
    assert "Permission denied" in result.cause


@needs_gcc
def test_the_cache_and_a_record_know_a_header(contest):
    contest.write({"more.h": "#define MORE 0"})
    source = '#include "more.h"\n' + C.replace("s = 0", "s = MORE")
    how = {"options": {"cache": True}}
    assert contest.check(source, "fix.c", record="record.json", **how).verdict == "pass"
    assert harness.check("data", "fix.c", options=harness.Options(quick=True)).results[0].cached
    contest.write({"more.h": "#define MORE 1"})
    assert harness.check("data", "fix.c", options=harness.Options(quick=True)).counts == {
        "wrong": 1
    }
    Path("more.h").unlink()
    assert harness.replay("record.json").passed


def test_edited_tests_are_imported_again(contest):
    assert contest.check(SUM, options={"cache": True}).verdict == "pass"
    contest.write({"data/1.ans": "4\n"})
    assert contest.check(SUM, options={"cache": True}).verdict == "wrong"


def test_a_language_of_ones_own_a_missing_one_and_a_command(contest):
    script = "read n; read line; echo $(( $(echo $line | tr ' ' +) ))"
    table = {
        ".sh": {"run": ["sh", "{source}"]},
        ".zz": {"build": ["no-such-zz"], "run": ["./main"]},
    }
    contest.write({"more.json": json.dumps({"format": 1, "languages": table})})
    with pytest.raises(harness.InputError, match="--languages"):
        contest.check(script, "fix.sh")
    assert contest.check(script, "fix.sh", options={"languages": "more.json"}).verdict == "pass"
    missing = contest.check("", "fix.zz", options={"languages": "more.json"})
    assert (missing.verdict, "no-such-zz" in missing.cause) == ("harness-error", True)
    assert harness.check("data", commands="sh fix.sh").passed


def test_without_fork(contest, monkeypatch):
    monkeypatch.setenv("HARNESS_NO_FORK", "1")
    assert contest.check(SUM).verdict == "pass"


def test_a_program_that_depends_on_the_hash_seed_is_unstable(contest):
    source = "import os\nprint(os.environ['PYTHONHASHSEED'].strip('0'))\n" + SUM
    assert contest.check(source, options={"quick": False}).verdict == "unstable"


@pytest.mark.slow
def test_a_large_input_costs_no_memory(contest):
    contest.write({"big/1.in": "1234 6789\n" * 5_000_000, "big/1.ans": "5000000"})
    contest.write({"a.py": "import sys\nprint(sum(1 for _ in sys.stdin))", "b.py": "print(5)"})
    peak = "import atexit, sys; atexit.register(lambda: print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0], file=sys.stderr))"
    program = f"{peak}; from harness.cli import main; main()"
    words = ["check", "big", "a.py", "b.py", "--quick", "--json", "--time-limit", "20"]
    done = subprocess.run([sys.executable, "-c", program, *words], capture_output=True)
    assert json.loads(done.stdout)["counts"] == {"pass": 1, "wrong": 1}
    assert int(done.stderr.split()[-1]) < 90 << 10


GENERATOR = """
import random
count = random.randint(5, 40)
print(count)
print(*(random.randint(1, 10**9) for _ in range(count)))
"""
VALIDATOR = """
[count], numbers = (list(map(int, line.split())) for line in open(0))
assert len(numbers) == count > 0 and all(0 < n <= 10**9 for n in numbers)
"""


@needs_gcc
@pytest.mark.parametrize("tool", [{"generator": "gen.py"}, {"input_validator": "valid.py"}])
@pytest.mark.slow
def test_the_search_exposes_and_shrinks_an_overflow(contest, tool):
    contest.write({"gen.py": GENERATOR, "valid.py": VALIDATOR, "right.py": SUM})
    narrow = C.replace("long n, x, s = 0", "long n, x; int s = 0").replace('"%ld\\n"', '"%d\\n"')
    how = {"options": {"quick": False}, "reference": "right.py", **tool}
    result = contest.check(narrow, "fix.c", record="record.json", **how)
    count, *numbers = map(int, result.counterexample.input.split())
    assert all(each.passed for each in result.observations)
    assert (result.verdict, count) == ("wrong", len(numbers))
    assert sum(numbers) - min(numbers) < 2**31 <= sum(numbers)
    assert max(numbers) <= 10**9
    assert harness.replay("record.json").passed
    assert contest.check(C, "fix.c", **how).search["inputs"] > 50


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"gen.py": "1 / 0"}, "ZeroDivisionError"),
        ({"right.py": "print(3)"}, "fails its own fixtures"),
    ],
)
def test_a_broken_tool_is_not_the_candidates_fault(contest, files, cause):
    contest.write({"gen.py": GENERATOR, "right.py": SUM} | files)
    result = contest.check(SUM, options={"quick": False}, reference="right.py", generator="gen.py")
    assert (result.verdict, cause in result.cause) == ("harness-error", True)
