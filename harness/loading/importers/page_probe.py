"""Runs a page's checks and reports what they ask. It only ever runs in a confined child.

Values go back as their `repr`, which the harness reads as literals and never evaluates.
"""

import builtins
import copy
import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

MAX_CHECKS = 2000  # Per variant.


def solve(request: dict[str, Any]) -> Any:
    probe = _Probe(request["function"], request["answers"])
    ended = probe.run(request["statements"], with_checks="script" not in request)
    if "script" in request:
        probe.try_script(request["script"])
    return {"checks": probe.checks, "ended": ended}


class _Placeholder:
    """Stands for an answer. A check that receives it untouched compares that answer itself."""

    def __init__(self, arguments: str) -> None:
        self.arguments = arguments

    def _refuse(self, *_: object) -> NoReturn:
        raise _Inspected

    __bool__ = __eq__ = __repr__ = __getattr__ = __getitem__ = __iter__ = __len__ = _refuse


class _Inspected(BaseException):
    """Not an Exception, so that the page's own handlers do not hide it."""


class TooManyChecks(BaseException):
    """Ends a run that would never end, or whose report would be too large."""


class _Probe:
    """`answers` is "real", "placeholder", or the name of the error that every call raises."""

    def __init__(self, function: str, answers: str) -> None:
        self._function, self._answers = function, answers
        self._names: dict[str, Any] = {"__name__": "__main__", "observations": []}
        self._real: Callable[..., Any] = print
        self._place = self._depth = 0
        self._returned: str | None = None
        self._earlier: dict[int, tuple[Any, str]] = {}  # Each answer, and its text when returned.
        self._raised: dict[str, str] = {}
        self._calls: list[str] = []
        self.checks: list[dict[str, Any]] = []

    def run(self, statements: list[str], *, with_checks: bool) -> str | None:
        """Run the statements, and name the error that cut them short, if any."""
        call = self._call
        self._names["check"] = self._check if with_checks else lambda *_, **__: None
        try:
            for self._place, statement in enumerate(statements):
                exec(statement, self._names)
                if self._names.setdefault(self._function, call) is not call:
                    self._real, self._names[self._function] = self._names[self._function], call
        except SystemExit:
            pass
        except BaseException as error:
            return type(error).__name__
        return None

    def _check(self, label: object, actual: Any, expected: object) -> None:
        if len(self.checks) == MAX_CHECKS:
            raise TooManyChecks
        seen: dict[str, Any] = {"statement": self._place, "label": str(label)}
        with suppress(Exception, _Inspected):
            seen["expected"] = repr(expected)
            value = actual() if callable(actual) else actual
            if type(value) is _Placeholder:
                seen["arguments"] = value.arguments
            else:
                seen["passed"] = bool(value == expected)
                if self._returned is not None:
                    seen["as_returned"] = repr(value) == self._returned
                elif id(value) in self._earlier and self._earlier[id(value)][1] != repr(value):
                    seen["as_returned"] = False
        self.checks.append(seen | self._raised | {"calls": self._calls})
        self._returned, self._raised, self._calls = None, {}, []

    def _call(self, *arguments: Any, **named: Any) -> Any:
        if self._depth:
            return self._real(*arguments, **named)
        bound = inspect.signature(self._real).bind(*arguments, **named)
        if bound.kwargs:
            bound.apply_defaults()
        self._calls.append(repr(bound.kwargs or list(bound.args)))
        if self._answers == "placeholder":
            return _Placeholder(self._calls[-1])
        if self._answers != "real":
            raise (self._names.get(self._answers) or getattr(builtins, self._answers))()
        self._depth, self._returned = 1, None
        try:
            answer = self._real(*arguments, **named)
        except Exception as error:
            self._raised = {"raised": type(error).__name__}
            raise
        finally:
            self._depth = 0
        self._returned = repr(answer)
        self._earlier[id(answer)] = answer, self._returned
        return answer

    def try_script(self, script: str) -> None:
        """Run a fixture's script as a check would: only copies cross, and no error does."""
        crossed = []

        def relay(*arguments: Any, **named: Any) -> Any:
            crossed.append(repr(named or list(arguments)))
            try:
                return copy.deepcopy(self._call(*copy.deepcopy(arguments)))
            except Exception:
                raise _Inspected from None

        passed = False
        with suppress(BaseException):
            exec(compile(script, "<fixture>", "exec", optimize=0), {self._function: relay})
            passed = True
        self.checks = [{"statement": 0, "label": "", "calls": crossed, "passed": passed}]
