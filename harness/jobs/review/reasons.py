"""What a difference means, from the results of the base, the reference and the patch."""

from collections.abc import Sequence
from dataclasses import dataclass

from harness.jobs.compare.differences import (
    NOTHING,
    Difference,
    Samples,
    difference,
    error_of,
    part_at,
    shows,
)
from harness.observer.expressions import MESSAGE
from harness.observer.snapshots import DELIBERATE
from harness.repos.edits import ChangedCode
from harness.repos.statements import NEW, OLD
from harness.values.reviews import CRASH, DIFFERS, INCOMPLETE, REFERENCE, REGRESSION, UNSHOWN

SHARED = "shared"  # The reference has it too, so it is not listed.
_COMMENTARY = ("log", "debug", "warnings")  # A fix need not say what the reference says.


@dataclass(frozen=True)
class Panel:
    """Who stands where in a comparison whose new version is the patch.

    `votes` gives the weight of each version that stands for the reference, by its place.
    """

    base: int
    votes: dict[int, int]
    quorum: int
    code: ChangedCode

    def weigh(self, found: Difference, samples: Sequence[Samples]) -> Difference:
        every = [*samples, *[()] * (2 + len(self.votes))]  # A version may have given no answer.
        base, patch = every[self.base], every[NEW]
        reference = self._majority(found, every)
        third = reference if self.base == OLD else base
        reason = self._reason(found, base, reference, patch)
        if self.base != OLD and reference and not _agree(found, every[OLD], reference):
            reason = SHARED  # The old side is a patch that is outvoted, and has its own entry.
        text = None if not third else part_at(third[0], () if error_of(third[0]) else found.path)
        return found._replace(reason=reason, third=text)

    def _majority(self, found: Difference, every: Sequence[Samples]) -> Samples:
        for place in self.votes:
            alike = (n for at, n in self.votes.items() if _agree(found, every[place], every[at]))
            if (count := sum(alike)) >= self.quorum and 2 * count > sum(self.votes.values()):
                return every[place]
        return ()

    def _reason(self, found: Difference, base: Samples, reference: Samples, patch: Samples) -> str:
        if not reference:
            return UNSHOWN if self.base == OLD else SHARED
        if _agree(found, reference, patch) or found.minor:
            return SHARED
        if error_of(patch[0]) and self.code.is_about_new_name(part_at(patch[0], [MESSAGE]), OLD):
            return SHARED if base and error_of(base[0]) else CRASH  # Only the reference has it.
        if _is_crash(reference):
            return REFERENCE if _agree(found, base, patch) and not _is_crash(base) else DIFFERS
        if _agree(found, base, patch) and found.kind == "interface":
            return SHARED  # The reference may add names that a fix does not need.
        if _agree(found, base, patch):
            return DIFFERS if found.key in _COMMENTARY else INCOMPLETE
        if base and _is_crash(patch) and not error_of(reference[0]):
            return CRASH
        return REGRESSION if _agree(found, base, reference) else DIFFERS


def _agree(found: Difference, one: Samples, other: Samples) -> bool:
    """In all that was seen of both, which must include the part in question."""
    if not (one and other and all(shows(each, found.path) for each in (*one, *other))):
        return False
    if (part_at(one[0], found.path) == NOTHING) != (part_at(other[0], found.path) == NOTHING):
        return False
    between = difference(found.key, one, other)
    is_steady = len({*map(error_of, one)}) == len({*map(error_of, other)}) == 1
    return is_steady and (between is None or between.minor)


def _is_crash(samples: Samples) -> bool:
    """An error that the project did not raise itself, or no answer."""
    first = samples[0]
    return isinstance(first, dict) and bool(error_of(first)) and not first.get(DELIBERATE)
