"""An engine's own code, served to the harness: one public method for each thing it can ask."""

from __future__ import annotations

import copy
import importlib.util
import inspect
import itertools
import json
import math
import os
import re
import sys
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from functools import cached_property
from types import ModuleType
from typing import Any

from ...values.call import Call, awaited, by_name, on_inputs
from ...values.codec import OBJECT, Encoder, Iterables, Tagging, decode
from . import modules
from .accepting import objection
from .bulk import SLICE_MARK, SWAP_QUOTES, fingerprint
from .scripts import Script, can_fail
from .tracing import TooManySteps, within

_STRIDES = 8
_SLICE = 128
_COVERS_STEPS = 200_000
_compact = json.JSONEncoder(separators=(",", ":"), check_circular=False, allow_nan=False).encode


def _first_paragraph(text: str) -> str:
    return " ".join(text.split("\n\n")[0].split())


def _is_async(function: Callable[..., Any]) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)


def _module_name(file: str) -> str:
    return re.sub(r"\.__init__$", "", os.path.splitext(file)[0].replace("/", "."))


class Hooks:
    def __init__(self, engine: dict[str, Any], calling: dict[str, Any]) -> None:
        self._folder, self._manifest = engine["folder"], engine["manifest"]
        self._schema, self._calling = engine["input_schema"], calling
        self._tagged = tagged = calling["tagged"]
        self._reference_file = self._manifest.get("reference", "").partition(":")[0]
        home = _module_name(self._reference_file)
        self._encode = Encoder(
            tagged=Tagging(tagged), iterables=Iterables(not tagged), home=home
        ).encode
        self._modules: dict[str, ModuleType] = {}
        self._inputs: Iterator[Any] = iter(())
        self._waiting: list[tuple[int, str, Generator[Any, Any, Any]]] = []
        self._script: Script
        sys.path.insert(0, self._folder)

    def handle(self, request: list[Any]) -> Any:
        method, arguments = request
        return getattr(self, method)(**arguments)

    def _module(self, file: str) -> ModuleType:
        if file not in self._modules:
            name = _module_name(file)
            path = os.path.join(self._folder, file)
            spec = importlib.util.spec_from_file_location(name, path)
            if spec is None or spec.loader is None:
                raise ImportError(f"{file} is not a Python file")
            if getattr(module := sys.modules.get(name), "__file__", None) != path or not module:
                module = importlib.util.module_from_spec(spec)
                sys.modules.setdefault(name, module)
                spec.loader.exec_module(module)
            self._modules[file] = module
        return self._modules[file]

    def _named(self, hook: str) -> Any:
        file, _, name = hook.partition(":")
        return getattr(self._module(file), name)

    def _decode(self, data: Any) -> Any:
        return decode(data, self._tagged, self._own_class)

    def _own_class(self, name: str) -> Any:
        """Answers are a candidate's word, so only the reference's own names may be built."""
        found: Any = self._module(self._reference_file) if self._reference_file else None
        for part in name.rpartition(":")[2].split("."):
            found = getattr(found, part, None)
        return found if isinstance(found, type) else None

    def _spread(self, function: Callable[..., Any]) -> Callable[[Any], Any]:
        return on_inputs(by_name(self._calling["parameters"])(function), self._calling["arguments"])

    @cached_property
    def _reference(self) -> Callable[[Any], Any]:
        name = self._manifest["reference"].partition(":")[2] or self._calling["function"]
        function = self._spread(found := modules.find(self._module(self._reference_file), name))
        return (lambda value: awaited(function(value))) if _is_async(found) else function

    @cached_property
    def _covers(self) -> Callable[[Any], Any]:
        hook = self._manifest.get("covers")
        return self._spread(self._named(hook)) if hook else lambda value: True

    def covers(self, inputs: list[Any], large: list[bool]) -> list[str | None]:
        """For each input, why it is outside the contract, or None."""
        covers = self._covers

        def why_not(value: Any, watched: bool) -> str | None:
            try:
                value = self._decode(value)
                inside = within(_COVERS_STEPS, lambda: covers(value)) if watched else covers(value)
                return None if inside else "`covers` refuses it"
            except TooManySteps:
                return "`covers` takes too long on it"
            except (NameError, ImportError):
                raise
            except Exception as error:
                stated = isinstance(error, AssertionError)
                return (
                    "`covers` refuses it" if stated else f"`covers` raises {type(error).__name__}"
                )

        return list(map(why_not, inputs, large))

    def parameters(self) -> list[dict[str, Any]]:
        from .hints import of_parameters

        name = self._manifest["reference"].partition(":")[2] or self._calling["function"]
        module = self._module(self._reference_file)
        return of_parameters(modules.find(module, name), module.__name__)

    def draw_calls(self, parameters: list[dict[str, Any]], seed: int, count: int) -> list[Any]:
        from .typed_drawing import draw_calls

        return draw_calls(parameters, seed, count)

    def draw_values(self, hints: list[Any], seed: int, count: int) -> list[Any]:
        from .drawing import draw
        from .typed_drawing import strategy

        return [draw(strategy(hint), seed, count) for hint in hints]

    def draw_matches(self, patterns: list[list[Any]], seed: int, count: int) -> list[str]:
        from .pattern_drawing import draw_matches

        return draw_matches(patterns, seed, count)

    def draw_disputed(self, patterns: list[list[list[Any]]], seed: int, count: int) -> list[str]:
        from .pattern_drawing import draw_disputed

        return draw_disputed(patterns, seed, count)

    def load(self, files: list[str]) -> None:
        for file in files:
            self._module(file)

    def describe_covers(self) -> str:
        return _first_paragraph(self._named(self._manifest["covers"]).__doc__ or "")

    def draw(self, seed: int, count: int) -> list[Any]:
        from .drawing import draw, draw_from_schema

        hook = self._manifest.get("strategy")
        if hook:
            strategy = self._named(hook)
            drawn = draw(strategy() if callable(strategy) else strategy, seed, count)
            return [self._encode(value) for value in drawn]
        try:
            return draw_from_schema(self._schema, seed, count)
        except Exception:
            return []  # Not every schema can be drawn from, and the other sources remain.

    def parts(self, size: int) -> list[Any]:
        """The shards into which the inputs of one size fall."""
        hook = self._manifest["enumeration"].get("parts")
        return list(self._named(hook)(size) if hook else range(_STRIDES))

    def start_inputs(self, size: int, parts: list[Any] | None) -> None:
        """Begin on the given parts of one size, or on all of it."""
        enumeration = self._manifest["enumeration"]
        inputs = self._named(enumeration["inputs"])
        if "parts" in enumeration:
            pieces = (inputs(size, part) for part in (self.parts(size) if parts is None else parts))
        elif parts is None:
            pieces = (inputs(size) for _ in range(1))
        else:
            pieces = (itertools.islice(inputs(size), part, None, _STRIDES) for part in parts)
        self._inputs = itertools.chain.from_iterable(pieces)

    def next_inputs(self, count: int, seconds: float | None) -> dict[str, Any]:
        """More inputs, as JSON text, with the fingerprint of the reference's answers.

        Fewer than `count` come at the end, or once they have taken `seconds`.
        """
        deadline = time.perf_counter() + (seconds or math.inf)
        enumeration, wanted = self._manifest["enumeration"], itertools.islice(self._inputs, count)
        reference = self._reference if "reference" in self._manifest else None
        texts: list[str] = []
        answers: list[Any] = []
        taken = kept = 0
        while not taken or time.perf_counter() < deadline:
            if not (inputs := list(itertools.islice(wanted, _SLICE))):
                break
            taken += len(inputs)
            if not enumeration.get("covered"):
                inputs = list(filter(self._covers, inputs))
            kept += len(inputs)
            text = _compact(self._encode(inputs) if self._calling["tagged"] else inputs)
            texts += [text[1:-1]] if inputs else []
            if not enumeration.get("unshared"):
                inputs = json.loads(text)  # The reference may change its input.
                inputs = self._decode(inputs) if self._tagged or OBJECT in text else inputs
            try:
                answers += [reference(value) for value in inputs] if reference else []
            except Exception:
                reference = None  # The harness then asks for each answer, and sees which raises.
        return {
            "inputs": f"[{SLICE_MARK.join(texts)}]".encode().translate(SWAP_QUOTES).decode(),
            "count": kept,
            "taken": taken,
            "fingerprint": fingerprint(answers) if reference else None,
        }

    @cached_property
    def _invariants(self) -> dict[str, Callable[[Any, Any], Any]]:
        if "invariants" not in self._manifest:
            return {}
        module = self._module(self._manifest["invariants"])
        return {
            name.replace("_", "-"): function
            for name, function in vars(module).items()
            if inspect.isfunction(function)
            and function.__module__ == module.__name__
            and not name.startswith("_")
        }

    def statements(self) -> dict[str, str]:
        return {
            name: _first_paragraph(function.__doc__ or name)
            for name, function in self._invariants.items()
        }

    def start_invariants(self, pairs: list[list[Any]]) -> dict[str, Any]:
        """Check [input, answer] pairs. Invariants that relate calls ask for more answers."""
        broken, self._waiting = [], []
        for index, pair in enumerate(pairs):
            for name, invariant in self._invariants.items():
                try:
                    held = invariant(*self._decode(pair))
                except Exception as error:  # Most likely an answer of the wrong shape.
                    broken.append([index, name, repr(error)])
                    continue
                if inspect.isgenerator(held):
                    self._waiting.append((index, name, held))
                elif not held:
                    broken.append([index, name, "it returned None" if held is None else ""])
        progress = self.resume_invariants([[None]] * len(self._waiting))
        return {**progress, "broken": broken + progress["broken"]}

    def resume_invariants(self, answers: list[list[Any]]) -> dict[str, Any]:
        """Go on with each asked input's [answer], or [] where there is none."""
        broken, asked, waiting = [], [], []
        for (index, name, steps), answer in zip(self._waiting, answers):
            if not answer:
                continue
            try:
                asked.append([index, self._encode(steps.send(self._decode(answer[0])))])
                waiting.append((index, name, steps))
            except StopIteration as end:
                if not end.value:
                    broken.append([index, name, ""])
            except Exception as error:
                broken.append([index, name, repr(error)])
        self._waiting = waiting
        return {"broken": broken, "asked": asked}

    def objection(self, case: list[Any]) -> str:
        return objection(self._named(self._manifest["checker"]), self._decode, case)

    def verify(self, observations: list[dict[str, Any]]) -> list[str]:
        """What the engine's independent verifier finds wrong with recorded observations."""

        def reference(value: Any) -> Any:
            return self._reference(copy.deepcopy(value))

        return list(self._named(self._manifest["verifier"])(observations, reference))

    @cached_property
    def _helpers(self) -> dict[str, Any]:
        if self._reference_file:
            return vars(self._module(self._reference_file))
        helpers: dict[str, Any] = {}
        with suppress(SyntaxError):  # Where the reference is withheld, the prompt defines them.
            prompt = self._manifest.get("prompt", "")
            exec(compile(prompt, "<string>", "exec", dont_inherit=True), helpers)
        return helpers

    def can_fail(self, source: str, function: str) -> bool:
        return can_fail(source, function, self._helpers)

    def start_script(self, source: str, function: str) -> dict[str, Any]:
        self._script = Script(source, function, self._helpers)
        return self._script_step(self._script.start())

    def resume_script(self, answer: Any) -> dict[str, Any]:
        try:
            value = self._decode(answer)
        except ValueError as error:
            return {"failed": f"its answer cannot be rebuilt: {error}"}
        return self._script_step(self._script.resume(value))

    def _script_step(self, step: Call | dict[str, Any]) -> dict[str, Any]:
        if not isinstance(step, Call):
            return step
        arguments = self._calling["arguments"] or not step.single
        return {"call": self._encode(step.as_input(arguments)), "arguments": arguments}
