"""Which lines and branches a call takes, and what it compares. It steers and never decides.

Only what is new to this child is reported. A feature is one of
    FILE>A>B    a step from line A to line B, where 0 is a function's start or end
    FILE>A*N    line A ran about 4**N times
    FILE>A?...  how a comparison on line A came out
"""

from __future__ import annotations

import ast
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import CodeType, FrameType
from typing import Any

from .operands import comparisons, observe

if sys.version_info >= (3, 10):
    _line_table = CodeType.co_lines
else:
    from dis import findlinestarts as _line_table

_WATCHED_HITS = 2  # A comparison in a loop is looked at this often in each call.
_EAGER_CALLS, _LATER_SHARE = 100, 4  # Looking costs more than the rest, so it grows rarer.
_MAX_PAIRS = 12


class TooManySteps(BaseException):
    """Not an Exception, so that the program's own handlers do not hide it."""


def within(steps: int, work: Callable[[], Any]) -> Any:
    """The result of some work, or TooManySteps."""
    left, before = iter(range(steps)), sys.gettrace()

    def on_step(*_: object) -> Any:
        if next(left, None) is None:
            raise TooManySteps
        return on_step

    sys.settrace(on_step)
    try:
        return work()
    finally:
        sys.settrace(before)


def spread_out(source: bytes) -> ast.Module:
    """A tree in which each branch within a line has a line of its own.

    Such a line is the real one plus a multiple of `height(source)`.
    """
    tree = ast.parse(source)
    taken: dict[int, int] = {}
    for node in ast.walk(tree):
        parts: list[Any] = []
        if isinstance(node, ast.IfExp):
            parts = [node.body, node.orelse]
        elif isinstance(node, ast.BoolOp):
            parts = node.values[1:]
        elif isinstance(node, (ast.If, ast.For, ast.While)):
            parts = [part for part in node.body if part.lineno == node.lineno]
        for part in parts:
            real = part.lineno % height(source)
            taken[real] = taken.get(real, 0) + 1
            line = real + taken[real] * height(source)
            for inner in ast.walk(part):
                if hasattr(inner, "lineno"):
                    vars(inner).update(lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)
    return tree


def height(source: bytes) -> int:
    return source.count(b"\n") + source.count(b"\r") + 2


class _File:
    def __init__(self, name: str, tree: ast.Module | None, lines: int) -> None:
        self.name, self.height = name, lines
        nodes = list(ast.walk(tree)) if tree else []
        self.comparisons = comparisons(nodes)
        # For each condition: its lines, and the first line of its body.
        self.conditions = [
            [
                sorted({n.lineno for n in ast.walk(node.test) if hasattr(n, "lineno")}),
                node.body[0].lineno,
            ]
            for node in nodes
            if isinstance(node, (ast.If, ast.While)) and not isinstance(node.test, ast.Constant)
        ]
        self.hits: dict[int, int] = {}
        self.seen: set[object] = set()


class Tracer:
    """Follows the code in `roots`, and the program's own, whose tree `spread_out` made."""

    def __init__(self, roots: list[str], steps: int, own: tuple[str, bytes] | None) -> None:
        self._roots, self._budget = tuple(roots), steps
        self._files: dict[str, _File | None] = {}
        if own:
            self._files[own[0]] = _File("", spread_out(own[1]), height(own[1]))
        self._codes: set[CodeType] = set()
        self._patterns: set[object] = set()
        self._nearest: dict[object, float] = {}
        self._calls = 0
        self.report: dict[str, Any] = {}
        sys.setrecursionlimit(sys.getrecursionlimit() + 20)  # For the tracer's own frames.

    def follow(self, folder: str) -> None:
        self._roots += (folder,)

    def run(self, work: Callable[[], Any], *, stop: bool, lines: bool = False) -> Any:
        """Past the budget of steps, raise TooManySteps or, without `stop`, go on untraced."""
        self.report, self._stop, self._left = {}, stop, self._budget
        self._calls, self._elsewhere = self._calls + 1, 0
        self._watching = self._calls < _EAGER_CALLS or not self._calls % _LATER_SHARE
        self._touched: set[_File] = set()
        self._compared: list[tuple[_File, int, int, Any, Any]] = []
        sys.settrace(self._on_call)
        try:
            answer = work()
        finally:
            sys.settrace(None)
            self._sum_up(lines)
        if stop and self._left < 0:
            raise TooManySteps
        return answer

    def texts_compared(self, source: str) -> list[tuple[str, str]]:
        """Those that the last run's source spells, each with another that it was compared to."""
        texts = ((a, b) for *_, a, b in self._compared if type(a) is str and a != b)
        return list(dict.fromkeys(pair for pair in texts if repr(pair[0]) in source))[:_MAX_PAIRS]

    def _on_call(self, frame: FrameType, event: str, _: object) -> Any:
        code = frame.f_code
        try:
            file = self._files[code.co_filename]
        except KeyError:
            file = self._files[code.co_filename] = self._open(code.co_filename)
        if file is None:
            self._elsewhere += 1
            if code.co_name == "_compile" and frame.f_globals.get("__name__") == "re":
                self._note_patterns([frame.f_locals.get("pattern")], frame.f_locals.get("flags"))
            return None
        if code not in self._codes:
            self._enter(file, frame)
        self._touched.add(file)
        hits, watched, last = file.hits, file.comparisons, 0

        def on_step(frame: FrameType, event: str, _: object) -> Any:
            nonlocal last
            line = frame.f_lineno or 0 if event == "line" else 0
            step = last << 24 | line
            last = last if event == "exception" else line
            hits[step] = count = hits.get(step, 0) + 1
            due = self._watching or step not in file.seen
            if due and count <= _WATCHED_HITS and line in watched:
                self._compared += ((file, line, *seen) for seen in observe(watched, line, frame))
            self._left -= 1
            if self._left < 0:
                sys.settrace(None)
                if self._stop:
                    raise TooManySteps
            return on_step

        return on_step

    def _open(self, name: str) -> _File | None:
        if not name.startswith(self._roots):
            return None
        with suppress(OSError, SyntaxError, ValueError), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # The parser's would count as the traced call's own.
            with open(name, "rb") as file:
                return _File(name, ast.parse(source := file.read()), height(source))
        return None

    def _enter(self, file: _File, frame: FrameType) -> None:
        self._codes.add(code := frame.f_code)
        lines = {line for *_, line in _line_table(code) if line} - {code.co_firstlineno}
        conditions = [each for each in file.conditions if each[1] in lines]
        entry = [file.name, file.height, sorted(lines), conditions]
        self.report.setdefault("entered", []).append(entry)
        self.report.setdefault("constants", []).extend(_constants(code, frame.f_globals))
        self._note_patterns([frame.f_globals.get(name) for name in code.co_names], None)

    def _note_patterns(self, values: list[Any], flags: Any) -> None:
        for value in values:
            compiled = isinstance(value, re.Pattern)
            found = (value.pattern, value.flags) if compiled else (value, flags)
            usable = isinstance(found[0], str) and isinstance(found[1], int)
            if usable and found not in self._patterns and len(self._patterns) < 50:
                self._patterns.add(found)
                self.report.setdefault("patterns", []).append([found[0], int(found[1])])

    def _sum_up(self, lines: bool) -> None:
        new = []
        for file in sorted(self._touched, key=lambda file: file.name):
            for step, count in file.hits.items():
                if step not in file.seen:
                    file.seen.add(step)
                    new.append(f"{file.name}>{step >> 24}>{step & 0xFFFFFF}")
                if (
                    count > 1
                    and (often := (step, min(count, 64).bit_length() // 2)) not in file.seen
                ):
                    file.seen.add(often)
                    new.append(f"{file.name}>{step & 0xFFFFFF}*{often[1]}")
            if lines:
                ran = sorted({step & 0xFFFFFF for step in file.hits})
                self.report.setdefault("lines", []).append([file.name, ran])
            file.hits.clear()
        for file, line, index, left, right in self._compared:
            new += self._outcomes(file, f"{file.name}>{line}?{index}", left, right)
        if new:
            pairs = dict.fromkeys((a, b) for *_, a, b in self._compared if a != b)
            self.report.update(new=new, pairs=list(pairs)[-_MAX_PAIRS:])
        self.report["steps"] = self._budget - self._left
        if lines:
            self.report["calls_elsewhere"] = self._elsewhere

    def _outcomes(self, file: _File, site: str, left: Any, right: Any) -> Iterator[str]:
        numbers = not isinstance(left, str) and not isinstance(right, str)
        outcome = site + ("=" if left == right else "<" if numbers and left < right else ">")
        if outcome not in file.seen:
            file.seen.add(outcome)
            yield outcome
        # Ever nearer misses lead to an equality that no guess would hit.
        if numbers and f"{site}=" not in file.seen:
            distance = abs(left - right)
            if distance < self._nearest.setdefault(site, distance) / 2:
                self._nearest[site] = distance
                yield f"{site}~{distance:.0e}"


def _constants(code: CodeType, names: dict[str, Any]) -> Iterator[Any]:
    """The numbers and short texts in a function, and in the module's tables that it names."""
    pending: list[Any] = [*code.co_consts, *map(names.get, code.co_names)]
    for value, _ in zip(pending, range(300)):
        kind = type(value)
        if (kind is str and 0 < len(value) <= 40) or (kind in (int, float) and abs(value) < 1e30):
            yield value
        elif kind in (tuple, list, dict) and len(value) <= 100:
            pending += value
        elif kind in (set, frozenset) and len(value) <= 100:
            pending += sorted(value, key=repr)
