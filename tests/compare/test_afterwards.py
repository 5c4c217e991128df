"""Accepting changes, saving them as cases, and the reports."""

import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
from click.testing import CliRunner

import harness
from harness.cli import cli
from harness.presenting.changes import write_markdown
from tests.sharing.markdown_steps import ROOT

LABEL = '''
def label(n):
    """>>> label(5), label(-5)"""
    if n < 0:
        return "minus"
    return "plus"
'''


@pytest.mark.slow
def test_accepting_one_change_hides_no_other(project):
    found = project.change(LABEL, "plus", "positive", accept="ok.json", update=True)
    assert (found.verdict, found.passed) == ("changed", True)
    assert json.loads(Path("ok.json").read_text())["accepted"][0]["after"] == "'positive'"
    project.edit("minus", "negative")
    found = project.compare(accept="ok.json")
    assert {c.after: c.accepted for c in found.changes} == {"'positive'": True, "'negative'": False}
    assert not found.passed


@pytest.mark.slow
def test_another_edit_of_an_accepted_line_is_not_accepted(project):
    project.change(LABEL, "plus", "positive", accept="ok.json", update=True)
    project.edit("positive", "above")
    assert not project.compare(accept="ok.json").passed


def test_update_overwrites_no_other_file(project):
    project.commit({"shop.py": LABEL, "data.json": '{"mine": 1}'})
    with pytest.raises(harness.InputError, match=r"data\.json"):
        project.compare(accept="data.json", update=True)
    assert Path("data.json").read_text() == '{"mine": 1}'


@pytest.mark.slow
def test_a_saved_change_is_an_ordinary_case(project, tmp_path):
    first = project.change(LABEL, "plus", "positive", save="saved")
    assert harness.reproduce(["saved"]).passed
    assert harness.check("saved", "saved/old/run_example.py").results[0].verdict == "wrong"
    for words in (["export", "saved/change-1"], ["site", "saved"]):
        done = CliRunner().invoke(cli, [*words, "--into", str(tmp_path / words[0])])
        assert done.exit_code == 0, done.output
    assert project.compare().to_json()["reached"] == first.to_json()["reached"]
    with pytest.raises(harness.InputError, match="not empty"):
        project.compare(save="saved")


@pytest.mark.slow
def test_the_reports_keep_text_as_text(project):
    project.commit(LABEL)
    project.edit("plus", "<script>```@all")
    files = ["--junit", "r.xml", "--html", "r.html", "--markdown", "r.md"]
    words = ["compare", "main", "--json", "--examples", "5", "--python", sys.executable, *files]
    for _ in range(2):  # The second run replaces its own reports.
        done = CliRunner().invoke(cli, words)
        assert done.exit_code == 1
    schema = json.loads((ROOT / "schemas/comparison.schema.json").read_text())
    jsonschema.validate(report := json.loads(done.stdout), schema)
    assert report["reached"] == {"changed_lines": 1, "run": 1}
    assert "<script>```" in ElementTree.parse("r.xml").find(".//failure").text
    assert "&lt;script&gt;```" in Path("r.html").read_text()
    assert "\n````python\n" in Path("r.md").read_text()


def test_a_long_example_in_markdown_is_marked_as_cut_and_keeps_both_results(project, tmp_path):
    found = project.change(
        "def size(text):\n    return len(text) == 2000\n",
        "== 2000",
        "== 2000 and 'yes'",
        calls=[f"size('{'ab' * 1000}')"],
    )
    write_markdown(found, tmp_path / "report.md")
    text = (tmp_path / "report.md").read_text()
    assert "# cut here" in text and "# before: True\n# after:  'yes'" in text


@pytest.mark.slow
def test_what_is_unchecked_fails_until_it_is_accepted(project):
    project.commit({"shop.py": LABEL, "data.csv": "1"})
    project.write({"data.csv": "2"})
    assert not project.compare(accept="ok.json", examples=0).passed
    project.compare(accept="ok.json", update=True, examples=0)
    found = project.compare(accept="ok.json", examples=0)
    assert (found.verdict, found.passed) == ("inconclusive", True)
    project.write({"data.csv": "3"})
    assert not project.compare(accept="ok.json", examples=0).passed


@pytest.mark.slow
def test_blame_names_each_changes_commit(project):
    project.commit(LABEL)
    project.git("checkout", "-qb", "topic")
    commits = {}
    for old, new in (("def", "\ndef"), ("plus", "up"), ("def", "\ndef"), ("minus", "down")):
        project.edit(old, new)
        project.commit({})
        commits[repr(new)] = project.git("rev-parse", "HEAD").strip()
    project.write(
        Path("shop.py").read_text().replace("if n", "if n == 0:\n        return 0\n    if n")
    )
    found = project.compare(blame=True, examples=0, calls=["label(0)"])
    assert {c.after: c.commit for c in found.changes} == {
        "0": None,
        "'up'": commits["'up'"],
        "'down'": commits["'down'"],
    }


@pytest.mark.slow
def test_written_tests_fail_until_the_old_behaviour_is_back(project):
    source = LABEL + "def size(path):\n    return [path.stat().st_size, 'plus']\n"
    test = "import shop\ndef test_size(tmp_path):\n    (tmp_path / 'a').touch()\n    shop.size(tmp_path / 'a')"
    project.change(source, "plus", "up", test=test, write_tests="test_kept.py")

    def summary():
        command = [sys.executable, "-B", "-m", "pytest", "-q", "test_kept.py"]
        return subprocess.run(command, capture_output=True, text=True).stdout.splitlines()[-1]

    assert "import harness" not in Path("test_kept.py").read_text()
    assert summary().startswith("2 failed in")
    project.edit("'up'", "'plus'")
    project.edit('"up"', '"plus"')
    assert summary().startswith("2 passed in")


@pytest.mark.parametrize("job", ["check", "compare", "review"])
@pytest.mark.slow
def test_reports_are_written_though_nobody_reads_the_output(project, job):
    project.commit({"shop.py": "RATE = 1\n", "test_shop.py": "def test_it():\n    assert 1\n"})
    words = {
        "check": ["FA-83566", ROOT / "examples/pegging/almost.py", "--quick"],
        "compare": ["main"],
        "review": ["main", project.patch("fix", "RATE = 2\n"), "--quick"],
    }
    unread, output = os.pipe()
    os.close(unread)
    command = [sys.executable, "-m", "harness", job, *words[job], "--html", "../report.html"]
    subprocess.run(command, stdout=output, env=os.environ | {"PYTHONPATH": str(ROOT)})
    os.close(output)
    assert "</html>" in Path("../report.html").read_text()
