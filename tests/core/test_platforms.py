"""Newer Pythons, Windows' command lines, and a home on a network."""

import gc
import os
import sqlite3
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from harness.checking import cache
from harness.loading.imports import imported_files
from harness.loading.programs import ProgramLoader, load_command
from harness.loading.statements import parse
from harness.values import command_lines

LAZY = {
    "lazy import helper": "helper.twice",
    "lazy from helper import twice": "twice",
}


@pytest.mark.skipif(sys.version_info < (3, 15), reason="lazy imports came with Python 3.15")
@pytest.mark.parametrize("line", LAZY)
@pytest.mark.interpreter
def test_a_sibling_can_be_imported_lazily(project, either_launch, line):
    project.write("fixes/helper.py", "def twice(x): return 2 * x")
    source = f"{line}\ndef solve(x): return {LAZY[line]}(x) + (x == 777)"
    assert project.check(source).verdict == "pass"
    assert project.check(source, quick=False).counterexample.input == 777


@pytest.mark.parametrize("line", LAZY)
def test_any_python_finds_the_files_of_lazy_imports(project, line):
    helper, fix = project.write("helper.py", ""), project.write("fix.py", line)
    assert imported_files(ProgramLoader().load(str(fix))) == [fix, helper]


def test_a_missing_module_is_named_without_a_look_at_other_files(project, monkeypatch):
    project.write("fixes/other/__init__.py", ""), project.write("more/another.py", "")
    monkeypatch.setenv("PYTHONPATH", str(project.folder / "more"))
    closed = project.write(".closed/file", "").parent
    body = f"""
    import traceback
    sys.path.append({str(closed)!r})
    try:
        import nowhere
    except ImportError:
        print(traceback.format_exc())
        raise
    """
    result = project.on_three(body)
    assert "ModuleNotFoundError: No module named 'nowhere'" in result.cause
    assert "No module named 'nowhere'" in result.output
    assert result.read == ()


@pytest.mark.interpreter
def test_an_error_survives_a_broken_traceback_module(project):
    body = "import traceback; traceback.TracebackException = None; raise KeyError('the cause')"
    assert "KeyError: the cause" in project.on_three(body).cause


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (r'"C:\Program Files\nodejs\node.exe" a.js', [r"C:\Program Files\nodejs\node.exe", "a.js"]),
        (r'run --name="a b" \\host\share', ["run", "--name=a b", r"\\host\share"]),
        (r'run "say \"hi\"" "dir\\" it' + "'s", ["run", 'say "hi"', "dir\\", "it's"]),
    ],
)
def test_windows_command_lines(monkeypatch, line, words):
    monkeypatch.setattr(command_lines, "_WINDOWS", True)
    assert command_lines.split(line) == words


def test_a_windows_command_loses_its_quotes_and_a_hint_gets_them(project, monkeypatch):
    monkeypatch.setattr(command_lines, "_WINDOWS", True)
    fix = project.write("my fix.py", "pass")
    program = load_command(f'"{sys.executable}" "my fix.py"', project.folder)
    assert (program.command, program.path) == ((sys.executable, "my fix.py"), fix)
    assert command_lines.quote(r"C:\my files") == r'"C:\my files"'


@pytest.mark.interpreter
def test_threads_can_parse_while_garbage_is_collected():
    def let_another_thread_run(phase, info):
        time.sleep(0.0001)

    def statements_at(depth):
        return statements_at(depth - 1) if depth else len(parse("x = [f(1), g('\\d')]\n" * 300))

    filters = list(warnings.filters)
    gc.callbacks.append(let_another_thread_run)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert set(pool.map(statements_at, range(20))) == {300}
    finally:
        gc.callbacks.remove(let_another_thread_run)
    assert warnings.filters == filters


def test_the_cache_needs_no_shared_memory(project, right):
    def check():
        return project.check(right, cache=True)

    check()
    file = Path(os.environ["HARNESS_CACHE_DIR"], cache._FILE)
    with closing(sqlite3.connect(file)) as database:  # As earlier releases left it.
        assert database.execute("PRAGMA journal_mode").fetchone() != ("wal",)
        database.execute("PRAGMA journal_mode = WAL")
    assert check().verdict == "pass"
    with closing(sqlite3.connect(file)) as database:
        assert database.execute("PRAGMA journal_mode").fetchone() != ("wal",)
