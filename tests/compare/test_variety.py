"""One change may hold both what was meant and a slip, so it has further examples."""

import json
from pathlib import Path

import jsonschema

import harness
from harness.jobs.compare.differences import Difference
from harness.jobs.compare.findings import Finding, Group, grouped
from harness.jobs.compare.pair import Run, Seen
from harness.jobs.compare.variety import MAX_IN_ALL, MAX_OF_ONE, further
from harness.observer.fingerprints import IT
from harness.presenting import changes

TIDY = """
def tidy(text: str, name: bool = False):
    '''
    >>> tidy('a ')
    'a '
    >>> tidy('de la cruz', name=True)
    'De La Cruz'
    '''
    if name:
        text = text.title()
    return text
"""
RUN = Run(None, True, (Seen({"result": "1"}),), (Seen({"result": "2"}),), frozenset())


def finding(code, before="'ab'", after="'a'", route=(), edits="e", **more):
    found = Difference("result", more.pop("kind", "value"), (), before, after)
    steps = frozenset((distance, 0, probe) for distance, probe in route)
    how = {"code": code, "route": steps, "run": RUN, "strangeness": len(code), **more}
    return Finding(found, frozenset(edits), **how)


def listed(*groups):
    return [f.code for f in further([Group(g, frozenset(), False) for g in groups], written=True)]


def test_one_entry_shows_text_that_is_lost_and_text_that_is_replaced(project, tmp_path):
    found = project.change(TIDY, "return text", "return text.strip().replace('La', 'la')")
    [change] = (each for each in found.changes if each.kind == "value")
    examples = [change, *change.further]
    assert {len(each.before) == len(each.after) for each in examples} == {True, False}
    for each in change.further:
        *statements, last = each.code.replace("from shop import tidy", "").split("\n")
        for source, result in ((TIDY, each.before), (Path("shop.py").read_text(), each.after)):
            exec("\n".join([source, *statements]), names := {})
            assert repr(eval(last, names)) == result
        assert each.code in changes.example(change)
    schema = Path(__file__).parents[2] / "schemas" / "comparison.schema.json"
    jsonschema.validate(json.loads(json.dumps(found.to_json())), json.loads(schema.read_text()))
    changes.write_html(found, page := tmp_path / "report.html")
    assert page.read_text().count("Another example") == sum(len(c.further) for c in found.changes)
    assert isinstance(change.further[0], harness.Example)


def test_examples_that_show_nothing_new_are_left_out():
    assert listed([finding("f(1)"), finding("f(22)", "'xab'", "'xa'")]) == []


def test_another_way_to_one_attribute_is_nothing_new():
    findings = [finding("a", route=[(0, "p")]), finding("bb", route=[(0, "q")])]
    assert listed(findings) == ["bb"]
    for each in findings:
        each.difference = each.difference._replace(path=("□.mark",))
    assert listed(findings) == []


def test_other_numbers_are_nothing_new():
    assert listed([finding("f(1)", "[1]", "[2]"), finding("f(-1)", "[-1]", "[10]")]) == []


def test_the_branch_nearest_to_the_edit_comes_first():
    far, near = finding("f(2)", route=[(9, "far")]), finding("f(333)", route=[(1, "near")])
    assert listed([finding("f(1)"), far, near]) == ["f(333)", "f(2)"]


def test_an_example_that_needs_a_test_is_no_further_one():
    assert listed([finding("f(1)"), finding("f(x)", after="'abc'", test="test_f")]) == []


def test_their_number_is_limited():
    def many(name):
        return [finding(f"{name}({n})", route=[(n, f"{name}{n}")]) for n in range(20)]

    assert len(listed(many("f"))) == MAX_OF_ONE
    assert len(listed(*map(many, "fghij"))) == MAX_IN_ALL


def test_a_constant_is_one_change_whatever_tests_ran_beside_it(project):
    source = "LIMIT = 1\ndef over(n):\n    if n > 5:\n        return True\n    return n > LIMIT"
    project.commit({"shop.py": source, "test_shop.py": "import shop\ndef test(): shop.over(9)"})
    project.edit("LIMIT = 1", "LIMIT = 2")
    project.edit("n > 5", "5 < n")
    [change] = (c for c in project.compare(examples=0).changes if c.code.endswith("LIMIT"))
    assert (change.test, change.lines) == (None, ("shop.py:1",))


def test_a_new_field_of_a_repr_is_one_change_whatever_its_value():
    def shown(after, edits):
        found = Difference("result", "value", (f"repr({IT})",), "'Row(id=1)'", after)
        return Finding(found, frozenset(edits), code=f"repr(row({edits!r}))")

    first = shown("'Row(id=1, seen=False)'", "ab")
    assert len(grouped([first, shown("'Row(id=1, seen=True)'", "bc")])) == 1
    assert len(grouped([first, shown("'Row(id=2)'", "bc")])) == 2


def test_one_attribute_is_one_change_whatever_leads_to_it():
    far = finding("error.context.option.flag", "True", "None", kind="exception")
    near, other = (finding(f"Option().{n}", "True", "None", edits="ef") for n in ("flag", "hidden"))
    [group] = grouped([far, near])
    assert group.findings[0] is near
    assert len(grouped([far, other])) == 2
