"""What counts as a change, and what does not."""

import ast
import subprocess
import sys

import pytest

from harness.jobs.compare.differences import Difference, difference
from harness.jobs.compare.exploring import OUT_OF_TIME, Exploration
from harness.jobs.compare.findings import Finding, grouped
from harness.jobs.compare.inputs import as_input
from harness.jobs.compare.scripting import script
from harness.values.call import OPERATORS

SPLIT = '''
def split(total, parts=2):
    """
    >>> split(9, parts=3)
    [3, 3, 3]
    """
    share, rest = divmod(total, parts)
    return [share + (i < rest) for i in range(parts)]
'''


def in_plain_python(code):
    *head, last = code.split("\n")
    program = "\n".join([*head, f"print(repr({last}))"])
    return subprocess.check_output([sys.executable, "-B", "-c", program], text=True).strip()


@pytest.mark.interpreter
def test_an_example_gives_in_plain_python_what_the_report_says(project):
    found = project.change(SPLIT, "share + (i < rest)", "share")
    change = found.changes[0]
    assert (found.verdict, found.passed) == ("changed", False)
    assert (change.target, change.kind, change.tested) == ("shop:split", "value", False)
    assert in_plain_python(change.code) == change.after
    project.git("checkout", "-q", ".")
    assert in_plain_python(change.code) == change.before != change.after


@pytest.mark.slow
def test_a_refactor_is_the_same_and_the_digest_repeats(project):
    found = project.change(SPLIT, "share + (i < rest)", "share + 1 if i < rest else share + 0")
    assert (found.verdict, found.passed, found.unreached) == ("same", True, ())
    project.edit("i < rest", "i <= rest")
    assert project.compare().digest == project.compare().digest != found.digest


@pytest.mark.parametrize(
    ("old", "new", "kind", "minor"),
    [
        ("return sorted(xs)", "return sorted(xs) if xs else xs[0]", "now-raises", False),
        ("raise ValueError('long')", "return []", "now-returns", False),
        ("ValueError('long')", "KeyError('long')", "exception", False),
        ("'long'", "'too long'", "exception", True),
        ("return sorted(xs)", "xs[:] = sorted(xs); return list(xs)", "side-effect", False),
        ("return sorted(xs)", "print('x'); return sorted(xs)", "side-effect", False),
        (
            "return sorted(xs)",
            "print('x', file=sys.stderr); return sorted(xs)",
            "side-effect",
            False,
        ),
        ("return sorted(xs)", "return sorted(xs) if xs else f(xs)", "now-raises", False),
    ],
)
@pytest.mark.slow
def test_each_kind_of_change(project, old, new, kind, minor):
    source = '''
    import sys
    def f(xs):
        """
        >>> f([2, 1]), f([])
        """
        if len(xs) > 3:
            raise ValueError('long')
        return sorted(xs)
    '''
    found = project.change(source, old, new)
    assert (kind, minor) in [(change.kind, change.minor) for change in found.changes]
    assert found.passed == minor


@pytest.mark.slow
def test_a_new_endless_loop_is_a_change(project):
    source = 'def f(n):\n    """>>> f(4)"""\n    while n > 0:\n        n -= 2\n    return 0'
    change = project.change(source, "n > 0", "n != 0").changes[0]
    assert (change.before, change.after, change.minor) == ("0", "gives no answer", False)


NOISY = '''
import os, random, time
class Ticket:
    """>>> Ticket(3)"""
    def __init__(self, n: int):
        self.at, self.key, self.luck, self.thing = time.time_ns(), os.urandom(8), random.random(), object()
        self.price = n * 2
'''


@pytest.mark.slow
def test_what_varies_within_a_version_is_no_change_and_hides_none(project):
    found = project.change(NOISY, "n * 2", "n * (1 + 1)")
    assert found.verdict == "same"
    assert any("varies" in note and "shop:Ticket" in note for note in found.notes)
    project.edit("1 + 1", "1 + 2")
    assert project.compare().changes[0].code.endswith(".price")


@pytest.mark.slow
def test_an_iterator_is_tried_where_a_list_was(project):
    source = (
        'def mean(xs):\n    """>>> mean([1, 2])"""\n    xs = list(xs)\n    return sum(xs) / len(xs)'
    )
    found = project.change(source, "xs = list(xs)", "xs = xs or []")
    assert any("iter(" in change.code for change in found.changes)


@pytest.mark.slow
def test_an_option_that_nothing_uses_is_tried(project):
    source = (
        'def f(text, fold=False):\n    """>>> f("Ab")"""\n    return text.lower() if fold else text'
    )
    assert "fold=" in project.change(source, "lower", "upper").changes[0].code


STACK = '''
class Stack:
    """
    >>> s = Stack(2); s.push(1); s.push(2); s.pop()
    """
    def __init__(self, room):
        self._items, self._room = [], room
    def push(self, item):
        self._items = [*self._items, item][-self._room:]
    def pop(self):
        return self._items.pop()
    def empty(self):
        return type(self)(self._room)
    def __repr__(self):
        return type(self).__name__
'''


@pytest.mark.slow
def test_a_class_gets_a_sequence_of_operations(project):
    found = project.change(STACK, "[-self._room:]", "[:self._room]", examples=60)
    assert any(c.code.count("push") > 1 and c.code.endswith("pop()") for c in found.changes)


@pytest.mark.slow
def test_a_subclass_is_tried(project):
    change = project.change(STACK, "type(self)(", "Stack(", examples=60).changes[0]
    assert (change.before, change.after) == ("'SubStack'", "'Stack'")


@pytest.mark.slow
def test_type_hints_are_inputs_and_coroutines_are_awaited(project):
    source = "import datetime\nasync def f(d: datetime.timedelta):\n    return d.total_seconds()"
    change = project.change(source, "d.total_seconds()", "float(d.seconds)").changes[0]
    assert "asyncio.run(f(datetime.timedelta(" in change.code


@pytest.mark.slow
def test_a_change_that_the_tests_show_comes_after_one_that_they_do_not(project):
    source = "def a(n: int):\n    return n + 1\ndef b(n: int):\n    return n + 1"
    project.commit(source)
    test = "import unittest, shop\nclass T(unittest.TestCase):\n    def test(self):\n        assert shop.a(1) == 3"
    project.write({"shop.py": source.replace("+ 1", "+ 2"), "tests/test_shop.py": test})
    changes = project.compare().changes
    assert [(c.target, c.tested) for c in changes] == [("shop:b", False), ("shop:a", True)]


@pytest.mark.slow
def test_a_tested_change_does_not_hide_one_on_a_path_that_its_test_never_takes(project):
    source = """
    def _size(n):
        if n < 0:
            return -n
        return n
    def big(n):
        return _size(n) > 10
    """
    project.commit(source)
    project.write({"test_shop.py": "import shop\ndef test_big():\n    assert shop.big(10)"})
    project.edit("> 10", ">= 10")
    changes = [(c.code.split("\n")[1], c.tested) for c in project.compare().changes]
    assert changes == [("big(-10)", False), ("big(10)", True)]


@pytest.mark.interpreter
def test_a_text_is_tried_that_the_input_was_compared_to(project):
    """No constant spells it, and many comparisons follow."""
    later = "".join(f"\n        text += 'x' * (len(text) == {n})" for n in range(100, 120))
    source = f"""
    def kind(text):
        '''>>> kind("plain")'''
        wanted = "laiceps"[::-1]
        rank = 2 * (text == wanted){later}
        return rank
    """
    [change] = project.change(source, "rank = 2", "rank = 3", examples=0).changes
    assert change.code.endswith("kind('special')")


def test_a_step_that_plays_no_part_does_not_make_a_tested_change_untested(project):
    source = """
    class Meter:
        def unit(self):
            return "m"
        def read(self):
            return 1
    """
    project.commit(source)
    project.write({"test_shop.py": "import shop\ndef test():\n    assert shop.Meter().read() == 2"})
    project.edit("return 1", "return 2")
    assert [change.tested for change in project.compare(examples=5).changes] == [True]


@pytest.mark.parametrize("count", range(4))
def test_an_operator_is_written_with_any_number_of_arguments(count):
    for method, _ in OPERATORS.values():
        step = {"of": method, "args": [0] * count, "kwargs": {}}
        call = {"of": "shop:Box", "args": [], "kwargs": {}, "then": [step]}
        written = script(as_input(call), watching=False)
        assert ast.parse("\n".join([*written.statements, written.last])).body


def test_none_is_tried_for_each_part(project):
    source = 'def f(env):\n    """>>> f({"extra": "a"})"""\n    return env["extra"] == "a"'
    found = project.change(source, '"] ==', '"].lower() ==', examples=0)
    assert found.changes[0].code.endswith("f({'extra': None})")


GUARDED = """
import hashlib
def f(word):
    if hashlib.md5(word.encode()).hexdigest().startswith("5d41402abc"):
        return 1
"""


@pytest.mark.slow
def test_a_change_that_was_not_reached_is_inconclusive_until_a_call_reaches_it(project):
    found = project.change(GUARDED, "return 1", "return 2")
    assert (found.verdict, found.passed, found.unreached) == ("inconclusive", False, ("shop.py:5",))
    assert project.compare(calls=["f('hello')"]).changes[0].after == "2"


@pytest.mark.slow
def test_a_minor_change_does_not_make_an_unreached_one_pass(project):
    project.commit(GUARDED)
    project.edit("return 1", "return 2")
    project.edit("f(word)", "f(word, spare=0)")
    found = project.compare()
    assert [change.minor for change in found.changes] == [True]
    assert (found.verdict, found.passed) == ("changed", False)


@pytest.mark.slow
def test_names_and_signatures(project):
    project.commit("def gone(): pass\ndef f(a, b=1): pass\ndef g(a): pass")
    project.write("def f(a, c=1): pass\ndef g(a, more=0): pass")
    changes = {c.target: c.minor for c in project.compare().changes if c.kind == "interface"}
    assert changes == {"shop:gone": False, "shop:f": False, "shop:g": True}


def test_a_new_function_alone_is_a_minor_change(project):
    found = project.change(SPLIT, "def split", "def more(x):\n    return x\ndef split")
    assert [(c.target, c.minor) for c in found.changes] == [("shop:more", True)]
    assert found.passed


@pytest.mark.slow
def test_an_operator_that_is_only_assigned_counts(project):
    source = 'class Box:\n    """>>> Box().size()"""\n    def size(self):\n        return 2\n    def zero(self):\n        return 0\n    __len__ = size'
    change = project.change(source, "__len__ = size", "__len__ = zero").changes[0]
    assert (change.before, change.after) == ("2", "0")


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        ("open('out.csv', 'w').write('N')", "Path('out.csv').read_bytes()"),
        ("logging.getLogger('a').info('N')", "log.getvalue()"),
        ("warnings.warn('N')", "for each in warned]"),
        ("TABLE['key'] = 'N'", "shop.TABLE"),
        ("raise SystemExit(len('N'))", "error.code"),
    ],
)
@pytest.mark.slow
def test_an_effect_has_an_example_that_shows_it(project, body, shown):
    source = f"import logging, warnings\nTABLE = {{}}\ndef f():\n    {body}"
    (change,) = project.change(source, "'N'", "'other'", examples=0).changes
    assert change.is_open and change.code.endswith(shown)
    assert in_plain_python(change.code) == change.after


@pytest.mark.slow
def test_a_long_run_and_a_long_iterator_are_seen_to_their_ends(project):
    source = "def f():\n    return iter(range(365))\ndef g():\n    n = 365\n    for _ in range(50000):\n        n += 1\n    return n"
    found = project.change(source, "365", "364", examples=0)
    assert sorted(change.target for change in found.changes) == ["shop:f", "shop:g"]


@pytest.mark.slow
def test_past_the_time_only_what_is_unchecked_is_seen_to_its_end(project, monkeypatch):
    finish = Exploration.finish_what_was_cut

    def late(exploration):
        exploration._seconds = -1
        finish(exploration)

    monkeypatch.setattr(Exploration, "finish_what_was_cut", late)
    source = 'def f():\n    return iter(range(365))\ndef g(n):\n    """>>> g(1), g(0)"""\n    return iter(range(n or 365))'
    found = project.change(source, "365", "364", examples=0)
    assert [change.target for change in found.changes] == ["shop:f"]
    assert OUT_OF_TIME in found.notes


@pytest.mark.slow
def test_two_causes_on_the_same_lines_are_two_changes(project):
    project.commit('def f(text):\n    """>>> f("a&b"), f("10")"""\n    text += ""\n    return text')
    project.edit('+= ""', '= text.replace("&", "+")')
    project.edit("return text", 'return text.replace("0", "o")')
    found = project.compare(examples=0)
    causes = sorted(change.lines for change in found.changes if change.kind == "value")
    assert causes == [("shop.py:3",), ("shop.py:4",)]


@pytest.mark.parametrize("table", ["_T = [5, 6]", "def _make():\n    return [5, 6]\n_T = _make()"])
@pytest.mark.slow
def test_a_private_table_is_not_checked_by_reading_another_entry(project, table):
    source = GUARDED.replace("return 1", "return _T[1]") + f"    return _T[0]\n{table}"
    test = "import shop\ndef test_f():\n    shop.f('a')"
    assert project.change(source, "6]", "7]", test=test).verdict == "inconclusive"


def test_a_constant_is_the_cause_where_no_changed_statement_runs(project):
    source = "class Config:\n    SIZES = [1, 5]\n_SPARE = [5]\ndef make() -> list:\n    return Config().SIZES"
    found = project.change(source, "5]", "6]")
    assert [change.lines for change in found.changes] == [("shop.py:2",)]
    assert [each.place for each in found.unchecked] == ["shop.py:3"]


@pytest.mark.parametrize(
    ("edits", "after", "entries"), [("bc", "y", 1), ("bc", "z", 2), ("cd", "y", 2)]
)
def test_one_result_of_one_test_is_one_entry_if_its_causes_overlap(edits, after, entries):
    def finding(edits, after):
        difference = Difference("result", "value", ("it.data",), "x", after)
        return Finding(difference, frozenset(edits), code="response.data", test="test_range")

    assert len(grouped([finding("ab", "y"), finding(edits, after)])) == entries


def test_a_number_given_for_a_path_finds_none_of_our_pipes(project):
    source = """
    import os
    def open_ones():
        return "old", [number for number in range(3, 100) if os.path.exists(number)]
    """
    (change,) = project.change(source, "old", "new", examples=0).changes
    assert (change.code.rpartition("\n")[2], change.after) == ("open_ones()", "('new', [])")


def test_what_varies_with_a_clock_in_an_example_is_no_change_though_it_repeats(project):
    # Each fresh process has its own hash seed, so the first three stand for bad luck.
    source = """
    import os, time
    def receipt():
        size = 222
        return time.time_ns(), size if os.environ["PYTHONHASHSEED"] < "3" else 223
    """
    assert project.change(source, "= 222", "= 223", examples=0).changes == ()


@pytest.mark.slow
def test_a_value_too_large_for_the_search_is_still_seen_whole(project):
    source = (
        "def f():\n    rows = [[n] for n in range(9000)]\n    rows[8500].append(1)\n    return rows"
    )
    [change] = project.change(source, "append(1)", "append(2)", examples=0).changes
    assert ("8500, 1" in change.before, "8500, 2" in change.after) == (True, True)


TAG = "class Tag:\n    def __init__(self, name):\n        self.name, self.is_long = name, len(name) > 1\n    def __repr__(self):\n        return self.name\n"
NAMES = "'a b c d e f gg'.split()"


@pytest.mark.parametrize(
    ("item", "names"),
    [("name", NAMES), ("Tag(name)", NAMES), ("name", f"[*{NAMES}, *map(str, range(30))]")],
)
@pytest.mark.slow
def test_items_whose_order_varies_are_still_compared(project, item, names):
    source = f"{TAG}def tags():\n    return [{item} for name in set({names})]"
    [change] = project.change(source, "gg", "gh", "shop:tags", examples=0).changes
    assert (change.before.strip("'"), change.after.strip("'")) == ("gg", "gh")
    assert in_plain_python(change.code) == change.after


@pytest.mark.slow
def test_an_item_that_kept_its_place_among_shuffled_ones_must_keep_it(project):
    source = f"def tags():\n    return ['head'] + list(set({NAMES}))"
    found = project.change(source, f"['head'] + list(set({NAMES}))", f"[*set({NAMES}), 'head']")
    assert [change.before for change in found.changes] == ["'head'"]


def test_an_order_that_varied_is_no_change_though_a_part_stays_in_place():
    def listed(*names):
        items = ({"repr(□)": name, "□.is_long": str(len(name) > 1)} for name in names)
        return {"type(□).__name__": "'list'", **{f"□[{at}]": item for at, item in enumerate(items)}}

    shuffled = [listed("a", "b", "gg"), listed("b", "a", "gg"), listed("a", "gg", "b")]
    assert difference("result", shuffled, [listed("gg", "a", "b")] * 3) is None
    assert difference("result", shuffled[:1] * 3, [listed("gg", "a", "b")] * 3)
