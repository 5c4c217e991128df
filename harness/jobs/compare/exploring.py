"""The search, steered for the changed statements, with both versions in the reference's place."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from harness.jobs.compare.call_edits import CallEdits
from harness.jobs.compare.comparison import Comparison
from harness.jobs.compare.differences import RESULT
from harness.jobs.compare.forms import as_compared, gaps, other_forms, with_one_part
from harness.jobs.compare.inputs import as_input, is_call, operation, subject_of, switches
from harness.jobs.compare.pair import MAX_STOPS_IN_BATCH, Pair, Run
from harness.jobs.compare.simplifying import directly, strangeness
from harness.jobs.compare.witnesses import Witnesses
from harness.observer.expressions import MESSAGE
from harness.observer.snapshots import DELIBERATE
from harness.search.algorithms import Budget, Status, Stop, explore
from harness.search.corpus import Corpus, Proposal
from harness.search.edits.editor import Editor
from harness.search.loop import DEFAULT_EXAMPLES
from harness.search.sources import evenly
from harness.values.codec import OBJECT

INPUTS_PER_EXAMPLE, STEPS_PER_EXAMPLE = 24, 12_000
# Steps do not count the work inside extensions and regular expressions, so time is a last resort.
SECONDS_PER_EXAMPLE, LEAST_SECONDS = 0.06, 30
# The search ends after so many inputs in a row have taught it nothing, for each example. Larger
# code earns more, since each of its branches gets a share of the inputs.
_PATIENCE, _PATIENCE_PER_FEATURE = 0.6, 0.04
_BATCH, _SEEDS_AT_ONCE = 100, 40
_BRIEFER = 3
_MAX_STOPS = 140  # A crash counts as one, and a hang, which takes longer, as ten.
_MAX_LONG_RUNS = 20
_LONGEST_FAVOURED = 1500  # Characters of an input.
OUT_OF_TIME = "the search ran out of time, so another run may try other inputs"
_MISUSE = ("TypeError", "AttributeError", "NameError")


class Exploration:
    def __init__(self, pair: Pair, edits: CallEdits, witnesses: Witnesses, is_brief: bool) -> None:
        self._pair, self._edits, self._witnesses = pair, edits, witnesses
        self._comparison = pair.comparison
        editor = Editor(witnesses.shapes, self._comparison.options.seed, edits.table())
        self.corpus = Corpus(editor)
        self.reaching: Counter[str] = Counter()  # By what is called first.
        self.patterns: list[list[Any]] = []  # The regular expressions that the old code uses.
        self.inputs = self._stops = self._features = 0
        self._paths: dict[object, Proposal] = {}  # The plainest input of each. All are favoured.
        examples = self._comparison.options.examples
        self._examples = DEFAULT_EXAMPLES if examples is None else examples
        seconds = max(LEAST_SECONDS, self._examples * SECONDS_PER_EXAMPLE)
        seconds /= _BRIEFER if is_brief else 1
        self._seconds = min(seconds, self._comparison.time_left() / 3)
        self._seeding_ends = time.monotonic() + self._seconds
        self._cut: list[Run] = []  # Inputs that were not seen whole.

    def start_from(self, values: Iterable[Any], *, favoured: bool = False) -> None:
        """`favoured` are the user's calls, and those of tests that came with the change."""
        proposals = self.corpus.fresh(values)
        by_operation: defaultdict[tuple[bool, object], list[Proposal]] = defaultdict(list)
        near = []
        for start in range(0, len(proposals), _SEEDS_AT_ONCE):
            self._comparison.progress("trying recorded calls", start, len(proposals))
            if time.monotonic() > self._seeding_ends:
                self._comparison.notes.append(OUT_OF_TIME)
                break
            for proposal, run, _ in self._run(proposals[start : start + _SEEDS_AT_ONCE]):
                if not run.costly and not all(seen.error for seen in run.sides):
                    by_operation[bool(run.statements), operation(run.value)].append(proposal)
                    near += [proposal] if self._is_comparable(run) else []
        share = max(40, 400 // max(1, len(by_operation)))
        for (reaches, _), some in by_operation.items():
            if reaches or not (self.reaching or favoured):
                self.corpus.starts += evenly(sorted(some, key=lambda p: len(p.text)), share)
        if favoured:
            self.corpus.favoured += evenly(sorted(near, key=lambda p: operation(p.value)), 8)

    def invent(self, targets: Sequence[str], disputed: Sequence[str]) -> None:
        """Calls from signatures, and good ones with each option, gap, form and awaited text."""
        m = self.corpus.editor.material
        known = Counter(operation(each.value)[0] for each in self.corpus.starts)
        made = [
            self._edits.fresh(m, of) for of in targets for _ in range(6 if known[of] > 2 else 60)
        ]
        self.start_from(made + [self._edits.add_step(m, (), value) for value in made[::2]])
        made = [directly(each.value) for each in evenly(self.corpus.favoured, 100)]
        for of in targets:
            calls = [p.value[OBJECT][1] for p in self.corpus.starts if operation(p.value)[0] == of]
            for call in evenly(calls, 3):
                for parameter in self._edits.optional(call, call):
                    made += [
                        as_input(self._edits.with_keyword(m, call, call, parameter))
                        for _ in range(4)
                    ]
        made = evenly(made, 600)
        # The favoured are the plainest, and so often empty.
        good = [p.value for p in evenly(self.corpus.favoured, 12) + evenly(self.corpus.starts, 6)]
        for others in (gaps, other_forms, lambda node: disputed if type(node) is str else ()):
            made += evenly([each for value in good for each in with_one_part(value, others)], 300)
        met = [v for each in self.corpus.starts for v in as_compared(each.value, each.pairs)]
        self.start_from([*made, *evenly(met, 200)])

    def search(self) -> None:
        comparison, examples = self._comparison, self._examples
        most = examples * INPUTS_PER_EXAMPLE
        budget = Budget(most, _BATCH, examples * STEPS_PER_EXAMPLE, seconds=self._seconds)

        def evaluate(proposals: Sequence[Proposal]) -> list[Status]:
            comparison.progress("searching", most - budget.inputs, most)
            work = self._pair.work
            done = self._run([each for each in proposals if is_call(each.value)])
            # Once there is something to show, less is spent on finding more.
            budget.work -= (self._pair.work - work) * (2 if self._witnesses.any_open else 1)
            budget.patience = examples * (_PATIENCE + _PATIENCE_PER_FEATURE * self._features)
            if self._stops >= _MAX_STOPS:
                budget.inputs = 0
            return [status for *_, status in done]

        is_late = time.monotonic() > self._seeding_ends
        if is_late or explore(self.corpus, evaluate, budget) is Stop.OUT_OF_TIME:
            comparison.notes.append(OUT_OF_TIME)
        if self._stops >= _MAX_STOPS:
            comparison.notes.append(
                "the search ended early, as many inputs hung or crashed a version"
            )

    def finish_what_was_cut(self) -> None:
        """Without the search's limits: a long iterator, and what nothing shorter has checked.

        An endless value is never seen whole, so only the second kind goes on past the time.
        """
        checked, turns = self._comparison.checked, Counter[object]()
        ranked: list[tuple[int, int, Run]] = []
        for run in self._cut:
            if run.statements - checked or not run.costly:
                turns[way := (operation(run.value), run.statements)] += 1
                ranked.append((turns[way], len(ranked), run))
        ends, stops = time.monotonic() + self._seconds, 0
        for run in [run for turn, _, run in sorted(ranked) if turn <= 3][:_MAX_LONG_RUNS]:
            if time.monotonic() > ends and run.statements <= checked:
                self._comparison.notes.append(OUT_OF_TIME)
            elif stops < MAX_STOPS_IN_BATCH:
                self._judge(again := self._pair.run([run.value], brief=False))
                stops += any(each.costly for each in again)

    def _run(self, proposals: list[Proposal]) -> list[tuple[Proposal, Run, Status]]:
        done = []
        while proposals and self._stops < _MAX_STOPS and self._comparison.time_left() > 0:
            runs = self._pair.run([each.value for each in proposals])
            for proposal, run, is_new in zip(proposals, runs, self._judge(runs), strict=False):
                is_new |= self._learn(proposal, run)
                done.append((proposal, run, Status.NEW if is_new else Status.KNOWN))
            proposals = [p for p in proposals[len(runs) :] if self.corpus.editor.allows(p.value)]
        return done

    def _judge(self, runs: list[Run]) -> list[bool]:
        """Notes what was checked. Says of each run whether it differs in a new way."""
        for run in runs:
            note_checked(self._comparison, run)
            is_cut = run.brief and not all(seen.is_whole for seen in run.sides)
            if is_cut and (run.statements or self._comparison.is_unprobed):
                self._cut.append(run)
        return self._witnesses.take(runs)

    def _learn(self, proposal: Proposal, run: Run) -> bool:
        """Says whether the input reached something new."""
        corpus, (old, new) = self.corpus, run.sides
        self.inputs += 1
        if run.costly:
            stops = {old.stopped, new.stopped} - {None}
            self._stops += 10 if stops & {"timeout", "memory"} else bool(stops)
            corpus.refused(proposal, costly=True)
            return False
        self.patterns += (
            each for each in old.trace.get("patterns", ()) if each not in self.patterns
        )
        trace = {
            name: [*old.trace.get(name, ()), *new.trace.get(name, ())]
            for name in ("new", "pairs", "constants")
        }
        if run.statements:
            self.reaching[subject_of(run.value)] += 1
        refused, is_aside = old.error and new.error, self.reaching and not run.statements
        if (is_aside and not trace["new"]) or (refused and old.error in _MISUSE):
            corpus.refused(proposal)
            return False
        trace["new"] = trace["new"][: 6 if run.statements else 1]
        self._features += bool(trace["new"])
        proposal.pairs = trace["pairs"]  # It may be among the starts.
        corpus.accepted(proposal, trace | {"steps": new.work // 20})
        if not refused and self._is_comparable(run):
            self._favour(proposal, run)
        return bool(trace["new"]) and not is_aside

    def _is_comparable(self, run: Run) -> bool:
        return bool(run.statements) and not self._comparison.old_lacks_a_name(run.differences)

    def _favour(self, proposal: Proposal, run: Run) -> None:
        """A short input runs faster, and more of its edits hit what matters."""
        own = Proposal(proposal.value, proposal.text, (), proposal.pairs)
        favoured, shapes = self.corpus.favoured, self._witnesses.shapes
        paths = [(operation(run.value), way) for way in (run.statements, *switches(run.value))]
        if new := [path for path in paths if path not in self._paths]:
            if len(own.text) < _LONGEST_FAVOURED:
                self._paths |= dict.fromkeys(new, own)
                favoured.append(own)
        elif len(own.text) < len((known := self._paths[paths[0]]).text):
            is_plainer = strangeness(own.value, shapes) < strangeness(known.value, shapes)
            if is_plainer and {*switches(known.value)} <= {*switches(own.value)}:
                known.value, known.text, known.pairs = own.value, own.text, own.pairs


def note_checked(comparison: Comparison, run: Run) -> None:
    comparison.reached |= run.statements
    old, new = run.sides
    if not (old.is_whole and new.is_whole):
        return
    if not new.error:
        comparison.checked |= run.statements
        comparison.has_compared = True
        return
    error: Any = new.parts[RESULT]
    if error.get(DELIBERATE):
        comparison.checked |= {s for s in run.statements if s.is_guard}
    if old.error and run.statements:
        comparison.failures.add(str(error.get(MESSAGE))[:200])
