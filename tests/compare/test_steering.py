"""The search among edited tests spends its few thousand programs on ones that can work."""

import ast

import pytest

from harness.jobs.compare.differences import Difference
from harness.jobs.compare.findings import Finding, grouped
from harness.jobs.compare.varying import editing, edits, programs
from harness.jobs.compare.varying.stock import Stock
from harness.jobs.compare.varying.trials import Trials
from harness.repos.edits import ChangedCode

ONE_TEST = "import shop\ndef test():\n    {}"


@pytest.fixture
def tried(monkeypatch):
    """The runs of each round."""
    rounds, usual = [], Trials.brief

    def brief(*given):
        rounds.append(usual(*given))
        return rounds[-1]

    monkeypatch.setattr(Trials, "brief", brief)
    return rounds


@pytest.fixture
def edited(tmp_path, monkeypatch):
    def edited(code, facts, only, other_tests=""):
        monkeypatch.setattr(editing, "EDITS", only)
        stock = Stock(ChangedCode((tmp_path, tmp_path), (), {}), {}, 0)
        stock.see(programs.looks(ast.parse(other_tests).body), ())
        stock.learn("t", facts)
        made = (editing.edited(programs.Program("t", code), stock, set()) for _ in range(300))
        return [each.code for each in made if each]

    return edited


def test_an_option_that_is_given_by_position_is_not_given_again(edited):
    facts = {"f": {"options": {"text": "''", "strict": "False"}, "placed": ["text", "strict"]}}
    assert set(edited("f('a')", facts, [edits.option])) == {
        "f('a', strict=True)",
        "f('a', strict=False)",
    }


def test_the_call_that_runs_the_change_is_not_replaced_by_a_value(edited):
    facts = {"f('a')": {"hot": True, "type": "builtins.str", "literal": "'A'"}}
    plain = [edits.value, edits.affixed, edits.neighbour, edits.retyped, edits.unwrapped]
    made = edited("result = f('a')\nresult", facts, plain)
    assert made
    assert all("result = f(" in code for code in made)


def test_what_feeds_the_change_is_edited_more_than_what_follows_it(edited):
    made = edited("f(5).get(50)", {"f(5)": {"hot": True}, "f(5).get(50)": {}}, [edits.value])
    assert 0 < sum(code.startswith("f(5).") for code in made) < len(made) / 4


def test_no_attribute_of_another_test_s_class_is_borrowed(edited):
    facts = {"self": {"attributes": ["left", "right"]}}
    made = edited("f(self.left)", facts, [edits.borrowed], "f(self.right)\nf(self.elsewhere)")
    assert {code for code in made if "self." in code} == {"f(self.right)"}


def test_a_method_keeps_an_owner_of_its_type(edited):
    made = edited("table.column(5)", {"table": {"type": "shop.Table"}}, [edits.neighbour])
    assert set(made) == {"table.column(table)"}


@pytest.mark.parametrize("kind", ["builtins.module", "unittest.mock.Mock"])
def test_no_module_or_mock_takes_the_place_of_a_value(edited, kind):
    made = edited("shop.f(5, 6)", {"shop": {"type": kind}}, [edits.neighbour])
    assert set(made) == {"shop.f(5, 5)", "shop.f(6, 6)"}


def test_a_moment_gets_another_time_zone(edited):
    facts = {"at(2020, 1, 2)": {"type": "datetime.datetime"}}
    made = edited("stamp(at(2020, 1, 2))", facts, [edits.retyped])
    zoned = "stamp(at(2020, 1, 2).replace(tzinfo=timezone(timedelta(hours=-3.5))))"
    assert f"from datetime import timezone\nfrom datetime import timedelta\n{zoned}" in made


def test_a_program_with_slices_of_two_axes_runs(project, tried):
    source = "class Grid:\n    def __getitem__(self, at):\n        return at[1] * 2"
    test = ONE_TEST.format("assert shop.Grid()[:, 2] == 4")
    found = project.change(source, "* 2", "+ 2", test=test, examples=30)
    assert any("[:, " in run.value.code and run.value.edits for runs in tried for run in runs)
    assert found.verdict == "changed"


def test_a_runner_that_a_program_has_damaged_is_started_again(project, tried):
    source = """
        closed = []

        def total(prices, close=False):
            if closed:
                raise RuntimeError("closed")
            if close:
                closed.append(True)
            return sum(prices)
    """
    test = ONE_TEST.format("assert shop.total([1, 2, 3]) == 6")
    project.change(source, "sum(prices)", "sum([*prices])", test=test, examples=40)
    failed = [["'closed'" in str(run.sides[0].parts) for run in runs] for runs in tried]
    first = next(at for at, some in enumerate(failed) if any(some))
    assert any(not run.sides[0].error for runs in tried[first + 2 :] for run in runs)


def test_many_changes_of_one_kind_do_not_bury_another():
    def finding(edit, kind, errors=("", "")):
        found = Difference("result", kind, (), "1", "2", errors)
        return Finding(found, frozenset([edit]), code=f"f({edit})", strangeness=edit)

    every = [*(finding(n, "value") for n in range(12)), finding(99, "now-raises", ("", "KeyError"))]
    listed = [group.findings[0].code for group in grouped(every)]
    assert listed[:4] == ["f(0)", "f(1)", "f(99)", "f(2)"]


def test_a_test_that_shows_a_difference_is_varied_before_shorter_ones(project, tried):
    plain = "".join(f"def test_{n}():\n    shop.sign('EUR')\n" for n in range(30))
    telling = "def test_z():\n    shop.sign('EUR')\n    shop.sign('USD')\n"
    source = "SIGNS = {'EUR': 'E', 'USD': 'D'}\ndef sign(name):\n    return SIGNS[name]\n"
    project.change(source, "'D'", "'S'", test=f"import shop\n{plain}{telling}", examples=10)
    assert "test_shop.py::test_z" in {run.value.test for run in tried[0]}
