"""Edits of calls: other arguments, optional parameters, iterators, callables, and operations."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from harness.jobs.compare.forms import iterator_of, other_forms
from harness.jobs.compare.inputs import as_input, calls_in, without_one
from harness.jobs.compare.phrasing import crossed, relined, respaced
from harness.jobs.compare.text_edits import rename, shared_part
from harness.search.edits.editor import EDITS, other_kind
from harness.search.edits.material import Edit, Material, weighted
from harness.search.shapes import Shapes, Slot, is_member, places
from harness.values.call import Step
from harness.values.canonical import compact
from harness.values.codec import OBJECT
from harness.values.objects import CALL, NAMED, SOURCE, STANDARD

Parameter = Mapping[str, Any]  # See `child.hints`.

_MAX_STEPS = 8
_MINDS_CLASS = {"type", "cls", "__class__", "isinstance", "super"}
_FUNCTIONS = [
    *({OBJECT: [NAMED, f"builtins:{name}"]} for name in ("bool", "str", "len", "abs", "int")),
    *(
        {OBJECT: [SOURCE, f"lambda {text}"]}
        for text in ("x: x", "x: True", "x: False", "x: x % 2", "x: x > 1", "*a: a", "a, b: a + b")
    ),
]
_ANYTHING = [
    *(0, 1, 2, 3, -1, 10, 1.5, True, False, None, "", "a", "ab c", "1"),
    *([], [1, 2, 3], [3, 1, 2, 1], ["a", "b"], [[1, 2], [3]], {}, {"a": 1}),
    *({"$tuple": [1, 2]}, {"$bytes": "6162"}, _FUNCTIONS[0], _FUNCTIONS[5]),
]


def another_form(m: Material, slot: Slot, node: Any) -> Any:
    return m.pick([None, *other_forms(node)])


def as_iterator(m: Material, slot: Slot, node: Any) -> Any:
    return iterator_of(node)


def as_text(m: Material, slot: Slot, node: Any) -> Any:
    """Text that spells another kind of value."""
    return str(m.pick([each for each in _ANYTHING if not isinstance(each, str | dict)]))


def anything(m: Material, slot: Slot, node: Any) -> Any:
    return m.pick(_ANYTHING)


def another_function(m: Material, slot: Slot, node: Any) -> Any:
    return m.pick(_FUNCTIONS)


class CallEdits:
    """`described` is the old version's survey, and `drawn` has values for each type hint."""

    def __init__(
        self, described: Mapping[str, Any], drawn: Mapping[str, list[Any]], shapes: Shapes
    ) -> None:
        self._described, self._drawn, self._shapes = described, drawn, shapes
        self._steps: defaultdict[tuple[str, str], dict[str, Step]] = defaultdict(dict)
        self._by_name: defaultdict[str, dict[str, Any]] = defaultdict(dict)
        self.favoured_members: set[str] = set()

    def table(self) -> dict[str, list[Edit]]:
        def widened(kind: str, *more: Edit) -> list[Edit]:
            return [*EDITS[kind], *more, another_form, another_form, anything]

        table = {kind: widened(kind) for kind in EDITS}
        table |= {
            kind: widened(kind, *[as_iterator] * 3) for kind in ("list", "$tuple", "builtins.range")
        }
        phrasings = weighted((as_text, 2), (crossed, 8), (respaced, 3), (relined, 8))
        table["str"] = widened("str", *phrasings)
        table["NoneType"] = [other_kind, other_kind, anything]
        table[NAMED] = table[SOURCE] = [other_kind] * 4 + [another_function, anything]
        table[CALL] = weighted(
            (self.add_keyword, 5), (self.drop_argument, 2), (self.add_step, 5),
            (self.change_steps, 3), (self.another_call, 2), (self.more_arguments, 1),
            (shared_part, 4), (rename, 3), (self.subclass, 1),
        )  # fmt: skip
        return table

    def see(self, value: Any) -> None:
        """Take a recorded call's steps and arguments as material."""
        self._shapes.see(value)
        for call in calls_in(value):
            for owner, part in self._parts(call):
                if part is not call and len(self._steps[owner]) < 300:
                    self._steps[owner].setdefault(compact(part), part)
                names = [
                    p["name"] for p in self._parameters(call, part) if p["kind"].startswith("POS")
                ]
                for name, node in (
                    *zip(names, part["args"], strict=False),
                    *part["kwargs"].items(),
                ):
                    if len(self._by_name[name]) < 30:
                        self._by_name[name].setdefault(compact(node), node)
                    self._shapes.see_at(self._slot(call, part, name), node)

    def _parts(self, call: Step) -> Iterator[tuple[tuple[str, str], Step]]:
        """The call and each step, with what it acts on: the call and the last chained step."""
        owner = call["of"], ""
        yield owner, call
        for step in call.get("then", ()):
            yield owner, step
            owner = (call["of"], step["of"]) if step.get("chain") else owner

    def _slot(self, call: Step, part: Step, name: str) -> Slot:
        return (call["of"], name) if part is call else (call["of"], part["of"], name)

    def members(self, of: str) -> Mapping[str, Any]:
        module, _, name = of.partition(":")
        entry = self._described.get(f"{module}:{name.partition('.')[0]}", {})
        return {**entry.get("members", {}), **entry.get("implied", {})}

    def _parameters(self, call: Step, part: Step) -> list[Parameter]:
        member = call["of"].partition(":")[2].partition(".")[2] if part is call else part["of"]
        entry = (
            self.members(call["of"]).get(member, {})
            if member
            else self._described.get(call["of"], {})
        )
        return entry.get("parameters") or []

    def _invent(self, m: Material, slot: Slot, parameter: Parameter) -> Any:
        sources = [
            *[m.shapes.alike(slot)] * 4,
            *[self._drawn.get(compact(parameter["hint"]), [])] * 2,
            *[list(self._by_name[parameter["name"]].values())] * 2,
            *[[m.vary(slot, default) for default in parameter["default"] if _is_plain(default)]]
            * 3,
            _ANYTHING,
        ]
        return m.pick(m.pick([source for source in sources if source]))

    def fresh(self, m: Material, of: str) -> Any:
        """A call made from its signature alone."""
        call: Step = {"of": of, "args": [], "kwargs": {}}
        return as_input(self._filled(m, call, call))

    def _filled(self, m: Material, call: Step, part: Step) -> Step:
        made: Step = part | {"args": [], "kwargs": {}}
        for each in self._parameters(call, part):
            slot = self._slot(call, part, each["name"])
            if each["kind"] == "VAR_POSITIONAL":
                made["args"] += [self._invent(m, slot, each) for _ in range(m.below(3))]
            elif each["kind"] == "KEYWORD_ONLY" and not each["optional"]:
                made["kwargs"][each["name"]] = self._invent(m, slot, each)
            elif each["kind"] != "VAR_KEYWORD" and not each["optional"]:
                made["args"].append(self._invent(m, slot, each))
        return made

    def _with_part(self, m: Material, node: Any, change: Any) -> Any:
        """One of the call and its steps changed, the last more often than the others."""
        call = node[OBJECT][1]
        steps = list(call.get("then", ()))
        at = m.pick((-1, len(steps) - 1, m.below(len(steps) + 1) - 1))
        if at < 0:
            return as_input(change(call, call))
        steps[at] = steps[at] if steps[at].get("read") else change(call, steps[at])
        return as_input(call | {"then": steps})

    def optional(self, call: Step, part: Step) -> list[Parameter]:
        every = self._parameters(call, part)
        passed = [each["name"] for each in every if each["kind"].startswith("POS")][
            : len(part["args"])
        ]
        usable = (p for p in every if p["optional"] and p["kind"] != "POSITIONAL_ONLY")
        return [each for each in usable if each["name"] not in passed and each["name"][0] != "_"]

    def with_keyword(self, m: Material, call: Step, part: Step, parameter: Parameter) -> Step:
        value = self._invent(m, self._slot(call, part, parameter["name"]), parameter)
        return {**part, "kwargs": {**part["kwargs"], parameter["name"]: value}}

    def add_keyword(self, m: Material, slot: Slot, node: Any) -> Any:
        def change(call: Step, part: Step) -> Step:
            choices = self.optional(call, part)
            named = [each for each in choices if each["name"] in self.favoured_members]
            return (
                self.with_keyword(m, call, part, m.pick(m.pick((choices, named or choices))))
                if choices
                else part
            )

        return self._with_part(m, node, change)

    def drop_argument(self, m: Material, slot: Slot, node: Any) -> Any:
        return self._with_part(m, node, lambda call, part: m.pick([*without_one(part)] or [part]))

    def more_arguments(self, m: Material, slot: Slot, node: Any) -> Any:
        def change(call: Step, part: Step) -> Step:
            endless = any(each["kind"] == "VAR_POSITIONAL" for each in self._parameters(call, part))
            return (
                part | {"args": [*part["args"], part["args"][-1]]}
                if endless and part["args"]
                else part
            )

        return self._with_part(m, node, change)

    def _step(self, m: Material, call: Step, owner: tuple[str, str]) -> Step | None:
        known, members = (
            list(self._steps[owner].values()),
            {} if owner[1] else self.members(call["of"]),
        )
        names = [name for name, member in members.items() if member["use"] != "class"]
        if known and (not names or m.chance(0.55)):
            return m.pick(known)
        if not names:
            return None
        name = m.pick(m.pick((names, [n for n in names if n in self.favoured_members] or names)))
        step: Step = {"of": name, "args": [], "kwargs": {}}
        if members[name]["use"] == "read":
            return step | {"read": True}
        alike = [each for each in known if each["of"] == name]
        step = m.pick(alike) if alike and m.chance(0.6) else self._filled(m, call, step)
        if step["args"] and m.chance(0.2):  # The object itself, or something that it gives.
            plain = (name for name in names if members[name]["parameters"] == [])
            own = [Step(of=name, args=[], kwargs={}, chain=True) for name in plain]
            given = Step(of="", args=[], kwargs={}, then=m.pick(([], [m.pick(own)])) if own else [])
            step = step | {"args": [as_input(given), *step["args"][1:]]}
        return step

    def add_step(self, m: Material, slot: Slot, node: Any) -> Any:
        call = node[OBJECT][1]
        steps = list(call.get("then", ()))
        at = m.pick((len(steps), len(steps), m.below(len(steps) + 1)))
        owner = [each for each, _ in self._parts(call | {"then": [*steps[:at], {"of": ""}]})][-1]
        if len(steps) >= _MAX_STEPS or (step := self._step(m, call, owner)) is None:
            return self.add_keyword(m, slot, node)
        if at < len(steps) and step.get("chain"):
            step = step | {"chain": False}
        return as_input(call | {"then": [*steps[:at], step, *steps[at:]]})

    def change_steps(self, m: Material, slot: Slot, node: Any) -> Any:
        call = node[OBJECT][1]
        if not (steps := list(call.get("then", ()))):
            return node
        at = m.below(len(steps))
        if m.chance(0.3) and len(steps) < _MAX_STEPS:
            return as_input(call | {"then": [*steps[: at + 1], *steps[at:]]})
        fewer = as_input(
            call | {"then": steps[:-1] if m.chance(0.6) else steps[:at] + steps[at + 1 :]}
        )
        return self.add_step(m, slot, fewer) if m.chance(0.6) else fewer

    def subclass(self, m: Material, slot: Slot, node: Any) -> Any:
        """The same on a subclass that adds nothing."""
        call = node[OBJECT][1]
        wanted = self.members(call["of"]) and self.favoured_members & _MINDS_CLASS
        return as_input(call | {"subclass": True}) if wanted else self.add_step(m, slot, node)

    def another_call(self, m: Material, slot: Slot, node: Any) -> Any:
        """As an argument, any other of its slot. At the top, the same steps on another object."""
        if slot:
            return other_kind(m, slot, node)
        call = node[OBJECT][1]
        others = [
            o for each in m.shapes.alike((), CALL) if (o := each[OBJECT][1])["of"] == call["of"]
        ]
        other = m.pick(others or [call])
        return as_input(call | {"args": other["args"], "kwargs": m.pick((other, call))["kwargs"]})


def _is_plain(default: Any) -> bool:
    """Not None, nor a sentinel or another object that only the library knows how to make."""
    objects = (n[OBJECT] for *_, n in places(default, False) if type(n) is dict and OBJECT in n)
    return default is not None and all(n in STANDARD or is_member(state) for n, state in objects)
