"""A recorded or varied call as plain Python. What is run is what a report shows."""

import keyword
from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

from harness.jobs.compare.differences import RESULT, Difference, effect_in_words
from harness.observer.expressions import TYPE
from harness.observer.fingerprints import IT
from harness.search.shapes import is_member, kind_of
from harness.values.call import OPERATORS, Step
from harness.values.codec import OBJECT, decode, tag_of
from harness.values.objects import CALL, INTEGER, NAMED, SOURCE, STANDARD

_STATEMENTS = {("__setitem__", 2): OPERATORS["Assign"][1], ("__delitem__", 1): "del {0}[{1}]"}
_FORMS = {(method, 1): form for kind, (method, form) in OPERATORS.items() if kind != "Assign"}
_FORMS |= {
    (f"__{name}__", 0): f"{name}({{0}})"
    for name in ("len", "str", "bool", "iter", "abs", "reversed", "int", "float", "next")
}
_FORMS |= {
    ("__neg__", 0): "(-{0})",
    ("__invert__", 0): "(~{0})",
    ("__hash__", 1): "(hash({0}) == hash({1}))",
    ("__copy__", 0): "copy.copy({0})",
    ("__deepcopy__", 0): "copy.deepcopy({0})",
    ("__reduce__", 0): "pickle.loads(pickle.dumps({0}))",
}
_CHANGEABLE = ("list", "dict", "$dict", "$set", "collections.deque", "builtins.bytearray", CALL)
_SUPPORT = {
    "islice(": "from itertools import islice",
    "asyncio.": "import asyncio",
    "collect(": "async def collect(items):\n    return [item async for item in items]",
}
_CAUGHT = "try:\n    {call}\nexcept BaseException as caught:\n    error = caught"
_PRINTED = "with contextlib.redirect_{kind}(io.StringIO()) as printed:\n    {call}"
_LOGGED = """log = io.StringIO()
logging.basicConfig(stream=log, level="{level}", format="%(levelname)s %(message)s", force=True)
{call}"""
_WARNED = """with warnings.catch_warnings(record=True) as warned:
    warnings.simplefilter("always")
    {call}"""
# For each kind of effect: what to import, how to make the call, and what then shows it.
_EFFECTS = {
    "stdout": ("import contextlib, io", _PRINTED, "printed.getvalue()"),
    "stderr": ("import contextlib, io", _PRINTED, "printed.getvalue()"),
    "log": ("import io, logging", _LOGGED.replace("{level}", "INFO"), "log.getvalue()"),
    "debug": ("import io, logging", _LOGGED.replace("{level}", "DEBUG"), "log.getvalue()"),
    "warnings": ("import warnings", _WARNED, "[repr(each.message) for each in warned]"),
    "file": ("from pathlib import Path", "{call}", "Path({name!r}).read_bytes()"),
    "environment": ("import os", "{call}", "os.environ.get({name!r})"),
    "mode": ("import os", "{call}", "oct(os.stat({name!r}).st_mode)"),
}


class Script(NamedTuple):
    imports: list[str]
    statements: list[str]
    last: str  # An expression.
    watched: list[str]  # The variables that the last expression may change.


def example_of(value: Any, found: Difference, reading: str, *, plain: bool = True) -> str:
    """A program whose last expression shows a difference. If not `plain`, a comment names it."""
    written = script(value, watching=found.key.startswith("variable "))
    return showing(written, found, reading, plain=plain)


def showing(written: Script, found: Difference, reading: str, *, plain: bool = True) -> str:
    kind, _, name = found.key.partition(" ")
    imports = written.imports
    call = written.last if found.path[:1] == (TYPE,) else reading.replace(IT, written.last)
    if kind == "global":
        imports = [*imports, f"import {name.partition(':')[0]}"]
    if kind in ("variable", "global"):
        ending = [*([] if call == name else [call]), found.applied_to(name.replace(":", "."))]
    elif kind in _EFFECTS and plain:
        needed, around, shown = _EFFECTS[kind]
        imports = [needed, *imports]
        ending = [around.format(call=call, kind=kind), shown.format(name=name)]
    elif kind != RESULT:
        ending = [call, f"# {effect_in_words(found)}"]
    elif all(found.errors) and found.path and not found.minor:
        ending = [_CAUGHT.format(call=call), found.applied_to("error")]
    else:
        ending = [call if any(found.errors) else found.applied_to(call)]
    support = [line for word, line in _SUPPORT.items() if word in reading + "".join(found.path)]
    return "\n".join([*support, *imports, *written.statements, *ending])


def script(value: Any, *, watching: bool) -> Script:
    """With `watching`, the arguments that can change get names."""
    writer = _Writer()
    last = writer.call(value[OBJECT][1], top=True, watching=watching)
    return Script(sorted(writer.imports.values()), writer.statements, last, writer.watched)


def literal(value: Any) -> str:
    return _Writer().value(value)


class _Writer:
    def __init__(self) -> None:
        self.imports: dict[str, str] = {}
        self.statements: list[str] = []
        self.watched: list[str] = []
        self._counter = count(1)
        self._current = "None"  # The object whose steps are being written.

    def name(self, dotted: str) -> str:
        module, _, qualified = dotted.partition(":")
        first = qualified.partition(".")[0]
        if module == "builtins":
            return qualified
        line = f"from {module} import {first}"
        if self.imports.setdefault(first, line) == line:
            return qualified
        self.imports[module] = f"import {module}"
        return f"{module}.{qualified}"

    def _variable(self, stem: str, expression: str) -> str:
        if expression.isidentifier() and expression.startswith(("obj", "arg")):
            return expression
        name = f"{stem}{next(self._counter)}"
        self.statements.append(f"{name} = {expression}")
        return name

    def call(self, call: Step, *, top: bool = False, watching: bool = False) -> str:
        steps, outer = call.get("then", []), self._current
        start = self._callee(call) if call["of"] else outer
        if call["of"] and not call.get("read"):
            start += f"({self._arguments(call, watching and not steps)})"
        for index, step in enumerate(steps):
            final = index == len(steps) - 1
            if (
                not (final or step.get("chain"))
                or (final and watching)
                or '"of": ""' in repr(step).replace("'", '"')
            ):
                start = self._variable("obj", start)
            self._current, key = start, (step["of"], len(step["args"]))
            if key in _STATEMENTS:
                start = self._variable("obj", start)
                self.statements.append(
                    _STATEMENTS[key].format(start, *map(self.value, step["args"]))
                )
                continue
            if final and watching:
                self.watched.append(start)
            expression = self._step(start, step, final and watching)
            if step.get("chain") or (final and top):
                start = expression
            else:
                start = (
                    self._variable("obj", start) if final and not start.isidentifier() else start
                )
                self.statements.append(self._step(start, step, False) if final else expression)
        self._current = outer
        return start

    def _callee(self, call: Step) -> str:
        if not call.get("subclass"):
            return self.name(call["of"])
        module, _, name = call["of"].partition(":")
        base, member = name.partition(".")[0], name.removeprefix(name.partition(".")[0])
        line = f"class Sub{base}({self.name(f'{module}:{base}')}): pass"
        if line not in self.statements:
            self.statements.append(line)
        return f"Sub{base}{member}"

    def _step(self, owner: str, step: Step, watching: bool) -> str:
        name, key = step["of"], (step["of"], len(step["args"]))
        if step.get("read"):
            return f"{owner}.{name}"
        if key in _FORMS and not step["kwargs"]:
            self.imports |= {m: f"import {m}" for m in ("copy", "pickle") if m in _FORMS[key]}
            return _FORMS[key].format(owner, *map(self.value, step["args"]))
        return (
            f"{owner}{'' if name == '__call__' else '.' + name}({self._arguments(step, watching)})"
        )

    def _arguments(self, call: Step, watching: bool) -> str:
        def written(node: Any) -> str:
            lazy = kind_of(node) == CALL and node[OBJECT][1]["of"] == "builtins:iter"
            if not watching or lazy or kind_of(node) not in _CHANGEABLE:
                return self.value(node)
            self.watched.append(name := self._variable("arg", self.value(node)))
            return name

        return ", ".join(
            [
                *map(written, call["args"]),
                *self._keywords({k: written(v) for k, v in call["kwargs"].items()}),
            ]
        )

    def _keywords(self, written: dict[str, str]) -> Iterator[str]:
        for key, text in written.items():
            yield (
                f"{key}={text}"
                if key.isidentifier() and not keyword.iskeyword(key)
                else f"**{{{key!r}: {text}}}"
            )

    def value(self, node: Any) -> str:
        if type(node) is list:
            return f"[{', '.join(map(self.value, node))}]"
        if type(node) is not dict:
            return repr(node)
        tag = tag_of(node)
        if tag is None or tag == "$dict":
            pairs = node[tag] if tag else node.items()
            return "{" + ", ".join(f"{self.value(k)}: {self.value(v)}" for k, v in pairs) + "}"
        if tag == "$tuple":
            return f"({', '.join(map(self.value, node[tag]))}{',' * (len(node[tag]) == 1)})"
        if tag == "$set":
            return "{" + ", ".join(map(self.value, node[tag])) + "}" if node[tag] else "set()"
        if tag == "$float":
            return f"float({node[tag]!r})"
        return self._object(*node[tag]) if tag == OBJECT else repr(decode(node))

    def _object(self, name: str, state: Any) -> str:
        if name == CALL:
            return self.call(state)
        if name in (SOURCE, INTEGER):
            return f"({state})"
        if name == NAMED:
            return self.name(state)
        if name.startswith(("datetime.", "zoneinfo.")):
            text = repr(decode({OBJECT: [name, state]}))
            self.imports |= {
                module: f"import {module}"
                for module in ("datetime", "zoneinfo")
                if f"{module}." in text
            }
            self.imports["datetime"] = "import datetime"
            return text
        if name in STANDARD:
            kind = self.name(name.replace(".", ":", 1))
            if name == "builtins.bytearray":
                return f"bytearray.fromhex({state!r})"
            return (
                f"{kind}({', '.join(map(self.value, state if type(state) is list else [state]))})"
            )
        if is_member(state):
            return f"{self.name(name)}[{state['name']!r}]"
        if not isinstance(state, dict | list):  # Such as a sentinel that is a parameter's default.
            return f"{self.name(name)}()"
        if isinstance(state, list) and not all(type(p) is list and len(p) == 2 for p in state):
            return f"{self.name(name)}({', '.join(map(self.value, state))})"
        fields = {str(key): self.value(item) for key, item in dict(state).items()}
        return f"{self.name(name)}({', '.join(self._keywords(fields))})"
