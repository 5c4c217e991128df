"""Which tests a name means, and SWE-bench's rule for `resolved` (its `harness/grading.py`)."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from harness.jobs.compare.outcomes import name_of
from harness.jobs.compare.suite_runs import PASSED, SKIPPED, SuiteRun
from harness.observer.plan import EXPECTED_FAILURE, Record


class Labels:
    """The names of the tests in some runs. A row's are those that its runner's log showed."""

    def __init__(self, runs: Iterable[SuiteRun], *, of_row: bool) -> None:
        self._tests: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for run in runs:
            for test in run.files:
                logged = _as_logged(test, run.described.get(test)) if of_row else _groups(test)
                for label in (test, *logged):
                    self._tests[label][test] = None

    def tests(self, label: str) -> list[str]:
        if label not in self._tests and _is_cut(label):
            longer = (tests for name, tests in self._tests.items() if name.startswith(label))
            return list({test: None for tests in longer for test in tests})
        return list(self._tests.get(label, ()))

    def holds(self, label: str, run: SuiteRun, *, may_skip: bool) -> bool:
        """Of tests that share a label, a log keeps the last. Those of a cut one must agree."""
        records = list(map(run.record, self.tests(label)))
        records = records[-1:] if label in self._tests else records
        if len(set(map(_counts_as_passed, records))) != 1:
            return False
        return _counts_as_passed(records[0]) or (may_skip and records[0].outcome == SKIPPED)


def _counts_as_passed(record: Record) -> bool:
    return record.outcome == PASSED or (record.outcome, record.cause) == (SKIPPED, EXPECTED_FAILURE)


def _is_cut(label: str) -> bool:
    return label.count("[") > label.count("]")


def _groups(test: str) -> Iterator[str]:
    """Its file, its class, and its function without the parameters, also by its bare name."""
    bare = test.partition("[")[0]
    yield from (bare, name_of(test))
    yield from (bare[: at.start()] for at in re.finditer("::" if "::" in bare else r"\.", bare))


def _as_logged(test: str, description: str | None) -> Iterator[str]:
    name = name_of(test)
    if "::" in test:
        yield name  # sympy's own runner.
        yield (word := test.split()[0])  # Most of the parsers split at spaces.
        yield " ".join(test.split())
        yield re.sub(r"\[/(?!/)[^*]*/([^*/]*)\]$", r"[/\1]", word)  # Some keep a path's last part.
    else:
        yield f"{name} ({test.removesuffix(f'.{name}')})"
        yield f"{name} ({test})"  # From Python 3.11 on.
        yield from filter(None, [description])
