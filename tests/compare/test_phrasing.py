"""Texts stay in the language that the project's tests speak."""

import random

from harness.jobs.compare.inputs import as_input
from harness.jobs.compare.phrasing import PhrasedShapes, crossed, relined, respaced
from harness.search.edits.material import Material

SLOT = ("shop:run", 0)


def call(text):
    return as_input({"of": "shop:run", "args": [text], "kwargs": {}})


def taught(*texts):
    shapes = PhrasedShapes()
    for text in texts:
        shapes.take_as_usual(call(text))
    return shapes


def test_a_crossed_text_goes_on_as_another_does():
    m = Material(taught("drop old.items now"), random.Random(0))
    made = {crossed(m, SLOT, "copy items twice") for _ in range(50)}
    assert made == {"copy items now", "copy items twice"}


def test_a_respaced_text_keeps_its_words():
    m = Material(taught(), random.Random(0))
    made = {respaced(m, SLOT, "copy items") for _ in range(50)}
    assert "copy\nitems" in made
    assert all(text.split() == ["copy", "items"] for text in made)


def test_a_block_of_lines_moves_whole_and_takes_its_places_margin():
    m = Material(taught("if late:\n  stop"), random.Random(0))
    made = {relined(m, SLOT, "each item:\n    copy\nend") for _ in range(500)}
    assert {"end", "each item:\n    copy\n    if late:\n      stop\nend"} <= made
    assert not any(text.startswith(" ") for text in made)
    assert relined(m, SLOT, "one line") == "one line"


def test_seams_are_where_tokens_meet_as_in_no_test():
    shapes = taught(*(f"copy table{n}.rows 3 times" for n in range(60)))
    texts = "COPY table7.rows\n12 times", "copy table7.table8.rows 3 times", "copy tab"
    assert [shapes.seams(call(text)) for text in texts] == [0, 1, 2]


def test_a_few_names_are_no_language():
    assert taught("ann", "bob").seams(call("x.y z")) == 0
