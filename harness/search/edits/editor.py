"""Choosing edits, and learning which of them a contract accepts."""

import math
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import reduce
from operator import getitem
from typing import Any

from harness.search.edits import numbers, sequences
from harness.search.edits.collections import COLLECTIONS
from harness.search.edits.habits import habits_of
from harness.search.edits.material import Edit, Material
from harness.search.edits.standard import STANDARD
from harness.search.edits.texts import TEXTS
from harness.search.shapes import Place, Shapes, Slot, items_of, kind_of, replaced, with_items

Move = tuple[Slot, object]  # An edit in a slot.
Pair = Sequence[Any]  # Two values that a program compared.

_MAX_DEPTH = 4
_NARROW = 0.25  # The share of refusals from which mending is worth its time.
_OF_EACH_KIND: list[Any] = [True, False, None, 0, -1, 1.0, 2.5, "", "1", [], [1], {}]
_LARGEST = 1e120
# Between these, work that grows with a number may or may not fit the time limit.
_UNCERTAIN = 2e5, 1e9


def other_kind(m: Material, slot: Slot, node: Any) -> Any:
    """Whatever else has been in the slot or, where kinds are mixed already, any other."""
    seen = m.shapes.alike(slot) or [node]
    mixed_already = len({kind_of(each) for each in seen[:20]} | {kind_of(seen[-1])}) > 1
    return m.pick(_OF_EACH_KIND if mixed_already and m.chance(0.6) else seen)


def mixed(m: Material, slot: Slot, node: Any) -> Any:
    """A float among integers, an integer among floats."""
    return numbers.fractional(m, slot, node) if type(node) is int else int(node)


def negate(m: Material, slot: Slot, node: Any) -> Any:
    return not node


EDITS: dict[str, list[Edit]] = {
    "int": [*numbers.INTEGERS, *numbers.INTEGERS, other_kind, other_kind, mixed],
    "float": [*numbers.FLOATS, other_kind, mixed],
    "str": [*TEXTS, other_kind, other_kind],
    "bool": [negate, negate, negate, other_kind],
    **{kind: [*COLLECTIONS, other_kind] for kind in ("list", "dict", "$tuple", "$set", "$dict")},
    **STANDARD,
}
KEEPING_INTEGERS = EDITS | {"int": [edit for edit in EDITS["int"] if edit is not mixed]}
_OF_NUMBERS = {*numbers.FLOATS, *numbers.INTEGERS}
_ANY: list[Edit] = [numbers.seen, other_kind]


class Editor:
    def __init__(
        self, shapes: Shapes, seed: object, edits: Mapping[str, list[Edit]] = EDITS
    ) -> None:
        self.material = Material(shapes, random.Random(repr(seed)))
        self.material.vary = self._vary
        self._edits, self._depth = edits, 0
        self._record: defaultdict[Move, list[int]] = defaultdict(lambda: [1, 1])  # Accepted, tried.
        self._habits = habits_of(shapes)
        self._refused = self._proposed = 0
        self._ceilings: dict[Slot, float] = {}
        self._cheap: set[Slot] = set()  # Where even a huge number was answered at once.

    def fork(self, seed: object) -> "Editor":
        """One that starts from what this has learnt, and leaves it as it is."""
        other = Editor(self.material.shapes, seed, self._edits)
        for name in ("numbers", "words", "matches"):
            setattr(other.material, name, list(getattr(self.material, name)))
        other._record.update({move: list(counts) for move, counts in self._record.items()})
        other._refused, other._proposed = self._refused, self._proposed
        other._ceilings, other._cheap = dict(self._ceilings), set(self._cheap)
        return other

    def edit(self, value: Any, pairs: Sequence[Pair] = ()) -> tuple[Any, Move | None]:
        m = self.material
        m.around = found = m.shapes.places(value)
        if not found:
            return value, None
        if pairs and m.chance(0.3):
            return self._towards(value, m.pick(pairs)), None
        if len(found) > 2 and m.chance(0.12):
            new, move = m.pick((self._swap, self._together, self._together))(value)
            if self.promising(move):
                return new, move
        for _ in range(8):
            # Whole collections get as many turns as their many items.
            path, slot, node = min(m.pick(found), m.pick(found), key=lambda p: len(p.path))
            if m.chance(0.3):
                path, slot, node = m.pick([p for p in found if len(p.path) == len(found[0].path)])
            new, move = self._choose(slot, node)
            if new != node or type(new) is not type(node):
                return replaced(value, path, new), move
        return value, None

    def mend(self, value: Any) -> tuple[Any, list[Move]]:
        """Restore the habits whose breach gets refused. Returns the breaches that stay."""
        breaches: dict[Move, bool] = {}
        narrow = self._refused > _NARROW * self._proposed
        # Items before their collections, whose order may depend on them.
        for path, slot, _ in reversed(self.material.shapes.places(value)) if narrow else ():
            for habit in self._habits.get(slot, ()):
                node = reduce(getitem, path, value)
                if (mended := habit(node)) != node:
                    if (move := (slot, habit)) not in breaches:
                        breaches[move] = self.promising(move)
                    value = value if breaches[move] else replaced(value, path, mended)
        return value, [move for move, stays in breaches.items() if stays]

    def _vary(self, slot: Slot, node: Any) -> Any:
        if self._depth > _MAX_DEPTH:
            return node
        self._depth += 1
        try:
            if items_of(node) and self.material.chance(0.5):
                return self._one_item(slot, node)
            return self._choose(slot, node, same_kind=True)[0]
        finally:
            self._depth -= 1

    def _one_item(self, slot: Slot, node: Any) -> Any:
        items = list(items_of(node) or [])
        at, mapping = self.material.below(len(items)), kind_of(node) in ("dict", "$dict")
        key, item = items[at] if mapping else ("*", items[at])
        new = self._vary((*slot, key if type(key) is str else "*"), item)
        items[at] = [key, new] if mapping else new
        return with_items(node, items)

    def _choose(self, slot: Slot, node: Any, same_kind: bool = False) -> tuple[Any, Move]:
        m = self.material
        edits = self._edits.get(kind_of(node), _ANY)
        for _ in range(10):
            move = slot, (edit := m.pick(edits))
            if not self.promising(move) or (same_kind and edit is mixed):
                continue
            try:
                new = edit(m, slot, node)
                if type(new) in (int, float):
                    new = type(node)(new) if edit in _OF_NUMBERS else new
                    if not self._admits(slot, new):
                        continue
            except (ArithmeticError, ValueError, TypeError):  # Such as a date past the year 9999.
                continue
            if not same_kind or kind_of(new) == kind_of(node):
                return new, move
        return node, (slot, None)

    def promising(self, move: Move) -> bool:
        """True by chance: the more often the contract has accepted the move, the likelier."""
        accepted, tried = self._record.get(move, (1, 1))
        return self.material.chance(max(0.03, (accepted / tried) ** 2))

    def _admits(self, slot: Slot, number: float) -> bool:
        size, m = abs(number), self.material
        if not size <= self._ceilings.get(slot, _LARGEST):
            return False
        uncertain = max(_UNCERTAIN[0], 10 * m.shapes.bulk) < size < _UNCERTAIN[1]
        return not uncertain or slot in self._cheap or any(abs(size - n) < 2 for n in m.numbers)

    def _towards(self, value: Any, pair: Pair) -> Any:
        """Change a part so that one of two compared values might become the other."""
        m = self.material
        have, want = pair if m.chance(0.7) else pair[::-1]
        if isinstance(have, str):
            texts = [p for p in m.around if type(p.node) is str]
            holders = [p for p in texts if have.lower() in p.node.lower()] or texts
            path, _, text = m.pick(holders) if holders else Place((), (), None)
            if text is None:
                return value
            return replaced(
                value, path, text.replace(have, want, 1) if have in text and have else want
            )
        want += m.pick((0, 0, 0, 1, -1))
        sized = [
            p
            for p in m.around
            if len(p.node if type(p.node) is str else items_of(p.node) or ()) == have
        ]
        if have and sized and 0 <= want <= 2000 and m.chance(0.5):
            path, _, node = m.pick(sized)
            items = (list(node) if type(node) is str else items_of(node) or []) * int(want)
            items = items[: int(want)]
            return replaced(
                value, path, "".join(items) if type(node) is str else with_items(node, items)
            )
        numeric = [p for p in m.around if type(p.node) in (int, float)]
        if not numeric:
            return value
        path, slot, number = m.pick([p for p in numeric if p.node == have] or numeric)
        if max(map(abs, (number, want, have))) > _LARGEST:  # Or it would not fit a float.
            return value
        moves = (number + want - have, number - want + have, number * want / (have or 1))
        new = want if number == have else m.pick(moves)
        fits = math.isfinite(new) and abs(new) <= self._ceilings.get(slot, _LARGEST)
        return (
            replaced(value, path, round(new) if type(number) is int else float(new))
            if fits
            else value
        )

    def _swap(self, value: Any) -> tuple[Any, Move]:
        """Two parts of one kind change places, wherever they are."""
        m = self.material
        one = m.pick(m.around)
        others = [
            p
            for p in m.around
            if len(p.path) == len(one.path) and kind_of(p.node) == kind_of(one.node)
        ]
        other = m.pick(others)
        return replaced(replaced(value, one.path, other.node), other.path, one.node), ((), "swap")

    def _together(self, value: Any) -> tuple[Any, Move]:
        """Parts of one length keep one length, and a number that was that length follows."""
        m = self.material
        top = [p for p in m.around if len(p.path) == len(m.around[0].path)]
        lengths = [len(p.node if type(p.node) is str else items_of(p.node) or ()) for p in top]
        length = m.pick(lengths)
        rearrange = m.pick(
            (sequences.drop, sequences.repeat, sequences.cut, sequences.double, sequences.order)
        )
        kept = rearrange(m, list(range(length)), int)
        for (path, _, node), own in zip(top, lengths, strict=True):
            if own == length > 0:
                items = [(node if type(node) is str else items_of(node) or [])[i] for i in kept]
                value = replaced(
                    value, path, "".join(items) if type(node) is str else with_items(node, items)
                )
            elif type(node) is int and node == length:
                value = replaced(value, path, len(kept))
        return value, ((), "together")

    def learn(self, moves: Sequence[Move], accepted: bool) -> None:
        self._proposed += 1
        self._refused += not accepted
        for move in moves:
            counts = self._record[move]
            counts[0] += accepted
            counts[1] += 1

    def learn_cost(self, value: Any, *, costly: bool) -> None:
        """Keep an input's largest number below one that cost too much, or note that it did not."""
        shapes = self.material.shapes
        numeric = [p for p in shapes.places(value) if type(p.node) in (int, float)]
        _, slot, number = max(numeric, key=lambda p: abs(p.node), default=Place((), (), 0))
        size = abs(number)
        if not costly:
            self._cheap |= {slot} if size >= _UNCERTAIN[1] else set()
        elif size > max(30, shapes.usual_bulk if len(numeric) < 3 else shapes.bulk):
            lower = (
                _UNCERTAIN[0] if size > _UNCERTAIN[0] and slot not in self._cheap else size * 0.7
            )
            self._ceilings[slot] = min(lower, self._ceilings.get(slot, _LARGEST))

    def allows(self, value: Any) -> bool:
        found = self.material.shapes.places(value) if self._ceilings else ()
        return all(
            abs(n) <= self._ceilings.get(s, _LARGEST)
            for _, s, n in found
            if type(n) in (int, float)
        )
