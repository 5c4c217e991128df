"""The search among edited tests, and what it found: shrunk, confirmed, and alone if it can be."""

import ast
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from typing import Any

from harness.jobs.compare.comparison import Comparison
from harness.jobs.compare.differences import RESULT, Difference, error_of
from harness.jobs.compare.exploring import note_checked
from harness.jobs.compare.findings import Finding, narrow_causes, plainness
from harness.jobs.compare.observations import ROUNDS, Observations
from harness.jobs.compare.pair import Pair, Run
from harness.jobs.compare.scripting import Script, showing
from harness.jobs.compare.variety import shape
from harness.jobs.compare.varying.alone import prelude
from harness.jobs.compare.varying.editing import edited
from harness.jobs.compare.varying.edits import Edit, switch
from harness.jobs.compare.varying.parents import Parents
from harness.jobs.compare.varying.programs import GUESSED, RESULT_NAME, Program
from harness.jobs.compare.varying.seeds import Seeds
from harness.jobs.compare.varying.simplifying import combined, simpler
from harness.jobs.compare.varying.stock import Stock
from harness.jobs.compare.varying.trials import STATE, Trials
from harness.jobs.compare.witnesses import is_misuse, plain_difference
from harness.loading.statements import parse
from harness.observer.snapshots import DELIBERATE
from harness.repos.statements import NEW, OLD
from harness.search.algorithms import Budget, Status, Stop, explore
from harness.search.loop import DEFAULT_EXAMPLES
from harness.values.reviews import ACCUSING, DIFFERS, INCOMPLETE

PROGRAMS_PER_EXAMPLE, _SECONDS = 4.8, 21  # Of all rounds.
# Of the search, and as many of shrinking. Only pytest stays from one to the next.
_ROUNDS, _RESTARTED_ROUNDS = 8, 3
_FIRST_SECONDS = 7  # For the programs to start from.
_CONTESTED = 4  # The weight of a way on which the versions disagree.
_MAX_LOOKED_AT, _MAX_ACCUSING, _MAX_SIMPLER = 24, 12, 12
_MAX_EDITS_UNDONE = 4
_BESIDE_A_CALL = 150  # Of two examples of one change, a bare call is the plainer.
_ROUNDS_TO_ACCUSE = 5  # A result that follows addresses in memory may repeat three times by luck.
_COMPLAINT = "try:\n    {name} = {call}\nexcept AssertionError as error:\n    {name} = str(error)"


class Variation:
    def __init__(
        self, comparison: Comparison, observations: Observations, modules: Mapping[str, str]
    ) -> None:
        self._comparison, self._modules = comparison, modules
        tests_of, usages = observations.usages()
        self._seeds = Seeds(comparison, usages, comparison.versions[tests_of])
        files = {test: usage.file for test, usage in self._seeds.usages.items()}
        self.trials = Trials(comparison, files, tests_of)
        self._recorded = observations.every_call
        self._stock = Stock(comparison.code, modules, comparison.options.seed)
        self._rounds = _RESTARTED_ROUNDS if comparison.test_command else _ROUNDS
        self._known = cache(self._seeds.known_to)
        self._tried: set[Program] = set()
        self._parents = Parents(self._stock.material)
        self._results: dict[Program | None, object] = {}
        self._differing: dict[object, Run] = {}
        self._intended: set[object] = set()  # The probes that new tests hit where they differ.
        self._noisy: set[str] = set()
        self._settled: set[object] = set()
        self._is_dry = False  # Nearly all edits give programs that have been tried.
        self.inputs = 0

    def run(self, pair: Pair, matches: Sequence[str]) -> list[Finding]:
        """`matches` are texts that the changed regular expressions match."""
        comparison = self._comparison
        self._stock.material.matches += matches
        examples = DEFAULT_EXAMPLES if (given := comparison.options.examples) is None else given
        if not (examples and self._seeds.usages and comparison.time_left() > 0):
            return []
        comparison.progress("varying the tests", 0, None)
        first = self._seeds.programs(self._modules, self._stock)
        self._stock.see_recorded(self._recorded)
        self._evaluate(_FIRST_SECONDS, first)
        batch = math.ceil(examples * PROGRAMS_PER_EXAMPLE / self._rounds)
        self._evaluate(_SECONDS / self._rounds, switched := self._edited(batch, switch))
        most, seconds = self._rounds * batch - len(switched), comparison.time_left() / 2
        budget = Budget(most, batch, patience=most / 3, seconds=seconds)
        findings: list[Finding] = []
        while True:
            stop = explore(self, partial(self._evaluate, _SECONDS / self._rounds), budget)
            # One that accuses would settle the verdict, so the others wait for its confirmation.
            every = self._differing.items()
            due = {how: run for how, run in every if stop is not Stop.FOUND or self._accuses(run)}
            most = _MAX_ACCUSING if stop is Stop.FOUND else _MAX_LOOKED_AT
            programs = self._shrunk(self._most_telling(due.values())[:most])
            self.trials.rest()
            findings += self._confirmed(programs)
            self._settled |= due.keys()
            self._differing = {how: run for how, run in every if how not in due}
            if stop is not Stop.FOUND or any(f.difference.reason in ACCUSING for f in findings):
                break
        if comparison.seeks_causes:
            narrow_causes(comparison.code, findings, self.trials.replay, _MAX_EDITS_UNDONE)
        self._write_up(findings, pair)
        return findings

    def propose(self, count: int) -> list[Program]:
        made = [] if self._is_dry else self._edited(count)
        self._is_dry = 2 * len(made) < count
        return made

    def _edited(self, count: int, only: Edit | None = None) -> list[Program]:
        m, made = self._stock.material, list[Program]()
        for parent in islice(self._parents.in_turn(), 3 * count):
            program = parent
            for _ in range(1 if only else m.pick((1, 1, 1, 2))):
                if not program.is_final:
                    known = self._known(program.test)
                    program = edited(program, self._stock, known, only) or program
            if program.edits and program not in self._tried:
                self._tried.add(program)
                made.append(replace(program, parent=parent))
                if len(made) == count:
                    break
        return made

    def _evaluate(self, seconds: float, programs: Sequence[Program]) -> list[Status]:
        comparison = self._comparison
        runs = self.trials.brief(programs, seconds)
        self.inputs += len(runs)
        comparison.progress("varying the tests", self.inputs, None)
        statuses = [self._learn(run) for run in runs]
        if not self._parents.starts:  # None reaches the change, but an edit may.
            self._parents.starts = [run.value for run in runs if not run.sides[OLD].error]
        return [Status.FOUND] if any(map(self._accuses, self._differing.values())) else statuses

    def _learn(self, run: Run) -> Status:
        program, (old, new) = run.value, run.sides
        self._stock.learn(
            program.test, {**old.trace.get("facts", {}), **new.trace.get("facts", {})}
        )
        self._comparison.reached |= run.statements
        usage = self._seeds.usages[program.test]
        if run.differences and usage.is_favoured and not program.edits:
            self._intended.update(run.probes)
        if run.differences and not (program.edits or usage.may_differ):
            self._noisy.add(program.test)  # The test showed none, so it is a clock's or private.
            if old.parts[RESULT] != new.parts[RESULT]:
                return Status.KNOWN
        if not (run.differences or new.trace.get("complained")):
            note_checked(self._comparison, run)
        for found in list(self._telling(run))[:1]:
            key = found.key.partition(" ")[0], program.test in self._noisy
            how = key, shape(found), self._way(run), run.statements, new.trace.get("type")
            if how not in self._settled:
                known = self._differing.setdefault(how, run)
                self._differing[how] = min(known, run, key=lambda each: each.value.strangeness)
        results = [
            seen.parts[RESULT]
            for seen in (old, new, *(side[0] for side in run.others))
            if seen.parts
        ]
        is_valid = any(not isinstance(each, dict) or each.get(DELIBERATE) for each in results)
        kinds = [error_of(each) or each for each in results]
        agreeing = tuple(kinds.index(each) for each in kinds)
        is_useful = is_valid and bool(run.statements or any(agreeing))
        is_refused = all(map(error_of, results))
        self._results[program] = outcome = results, old.probes, new.probes
        # An edit that is refused, or that alters nothing, counts as half a success.
        is_dull = is_refused or self._results.get(program.parent) == outcome
        is_rewarded = is_useful and not (is_dull and self._stock.material.chance(0.5))
        self._stock.editor.learn(program.edits[-1:], is_rewarded)
        if not is_useful or program.is_final:
            return Status.KNOWN
        is_comparable = not (is_refused or self._comparison.old_lacks_a_name(run.differences))
        if not program.edits:
            self._parents.starts += [program] * (3 if usage.is_favoured and is_comparable else 1)
        way = tuple(old.probes), tuple(new.probes), agreeing, new.error, new.trace.get("type")
        turns = is_comparable * (_CONTESTED if any(agreeing) else 1)
        return Status.NEW if self._parents.add(run, way, turns) else Status.KNOWN

    def _telling(self, run: Run) -> Iterator[Difference]:
        """Where an edit has guessed, only an input that the reference takes accuses a patch."""
        for found in sorted(run.differences, key=lambda each: each.key != RESULT):
            if self._comparison.code.is_about_new_name(found.complaint):
                return
            old: Any = run.sides[OLD].parts[RESULT]
            crashed_before = all(found.errors) and not old.get(DELIBERATE)
            if is_misuse(found) or crashed_before:
                return
            if found.minor and found.key == RESULT:  # A message, but perhaps its state too.
                continue
            is_wrong_type = run.value.doubt == GUESSED and found.accidental
            is_refused = run.value.doubt and found.errors[OLD]
            # Nothing says that the reference meant to change what a guess gives.
            is_aside = run.value.doubt == GUESSED and found.reason == INCOMPLETE
            if found.reason in ACCUSING and (is_wrong_type or is_refused or is_aside):
                found = found._replace(reason=DIFFERS)
            yield found._replace(minor=True) if is_wrong_type else found

    def _way(self, run: Run) -> object:
        """Shrinking keeps it, or an example might turn into the change that was meant."""
        ways = ((_manner(found), found.direction) for found in self._telling(run))
        return next(ways, None), self._strays(run)

    def _strays(self, run: Run) -> bool:
        return bool(self._intended) and not self._intended.issuperset(run.probes)

    def _is_hidden(self, run: Run) -> bool:
        """Only a fingerprint differs, so it may be private state."""
        return next(self._telling(run)).key == STATE and not run.sides[OLD].error

    def _most_telling(self, runs: Iterable[Run]) -> list[Run]:
        """Each manner of differing gets its turn, first for each set of changed statements."""
        turns, ranks = Counter[object](), {}
        plainest = sorted(runs, key=lambda run: run.value.strangeness)
        for run in plainest:
            manner = _manner(found := next(self._telling(run)))
            is_noisy = run.value.test in self._noisy and found.kind in ("value", "side-effect")
            is_repeat = turns[manner, run.statements] > 0
            turns.update([(manner, run.statements), (manner, is_repeat)])
            standing = self._is_hidden(run), found.reason not in ACCUSING, is_noisy, is_repeat
            ranks[run.value] = *standing, found.minor, turns[manner, is_repeat]
        return sorted(plainest, key=lambda run: ranks[run.value])

    def _shrunk(self, runs: Sequence[Run]) -> list[Program]:
        """All at once, since a round may cost a start of the runner."""
        best = {run.value: run for run in runs if not self._is_hidden(run)}
        pending = {source: list(simpler(source)) for source in best}
        for _ in range(self._rounds):
            self._comparison.progress("shrinking", 0, None)
            untried = {s: sorted(set(some), key=_by_size) for s, some in pending.items()}
            most = _MAX_SIMPLER * _ROUNDS // self._rounds
            lesser = {source: some[:most] for source, some in untried.items() if some}
            every = list(dict.fromkeys(each for some in lesser.values() for each in some))
            done = {run.value: run for run in self.trials.brief(every, _SECONDS / self._rounds)}
            pending = {source: some[most:] for source, some in untried.items()}
            for source, some in lesser.items():
                before, way = best[source].value, self._way(best[source])
                some = [p for p in some if p in done and len(p.code) < len(before.code)]
                if alike := [p for p in some if self._way(done[p]) == way]:
                    best[source] = done[alike[0]]
                    starts = [alike[0], *combined(before, alike)]
                    pending[source] = [*starts[1:], *(p for s in starts for p in simpler(s))]
        return list(dict.fromkeys(best.get(run.value, run).value for run in runs))

    def _confirmed(self, programs: Sequence[Program]) -> list[Finding]:
        """In fresh processes, each with its own hash seed, and by whole snapshots.

        Bystanders only say what a difference means, so they run again only where it accuses.
        """
        runs: dict[Program, Run] = {}
        for seed in range(_ROUNDS_TO_ACCUSE):
            self._comparison.progress("confirming", 0, None)
            is_doubted = not seed or (seed < ROUNDS and any(map(self._accuses, runs.values())))
            again = {run.value: run for run in self.trials.whole(programs, seed, is_doubted)}
            for program in programs:
                known, run = runs.pop(program, None), again.get(program)
                if run and any(self._telling(run := known.joined(run) if known else run)):
                    runs[program] = run
                elif run and not (run.differences or run.sides[NEW].trace.get("complained")):
                    note_checked(self._comparison, run)
            programs = [p for p, run in runs.items() if seed + 1 < ROUNDS or self._accuses(run)]
        return [self._finding(run) for run in runs.values()]

    def _accuses(self, run: Run) -> bool:
        return any(found.reason in ACCUSING and found.key != STATE for found in self._telling(run))

    def _finding(self, run: Run) -> Finding:
        program, code = run.value, self._comparison.code
        every = list(self._telling(run))
        shrunk = replace(program, edits=program.edits[:1])  # Most of the others are undone.
        failing_lines = {seen.trace.get("line") for seen in run.sides if seen.error}
        return Finding(
            next((found for found in every if found.reason in ACCUSING), every[0]),
            code.edits_of(run.statements or code.unprobed),
            self._seeds.usages[program.test].file,
            test=program.test,
            tests_of=self.trials.tests_of,
            route=code.route(run.probes),
            strays=self._strays(run),
            strangeness=_BESIDE_A_CALL + shrunk.strangeness + run.strangeness,
            run=run,
            is_varied=True,
            follows=len(failing_lines) > 1,  # One version has got further, and fails on an edit.
        )

    def _write_up(self, findings: Sequence[Finding], pair: Pair) -> None:
        """One that shows the same as plain Python, with its file's imports, needs no test."""
        codes, tests = [], self._comparison.versions[self.trials.tests_of]
        for finding in findings:
            program, found = finding.run.value, finding.difference
            *statements, last = map(ast.unparse, parse(program.code))
            file, facts = self._seeds.usages[program.test].file, self._stock.facts[program.test]
            script = Script([], statements, last, [])
            finding.code = showing(script, found, finding.run.reading, plain=False)
            script = script._replace(imports=prelude(tests, file, program, facts))
            if any(seen.trace.get("complained") for seen in finding.run.sides):
                steps = [*statements, _COMPLAINT.format(name=RESULT_NAME, call=last)]
                script = script._replace(statements=steps, last=RESULT_NAME)
            codes.append(showing(script, found, finding.run.reading))
        workspaces = [self._comparison.workspace(side) for side in (OLD, NEW)]
        workspaces += self._comparison.workspaces_beside()
        alone = partial(pair.plainly_once, codes=codes * ROUNDS)
        results = self._comparison.at_once(alone, workspaces if codes else [])
        for at, (finding, code) in enumerate(zip(findings, codes, strict=True)):
            found = finding.difference
            plain = plain_difference(self._comparison, [each[at :: len(codes)] for each in results])
            if plain and _shows_the_same(plain, found):
                finding.code, finding.test, finding.is_varied = code, None, False
                named = (s for s in finding.run.statements if s.file in self._modules)
                tops = (f"{self._modules[s.file]}:{s.top}" for s in named)
                finding.target = min(tops, default=finding.target)
                finding.difference = found._replace(
                    before=plain.before, after=plain.after, third=plain.third
                )


def _shows_the_same(plain: Difference, found: Difference) -> bool:
    is_caught = bool(found.path) and all(found.errors)  # The example then looks at the error.
    bears_it_out = found.reason not in ACCUSING or plain.reason in ACCUSING
    return (is_caught or plain.errors == found.errors) and bears_it_out


def without_repeats(varied: Sequence[Finding], others: Sequence[Finding]) -> list[Finding]:
    """A program may wrap a known difference in any other value, and so make it look new."""
    plainest = {(f.edits, _manner(f.difference), False): f for f in others[::-1] if f.code}
    new: list[Finding] = []
    for f in sorted(varied, key=plainness):
        first = plainest.setdefault((f.edits, _manner(f.difference), f.strays), f)
        (new if first is f else first.repeats).append(f)
    return new


def _manner(found: Difference) -> object:
    return found.key.partition(" ")[0], found.kind, found.errors, found.minor, found.reason


def _by_size(program: Program) -> tuple[int, str]:
    return len(program.code), program.code
