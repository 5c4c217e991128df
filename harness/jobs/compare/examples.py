"""Beyond the tests: imports, names, constants, and the tests' calls, varied."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

from harness.jobs.compare import interface, seeds, targets
from harness.jobs.compare.call_edits import CallEdits
from harness.jobs.compare.comparison import Comparison
from harness.jobs.compare.exploring import Exploration
from harness.jobs.compare.findings import Finding
from harness.jobs.compare.inputs import as_input, calls_in, keywords, operation
from harness.jobs.compare.outcomes import Suites
from harness.jobs.compare.pair import Pair
from harness.jobs.compare.phrasing import PhrasedShapes
from harness.jobs.compare.targets import Names, owner
from harness.jobs.compare.varying.variation import Variation, without_repeats
from harness.jobs.compare.witnesses import Witnesses
from harness.search.shapes import Shapes
from harness.values.call import Step
from harness.values.canonical import compact
from harness.values.errors import InputError
from harness.values.reviews import ACCUSING

_MAX_INVENTED = 12
_FAR = 1000  # The distance of a name that is not known to lead to a change.


class Examples:
    """`asked` are `MODULE:NAME` or `MODULE`."""

    def __init__(self, comparison: Comparison, suites: Suites, asked: Sequence[str]) -> None:
        self._comparison, self.suites, self._asked = comparison, suites, asked
        roots = list(dict.fromkeys([*comparison.roots, *sorted(suites.base.roots)]))
        self.modules = targets.modules_of(comparison, roots)
        observations, calls = suites.observations, suites.observations.every_call
        called = {each["of"].partition(":")[0] for c in calls for each in calls_in(as_input(c))}
        load = targets.to_load(comparison, self.modules, asked, called)
        self._one_sided = targets.one_sided(comparison, self.modules, load)
        pair = Pair(comparison, load, self._one_sided, roots, suites.base.settings)
        self.pair = comparison.stack.enter_context(closing(pair))
        self.variation = Variation(comparison, observations, self.modules)
        self.named = [owner(target) for target in asked if ":" in target]
        self.targets: list[str] = []
        self.inputs = 0

    def run(self, typed: Sequence[str], accepted: Sequence[str]) -> list[Finding]:
        """`typed` are the user's calls, and `accepted` the examples of an accept file."""
        comparison, pair = self._comparison, self.pair
        if not pair.load and not typed:
            return []
        comparison.progress("importing both versions", 0, None)
        surveys = comparison.both(self._survey)
        if self._one_sided:  # What they did on import would look like a change in the others.
            pair.close()
        old, new = (survey["names"] for survey in surveys)
        findings = interface.failed_imports(pair, self.modules, surveys, self._asked)
        for target in self.named:
            if target not in old.keys() | new.keys() and not findings:
                raise InputError(f"{target}: neither version defines such a function or class")
        farthest = _FAR if comparison.is_unprobed else None
        chosen = self.named or targets.nearest(comparison, old, new, self._asked, farthest)
        self.targets = [target for target in chosen if target in old and target in new]
        findings += interface.changes(pair, surveys, self.named)
        if not (comparison.code.required or comparison.is_unprobed or typed):
            return findings or interface.additions(pair, old, new)
        given = [call for source in typed for call in seeds.typed(pair, source, self.targets)]
        replayed = [call for source in accepted for call in seeds.last_call(pair, source)]
        matches = seeds.for_changed_patterns(comparison)
        varied = self.variation.run(pair, matches.texts)
        if any(finding.difference.reason in ACCUSING for finding in varied):
            return findings + without_repeats(varied, ())  # More would not change the verdict.
        explored = self._explore(old, new, given, replayed, matches)
        self.inputs += self.variation.inputs
        gone = interface.parameters_gone(findings)  # A call that names one says nothing more.
        return [
            *findings,
            *without_repeats(varied, explored),
            *(
                finding
                for finding in explored
                if finding.difference.errors[1] != "TypeError"
                or gone.isdisjoint(name for name, _ in keywords(finding.input))
            ),
        ]

    def _survey(self, side: int) -> dict[str, Any]:
        code, label = self._comparison.code, self._comparison.versions[side].label
        names = [*code.distances, *(target.partition(":")[2] for target in self.named)]
        outcome = self.pair.ask(
            side, "survey", names=None if self._comparison.is_unprobed else names
        )
        if outcome.failure:
            raise InputError(f"{label}: does not import: {outcome.cause}")
        read = code.hit(side, outcome.answer["imported"])
        self._comparison.reached |= read
        self.pair.imported |= read
        return dict(outcome.answer)

    def _explore(
        self,
        old: Names,
        new: Names,
        given: list[Step],
        replayed: list[Step],
        matches: seeds.Matches,
    ) -> list[Finding]:
        comparison, pair, observations = self._comparison, self.pair, self.suites.observations
        words = [target.partition(":")[2] for target in self.targets]
        documented, redone = comparison.both(lambda side: seeds.doctests(pair, side, words))
        asserted = [f.input for f in observations.findings if f.asserted and f.input]
        own, edited, usual, other, replays = (
            seeds.shared(calls, old, new, self.targets)
            for calls in (
                [*given, *asserted],
                [*observations.edited_calls, *(c for c in redone if c not in documented)],
                [*observations.calls, *documented],
                observations.other_calls,
                replayed,
            )
        )
        shapes = PhrasedShapes()
        edits = self._edits(old, shapes, [*own, *edited, *usual, *other])
        usual += (value for value in other if seeds.starts_with(value, self.targets, old))
        # A review has many patches to get through, and has varied the tests of each.
        is_brief = bool(self.variation.inputs and comparison.bystanders)
        shared = {file: name for file, name in self.modules.items() if name not in self._one_sided}
        constants = interface.constants(pair, shared)  # First, since findings may need them.
        witnesses = Witnesses(pair, shapes, matches.disputed)
        witnesses.asserted = set(map(compact, seeds.shared(asserted, old, new, self.targets)))
        witnesses.given = set(map(compact, replays))
        exploration = Exploration(pair, edits, witnesses, is_brief)
        material = exploration.corpus.editor.material
        material.matches += matches.texts
        material.add_constants(n for t in self.targets[:2] for n in edits.members(t) if n[0] != "_")
        exploration.start_from([*own, *seeds.spread(self._wanted(edited, old))], favoured=True)
        exploration.start_from([*replays, *seeds.spread(self._wanted(usual, old))])
        exploration.invent(self._to_invent(exploration, edits), matches.disputed)
        material.matches += seeds.matches(comparison, exploration.patterns)
        exploration.search()
        exploration.finish_what_was_cut()
        witnesses.take(constants)
        reaching = set(map(owner, exploration.reaching))
        self.targets = [target for target in self.targets if target in reaching] or self.targets
        self.inputs = exploration.inputs
        return witnesses.settled()

    def _edits(self, old: Names, shapes: Shapes, recorded: list[Any]) -> CallEdits:
        comparison = self._comparison
        every = list({compact(value): value for value in recorded}.values())
        for value in every:
            shapes.take_as_usual(value)
        entries = [old[target] for target in self.targets[:_MAX_INVENTED]]
        edits = CallEdits(old, seeds.for_hints(comparison, entries), shapes)
        for value in every:
            edits.see(value)
        for statement in comparison.code.required:
            edits.favoured_members.update(re.findall(r"\w+", f"{statement.scope} {statement.text}"))
        return edits

    def _wanted(self, values: list[Any], old: Names) -> Iterator[Any]:
        for value in values:
            is_own = not self.named and owner(operation(value)[0]) in old
            if is_own or seeds.starts_with(value, self.targets, old):
                yield value

    def _to_invent(self, exploration: Exploration, edits: CallEdits) -> list[str]:
        """The nearest few, and every function whose own code is still unchecked."""
        comparison, every = self._comparison, self.targets
        reaching = [target for target in every if target in exploration.reaching]
        first = list(dict.fromkeys([*every[: _MAX_INVENTED // 2], *reaching, *every]))
        factories = [
            f"{target}.{name}"
            for target in first[:4]
            for name, member in edits.members(target).items()
            if member["use"] == "class"
        ]
        tops = {s.top for s in comparison.code.required if s not in comparison.checked}
        unchecked = [target for target in every if target.partition(":")[2] in tops]
        nearest = first if self.named or not reaching else first[:_MAX_INVENTED]
        return list(dict.fromkeys([*nearest, *unchecked, *factories[:6]]))
