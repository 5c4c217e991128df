"""EvalPlus's layouts and MBPP's, with tasks made up for these tests."""

import gzip
import json
import math

import pytest
from click.testing import CliRunner

import harness
from harness.cli import cli
from harness.loading.schemas import own_schema

QUICK = harness.Options(quick=True, cache=False)
RIGHT, PLUS_WRONG, WRONG = "    return abs(n)\n", "    return n\n", "    return 0\n"
SIZE = {
    "task_id": "Demo/0",
    "prompt": 'def size(n: int):\n    """How far from zero."""\n',
    "entry_point": "size",
    "canonical_solution": RIGHT,
    "contract": "",
    "atol": 0,
    "base_input": [[3]],
    "plus_input": [[-40404], [0]],
}
TWICE = {"task_id": 7, "code": "def twice(n): return 2 * n", "test_list": ["assert twice(2)==4"]}


def lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


def task(name, function, parameters, body, base, plus=(), **more):
    program = {"prompt": "", "canonical_solution": f"def {function}({parameters}):\n    {body}\n"}
    inputs = {"base_input": base, "plus_input": plus}
    return SIZE | {"task_id": name, "entry_point": function} | program | inputs | more


def sampled(desk, *samples, **how):
    file = desk.save("s.jsonl", lines(*({"task_id": t, "completion": c} for t, c in samples)))
    return harness.check(desk.into, samples=file, **{"options": QUICK} | how)


def test_base_and_plus_inputs_become_fixtures(desk):
    report = desk.imports("plus.jsonl.gz", gzip.compress(lines(SIZE).encode()))
    target = desk.load("Demo/0")
    assert (report.kind, report.omitted, report.notes) == ("evalplus", (), ())
    assert [(f.check, f.input, f.expected) for f in target.fixtures] == [
        ("base/0", [3], 3),
        ("plus/0", [-40404], 40404),
        ("plus/1", [0], 0),
    ]
    assert target.engine.manifest["contract"] == "How far from zero."
    assert desk.check("Demo/0", "def size(n): return n").cause.startswith("plus/0: ")
    assert desk.imports("plus.jsonl.gz").engines[0].state == "unchanged"


def test_base_only_stores_no_plus_input(desk):
    file = desk.save("plus.jsonl", lines(SIZE))
    done = CliRunner().invoke(cli, ["import", str(file), "--into", str(desk.into), "--base-only"])
    assert done.exit_code == 0
    assert [fixture.check for fixture in desk.load("Demo/0").fixtures] == ["base/0"]
    assert not [f for f in desk.into.rglob("*") if f.is_file() and b"-40404" in f.read_bytes()]


def test_base_only_is_refused_for_other_formats(desk):
    with pytest.raises(harness.InputError, match="--base-only is for EvalPlus's data"):
        desk.imports("mbpp.jsonl", lines(TWICE | {"text": "Double."}), base_only=True)


@pytest.mark.parametrize(
    ("name", "source", "licence"),
    [
        ("HumanEval/900", "humanevalplus_release", "Apache-2.0, and MIT"),
        ("Mbpp/9000", "mbppplus_release", "Apache-2.0, and CC-BY-4.0"),
        ("Demo/0", "plus.jsonl", "not stated"),
    ],
)
def test_the_source_is_credited(desk, name, source, licence):
    desk.imports("plus.jsonl", lines(SIZE | {"task_id": name}))
    provenance = desk.load(name).case.about["provenance"]
    assert source in provenance["source"]
    assert provenance["licence"].startswith(licence)


def test_inputs_without_an_answer_are_listed_and_skipped(desk):
    body = "while n == 2: pass\n    return 6 // n"
    data = lines(task("Demo/1", "f", "n", body, [[1]], [[0], [2], [3]]))
    report = desk.imports("plus.jsonl", data, options=harness.Options(time_limit=0.4))
    assert [each.what for each in report.omitted] == [f"Demo/1, check plus/{i}" for i in (0, 1)]
    assert "ZeroDivisionError" in report.omitted[0].reason
    assert "CPU time" in report.omitted[1].reason
    seen = desk.check("Demo/1", "def f(n): return 6 // n").observations
    assert [each.verdict for each in seen] == ["pass", "skipped", "skipped", "pass"]


@pytest.mark.parametrize(("seconds", "limit"), [(0, 1), (0.3, 2), (0.6, 4)])
def test_a_call_gets_a_second_or_four_times_the_references_time(desk, seconds, limit):
    body = "from time import process_time as now\n    end = now() + n\n    while now() < end: pass"
    desk.imports("plus.jsonl", lines(task("Demo/1", "f", "n", body, [[0]], [[seconds]])))
    assert desk.load("Demo/1").engine.limits.cpu_seconds == limit


@pytest.mark.parametrize("size", [300, 3000])
def test_answers_past_the_limit_are_listed(desk, monkeypatch, size):
    monkeypatch.setattr("harness.loading.importers.evalplus.MAX_ANSWER_BYTES", 500)
    data = lines(task("Demo/1", "f", "n", "return 'x' * n", [[300]], [[size], [2]]))
    assert [each.what for each in desk.imports("p.jsonl", data).omitted] == ["Demo/1, check plus/0"]


def test_large_answers_and_integers_are_kept(desk):
    body = "return 'x' * n if n > 10**6 else 10**n"
    report = desk.imports("p.jsonl", lines(task("Demo/1", "f", "n", body, [[5000]], [[2 << 20]])))
    assert report.omitted == ()
    assert desk.check("Demo/1", f"def f(n): {body}").verdict == "pass"
    assert desk.check("Demo/1", f"def f(n): {body} + 1").verdict == "wrong"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"atol": "small"}, '"atol" must be a number'),
        ({"base_input": [3]}, '"base_input" must be an array of arrays'),
        ({"plus_input": None}, '"plus_input" must be an array of arrays'),
        ({"contract": "assert ("}, "cannot be read as Python"),
        ({"canonical_solution": "    return 1\nimport nowhere"}, "does not load"),
        ({"canonical_solution": "    return 1 / 0"}, "answers none of its inputs"),
        ({"task_id": "Mbpp/252", "base_input": [["x"]]}, "base_input[0] does not fit"),
    ],
)
def test_a_bad_task_loses_no_other(desk, change, cause):
    report = desk.imports("plus.jsonl", lines(SIZE | {"task_id": "Demo/1"} | change, SIZE))
    assert [engine.name for engine in report.engines] == ["Demo/0"]
    assert cause in report.omitted[-1].reason


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.slow
def test_the_contract_is_the_domain(desk, optimize):
    contract = '\n\tassert type(n) is int and small(n), "invalid inputs" # $_CONTRACT_$\n'
    prompt = "def small(n):\n    return 0 <= n < 9\n" + SIZE["prompt"]
    desk.imports("p.jsonl", lines(SIZE | {"contract": contract, "prompt": prompt}), base_only=True)
    options = harness.Options(cache=False, search_samples=True, optimize=optimize, quick=True)
    inside = "    return n + (n != 3)\n"
    report = sampled(desk, ("Demo/0", PLUS_WRONG), ("Demo/0", inside), options=options)
    assert [result.verdict for result in report.results] == ["pass", "wrong"]
    assert (report.pass_at_k, report.base_pass_at_k) == ({"1": 0.5}, {"1": 1})
    assert report.plus_pass_at_k == {}


@pytest.mark.parametrize(
    ("answer", "atol", "near", "far"),
    [
        ("0.5", 0, "0.5000001", "0.50001"),
        ("(0.5, 1.5)", 0, "(0.5000001, 1.5)", "[0.5, 1.5]"),
        ("0.5", 0.01, "0.505", "0.52"),
        ("1e12", 0, "1e12 + 1", "1.001e12"),
        ("1", 0, "True", "1.0000001"),
    ],
)
def test_tolerances(desk, answer, atol, near, far):
    desk.imports("p.jsonl", lines(task("Demo/1", "f", "", f"return {answer}", [[]], atol=atol)))
    verdicts = [desk.check("Demo/1", f"def f(): return {each}").verdict for each in (near, far)]
    assert verdicts == ["pass", "wrong"]


@pytest.mark.parametrize(
    ("number", "stored", "meant"),
    [
        (2, [[1], [2, [3]]], "((1,), (2, [3]))"),
        (63, [[[1, 2]]], "([(1, 2)],)"),
        (75, [[[1]], [2]], "([(1,)], [2])"),
        (106, [[1], [2]], "([1], (2,))"),
        (115, [[[1], []]], "([{1}, {}],)"),
        (124, ["1.5", "2j"], "(1.5, 2j)"),
        (259, [[[1]]], "(((1,),),)"),
        (278, [[1, [2, [3]]]], "((1, (2, [3])),)"),
        (580, [[1, [2, [3]]]], "((1, (2, (3,))),)"),
        (722, [{"a": [1]}, 2], "({'a': (1,)}, 2)"),
        (9000, [[1], math.inf, {"$tuple": []}], "([1], inf, {'$tuple': []})"),
    ],
)
def test_the_types_of_arguments_are_restored(desk, number, stored, meant):
    name = f"Mbpp/{number}"
    desk.imports("p.jsonl", lines(task(name, "f", "*given", "return repr(given)", [stored], {})))
    assert [fixture.expected for fixture in desk.load(name).fixtures] == [meant]


@pytest.mark.parametrize(
    ("name", "function", "call", "answer", "other", "wrong"),
    [
        ("HumanEval/32", "find_zero", [[-4, 0, 1]], "2.0", "-2.00001", "1.0"),
        ("Mbpp/7", "find_char_long", ["a"], "['a', 'b']", "('b', 'a')", "['a']"),
        ("Mbpp/737", "check_str", ["a"], "__import__('re').match('a', 'a')", "True", "None"),
        ("Mbpp/737", "check_str", ["b"], "None", "False", "__import__('re').match('', '')"),
        ("Mbpp/295", "sum_div", [4], "3", "0", "4"),
        ("Mbpp/581", "surface_Area", [6, 4], "84", "96", "90"),
        ("Mbpp/558", "digit_distance_nums", [5, 15], "4", "1", "2"),
    ],
)
@pytest.mark.slow
def test_tasks_with_several_right_answers(desk, name, function, call, answer, other, wrong):
    desk.imports(
        "p.jsonl", lines(task(name, function, "*_", f"return {answer}", [call], atol=1e-4))
    )
    programs = (f"def {function}(*_): return {each}" for each in (answer, other, wrong))
    assert [desk.check(name, each).verdict for each in programs] == ["pass", "pass", "wrong"]


def test_a_checker_that_takes_anything_is_announced(desk):
    data = lines(task("Mbpp/164", "are_equivalent", "n", "return True", [[1]]))
    assert "any answer passes" in desk.imports("p.jsonl", data).notes[0]


HELPER = "from math import inf\ndef assertion(out, exp, atol):\n    assert out == exp\n"


def test_humaneval_in_the_original_format(desk):
    test = HELPER + (
        "def check(candidate):\n    inputs = [[3], [-4]]\n    results = [3, 4]\n"
        "    for inp, exp in zip(inputs, results):\n        assertion(candidate(*inp), exp, 0)\n"
    )
    kept = {key: SIZE[key] for key in ("task_id", "prompt", "entry_point", "canonical_solution")}
    desk.imports("origin.jsonl", lines(kept | {"test": test}))
    assert [f.check for f in desk.load("Demo/0").fixtures] == ["plus/0", "plus/1"]
    report = sampled(desk, ("Demo/0", PLUS_WRONG), ("Demo/0", RIGHT))
    assert (report.base_pass_at_k, report.plus_pass_at_k) == ({}, {"1": 0.5})
    with pytest.raises(harness.InputError, match="does not say which inputs are the base ones"):
        desk.imports("origin.jsonl", base_only=True)


def test_mbpp_in_the_original_format(desk):
    test = HELPER + (
        "inputs = [[2], [(1,)], [-inf]]\n"
        "for inp in inputs:\n    assertion(twice(*inp), ref_func(*inp), 0.5)\n"
    )
    desk.imports("origin.jsonl", lines(TWICE | {"prompt": "Double.", "test": test}))
    target = desk.load("Mbpp/7")
    assert [(f.check, f.expected) for f in target.fixtures] == [
        ("plus/0", 4),
        ("plus/1", {"$tuple": [1, 1]}),
        ("plus/2", {"$float": "-inf"}),
    ]
    assert target.engine.compare.absolute_tolerance == 0.5


def test_mbpp_lines(desk):
    boxed = {
        "task_id": 8,
        "text": "Open the box.",
        "code": "class Box:\r\n\tdef __init__(self, n): self.n = n\r\ndef opened(box): return box.n",
        "test_setup_code": "box = Box(3)\r\n",
        "test_list": ["assert opened(box) == 3"],
        "challenge_test_list": ["assert opened(Box(0)) == 0"],
    }
    report = desk.imports("mbpp.jsonl", lines(TWICE | {"text": "Double."}, boxed))
    assert (report.kind, report.omitted) == ("mbpp", ())
    assert len(report.notes) == 1
    assert '"challenge_test_list" (1 task)' in report.notes[0]
    assert desk.load("Mbpp/8").case.about["provenance"]["licence"] == "CC-BY-4.0"
    samples = (7, TWICE["code"]), ("Mbpp/8", boxed["code"]), (8, boxed["code"] + " + 1")
    assert [each.verdict for each in sampled(desk, *samples).results] == ["pass", "pass", "wrong"]


def test_sanitized_mbpp(desk):
    tests = {"test_imports": ["import math"], "test_list": ["assert math.isclose(twice(.1), .2)"]}
    desk.imports("sanitized-mbpp.json", json.dumps([TWICE | {"prompt": "Double."} | tests]))
    assert desk.check("Mbpp/7", "def twice(n): return n + n").verdict == "pass"
    assert desk.check("Mbpp/7", "def twice(n): return n").verdict == "wrong"


HUMANEVAL = {key: SIZE[key] for key in ("task_id", "prompt", "entry_point", "canonical_solution")}
CHECK = "def check(candidate):\n    assert candidate(3) == 3\n"
PAIRS = [{"input": 1, "expected": 2}]
EXERCISE = {"exercise": "e", "cases": [{"property": "f", **PAIRS[0]}]}


@pytest.mark.parametrize(
    ("data", "field"),
    [
        (SIZE | {"test": CHECK}, "test"),
        (HUMANEVAL | {"test": CHECK, "example_test": CHECK}, "example_test"),
        ({"tests": PAIRS, "hidden": "1 2; 3 4"}, "hidden"),
        (EXERCISE | {"extra_cases": PAIRS}, "extra_cases"),
        (EXERCISE | {"cases": [EXERCISE["cases"][0] | {"also": PAIRS}]}, "also"),
    ],
)
def test_unused_fields_are_reported(desk, data, field):
    notes = desk.imports("tasks.json", json.dumps(data)).notes
    assert [note for note in notes if f'are not used: "{field}" (1 ' in note]


def test_reports_give_base_and_plus_apart(desk):
    others = SIZE | {"task_id": "Demo/1", "plus_input": []}, SIZE | {"task_id": "Demo/2"}
    desk.imports("plus.jsonl", lines(SIZE, *others))
    first = [("Demo/0", body) for body in (RIGHT, PLUS_WRONG, PLUS_WRONG, WRONG)]
    report = sampled(desk, *first, ("Demo/1", PLUS_WRONG))
    document = json.loads(b"".join(report.json_chunks()))
    assert own_schema("report").problem(document) is None
    assert document["base_pass_at_k"] == {"1": 0.875}
    assert document["plus_pass_at_k"] == document["pass_at_k"] == {"1": 0.625}
    assert document["tasks"] == {"sampled": 2, "total": 3}
    page, samples = desk.folder / "report.html", desk.folder / "s.jsonl"
    words = "check", desk.into, "--samples", samples, "--quick", "--html", page
    printed = CliRunner().invoke(cli, list(map(str, words))).stdout
    for shown in (printed, page.read_text(encoding="utf-8").replace(" = ", ": ")):
        assert "the samples cover 2 of 3 tasks" in shown
        assert "base pass@1: 0.8750" in shown
        assert "plus pass@1: 0.6250" in shown


def test_a_markdown_fence_is_named(desk):
    desk.imports("plus.jsonl", lines(SIZE))
    code = "def size(n): return abs(n)"
    fenced = desk.check("Demo/0", f"Here's the code:\n```python\n{code}\n```\n")
    assert fenced.verdict == "load-error"
    assert "line 2 is a Markdown fence" in fenced.cause
    assert desk.check("Demo/0", f'"""\n```\n"""\n{code}').verdict == "pass"
    assert "fence" not in desk.check("Demo/0", "def size(").cause
