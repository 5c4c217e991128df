"""A snapshot holds each object once. Where it turns up again, a link says where it stands."""

from collections.abc import Sequence
from typing import Any

from harness.observer.snapshots import ELSEWHERE, Snapshot


def is_link(part: Snapshot) -> bool:
    return isinstance(part, dict) and ELSEWHERE in part


def followed(whole: Snapshot, part: Snapshot) -> Snapshot:
    """The part itself, unless it is a link to something that the `whole` has."""
    if not (isinstance(part, dict) and isinstance(path := part.get(ELSEWHERE), list)):
        return part
    target: Any = whole
    for step in path:
        target = target.get(str(step)) if isinstance(target, dict) else None
    return target if isinstance(target, dict) else part


class Links:
    """Two results may hold the same objects, and yet point to different ones among them."""

    def __init__(self, wholes: Sequence[Snapshot]) -> None:
        self._wholes, self._taken = wholes, set[tuple[int, ...]]()

    def follow(self, parts: Sequence[Snapshot]) -> Sequence[Snapshot]:
        """One part of each whole. Each combination is followed once, since links make circles."""
        targets = list(map(followed, self._wholes, parts))
        is_new = (ids := tuple(map(id, targets))) not in self._taken
        self._taken.add(ids)
        return targets if is_new else parts
