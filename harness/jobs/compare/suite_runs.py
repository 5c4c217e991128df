"""What one run of a project's tests has reported."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from harness.observer.plan import Event, Record

PASSED, FAILED, SKIPPED, GONE, NOT_RUN = "passed", "failed", "skipped", "gone", "not run"
OUT_OF_TIME = "the time of --budget ran out before all tests had run"


@dataclass
class SuiteRun:
    lines: list[Any] = field(default_factory=list)  # As the observer wrote them.
    records: dict[str, Record] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)  # Of every test that was collected.
    unloaded: dict[str, str] = field(default_factory=dict)  # Files, each with the cause.
    running: set[str] = field(default_factory=set)
    elsewhere: dict[str, set[str]] = field(default_factory=dict)  # Other processes' hits, by test.
    roots: set[str] = field(default_factory=set)
    settings: str | None = None  # Django's.
    described: dict[str, str] = field(default_factory=dict)  # unittest shows these for the ids.
    altered: set[str] = field(default_factory=set)  # What was done to the runner.
    seconds: float = 0.0
    problem: str = ""  # Why the runner did not finish.

    def take(self, line: Any) -> None:
        self.lines.append(line)
        self.files |= line.get("collected", {})
        self.described |= line.get("described", {})
        self.altered.update(map(str, line.get("altered", ())))
        if "started" in line:
            self.running.add(line["started"])
        elif "record" in line:
            record = Record(*line["record"])
            events = {key: Event(*event) for key, event in record.events.items()}
            self.records[line["test"]] = record._replace(events=events)
            self.running.discard(line["test"])
        elif "unloaded" in line:
            self.unloaded[line["unloaded"]] = line["cause"]
        elif "process" in line:
            self.elsewhere.setdefault(line["process"], set()).update(line["probes"])
            self.roots.update(line["roots"])
            self.settings = self.settings or line["settings"]

    def record(self, test: str) -> Record:
        """Also of a test that has left none, which then names no file."""
        if test in self.records:
            return self.records[test]
        for name, cause in self.unloaded.items():
            if name in (".", "") or test.startswith((f"{name}::", f"{name}.", f"{name}/")):
                return Record(FAILED, f"{name} does not load: {cause}")
        if self.problem == OUT_OF_TIME or (test in self.files and not self.problem):
            return Record(NOT_RUN)
        return Record(FAILED, self.problem) if self.problem else Record(GONE)

    def having(self, outcome: str) -> set[str]:
        return {test for test, record in self.records.items() if record.outcome == outcome}


def files_without(tests: Collection[str], run: SuiteRun) -> list[str]:
    """The test files that hold none of these tests."""
    return sorted(set(run.files.values()) - {run.files.get(test) for test in tests})
