"""What the harness asks an observer to do, and what it gets back for each test."""

from __future__ import annotations

import zlib
from typing import Any, Mapping, NamedTuple, Sequence

PLAN_VARIABLE, TEST_VARIABLE = "HARNESS_PLAN", "HARNESS_TEST"
NEXT_PLAN = ".next"  # After `Plan.out`, it names the file that a waiting runner looks for.
# Beside the tree, since a test may list that: the folder for the bytecode that we keep.
BYTECODE = "__pycache__"
# How much is observed. With USE, it is only which functions each test enters.
OUTCOMES, USE, FINGERPRINTS, SNAPSHOTS = "outcomes", "use", "fingerprints", "snapshots"
EXPECTED_FAILURE = "it is expected to fail"  # The cause of such a test, which counts as skipped.
DRAWS = "draws"  # The note of a test that gets its inputs from Hypothesis.
SUBPROCESS = "a subprocess"  # Among what a test used: what ran there may not have been seen.


def abridged(probe: str) -> str:
    """A test enters thousands of functions. Where two collide, a test only runs in vain."""
    return f"{zlib.crc32(probe.encode(errors='replace')) & 0xFFFFF:x}"


class Plan(NamedTuple):
    """Files are named from the top of the tree. A probe is `FILE:LINE:COLUMN`."""

    tree: str = ""
    origin: str = ""  # The user's own folder, at which an editable install points.
    roots: Sequence[str] = ()  # Where imports start.
    fallbacks: Sequence[str] = ()  # Where imports end: what stands in for things not installed.
    out: str = ""  # The folder for what is observed.
    unwatched: int | None = None  # As a `dir_fd`, it keeps a `stat` out of the account of files.
    test_files: Sequence[str] = ()
    changed: Sequence[str] = ()
    entered: Sequence[str] = ()  # With USE: the files whose functions all get a probe.
    probes: Sequence[str] = ()
    shared: Mapping[str, Sequence[str]] = {}  # By file: the public globals that changed code names.
    unittest: bool = False  # Whether the runner may be another than pytest.
    detail: str = FINGERPRINTS
    only: Sequence[str] | None = None  # The ids or files of the tests to run.
    skip: Sequence[str] = ()
    known: Sequence[str] = ()  # The ids that an earlier run gave to the same tests.
    ignored: Sequence[str] = ()  # Test files that need not be collected.
    nearest: Sequence[str] = ()  # Test files that go first.
    wanted: Mapping[str, Sequence[str]] = {}  # By test: the events to take snapshots of.
    always: bool = False  # Observe even before changed code has run.
    lenient: bool = False  # These tests are another version's: go on after a statement fails.
    replaced: Mapping[str, str] = {}  # Sources to use in place of files.
    guarded: bool = False  # Report what changes the test runner.
    # By test and then by name: programs to run in its place, for at most so many seconds in all.
    variants: Mapping[str, Mapping[str, str]] = {}
    seconds: float = 0.0
    stays: bool = False  # Then wait for another plan, in which only the programs may be others.


class Event(NamedTuple):
    """One thing that a test's own code received."""

    seen: Any  # A fingerprint or a snapshot.
    probes: Sequence[str]  # Those that were hit since the event before.


class Record(NamedTuple):
    """One test in one version."""

    outcome: str  # passed, failed or skipped.
    cause: str = ""
    file: str = ""
    seconds: float = 0.0
    probes: Sequence[str] = ()
    events: Mapping[str, Event] = {}
    calls: Mapping[str, Any] = {}  # By event: its call, if that can be written as Python.
    failed_lines: Sequence[Sequence[int]] = ()  # The first and last of each statement that failed.
    notes: Mapping[str, Any] = {}  # DRAWS, or those of a variant: see `variants`.
