"""What a run found. `sealed()` gives the part that digests cover, `to_json()` everything."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple

from harness.values.canonical import named

Verdict = Literal[
    "pass",
    "wrong",
    "raised",
    "timeout",
    "memory",
    "crashed",
    "invalid-output",
    "load-error",
    "unstable",
    "weak",
    "skipped",
    "harness-error",
]
CHANGED_INPUT = "it changed its input"
_LISTS = ("notes", "read", "refused")


class Outcome(NamedTuple):
    """What came of one call: an answer, or else a failure."""

    answer: Any = None
    failure: Verdict | None = None
    cause: str = ""
    traceback: str = ""
    errors: tuple[str, ...] = ()  # The raised type's name, then those of its bases.
    warnings: tuple[str, ...] = ()
    trace: Mapping[str, Any] = {}  # See `child.tracing`.
    changed: tuple[str, ...] = ()  # The arguments that the call changed; see `child.arguments`.
    deliberate: bool = False  # The error comes from a `raise` statement.
    seconds: float = 0.0  # Of CPU time, by the child's own word, if it was long enough to tell.


class Observation(NamedTuple):
    """One program on one fixture. `actual` is None where there was no answer."""

    check: str
    actual: Any
    expected: Any
    verdict: Verdict
    input: Any = None
    cause: str = ""
    traceback: str = ""
    warnings: tuple[str, ...] = ()
    function: str | None = None  # The fixture's own, if it names one.

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"

    @property
    def failed(self) -> bool:
        return self.verdict not in ("pass", "skipped")

    def sealed(self) -> dict[str, Any]:
        return {
            "check": self.check,
            "actual": self.actual,
            "expected": self.expected,
            "passed": self.verdict == "pass",
            "verdict": self.verdict,
        }

    def to_json(self) -> dict[str, Any]:
        data = self.sealed()
        if self.failed:
            data |= {"input": self.input} | _without_empty({"function": self.function})
        notes = {"cause": self.cause, "traceback": self.traceback, "warnings": list(self.warnings)}
        return data | _without_empty(notes)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Observation":
        fields = {key: value for key, value in data.items() if key != "passed"}
        fields["warnings"] = tuple(data.get("warnings", ()))
        return cls(**fields)


@dataclass(frozen=True)
class Counterexample:
    """An input on which a candidate differs from the reference or breaks an invariant."""

    input: Any
    actual: Any
    expected: Any
    verdict: Verdict
    cause: str = ""
    traceback: str = ""
    invariants: Mapping[str, str] = field(default_factory=dict)  # Broken ones: name to statement.
    raises: str | None = None  # The error that the reference raises instead of answering.
    has_expected: bool = True  # False where there is no reference.
    shortest: bool = False
    advisory: bool = False  # It lies beyond what a corpus's grader asks, and changes no verdict.
    unlike: str | None = None  # What it has that no example has.

    def sealed(self) -> dict[str, Any]:
        fields = "input actual expected verdict invariants raises has_expected shortest advisory"
        return named(self, fields)


@dataclass(frozen=True)
class Result:
    """One program's verdict, with the evidence for it."""

    candidate: str
    sha256: str
    verdict: Verdict
    observations: tuple[Observation, ...]
    cause: str = ""
    counterexample: Counterexample | None = None
    target: str = ""
    # What was done beyond one pass over the fixtures.
    stability: Mapping[str, Any] | None = None
    search: Mapping[str, Any] | None = None
    exhaustive: Mapping[str, Any] | None = None
    # Against a case's failure: the checks "fixed", "still_failing" and "broke".
    changes: Mapping[str, list[str]] | None = None
    # From `reproduce`.
    case: str | None = None
    role: str | None = None
    reproduced: bool | None = None
    exit_status: int | None = None
    output: str = ""
    notes: tuple[str, ...] = ()
    read: tuple[str, ...] = ()  # The files beside it that it used, from its folder.
    refused: tuple[str, ...] = ()  # The paths that it was not allowed to read.
    cached: bool = False

    @property
    def passed(self) -> bool:
        """Whether all is as it should be, which for a reproduction may be a failing program."""
        return self.verdict == "pass" if self.reproduced is None else self.reproduced

    @property
    def searched(self) -> bool:
        return bool((self.search or {}).get("inputs"))

    @property
    def fixtures_only(self) -> bool:
        """Whether it is a candidate that passed with no input but the fixtures'."""
        beyond = self.searched or self.exhaustive or self.counterexample
        return self.verdict == "pass" and self.reproduced is None and not beyond

    @property
    def weak(self) -> list[str]:
        """Why a pass says less than it might."""
        return list((self.search or {}).get("weak", ())) if self.verdict in ("pass", "weak") else []

    def sealed(self) -> dict[str, Any]:
        found = self.counterexample
        return {
            "sha256": self.sha256,
            "verdict": self.verdict,
            "observations": [observation.sealed() for observation in self.observations],
            "counterexample": found.sealed() if found else None,
            **self._present("search", "exhaustive", "case", "role", "reproduced", "exit_status"),
        }

    def to_json(self) -> dict[str, Any]:
        found = self.counterexample
        words = named(self, "cause output cached") | {n: list(getattr(self, n)) for n in _LISTS}
        return {
            "candidate": self.candidate,
            "sha256": self.sha256,
            "verdict": self.verdict,
            "observations": [observation.to_json() for observation in self.observations],
            "counterexample": asdict(found) if found else None,
            **self._present("target", "stability", "search", "exhaustive", "changes"),
            **self._present("case", "role", "reproduced", "exit_status"),
            **_without_empty(words),
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Result":
        found = data["counterexample"]
        converted = {
            "observations": tuple(map(Observation.from_json, data["observations"])),
            "counterexample": Counterexample(**found) if found else None,
            **{name: tuple(data.get(name, ())) for name in _LISTS},
        }
        fields: dict[str, Any] = {**data, **converted}
        return cls(**fields)

    def _present(self, *names: str) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(self, name)) is not None}


@dataclass(frozen=True)
class Survivor:
    """A changed or known wrong program that passes every fixture."""

    change: str
    counterexample: Counterexample | None


@dataclass(frozen=True)
class Audit:
    target: str
    fixtures: int
    programs: int
    caught: int
    missed: tuple[Survivor, ...]
    indistinguishable: tuple[str, ...]  # The search could not tell these from the reference.
    duplicates: tuple[tuple[str, ...], ...]
    unreached: tuple[str, ...]
    written: int | None = None  # How many fixtures `strengthen` added.
    notes: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return not self.missed


def _without_empty(data: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in data.items() if value}
