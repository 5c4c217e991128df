"""An example shows its change when a reader runs it, and the search reaches what callers pass."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow


def run_plainly(code):
    *statements, last = code.split("\n")
    program = "\n".join([*statements, f"print(repr({last}))"])
    return subprocess.check_output([sys.executable, "-Bc", program], text=True).strip()


def test_a_subclass_that_prints_like_a_dict_is_shown_by_its_name(project):
    source = "class Row(dict):\n    pass\ndef load(n: int):\n    return {'first': Row(n=n)}\n"
    (change,) = project.change(source, "Row(n=n)", "dict(n=n)").changes
    assert (change.before, change.after) == ("'Row'", "'dict'")
    assert run_plainly(change.code) == change.after


DOOR = """
import functools

class Door:
    def __init__(self, turns: int):
        self.open = {}
        self.angle = 0

    def _swing(self):
        self.angle = 90
"""


@pytest.mark.parametrize("stored", ["functools.partial(self._swing)", "lambda: self._swing()"])
def test_looking_at_an_object_does_not_run_the_methods_that_it_stores(project, stored):
    test = "import shop\ndef test():\n    door = shop.Door(1)\n    door.open()\n    door.angle"
    found = project.change(DOOR.format(stored), "90", "45", test=test, examples=30)
    assert found.changes
    assert all(".open()" in change.code for change in found.changes)


def test_an_environment_variable_has_an_example_that_runs_alone(project):
    source = "import os\ndef enter(n: int):\n    os.environ['SHOP_MODE'] = 'live'\n"
    (change,) = project.change(source, "live", "test").changes
    assert (change.kind, change.before) == ("side-effect", "'live'")
    assert run_plainly(change.code) == change.after == "'test'"


def test_a_sequence_that_can_only_be_indexed_is_tried(project):
    source = "def total(prices: list[int]):\n    return sum(prices)\n"
    guarded = "sum(prices) if hasattr(prices, '__iter__') else sum([*prices][:0])"
    changes = project.change(source, "sum(prices)", guarded, examples=200).changes
    assert any("__getitem__" in each.code and run_plainly(each.code) == "0" for each in changes)


def test_a_moment_is_tried_with_a_time_zone(project):
    source = "from datetime import datetime\ndef stamp(at: datetime):\n    return at.isoformat()\n"
    changes = project.change(source, "at.iso", "at.replace(tzinfo=None).iso").changes
    assert any("timezone" in c.code and run_plainly(c.code) == c.after for c in changes)


def test_a_result_that_cannot_be_printed_does_not_read_like_an_error(project):
    table = "class Table:\n    def __repr__(self):\n        raise ValueError\n"
    source = f"{table}def load():\n    raise ValueError('closed')\n"
    (change,) = project.change(source, "raise ValueError('closed')", "return Table()").changes
    assert change.before == "raises ValueError"
    assert change.after == "gives a value whose repr raises ValueError"


def test_a_usage_message_names_the_example(project):
    source = "import argparse\ndef usage():\n    return argparse.ArgumentParser().prog + '!'\n"
    (change,) = project.change(source, "!", "?").changes
    assert change.after == "'example.py?'"


def test_our_own_parsing_gives_no_warning(project):
    source = "DOT = '\\.'\ndef half(n: int):\n    return n // 2\n"
    project.commit(source)
    project.write(source.replace("'\\.'", "r'\\.'").replace("n // 2", "n >> 1"))
    assert not any("varies" in note for note in project.compare().notes)


def test_each_text_that_two_patterns_dispute_is_a_further_example(project):
    source = "import re\ndef is_code(text):\n    return bool(re.fullmatch(r'[a-z_.]+\\d', text))\n"
    test = "import shop\ndef test():\n    assert shop.is_code('ab1')"
    (change,) = project.change(source, "a-z_.", "a-z", test=test, examples=30).changes
    texts = [each.code.rpartition("(")[2] for each in (change, *change.further)]
    assert any("_" in text and "." not in text for text in texts)
    assert any("." in text and "_" not in text for text in texts)
