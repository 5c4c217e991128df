"""The tests' own programs, edited, find what the tests and their plain calls miss."""

import ast
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

import harness
from harness.jobs.compare import seeds
from harness.jobs.compare.varying import editing, edits, programs
from harness.jobs.compare.varying.seeds import Seeds
from harness.jobs.compare.varying.simplifying import combined, simpler
from harness.jobs.compare.varying.stock import Stock
from harness.jobs.compare.varying.variation import Variation
from harness.repos.edits import ChangedCode

CART = """
class Cart:
    def __init__(self, store):
        self.store = store

    def total(self, prices, rounded=False):
        amount = sum(prices) * self.store.rate()
        return round(amount) if rounded else amount
"""
FLOORED = "round(amount)", "int(amount)"
# No call can be written down, since only the test knows how to make a store.
STORE = """
import pytest
from shop import Cart

class Store:
    def rate(self):
        return 1.25
"""
WITH_FIXTURE = f"""{STORE}
@pytest.fixture
def cart(request):
    made = Cart(Store())
    made.name = request.node.name
    yield made
    del made.store

def test_total(cart):
    assert cart.total([1, 2]) == 3.75
"""
MANY_CASES = "@pytest.mark.parametrize('case', range(101))"


def varied(project, test, source=CART, edit=FLOORED, **how):
    return project.change(source, *edit, test=test, examples=40, **how)


@pytest.mark.slow
def test_a_round_that_runs_out_of_time_says_so(project, monkeypatch):
    monkeypatch.setattr("harness.jobs.compare.varying.variation._SECONDS", 0)
    assert any("out of time" in note for note in varied(project, WITH_FIXTURE).notes)


def test_an_option_that_the_test_leaves_alone(project, measured_children):
    [change] = varied(project, WITH_FIXTURE).changes
    assert "rounded=True" in change.code
    assert (change.test, int(change.before) - int(change.after)) == ("test_shop.py::test_total", 1)


def test_an_example_runs_alone_where_it_needs_no_fixture(project):
    test = f"{STORE}\n@pytest.mark.parametrize('prices', [[1, 2]])\ndef test_total(prices):\n"
    test += "    cart = Cart(Store())\n    unused = 5\n    assert cart.total(prices) == 3.75\n"
    [change] = varied(project, test).changes
    assert (change.test, plainly(change), "unused" in change.code) == (None, change.after, False)


def plainly(change):
    *steps, last = ast.parse(change.code).body
    script = "\n".join([*map(ast.unparse, steps), f"print(repr({ast.unparse(last)}))"])
    return subprocess.check_output([sys.executable, "-c", script], text=True).strip()


def test_an_example_spells_out_plain_fixtures(project):
    shared = f"{STORE}\n@pytest.fixture\ndef store():\n    yield Store()\n    print('ended')\n"
    project.commit({"conftest.py": shared})
    test = "import pytest, shop\n@pytest.fixture\ndef cart(store):\n    return shop.Cart(store)\n"
    test += "def test_total(cart):\n    assert cart.total([1, 2]) == 3.75\n"
    [change] = varied(project, test).changes
    assert (change.test, plainly(change)) == (None, change.after)


def test_under_unittest_with_a_helper_that_alone_sees_the_result(project, measured_children):
    test = f"""{STORE.replace("import pytest", "import unittest")}
class Base(unittest.TestCase):
    def assertTotal(self, prices, wanted, rounded=False):
        self.assertEqual(self.cart.total(prices, rounded), wanted)

class Totals(Base):
    def setUp(self):
        self.cart = Cart(Store())

    def test_total(self):
        self.assertTotal([1, 2], 3.75)
"""
    [change] = varied(project, test, test_command="python -m unittest test_shop").changes
    assert (change.test, plainly(change), "test_total" in change.code) == (
        None,
        change.after,
        False,
    )
    assert "4 != " in change.before


@pytest.mark.parametrize(
    "broken",
    [{"conftest.py": "import absent_plugin"}, {"pytest.ini": "[pytest]\naddopts = --absent"}],
)
def test_tests_still_give_examples_where_pytest_does_not_start(project, broken):
    test = f"{STORE}\ndef test_total():\n    assert Cart(Store()).total([1, 2]) == 3.75\n"
    project.commit(broken)
    found = varied(project, test)
    assert "rounded=True" in found.changes[0].code
    assert "the tests did not run" in found.unchecked[0].why


def test_settings_beside_the_tests_do_not_keep_them_from_being_varied(project):
    project.commit({"tests/pytest.ini": "[pytest]", "tests/test_shop.py": WITH_FIXTURE})
    [change] = project.change(CART, *FLOORED, examples=40).changes
    assert change.test == "tests/test_shop.py::test_total"


def test_tests_are_varied_where_many_of_them_run_on_workers(project):
    pytest.importorskip("xdist")
    test = WITH_FIXTURE.replace("def test_total(cart", f"{MANY_CASES}\ndef test_total(cart, case")
    project.commit({"pytest.ini": "[pytest]\naddopts = -p xdist.plugin -n 1"})
    assert "rounded=True" in varied(project, test).changes[0].code


def test_a_test_that_draws_its_inputs_lends_no_programs(project, monkeypatch):
    lenders, usual = [], Seeds.programs
    monkeypatch.setattr(Seeds, "programs", lambda s, *a: lenders.extend(s.usages) or usual(s, *a))
    drawing = """
from hypothesis import given, settings, strategies

@settings(max_examples=1)
@given(strategies.just(1))
def test_any(price):
    assert Cart(Store()).total([price]) == 1.25
"""
    project.commit({"shop.py": CART, "test_shop.py": WITH_FIXTURE})
    project.write({"shop.py": CART.replace(*FLOORED), "test_shop.py": WITH_FIXTURE + drawing})
    project.compare(examples=2)
    assert lenders == ["test_shop.py::test_total"]


def test_a_projects_coverage_and_timings_are_not_measured(project):
    pytest.importorskip("pytest_cov")
    shared = "def pytest_addoption(parser): parser.addoption('--benchmark-disable', default=False)"
    project.commit({"pytest.ini": "[pytest]\naddopts = -p pytest_cov --cov", "conftest.py": shared})
    test = """
import coverage, shop

def test_rate(pytestconfig):
    if pytestconfig.option.benchmark_disable and not coverage.Coverage.current():
        shop._Rate().rate()
"""
    source = "class _Rate:\n    def rate(self):\n        return 1"
    assert project.change(source, "1", "2", test=test).verdict == "changed"


def test_a_program_finds_no_file_of_an_earlier_one(project, monkeypatch):
    source = """
        import os

        def note(store, text):
            os.makedirs("notes", exist_ok=True)
            with open("notes/all", "a") as file:
                file.write(text + "")
            return open("notes/all").read() == text
    """
    test = """
        import shutil, shop

        def test_note(tmp_path):
            assert shop.note(object(), "a") and not list(tmp_path.iterdir())
            shutil.rmtree("notes")
    """
    results, usual = [], Variation._learn
    monkeypatch.setattr(Variation, "_learn", lambda s, run: results.append(run) or usual(s, run))
    project.change(source, 'text + ""', '"" + text', test=test, examples=10)
    once = [run for run in results if run.value.code.count("shop.note(") == 1]
    answers = Counter(str(run.sides[0].parts["result"]) for run in once)
    assert (answers["True"] > 3, answers["False"]) == (True, 0)


def test_one_runner_serves_all_rounds_and_ends_its_fixtures(project, tmp_path):
    log = tmp_path / "log"
    shared = f"""
        import pytest

        @pytest.fixture(scope="session", autouse=True)
        def database():
            print("begun", file=open({str(log)!r}, "a"))
            yield
            print("ended", file=open({str(log)!r}, "a"))
    """
    log.touch()
    project.commit({"conftest.py": shared, "shop.py": CART, "test_shop.py": WITH_FIXTURE})
    project.edit("sum(prices) *", "(0 + sum(prices)) *")
    counts = []
    for examples in (0, 20):
        log.write_text("")
        found = project.compare(examples=examples, allow_write=[log], cache=False)
        counts.append(Counter(log.read_text().split()))
    assert (found.verdict, found.inputs > 50) == ("same", True)
    assert counts[1] - counts[0] == {"begun": 2, "ended": 2}


def test_no_test_runs_without_its_conftest_where_a_guard_is_off(project):
    project.commit(
        {"conftest.py": "import absent_plugin", "shop.py": CART, "test_a.py": WITH_FIXTURE}
    )
    project.edit(*FLOORED)
    found = harness.compare("HEAD", options=harness.Options(examples=0, allow_network=True))
    assert (found.verdict, found.tests.passed) == ("inconclusive", 0)


FIELDS = """
import typing

def width(kind):
    inner = typing.get_args(kind)
    return 1 + max(map(width, inner), default=0) if inner else int(isinstance(kind, type))

def widths(model):
    return [width(kind) for kind in model.__annotations__.values()]
"""
MODELS = """
import shop

class Order:
    items: list[int]

def test_order():
    assert shop.widths(Order) == {}
"""


def test_an_annotation_is_edited_and_stays_a_type(project, measured_children):
    shallow = "max(map(width, inner), default=0)", "1"
    [change] = varied(project, MODELS.format([2]), FIELDS, shallow).changes
    assert {"[3]": "list[list[int]]", "[1]": "list['int']"}[change.before] in change.code
    assert (change.test, change.after, plainly(change)) == (None, "[2]", "[2]")


def test_an_annotation_in_its_newer_spelling(project):
    test = (
        MODELS.format([2])
        .replace("list[", "List[")
        .replace("shop\n", "shop\nfrom typing import List\n")
    )
    only_typing = "typing.get_args(kind)", "typing.get_args(kind) * ('typing' in repr(kind))"
    [change] = varied(project, test, FIELDS, only_typing).changes
    assert any(newer in change.code for newer in ("list[", "tuple[", " | None"))


def test_annotations_stay_text_where_the_test_postpones_them(project):
    test = "from __future__ import annotations" + MODELS.format([0])
    found = varied(project, test, FIELDS, ("max(map(width, inner), default=0)", "1"))
    assert not any("class Order" in change.code for change in found.changes)


def test_what_only_the_old_pattern_matches(project):
    source = """
        import re

        class Cart:
            def __init__(self, store):
                self.store = store

            def total(self, note):
                return self.store.rate() * len(re.findall(r"<(?:kg|lb)=\\d+>", note))
    """
    test = WITH_FIXTURE.replace("[1, 2]) == 3.75", "'no weight') == 0")
    [change] = varied(project, test, source, ("kg|lb", "kg")).changes
    assert "<lb=" in change.code


@pytest.mark.parametrize(
    ("old", "new", "flags", "shown"),
    [
        (r"<<k=[^>]>>", r"<<k=[^>\n]>>", "0", r"<<k=\n>>"),
        (r"<<k=\d>>", r"<<k=[0-9]>>", "0", "<<k=\u0663>>"),
        (r"<< k= \s >>", r"<< k= [\t-\r\x1c-\x20] >>", "re.VERBOSE", r"<<k=\xa0>>"),
    ],
)
def test_one_character_on_which_two_patterns_part(project, old, new, flags, shown):
    source = f"import re\ndef count(text):\n    return len(re.findall(r'{old}', text, {flags}))"
    test = "import shop\ndef test(): assert shop.count('nothing') == 0"
    [change] = project.change(source, old, new, test=test, examples=30).changes
    assert shown in change.code


def test_a_pattern_too_costly_to_draw_from_ends_nothing(project, monkeypatch):
    monkeypatch.setattr(seeds, "_DRAWING", replace(seeds._DRAWING, cpu_seconds=0.01))
    source = "import re\ndef count(text):\n    return len(re.findall(r'\\d+', text))"
    test = "import shop\ndef test(): shop.count('a')"
    found = project.change(source, "d+", "w+", test=test, examples=1)
    assert found.verdict == "changed"
    assert "no inputs could be drawn for the code's patterns" in found.notes


def test_a_new_loose_script_is_not_run_in_one_version_alone(project):
    project.commit({"shop.py": "RATE = 2\ndef total(n):\n    return n * RATE\n"})
    project.write({"shop.py": "RATE = 2\ndef total(n):\n    return RATE * n\n"})
    project.write({"tools/timing.py": "import shop\nshop.RATE = 5\n"})
    project.git("add", ".")
    found = project.compare(calls=["total(3)"], examples=5)
    assert not found.changes
    assert {each.place.partition(":")[0] for each in found.unchecked} == {"tools/timing.py"}


@pytest.mark.parametrize("is_new", [True, False])
def test_a_module_of_one_version_alone_does_not_alter_what_is_compared(project, is_new):
    script = {"timing.py": "import shop\nshop.RATE = 5\n"}
    project.commit(
        {"shop.py": "RATE = 2\ndef total(n):\n    return n * RATE\n"} | ({} if is_new else script)
    )
    project.write(script) if is_new else project.git("rm", "-q", "timing.py")
    project.edit("n * RATE", "RATE * n")
    assert not project.compare(calls=["shop.total(3)"], examples=5).changes


def test_a_refactor_stays_the_same_though_some_programs_hang(project):
    source = CART.replace("rounded=False", "rounded=False, waiting=False, counting=False")
    source = source.replace(
        "        amount =",
        "        while waiting and prices == [1, 2]: pass\n"
        "        if counting and prices == [1, 2]: all("
        "__import__('itertools').count(1))\n        amount =",
    )
    edit = "sum(prices) *", "(0 + sum(prices)) *"
    found = project.change(source, *edit, test=WITH_FIXTURE, examples=8)
    assert (found.verdict, found.inputs > 10) == ("same", True)


def test_blame_and_written_tests_replay_the_program_in_its_test(project):
    project.commit({"shop.py": CART, "test_shop.py": WITH_FIXTURE})
    project.git("checkout", "-qb", "work")
    project.commit(CART.replace(*FLOORED))
    culprit = project.git("rev-parse", "HEAD").strip()
    project.commit({"notes.md": "Later."})
    [change] = project.compare(examples=40, blame=True, write_tests="test_kept.py").changes
    assert change.commit == culprit
    assert "def test_change_1(cart):" in Path("test_kept.py").read_text()


def test_a_patch_that_mends_only_the_tests_own_value_is_suspect(project):
    source = """
        def spelt(value):
            if isinstance(value, tuple):
                return "(" + ", ".join(map(spelt, value)) + ")"
            return repr(value)

        class Writer:
            def __init__(self, out):
                self.out = out

            def write(self, value):
                return self.out(spelt(value))
    """
    test = """
        import pytest
        from shop import Writer

        @pytest.fixture
        def writer(request):
            return request.node and Writer(str.strip)

        def test_one(writer):
            assert writer.write((1,)) == "(1,)"
    """
    project.commit({"shop.py": source, "test_shop.py": test})
    right = source.replace('+ ")"', '+ "," * (len(value) == 1) + ")"')
    other = source.replace('+ ")"', '+ (",)" if len(value) == 1 else ")")')
    outer = source.replace("out(spelt(value))", 'out(spelt(value).replace("1)", "1,)"))')
    reference = project.patch("reference", right)
    patches = [project.patch("other", other), project.patch("outer", outer)]
    best, worst = project.review(patches, reference=reference).results
    assert (Path(best.candidate).stem, best.verdict, worst.verdict) == ("other", "pass", "suspect")
    assert worst.changes[0].test == "test_shop.py::test_one"


@pytest.mark.parametrize(
    ("body", "raising", "wanted"),
    [
        ("a = f(1)\nb = g(2)\nassert a.x == 3", (), "a = f(1)\na.x"),
        ("a = 1\na = f(2)\na.add(3)\nself.assertTrue(a)", (), "a = f(2)\na.add(3)\na"),
        ("raises(KeyError, lambda: f(1))", (), "f(1)"),
        ("self.assertRaisesRegex(KeyError, 'k', f, 1, n=2)", (), "f(1, n=2)"),
        ("with expected(KeyError):\n    f(1)", (2,), "f(1)"),
        ("with g() as a:\n    assert f(a)", (), "with g() as a:\n    result = f(a)\nresult"),
        ("for n in ns:\n    assert f(n)", (), "*_, n = ns\nf(n)"),
        ("prepare()\nassert f(1) and not _private(2)", (), "prepare()\nf(1)"),
    ],
)
def test_a_test_is_cut_into_programs_without_its_assertions(body, raising, wanted):
    codes = [look.code for look in programs.looks(ast.parse(body).body, raising)]
    assert wanted in map(editing.tidied, codes)
    assert not any("_private" in code for code in codes)


FACTS = {
    "f": {"type": "builtins.function", "options": {"size": "3", "key": "None"}, "open": True},
    "table": {"type": "pandas.DataFrame", "columns": ["x"]},
    "point": {"type": "shop.Point", "members": ["moved", "length"]},
}
OTHER_TEST = "far = Point(9)\nf(far, key=len)\ng([7], 8, font_size=70)\nfar.moved(2)\nfar * 0.5"


@pytest.mark.parametrize(
    ("edit", "code", "wanted"),
    [
        (edits.option, "f(1)", "f(1, key=len)"),
        (edits.option, "f(1)", "f(1, size=70)"),
        (edits.argument, "g([1])", "g([1], 8)"),
        (edits.sibling, "point * 2", "2 * point"),
        (edits.sibling, "point.length()", "point.moved(2)"),
        (edits.sibling, "f(1)", "g(1, 8, font_size=70)"),
        (edits.borrowed, "f(1)", "far = Point(9)\nf(far)"),
        (edits.borrowed, "g(1)", "g('recorded')"),
        (edits.neighbour, "g(a, b)", "g(a, a)"),
        (edits.nested, "f((1,))", "f(((1,),))"),
        (edits.nested, "f({'a': 1})", "f({**{'a': 1}, 'a': {'a': 1}})"),
        (edits.resized, "g([1])", "g([1, 7])"),
        (edits.resized, "f({'a': 1, 'b': 2})", "f({'b': 2})"),
        (edits.missing, "g([1], 2)", "g([None], 2)"),
        (edits.option, "class A:\n    x = f(1)\nA()", "class A:\n    x = f(1, key=len)\nA()"),
        (edits.value, "f(5)", "f(4)"),
        (edits.affixed, "f('word')", "f('word a')"),
        (edits.retyped, "f(2)", "from fractions import Fraction\nf(Fraction(2))"),
        (edits.retyped, "f(2, 'a', 3)", "f(float(2), 'a', float(3))"),
        (edits.value, "f({5: 'a'}, 5)", "f({4: 'a'}, 4)"),
        (edits.value, "def h():\n    return 5\nf(h)", "def h():\n    return 4\nf(h)"),
        (edits.column, "f(table)", "f(table.drop(columns='x'))"),
        (edits.used_again, "point", "point.moved(2)"),
        (edits.preceded, "a = f(1)\na.add(2)\na", "a = f(1)\na.add(2)\na.add(2)\na"),
        (edits.preceded, "a = f(1)\ng(a)\na", "a = f(1)\ng(a)\na = f(1)\ng(a)\na"),
        (edits.preceded, "point.length()", "point.moved(2)\npoint.length()"),
        (edits.omitted, "a = f(1)\nb = 2\na.add(b)\na", "a = f(1)\na"),
        (edits.other_lines, "f('a\\n b\\nc')", "f('c\\na\\n b\\nc')"),
        (edits.unwrapped, "f(table['x'])", "f(table)"),
    ],
)
def test_each_kind_of_edit(tmp_path, monkeypatch, edit, code, wanted):
    monkeypatch.setattr(editing, "EDITS", [edit])
    stock = Stock(ChangedCode((tmp_path, tmp_path), (), {}), {}, 0)
    stock.see(programs.looks(ast.parse(OTHER_TEST).body), ())
    stock.see_recorded([{"of": "shop:g", "args": ["recorded"], "kwargs": {}}])
    stock.learn("t", FACTS)
    made = (editing.edited(programs.Program("t", code), stock, {"g", "Point"}) for _ in range(600))
    assert wanted in (each.code for each in made if each)


def test_a_test_too_deep_to_edit_stops_nothing(project):
    deep = f"{WITH_FIXTURE}\ndef test_deep(cart):\n    assert cart.total([{'1 + ' * 400}1])\n"
    found = project.change(CART, "sum(prices) *", "(0 + sum(prices)) *", test=deep, examples=2)
    assert found.verdict == "same"


@pytest.mark.parametrize(("module", "wanted"), [("shop", ["kept"]), ("shop._inner", [])])
def test_an_edit_names_only_what_both_versions_offer(tmp_path, module, wanted):
    for side, own in (("old", "gone"), ("new", "fresh")):
        (tmp_path / side).mkdir()
        source = f"def kept(): pass\ndef {own}(): pass\ndef f(): return kept, {own}"
        (tmp_path / side / "m.py").write_text(source)
    code = ChangedCode((tmp_path / "old", tmp_path / "new"), ["m.py"], {"m.py": ""})
    assert sorted({piece.text for piece in Stock(code, {"m.py": module}, 0).changed}) == wanted


def test_a_call_inside_collections_is_tried_alone():
    assert "f(2)" in (each.code for each in simpler(programs.Program("t", "([f(1), f(2)],)")))


@pytest.mark.parametrize(
    ("code", "wanted"),
    [
        ("ok = g(f(1)) is None\nh(ok)", "f(1)"),
        ("text = 'a'\nf(text, 2)", "f('a', 2)"),
    ],
)
def test_a_program_ends_earlier_or_loses_a_variable(code, wanted):
    assert wanted in (each.code for each in simpler(programs.Program("t", code)))


@pytest.mark.parametrize("shorter", [["f(1)", "g(2)"], ["x = h()\nf(1)", "x = h()\ng(2)"]])
def test_what_two_shorter_programs_share_may_be_no_program(shorter):
    whole, *some = (programs.Program("t", code) for code in ["x = h()\nf(1)\ng(2)", *shorter])
    assert list(combined(whole, some)) == []


def test_a_variable_that_is_read_twice_stays():
    lesser = simpler(programs.Program("t", "items = []\nf(items, items)"))
    assert not any("[], items" in each.code or "items, []" in each.code for each in lesser)


def test_no_edit_gives_away_what_an_assertion_returns(tmp_path):
    stock = Stock(ChangedCode((tmp_path, tmp_path), (), {}), {}, 0)
    program = programs.Program("t", "self.assert_total(f(1), 2)")
    made = [editing.edited(program, stock, set(), edits.nested) for _ in range(200)]
    assert {each.code.count("assert") for each in made if each} == {1}


LABEL = """
def label(store, name, upper=False, *, a=0, b=0, c=0, d=0, e=0, f=0, g=0, h=0, i=0, j=0, k=0):
    if store.rate() > 5:
        return name.upper() if upper else name
    return name.strip()
"""
LABELS = f"""{STORE.replace("Cart", "label")}
@pytest.fixture
def dear(monkeypatch):
    monkeypatch.setattr(Store, "rate", lambda self: 9)
def test_the_one_that_is_dear(dear):
    assert label(Store(), "y") == "y"
"""
CHEAP = "def test_cheap_{0}():\n    assert label(Store(), 'x{0}') == 'x{0}'{1}\n"


def test_many_new_tests_leave_room_for_one_that_takes_another_branch(project):
    cheap = ["".join(CHEAP.format(n, more) for n in range(30)) for more in ("", ", 'why'")]
    project.commit({"shop.py": LABEL, "test_shop.py": LABELS + cheap[0]})
    project.write({"test_shop.py": LABELS + cheap[1]})
    project.edit("name.upper() if", "name if")
    project.edit("name.strip()", "name.lstrip().rstrip()")
    [change] = project.compare(examples=20).changes
    assert "upper=True" in change.code
    assert (change.before, change.after) == ("'Y'", "'y'")


def test_the_new_test_is_varied_though_its_file_has_many_others(project):
    idle = "".join(f"def test_idle_{n}(): pass\n" for n in range(30))
    project.commit({"shop.py": CART, "test_shop.py": STORE + idle})
    project.write({"test_shop.py": WITH_FIXTURE + idle})
    project.edit(*FLOORED)
    chosen = []
    real = Seeds.programs
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Seeds, "programs", lambda own, *a: chosen.extend(own.usages) or real(own, *a))
        project.compare(examples=1)
    assert chosen == ["test_shop.py::test_total"]


def test_a_constant_that_differs_on_import_is_one_change(project):
    source = "LIMIT = 100\n" + CART.replace("sum(prices)", "sum(prices[:LIMIT])")
    source = source.replace("* self", "* 1 * self")
    project.commit({"shop.py": source, "test_shop.py": WITH_FIXTURE})
    project.edit("100", "1000")
    project.edit("* 1 *", "*")
    [change] = project.compare(examples=20).changes
    assert (change.code, change.further) == ("from shop import LIMIT\nLIMIT", ())
    assert change.count == 2  # Its own reading and the test's. No varied test adds to them.
