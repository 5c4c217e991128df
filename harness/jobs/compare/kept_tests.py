"""A pytest file that holds the old behaviour of each open change, and needs nothing of ours."""

import ast
import re
import textwrap
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from harness.execution.writing import require_folder, write_atomically
from harness.jobs.compare.comparison import Comparison
from harness.jobs.compare.findings import Finding, Group
from harness.jobs.compare.observations import site_of
from harness.jobs.compare.outcomes import definitions, name_of
from harness.jobs.compare.suite_runs import FAILED, PASSED
from harness.jobs.compare.suites import run_suite
from harness.loading.statements import parse, parse_expression, parse_module
from harness.observer.plan import OUTCOMES
from harness.repos.statements import FUNCTIONS, NEW, OLD
from harness.values.changes import Change
from harness.values.errors import InputError

_MARK = '"""Behaviour to keep, as `harness compare --write-tests` found it.'
_HEAD = f'''{_MARK}"""

import re


def outcome(work):
    try:
        return repr(work())
    except (Exception, SystemExit) as error:
        return f"raises {{type(error).__name__}}"


def is_like(text, wanted):
    """An ellipsis stands for what varies from run to run."""
    return re.fullmatch(".*".join(map(re.escape, wanted.split("\\u2026"))), text, re.DOTALL)
'''
_RECEIVING = '''def received(seen, work, view):
    """Notes what a test receives at one place, and passes it on."""
    try:
        value = work()
    except (Exception, SystemExit) as error:
        seen.append(view(error) if view.__defaults__ else f"raises {type(error).__name__}")
        raise
    seen.append(view(value))
    return value
'''


def require_free(path: Path) -> None:
    require_folder(path.parent)
    if path.exists() and not (path.is_file() and path.read_bytes().startswith(_MARK.encode())):
        raise InputError(f"--write-tests: {path} exists, and is not a file that it wrote")


def write(path: Path, comparison: Comparison, changes: Mapping[Group, Change]) -> list[str]:
    """Each test is kept only if it passes on the old code and fails on the new."""
    numbered = enumerate(changes.items(), 1)
    wanted = {
        n: g.findings[0] for n, (g, change) in numbered if change.is_open and change.kind != "test"
    }
    parts = {n: text for n, f in wanted.items() if (text := _test_for(comparison, f, n))}
    place = _place_in_project(path, comparison)
    kept = _telling(comparison, place, parts) if parts else []
    notes = []
    if left := sorted(wanted.keys() - kept):
        notes.append(f"--write-tests could not hold change {', '.join(map(str, left))} in {path}")
    if not kept:
        return [*notes, f"there was no test to write to {path}"]
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, _file([parts[number] for number in kept]).encode())
    return [*notes, f"wrote the tests of change {', '.join(map(str, kept))} to {path}"]


def _file(parts: list[list[str]]) -> str:
    blocks = dict.fromkeys(block.strip("\n") for part in parts for block in part)
    return "\n\n\n".join([_HEAD.strip(), *blocks]) + "\n"


def _place_in_project(path: Path, comparison: Comparison) -> str:
    origin = comparison.versions[NEW].origin
    inside = path.resolve().is_relative_to(origin)
    return (path.resolve().relative_to(origin) if inside else PurePosixPath(path.name)).as_posix()


def _telling(comparison: Comparison, place: str, parts: Mapping[int, list[str]]) -> list[int]:
    only = replace(comparison, test_paths=[place], test_command=())

    def numbers(side: int) -> set[int]:
        version = comparison.versions[side]
        with closing(comparison.new_workspace(version, comparison.versions[NEW])) as workspace:
            (workspace.tree / place).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(workspace.tree / place, _file(list(parts.values())).encode())
            run = run_suite(only, workspace, "trying the written tests", detail=OUTCOMES)
        named = (re.match(r"test_change_(\d+)", name_of(test)) for test in run.having(FAILED))
        failed = {int(found[1]) for found in named if found}
        return failed if side == NEW else set(parts) - failed if run.having(PASSED) else set()

    return sorted(numbers(OLD) & numbers(NEW))


def _test_for(comparison: Comparison, finding: Finding, number: int) -> list[str] | None:
    if finding.test:
        return _borrowed(comparison, finding, number)
    if not finding.is_plain:
        return None
    return [f"def test_change_{number}():\n" + textwrap.indent(_asserting(finding), "    ")]


def _asserting(finding: Finding) -> str:
    """Its code, with an assertion of the old result in the place of the last expression."""
    *steps, last = map(ast.unparse, parse(finding.code))
    return "\n".join([*steps, _assertion(f"outcome(lambda: {last})", finding)])


def _assertion(text: str, finding: Finding) -> str:
    before = finding.difference.before
    return (
        f"assert is_like({text}, {before!r})" if "…" in before else f"assert {text} == {before!r}"
    )


def _borrowed(comparison: Comparison, finding: Finding, number: int) -> list[str] | None:
    """A copy of the test with one more assertion, and all of its file that is no test."""
    version, found, test = comparison.versions[finding.tests_of], finding.difference, finding.test
    site, originals = site_of(found.key), definitions(version, finding.target, test or "")
    if not originals or not (site or finding.is_varied or found.key.startswith("variable ")):
        return None
    module = parse_module(version.source(finding.target))
    copy = next(
        n for n in ast.walk(module) if isinstance(n, FUNCTIONS) and n.lineno == originals[0].lineno
    )
    copy.name = f"test_change_{number}"
    if finding.is_varied:
        copy.body = parse(_asserting(finding))
        return list(map(ast.unparse, _without_other_tests(module.body, copy)))
    parameters = "it=None" if all(found.errors) and found.path else "it"  # It looks at an error.
    view = f"lambda {parameters}: outcome(lambda: {found.applied_to('it')})"
    if site:
        _Receiving(site[1], view).visit(copy)
        copy.body.insert(0, parse("seen = []")[0])
    shown = f"seen[{site[2]}]" if site else f"({view})({found.key.partition(' ')[2]})"
    with suppress(SyntaxError):
        copy.body += parse(_assertion(shown, finding))
    return [_RECEIVING, *map(ast.unparse, _without_other_tests(module.body, copy))]


def _without_other_tests(nodes: list[ast.stmt], kept: ast.AST) -> list[ast.stmt]:
    found = []
    for node in nodes:
        if isinstance(node, ast.ClassDef):
            node.body = _without_other_tests(node.body, kept) or [ast.Pass()]
            node.name += getattr(kept, "name", "")[4:] if kept in node.body else ""
        is_other_test = (
            isinstance(node, FUNCTIONS) and node.name.startswith("test") and node is not kept
        )
        if not is_other_test and getattr(node, "module", "") != "__future__":
            found.append(node)
    return found


class _Receiving(ast.NodeTransformer):
    def __init__(self, span: tuple[int, ...], view: str) -> None:
        self._span, self._view = span, view

    def visit(self, node: ast.AST) -> ast.AST:
        names = ("lineno", "col_offset", "end_lineno", "end_col_offset")
        if isinstance(node, ast.expr) and tuple(getattr(node, n) for n in names) == self._span:
            source = f"received(seen, lambda: {ast.unparse(node)}, {self._view})"
            return parse_expression(source)
        return self.generic_visit(node)
