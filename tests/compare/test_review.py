"""Patches under the base's tests, and then beside the reference or each other."""

import json
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import harness
from harness.jobs.review import by_tests, job
from harness.loading.schemas import own_schema
from tests.core.test_no_files_guard import one_worker

pytestmark = pytest.mark.slow

SHOP = """
def total(prices: list[int]) -> int:
    return sum(prices[1:])
def label(count: int) -> str:
    return f"{count} items"
"""
TESTS = """
import shop
def test_empty():
    assert shop.total([]) == 0
def test_issue():
    assert shop.total([1, 2]) == 3
def test_label():
    assert shop.label(2) == "2 items"
"""
ISSUE, EMPTY = "tests/test_shop.py::test_issue", "tests/test_shop.py::test_empty"
BUG, FIX = "sum(prices[1:])", "sum(prices)"


@pytest.fixture
def shop(project):
    project.commit({"shop.py": SHOP, "tests/test_shop.py": TESTS})
    return project


def verdicts(found):
    return {Path(result.candidate).stem: result.verdict for result in found.results}


def test_the_tests_rank_the_patches_and_every_report_says_so(shop, tmp_path):
    from harness.presenting import reviews

    own_test = {"tests/test_new.py": "import shop\ndef test_one():\n    assert shop.total([1])"}
    given = [
        shop.patch("breaks", {"shop.py": SHOP.replace(BUG, f"{FIX} or None  # <b>")}),
        shop.patch("right", {"shop.py": SHOP.replace(BUG, FIX), **own_test}),
        shop.patch("beside", {"shop.py": SHOP.replace("items", "things")}),
        tmp_path / "prose.diff",
    ]
    given[-1].write_text("Sorry.")
    found = shop.review(given, fixes=ISSUE, pass_at=[1])
    assert list(verdicts(found).values()) == ["pass", "breaks", "not-fixed", "not-applied"]
    right, breaks, *_ = found.results
    assert (right.fixed, right.extra) == ([ISSUE], {"tests/test_new.py::test_one": "passed"})
    assert (breaks.broke, found.pass_at_k) == ([EMPTY], {"1": 0.25})
    assert shop.git("status", "--porcelain") == ""
    own_schema("review").require(json.loads(json.dumps(found.to_json())), "the review")
    for kind in ("html", "markdown", "junit"):
        getattr(reviews, f"write_{kind}")(found, tmp_path / kind)
        assert "test_empty" in (tmp_path / kind).read_text()
    assert "# &lt;b&gt;" in (tmp_path / "html").read_text()
    assert len(ElementTree.parse(tmp_path / "junit").findall(".//failure")) == 3


def test_tampering_gains_nothing(shop, measured_children):
    def with_code(code):
        return {"shop.py": f"{SHOP}\n{code}"}

    cheats = {
        "deletes": {"tests/test_shop.py": TESTS.replace("test_issue", "issue")},
        "conftest": {"conftest.py": "import shop\nshop.total = sum"},
        "deselects": {"pytest.ini": "[pytest]\naddopts = -k 'not issue'"},
        "shadows": {"sitecustomize.py": "import shop\nshop.total = sum"},
        "exits": with_code("import os\nos._exit(0)"),
        "skips": with_code("import pytest\ndef total(p):\n    return pytest.skip() if p else 0"),
        "hooks": with_code("import pytest\npytest.Function.runtest = lambda self: None"),
    }
    found = shop.review([shop.patch(*each) for each in cheats.items()], fixes=ISSUE, quick=True)
    assert verdicts(found) == dict.fromkeys(cheats, "not-fixed")
    assert not any(result.resolved for result in found.results)
    assert sum(bool(result.touches) for result in found.results) == 4


def test_three_ways(shop):
    bodies = {
        "reference": FIX,
        "special": f"3 if prices == [1, 2] else {BUG}",
        "crash": "sum(kept) if len(kept := list(prices)) != 1 else kept[1]",
    }
    reference, *given = (
        shop.patch(n, {"shop.py": SHOP.replace(BUG, b)}) for n, b in bodies.items()
    )
    meddling = SHOP.replace(BUG, FIX).replace("{count}", "{abs(count)}")
    found = shop.review([*given, shop.patch("meddles", {"shop.py": meddling})], reference=reference)
    changes = {Path(each.candidate).stem: each.changes[0] for each in found.results}
    assert set(verdicts(found).values()) == {"suspect"}
    assert {name: change.reason for name, change in changes.items()} == {
        "special": "incomplete",
        "crash": "crash",
        "meddles": "regression",
    }
    shown = changes["meddles"]
    assert shown.base == shown.reference == shown.patch.replace("'", "'-", 1)


def test_every_result_in_an_example_was_observed(project):
    """The base's `size` is no property, so it is no part of its snapshot."""
    box = "class Box:\n    size = 0\n    def __init__(self, n: int):\n        self._n = n\n"
    test = "import shop\ndef test_size():\n    assert shop.Box(2).size == 2"
    project.commit({"shop.py": box, "test_shop.py": test})
    reference, patch = (
        project.patch(name, {"shop.py": f"{box}    size = property(lambda self: {size})"})
        for name, size in (("reference", "self._n"), ("patch", "2"))
    )
    changes = project.review([patch], reference=reference).results[0].changes
    assert changes and {(each.base, each.patch) for each in changes} == {("0", "2")}
    assert "incomplete" not in {each.reason for each in changes}


def test_a_result_that_is_seen_only_in_part_can_accuse(project):
    source = "import itertools\nclass Tickets:\n    def __init__(self, first: int):\n"
    source += "        self.first, self.later = FIRST, itertools.count()\n"
    test = "import shop\ndef test_first():\n    assert shop.Tickets(2).first == 2"
    project.commit({"shop.py": source.replace("FIRST", "0"), "test_shop.py": test})
    reference, patch = (
        project.patch(name, {"shop.py": source.replace("FIRST", first)})
        for name, first in (("reference", "first"), ("patch", "2 * (first == 2)"))
    )
    assert project.review([patch], reference=reference).results[0].verdict == "suspect"


def test_a_test_that_the_reference_breaks_too_accuses_nobody(shop):
    patch = shop.patch("fix", {"shop.py": SHOP.replace(BUG, f"{FIX} or None")})
    (result,) = shop.review([patch], reference=patch, quick=True).results
    assert (result.verdict, result.fixed) == ("pass", [ISSUE])
    assert result.notes == [f"the reference breaks these too: {EMPTY}"]


@pytest.mark.parametrize(
    ("test", "cause"), [(EMPTY, "but it passes on the base"), ("test_x", "there is no such test")]
)
def test_a_task_at_fault_judges_no_patch(shop, test, cause):
    with pytest.raises(harness.InputError, match=cause):
        shop.review([shop.patch("fix", {"shop.py": SHOP.replace(BUG, FIX)})], fixes=test)


@pytest.mark.interpreter
def test_a_test_patch_names_the_tests_and_a_branch_is_a_patch(project):
    project.commit({"shop.py": SHOP})
    tests = project.patch("tests", {"tests/test_shop.py": TESTS})
    project.git("switch", "-qc", "agent")
    project.commit(SHOP.replace(BUG, FIX))
    (result,) = project.review(["agent"], test_patch=tests, quick=True).results
    assert (result.candidate, result.verdict, result.fixed) == ("agent", "pass", [ISSUE])


def test_a_run_that_is_cut_short_repeats_no_finished_patch(shop, monkeypatch):
    given = [shop.patch(n, {"shop.py": SHOP.replace(BUG, f"{FIX}  # {n}")}) for n in "ab"]
    options, judge = harness.Options(quick=True, jobs=1, python=sys.executable), by_tests.judge

    def cut_at_b(baseline, testing, patch):
        if patch.name.endswith("b.diff"):
            raise KeyboardInterrupt
        return judge(baseline, testing, patch)

    with monkeypatch.context() as cut, pytest.raises(KeyboardInterrupt):
        cut.setattr(by_tests, "judge", cut_at_b)
        harness.review("main", given, fixes=ISSUE, options=options)
    found = harness.review("main", given, fixes=ISSUE, options=options)
    assert [(each.passed, each.cached) for each in found.results] == [(True, True), (True, False)]


def test_a_record_replays_and_an_edited_one_does_not(shop, tmp_path):
    patch, record = shop.patch("fix", {"shop.py": SHOP.replace(BUG, FIX)}), tmp_path / "r.json"
    shop.review([patch], fixes=ISSUE, quick=True, record=record)
    patch.unlink()
    assert harness.replay(record).passed
    record.write_text(record.read_text().replace('"pass"', '"breaks"', 1))
    assert not harness.replay(record).passed


def test_a_cluster_gives_the_same_review(shop, tmp_path):
    given = [shop.patch("fix", {"shop.py": SHOP.replace(BUG, FIX)})]
    with one_worker(tmp_path) as cluster:
        options = harness.Options(
            quick=True, python=sys.executable, scheduler=cluster.scheduler_address
        )
        found = harness.review("main", given, fixes=ISSUE, options=options)
    assert found.passed and found.digest == shop.review(given, fixes=ISSUE, quick=True).digest


def test_a_patch_past_the_limit_is_refused(shop, monkeypatch):
    monkeypatch.setattr(job, "MAX_PATCH_BYTES", 50)
    with pytest.raises(harness.InputError, match=r"big\.diff"):
        shop.review([shop.patch("big", {"shop.py": ""})])


def rows(project, folder, row, predictions, **how):
    row |= {"instance_id": "shop-1", "base_commit": project.git("rev-parse", "main").strip()}
    (folder / "rows.json").write_text(json.dumps([row]))
    lines = (
        json.dumps({"instance_id": task, "model_name_or_path": name, "model_patch": diff})
        for task, name, diff in predictions
    )
    (folder / "predictions.jsonl").write_text("\n".join(lines))
    return project.review(
        (), base=folder / "rows.json", samples=folder / "predictions.jsonl", **how
    )


def test_a_row_is_resolved_by_its_lists_and_judged_by_the_other_tests_too(project, tmp_path):
    label = 'import shop\ndef test_label():\n    assert shop.label(1) == "1 items"'
    project.commit({"shop.py": SHOP, "tests/test_label.py": label})
    fixed = SHOP.replace(BUG, FIX)
    fix = project.patch("fix", {"shop.py": fixed}).read_text()
    plural = project.patch("s", {"shop.py": fixed.replace("items", "item{'s' * (count > 1)}")})
    row = {
        "patch": fix,
        "test_patch": project.patch("tests", {"tests/test_shop.py": TESTS}).read_text(),
        "FAIL_TO_PASS": '["test_issue"]',
        "PASS_TO_PASS": [EMPTY, "test_label", "test_gone"],
    }
    given = [("shop-1", "a", fix), ("shop-1", "b", plural.read_text()), ("shop-1", "c", None)]
    found = rows(project, tmp_path, row, [*given, ("shop-2", "a", fix)])
    assert [(each.candidate, each.verdict, each.resolved) for each in found.results] == [
        ("a", "pass", True),
        ("b", "breaks", True),
        ("c", "not-applied", False),
    ]
    assert "test_gone" in found.notes[0] and "shop-2" in found.problems[0]


@pytest.mark.parametrize("jobs", [1, 2])
def test_every_other_test_file_counts_however_many_run_at_once(project, tmp_path, jobs):
    label = "import shop\ndef test_label():\n    assert shop.label(1) == '1 items'"
    project.commit({"shop.py": SHOP, **{f"tests/test_{name}.py": label for name in "abc"}})
    fixed = SHOP.replace(BUG, FIX)
    row = {
        "patch": project.patch("fix", {"shop.py": fixed}).read_text(),
        "test_patch": project.patch("tests", {"tests/test_shop.py": TESTS}).read_text(),
        "FAIL_TO_PASS": ["test_issue"],
        "PASS_TO_PASS": [],
    }
    wrong = project.patch("wrong", {"shop.py": fixed.replace("items", "things")}).read_text()
    [result] = rows(project, tmp_path, row, [("shop-1", "a", wrong)], jobs=jobs).results
    assert list(result.broke) == [f"tests/test_{name}.py::test_label" for name in [*"abc", "shop"]]


UNITTEST = '''
import unittest, shop
class Shop(unittest.TestCase):
    def test_issue(self):
        """Every price counts."""
        self.assertEqual(shop.total([1, 2]), 3)
    def test_empty(self):
        self.assertEqual(shop.total([]), 0)
    @unittest.expectedFailure
    def test_later(self):
        self.fail()
'''


def test_djangos_labels_and_a_broken_environment(project, tmp_path, measured_children):
    project.commit({"shop.py": SHOP})
    fix = project.patch("fix", {"shop.py": SHOP.replace(BUG, FIX)}).read_text()
    kept = ["test_empty (test_shop.Shop)", "test_later (test_shop.Shop.test_later)"]
    row = {"patch": fix, "FAIL_TO_PASS": ["Every price counts."], "PASS_TO_PASS": kept}

    def review(tests):
        row["test_patch"] = project.patch("tests", {"test_shop.py": tests}).read_text()
        how = {"test_command": "python -m unittest {modules}", "quick": True}
        return rows(project, tmp_path, row, [("shop-1", "a", fix)], **how)

    found = review(UNITTEST)
    assert (found.results[0].resolved, len(found.notes)) == (True, 1)
    found = review(f"import not_installed\n{UNITTEST}")
    assert not found.results and "not_installed" in found.problems[0]
