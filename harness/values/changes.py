"""What `compare` found."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple

from harness.values.canonical import digest, named
from harness.values.formats import VERSIONS

Kind = Literal[
    "test", "value", "now-raises", "now-returns", "exception", "side-effect", "interface"
]


@dataclass(frozen=True)
class Example:
    """Plain Python that runs alone, and what its last expression gives in each version."""

    code: str
    before: str
    after: str


@dataclass(frozen=True)
class Change:
    """One cause and one kind of difference, with an example. `count` inputs or tests show it."""

    target: str
    kind: Kind
    count: int
    code: str
    before: str
    after: str
    tested: bool = False  # A new or edited test asserts it, so it is probably intended.
    minor: bool = False
    accepted: bool = False
    lines: tuple[str, ...] = ()  # The changed lines that cause it.
    group: str = ""  # A digest of its kind and of what those lines mean.
    test: str | None = None  # The test that it breaks or is seen in. Otherwise `code` runs alone.
    others: tuple[str, ...] = ()  # Further tests that it breaks.
    diff: str = ""
    commit: str | None = None
    further: tuple[Example, ...] = ()  # They show it in another way, or by another route.

    @property
    def is_open(self) -> bool:
        return not (self.accepted or self.minor)


@dataclass(frozen=True)
class Unchecked:
    """A changed statement or file that was not seen at work in both versions, or work not done."""

    place: str
    why: str
    text: str = ""
    group: str = ""  # A digest of what it means, wherever it stands in its file.
    accepted: bool = False


class TestCounts(NamedTuple):
    """Of the old version."""

    passed: int = 0
    failed: int = 0
    skipped: int = 0


@dataclass(frozen=True)
class Changes:
    """The most suspicious change comes first."""

    old: str
    new: str
    changes: tuple[Change, ...]
    targets: tuple[str, ...]
    changed_lines: int
    unreached: tuple[str, ...]
    inputs: int
    unchecked: tuple[Unchecked, ...] = ()
    notes: tuple[str, ...] = ()
    tests: TestCounts = field(default_factory=TestCounts)
    old_commit: str | None = None
    new_commit: str | None = None

    @property
    def open_unchecked(self) -> list[Unchecked]:
        return [each for each in self.unchecked if not each.accepted]

    @property
    def verdict(self) -> Literal["same", "changed", "inconclusive"]:
        return "changed" if self.changes else "inconclusive" if self.unchecked else "same"

    @property
    def passed(self) -> bool:
        return not (self.open_unchecked or any(change.is_open for change in self.changes))

    @property
    def digest(self) -> str:
        fields = "target kind code before after tested minor"
        return digest(
            {"verdict": self.verdict, "changes": [named(c, fields) for c in self.changes]}
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "format": VERSIONS["comparison"],
            "passed": self.passed,
            "verdict": self.verdict,
            "digest": self.digest,
            **named(self, "old new old_commit new_commit targets inputs notes"),
            "tests": self.tests._asdict(),
            "reached": {
                "changed_lines": self.changed_lines,
                "run": self.changed_lines - len(self.unreached),
            },
            "unreached": self.unreached,
            "unchecked": list(map(asdict, self.unchecked)),
            "changes": list(map(asdict, self.changes)),
        }
