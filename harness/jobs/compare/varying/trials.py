"""Programs run inside their tests, in every version at once."""

import ast
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

from harness.jobs.compare.comparison import Comparison
from harness.jobs.compare.differences import RESULT
from harness.jobs.compare.exploring import OUT_OF_TIME
from harness.jobs.compare.findings import Finding
from harness.jobs.compare.launches import Launch
from harness.jobs.compare.observations import gives_after
from harness.jobs.compare.pair import Run, Seen
from harness.jobs.compare.suite_runs import SuiteRun
from harness.jobs.compare.suites import run_suite
from harness.jobs.compare.varying.editing import places_in
from harness.jobs.compare.varying.programs import Program, span_of
from harness.jobs.compare.workspaces import Workspace
from harness.loading.statements import parse
from harness.observer.fingerprints import IT, OPAQUE
from harness.observer.instrumenting import NOTE
from harness.observer.plan import FINGERPRINTS, SNAPSHOTS, Record
from harness.observer.snapshots import UNSEEN
from harness.repos.statements import NEW, OLD

STATE = "state"  # In a brief outcome, the result's fingerprint. The result itself is its `repr`.
_LOOKING_SECONDS = 20
_PARENTS, _ALIKE = 3, 0.05  # So many run again where this share of a round fails alike.
_SLOWER = 6  # Programs that only wait take about so many times their seconds.
_PATIENCE = 60  # Seconds for the runner to start, which may set up a database.


class Trials:
    """`files` has the file of each test that may lend itself, in the version `tests_of`."""

    def __init__(self, comparison: Comparison, files: Mapping[str, str], tests_of: int) -> None:
        self._comparison, self._files, self.tests_of = comparison, files, tests_of
        self._waiting: dict[Workspace, Launch] = {}
        self._working: set[Program] = set()

    def brief(self, programs: Sequence[Program], seconds: float) -> list[Run]:
        """Only those come back that both versions had time for."""
        how = {"waiting": self._waiting, "only": list(self._files), "seconds": seconds}
        runs = self._runs(programs, FINGERPRINTS, True, **how)
        self._working.update(run.value for run in runs if not any(s.error for s in run.sides))
        # A program may damage a class or a registry, so that many after it fail alike. Their
        # parents, which have worked, tell that from a fault of the edits.
        suspects = self._failing_alike(runs) if self._waiting else []
        parents = list(dict.fromkeys(each.parent for each in suspects if each.parent))
        checks = self._runs(parents[-_PARENTS:], FINGERPRINTS, False, **how)
        if not any(seen.error for run in checks for seen in run.sides):
            return runs
        self.rest()
        again = self._runs(suspects, FINGERPRINTS, True, **how)
        return [run for run in runs if run.value not in suspects] + again

    def _failing_alike(self, runs: Sequence[Run]) -> list[Program]:
        alike: defaultdict[str, list[Program]] = defaultdict(list)
        for run in (each for each in runs if each.value.parent in self._working):
            for error in dict.fromkeys(str(seen.parts[RESULT]) for seen in run.sides if seen.error):
                alike[error].append(run.value)
        most = max(alike.values(), key=len, default=[])
        return most if len(most) >= max(_PARENTS, _ALIKE * len(runs)) else []

    def rest(self) -> None:
        """Ends the runners that `brief` has left waiting."""
        self._comparison.at_once(Launch.dismiss, list(self._waiting.values()))
        self._waiting.clear()

    def whole(self, programs: Sequence[Program], hash_seed: int, beside: bool) -> list[Run]:
        return self._runs(
            programs, SNAPSHOTS, beside, seconds=_LOOKING_SECONDS, hash_seed=hash_seed
        )

    def _runs(
        self, programs: Sequence[Program], detail: str, beside: bool, **how: Any
    ) -> list[Run]:
        comparison = self._comparison
        if not programs:
            return []
        workspaces = [comparison.workspace(side, self.tests_of) for side in (OLD, NEW)]
        workspaces += comparison.workspaces_beside() if beside else ()
        variants = _by_test(programs, noted=detail == FINGERPRINTS)

        suites = comparison.at_once(
            lambda workspace: self._run(workspace, variants, detail=detail, **how), workspaces
        )
        for run in suites:
            if not run.records:
                why = run.problem or next(iter(run.unloaded.values()), "none was found")
                comparison.notes.append(f"tests could not be varied: {why}")
            elif any(program.name not in run.records for program in programs):
                comparison.notes.append(OUT_OF_TIME)
        runs = []
        for program in programs:
            old, new, *others = (_seen(run.records.get(program.name), detail) for run in suites)
            if old.parts and new.parts:
                hit = comparison.code.hit(OLD, old.probes) | comparison.code.hit(NEW, new.probes)
                rest = tuple((seen,) for seen in others)
                runs.append(
                    Run(program, True, (old,), (new,), frozenset(hit), rest, comparison.weigh)
                )
        return runs

    def _run(self, workspace: Workspace, variants: Mapping[str, Any], **how: Any) -> SuiteRun:
        """Programs that did not run are no gap in the tests."""
        comparison = self._comparison
        testing = replace(comparison, gaps=[], progress=lambda *_: None)
        how = {"only": list(variants), "variants": variants} | how
        files = {self._files[test] for test in how["only"]}
        every = {*comparison.test_ids[workspace.tests].values(), *comparison.ignored}
        testing.started, testing.budget = time.monotonic(), _SLOWER * how["seconds"] + _PATIENCE
        # To name the files might make pytest choose other settings, and give the tests other ids.
        how["ignored"] = sorted(every - files)
        return run_suite(testing, workspace, "", share=1, always=True, lenient=True, **how)

    def replay(
        self, findings: Sequence[Finding], sources: Mapping[str, str], at: Workspace | None = None
    ) -> Iterator[Finding]:
        """Those that still give their new result, with other sources or in another workspace."""
        variants = _by_test([finding.run.value for finding in findings], noted=False)
        workspace = at or self._comparison.workspace(NEW, self.tests_of)
        run = self._run(
            workspace, variants, detail=SNAPSHOTS, replaced=sources, seconds=_LOOKING_SECONDS
        )
        return (f for f in findings if gives_after(run.record(f.run.value.name), f.difference))


def _by_test(programs: Sequence[Program], *, noted: bool) -> dict[str, dict[str, str]]:
    variants: dict[str, dict[str, str]] = {}
    for each in programs:
        variants.setdefault(each.test, {})[each.name] = _noted(each.code) if noted else each.code
    return variants


def _noted(code: str) -> str:
    """So that running it describes its callees and what they are given."""
    tree = ast.Module(parse(code), [])
    last, source = getattr(tree.body[-1], "value", None), code.encode()
    parts = {node for _, node in places_in(tree) if not isinstance(node, ast.Constant)}
    parts |= {node.func for node in parts if isinstance(node, ast.Call)}
    starts = [0, 0, *accumulate(len(line) + 1 for line in source.split(b"\n"))]
    insertions = []
    for node in parts - {last} if isinstance(last, ast.Name) else parts:
        line, column, last_line, last_column = span_of(node)
        start, end = starts[line] + column, starts[last_line] + last_column
        if (label := source[start:end].decode()) != "super":
            opening, closing = f"{NOTE}({label!r}, (", "))"
            if isinstance(node, ast.GeneratorExp):  # Its brackets may be those of a call.
                opening, closing = f"({opening}", f"{closing})"
            insertions += [(start, 1, -end, opening), (end, 0, -start, closing)]
    pieces, done = [], 0
    for at, _, _, text in sorted(insertions):
        pieces += [source[done:at].decode(), text]
        done = at
    return "".join(pieces) + source[done:].decode()


def _seen(record: Record | None, detail: str) -> Seen:
    """A program that hung or crashed has no parts."""
    if not (record and RESULT in record.events and "brief" in record.notes):
        return Seen()
    parts = {key: event.seen for key, event in record.events.items()}
    if detail == FINGERPRINTS:
        parts = {k: {UNSEEN: True} if str(v).startswith(OPAQUE) else v for k, v in parts.items()}
        parts = {**parts, RESULT: record.notes["brief"], STATE: parts[RESULT]}
    return Seen(parts, str(record.notes.get("reading", IT)), record.probes, record.notes)
