"""Where the search's inputs come from, and how far they go."""

import json
import sys
import tracemalloc
from pathlib import Path

import pytest

import harness
from harness.search.corpus import Corpus
from harness.search.edits.editor import Editor
from harness.search.shapes import Shapes

NESTED = """
def f(x):
    if x[0] - 3 == 4096:
        if x[1] + 9 == x[0]:
            return 1
    return 0
"""


@pytest.mark.parametrize("sides", [(NESTED, "f = lambda x: 0"), ("f = lambda x: 0", NESTED)])
@pytest.mark.slow
def test_the_comparisons_of_either_side_lead_into_nested_branches(bench, sides):
    bench.engine(sides[0], [1, 2], [5, 3], [7, 7], covers="len(x) == 2")
    assert bench.check(sides[1], examples=1500).counterexample.input == [4099, 4090]


@pytest.mark.slow
def test_candidates_share_the_references_work_and_do_not_steer_each_other(bench):
    bench.engine("f = lambda x: x + 1", 1, 2)
    fixes = [
        bench.write("fixes/a.py", "def f(x):\n    return 78 if x == 77 else x + 1"),
        bench.write("fixes/b.py", "def f(x):\n    return 1 + x"),
    ]
    options = harness.Options(examples=50, cache=False)
    first, second = harness.check("eng", fixes, options=options).results
    assert first.search["sources"]["varied"] == second.search["sources"]["varied"] > 0
    assert harness.check("eng", fixes[1], options=options).results[0].search == second.search


def proposed(*examples):
    corpus = Corpus(Editor(Shapes(examples, False), 0))
    corpus.starts = corpus.fresh(examples)
    return [each.value for each in corpus.propose(1500)]


def test_numbers_of_every_scale_are_proposed():
    numbers = proposed(3, 5)
    assert {0, -1, 99, 1000, 2**31} <= set(numbers)
    assert {1, 2, 3, 4, 5, 6, 10, 13, 17, 20} <= {len(str(abs(n))) for n in numbers}


def test_collections_of_every_form_are_proposed():
    lists = [x for x in proposed([3, 1, 2], [9, 4]) if type(x) is list]
    assert {0, 1, 101} <= set(map(len, lists))
    assert any(len(x) > 3 and len(set(x)) == 1 for x in lists)
    assert any(len(x) > 4 and x == sorted(set(x)) for x in lists)
    assert any({int, float} <= set(map(type, x)) for x in lists)
    assert any("[[[" in json.dumps(x) for x in proposed([1, [2]], [3]))


def test_texts_leave_the_examples_alphabet():
    assert set("\t\n!A7éж中") <= set("".join(proposed("ab cd", "e")))


def test_a_word_in_the_code_is_tried(bench):
    bench.engine("f = lambda s: s.removeprefix('mailto:')", "abc", "de")
    assert bench.check("f = lambda s: s").counterexample.input == "mailto:"


def test_a_pattern_in_the_code_is_matched(bench):
    source = "import re\ndef f(s):\n    return bool(re.fullmatch(r'[a-z]+|#[A-F]{3}-\\d\\d', s))"
    bench.engine(source, "abc", "a b", input_schema={"type": "string"})
    candidate = "import re\nf = lambda s: bool(re.fullmatch('[a-z]+', s))"
    assert bench.check(candidate).counterexample.input.startswith("#")


HINTED = """
import dataclasses, datetime, enum
from typing import Optional

class Tier(enum.Enum):
    BASIC = 1
    GOLD = 2

@dataclasses.dataclass
class Order:
    cents: int
    tier: Tier
    day: datetime.date

def f(order: Order, *, coupon: Optional[int] = None) -> int:
    off = 5 if order.tier is Tier.GOLD and order.day.weekday() >= 5 else 0
    return order.cents - off - (1 if coupon is None else coupon)
"""


@pytest.mark.parametrize(
    "slip",
    [(">= 5", "> 5"), pytest.param(("coupon is None", "not coupon"), marks=pytest.mark.slow)],
)
@pytest.mark.slow
def test_a_hinted_function_needs_no_example(bench, slip):
    assert bench.init(HINTED).fixtures
    assert bench.check(HINTED.replace(*slip)).verdict == "wrong"


@pytest.mark.slow
@pytest.mark.interpreter
def test_a_hinted_engine_needs_no_fixture(bench):
    bench.engine("def f(x: list[int]):\n    return sorted(x)")
    assert bench.check("f = lambda x: sorted(set(x))").verdict == "wrong"


def test_without_hints_init_asks_for_inputs(bench):
    with pytest.raises(harness.InputError, match="lacks type hints"):
        bench.init("def f(x):\n    return x")


@pytest.mark.slow
def test_calls_in_scripts_are_seeds(bench):
    script = {"id": "s", "script": "for n in range(3):\n    assert candidate([9] * n) == n * 9"}
    bench.engine("f = sum", fixtures=[script])
    assert bench.check("f = lambda x: sum(x[:2])").verdict == "wrong"


@pytest.mark.slow
def test_a_guessed_schema_guides_and_an_edited_one_bounds(bench):
    bench.init("def f(x):\n    return x + 1", "3", "8")
    capped = "f = lambda x: x + 1 if 0 <= x < 5000 else 0"
    assert not 0 <= bench.check(capped).counterexample.input < 5000
    schema = json.loads(Path("eng/input.schema.json").read_text())
    bench.write("eng/input.schema.json", schema | {"maximum": 4999})
    result = bench.check(capped)
    assert (result.verdict, result.counterexample) == ("pass", None)


@pytest.mark.slow
def test_the_search_stays_inside_a_narrow_contract(bench):
    covers = "len(x) > 1 and x == sorted(set(x)) and x[0] > 0"
    bench.engine("f = lambda x: x[-1] - x[0]", [1, 4, 6], [2, 3], covers=covers)
    result = bench.check("f = lambda x: max(x) - min(x)", examples=300)
    assert (result.verdict, result.weak) == ("pass", [])
    assert result.search["inputs"] > max(900, result.search["outside_contract"])


@pytest.mark.slow
def test_a_command_is_searched_without_a_trace(bench):
    bench.engine("f = lambda x: x + 1", 1, 2)
    source = """
        import json, sys
        input(), print('{"protocol": 1}', flush=True)
        for line in map(json.loads, sys.stdin):
            print(json.dumps({"seq": line["seq"], "answer": min(line["input"] + 1, 500)}), flush=True)
    """
    command = f"{sys.executable} {bench.write('fixes/command.py', source)}"
    report = harness.check("eng", commands=command, options=harness.Options(examples=50))
    assert report.results[0].counterexample.input == 500


@pytest.mark.slow
def test_a_large_fixture_costs_the_search_no_memory(bench):
    bench.engine("f = sum", [3], list(range(100_000)))
    peaks = []
    for quick in (False, True, False):  # The first only fills the import caches.
        tracemalloc.start()
        assert bench.check("f = lambda x: sum(x)", quick=quick, examples=10).passed
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 2 * peaks[1]


def test_a_compared_number_too_large_for_a_float_steers_nothing():
    editor = Editor(Shapes([[3]], False), 0)
    made = [editor.edit([3], [(1, 10**400)])[0] for _ in range(50)]
    assert all(len(str(each)) < 400 for each in made)
