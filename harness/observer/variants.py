"""Edited programs of a test, each run in the place of that test's body and with its fixtures."""

from __future__ import annotations
import __future__

import ast
import builtins
import inspect
import signal
import sys
from contextlib import suppress
from itertools import islice
from time import perf_counter, process_time  # Bound now, because a test may replace them.
from typing import Any, Iterator

from .expressions import MESSAGE
from .fingerprints import IT, public_attributes
from .instrumenting import NOTE, VARY
from .observing import MAX_LOOKING, Observer
from .plan import SNAPSHOTS, Plan
from .snapshots import DELIBERATE, RAISED, is_deliberate, origin_of, plain_text, read_all, shown
from .timers import CPU, WALL, TooLong, after, give_up

# Seconds for one program: the first of a test, and a later one. That may take so many times as
# long as the slowest that has ended, but only half of its round.
_FIRST_SECONDS, _LEAST_SECONDS, _SLOWER = 10, 0.5, 4
_WAITING = 0.2  # What a second counts for in which the process does not run.
_ITEMS, _LONGEST, _MAX_COLUMNS, _MANY = 1000, 400, 12, 100


def _spent() -> float:
    """Mostly CPU time, so that a busy machine gets through nearly as many programs."""
    return (1 - _WAITING) * process_time() + _WAITING * perf_counter()


class Variants:
    """The runner repeats a test for each of its `turns`, so that each has fresh fixtures."""

    def __init__(self, observer: Observer) -> None:
        self._observer = observer
        self.take(observer.plan)
        self._code = self._test = ""
        self._slowest: dict[str, float] = {}  # By test.
        self._described: set[object] = set()
        self.current: str | None = None
        vars(builtins).update({VARY: self._in_place, NOTE: self._note})

    def take(self, plan: Plan) -> None:
        self._plan, self._waiting = plan, sum(map(len, plan.variants.values()))
        self._deadline: float | None = None

    def turns(self, test: str) -> Iterator[str]:
        """For as long as this test's share of the time lasts."""
        now, skipped = _spent(), set(self._plan.skip)
        self._deadline = self._deadline or now + self._plan.seconds
        own = self._plan.variants.get(test, {})
        until = now + (self._deadline - now) * len(own) / max(1, self._waiting)
        self._waiting, self._test = self._waiting - len(own), test
        self._described = {each for each in self._described if isinstance(each, type)}
        least = 1 if test in self._slowest else 2  # The first may have to warm up the project.
        for count, (name, code) in enumerate(own.items()):
            if count >= least and _spent() > until:
                break
            if name not in skipped:
                self.current, self._code = name, code
                yield name
                if not self._code:  # It has run. Its files must not show in the next.
                    self._observer.effects.remove_what_was_made(self._observer.importer.name_of)
        self.current, self._code = None, ""

    def _in_place(self) -> bool:
        """Each function of a test file asks this first, and returns if it is the test."""
        frame, observer = sys._getframe(1), self._observer
        if not observer.is_test(frame):
            return False
        code, self._code = self._code, ""
        if code and observer.is_active():
            observer.effects.clear()
            observer.remember_state()
            started, slowest = perf_counter(), self._slowest.get(self._test)
            later = _LEAST_SECONDS + min(_SLOWER * (slowest or 0), self._plan.seconds / 2)
            seconds = _FIRST_SECONDS if slowest is None else later
            seconds += MAX_LOOKING * (self._plan.detail == SNAPSHOTS)
            # A loop in native code heeds no handler, so it ends the process. Another goes on.
            last_resort = after(seconds + 1, CPU, signal.SIG_DFL)
            with last_resort, suppress(TooLong), after(seconds, WALL, give_up):
                self._run(code, {**frame.f_globals, **frame.f_locals}, frame.f_code.co_flags)
                self._slowest[self._test] = max(slowest or 0, perf_counter() - started)
        return True

    def _run(self, code: str, names: dict[str, Any], flags: int) -> None:
        """Annotations are postponed if the test's `flags` say so, and not as in this file."""
        postponed = flags & __future__.annotations.compiler_flag
        observer, reading, given = self._observer, [IT], dict(names)
        *statements, last = ast.parse(code).body
        expression = ast.Expression(last.value)  # type: ignore[attr-defined]
        raised, complained, line = False, False, 0
        try:
            block = ast.Module(statements, [])
            exec(compile(block, "<example>", "exec", postponed, dont_inherit=True), names)
            value = read_all(eval(compile(expression, "<example>", "eval"), names), reading, _ITEMS)
        except (MemoryError, RecursionError, TooLong):
            raise TooLong from None
        except BaseException as error:
            is_own = origin_of(error).tb_frame.f_code.co_filename == "<example>"
            if is_own and isinstance(error, (LookupError, ValueError)):
                return  # It has tripped over some earlier result, which a shorter program shows.
            complained, inner = self._is_complaint(error), error.__traceback__.tb_next  # type: ignore[union-attr]
            line = inner.tb_lineno if inner else 0
            value, raised = (
                (f"{type(error).__name__}: {error}", False) if complained else (error, True)
            )
        notes = {"reading": reading[0], "complained": complained, "type": type(value).__name__}
        notes.update(brief=self._brief(value, raised), line=line)
        observer.event("result", value, raised=raised)
        used = {node.id for node in ast.walk(last) if isinstance(node, ast.Name)} & names.keys()
        for name in sorted(used) if not raised and not isinstance(last.value, ast.Name) else ():  # type: ignore[attr-defined]
            held = names[name]
            is_data = type(held) in (list, dict, set) or hasattr(type(held), "shape")
            if not callable(held) and (is_data or held is not given.get(name)):
                observer.event(f"variable {name}", held)
        observer.notes.update(notes)

    def _is_complaint(self, error: BaseException) -> bool:
        """An assertion helper may be alone in seeing a result. Its message then shows it."""
        if not isinstance(error, AssertionError):
            return False
        code = origin_of(error).tb_frame.f_code
        return code.co_name.startswith("assert") or not self._observer.importer.is_project(
            code.co_filename
        )

    def _brief(self, value: Any, raised: bool) -> Any:
        """Far cheaper than a snapshot, and enough to steer by."""
        observer = self._observer
        try:
            text = observer.clean(str(value) if raised else shown(value))
        except Exception as error:
            text = type(error).__name__
        text = text[:_LONGEST] + (str(hash(text)) if text[_LONGEST:] else "")
        if not raised:
            return text
        meant = is_deliberate(value, observer.importer.is_project)[0]
        return {RAISED: type(value).__name__, DELIBERATE: meant, MESSAGE: repr(text)}

    def _note(self, label: str, value: Any) -> Any:
        """What edits need to know of the expression that `label` spells."""
        is_hot = bool(self._observer.take_hits())  # Its parts have been noted before it.
        if label not in self._described:
            self._described.add(label)
            kind = type(value)
            facts: dict[str, Any] = {"type": f"{kind.__module__}.{kind.__name__}", "hot": is_hot}
            self._observer.notes.setdefault("facts", {})[label] = facts
            if kind not in self._described:
                self._described.add(kind)
                facts["members"] = [name for name in dir(kind) if name[0] != "_"]
            with suppress(Exception):
                facts.update(_facts(value, kind))
        return value


def _facts(value: Any, kind: type) -> dict[str, Any]:
    if inspect.isroutine(value) or issubclass(kind, type):
        own = list(inspect.signature(value).parameters.values())
        placed = [p for p in own if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
        endless = any(p.kind is p.VAR_POSITIONAL for p in own)
        arity = [sum(p.default is p.empty for p in placed), _MANY if endless else len(placed)]
        every, is_open = own, any(p.kind is p.VAR_KEYWORD for p in own)
        for base in value.__mro__[1:-1] if is_open and issubclass(kind, type) else ():
            with suppress(ValueError):  # A class passes other keywords on to its bases.
                every = [*inspect.signature(base).parameters.values(), *every]
        options = {p.name: _literal(p.default) for p in every if p.default is not p.empty}
        names = [p.name for p in placed]
        return {"options": options, "open": is_open, "arity": arity, "placed": names}
    if any(base.__name__ == "DataFrame" for base in kind.__mro__):
        return {"columns": [name for name in value.columns if type(name) is str][:_MAX_COLUMNS]}
    return {"literal": _literal(value), "attributes": list(islice(public_attributes(value), _MANY))}


def _literal(value: object) -> str | None:
    with suppress(Exception):
        text = plain_text(value, 6)
        return text if len(text) < 5 * _LONGEST and "harness-" not in text else None
    return None
