"""The inputs that are worth varying further: those that reached something new."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from harness.search.edits.editor import Editor, Move, Pair
from harness.search.shapes import bulk, items_of, kind_of
from harness.values.canonical import compact

_MAX_BYTES = 4000  # Of an input that is varied further, unless it is an example.
_HUGE = re.compile(r"\d{10}|e\+")
_USUAL_STEPS = 150
_HOLDERS, _RECENT = 6, 100


@dataclass
class Proposal:
    value: Any
    text: str
    moves: Sequence[Move] = ()
    pairs: Sequence[Pair] = ()  # What the program compared on it.
    steps: int = 0


def look_of(answer: Any) -> str:
    """A coarse class of answers, so that inputs with a rare kind of answer are kept."""
    if type(answer) is bool or answer is None:
        return str(answer)
    if type(answer) in (int, float):
        return f"number {answer if answer in (-1, 0, 1, 2) else answer > 0}"
    sized = answer if type(answer) is str else items_of(answer)
    return f"{kind_of(answer)} {min(len(sized or ()), 4)}"


class Corpus:
    """Proposes inputs, and learns from what came of them. Every choice follows from the seed."""

    def __init__(self, editor: Editor, tried: Iterable[str] = ()) -> None:
        self.editor, self.tried = editor, set(tried)
        self.starts: list[Proposal] = []
        self._holders: dict[str, list[Proposal]] = {}
        self._features: list[str] = []
        self._recent: list[Proposal] = []
        self._usual_steps = _USUAL_STEPS  # Dearer inputs get fewer turns.
        self.favoured: list[Proposal] = []  # These get half of all turns.

    def fresh(self, values: Iterable[Any]) -> list[Proposal]:
        """Those that have not been proposed before, the shortest first."""
        made = {text: Proposal(v, text) for v in values if (text := compact(v)) not in self.tried}
        self.tried.update(made)
        return sorted(made.values(), key=lambda each: (len(each.text), each.text))

    def propose(self, count: int) -> list[Proposal]:
        made: list[Proposal] = []
        m = self.editor.material
        for _ in range(4 * count if self.starts or self._features else 0):
            parent = self._parent()
            while not m.chance(0.05 + self._usual_steps / max(1, parent.steps)):
                parent = self._parent()
            edits = m.pick((1, 1, 1, 1, 2, 2, 3, 5))
            edits = edits if self.editor.promising(((), edits)) else 1
            value, moves = parent.value, list[Move]([((), edits)])
            for _ in range(edits):
                value, move = self.editor.edit(value, parent.pairs)
                moves += [move] if move else []
            value, breaches = self.editor.mend(value)
            try:
                text = compact(value)
            except ValueError:  # A number has grown past what JSON holds.
                continue
            if text not in self.tried and len(text) <= max(5 * _MAX_BYTES, 2 * len(parent.text)):
                self.tried.add(text)
                made.append(Proposal(value, text, moves + breaches))
                if len(made) == count:
                    break
        return sorted(made, key=lambda each: (bulk(each.value), len(each.text), each.text))

    def _parent(self) -> Proposal:
        m = self.editor.material
        if self.favoured and m.chance(0.5):
            return m.pick(self.favoured)
        if self._features and (m.chance(0.55) or not self.starts):
            return m.pick(self._holders[m.pick(self._features)])
        return m.pick(self._recent if self._recent and m.chance(0.45) else self.starts)

    def refused(self, proposal: Proposal, *, costly: bool = False) -> None:
        self.editor.learn(proposal.moves, False)
        if costly:
            self.editor.learn_cost(proposal.value, costly=True)

    def accepted(
        self, proposal: Proposal, trace: Mapping[str, Any], looks: Iterable[str] = ()
    ) -> None:
        """`trace` is a child's word, so it only ever steers."""
        m = self.editor.material
        steps = trace.get("steps", 0)
        if not proposal.moves and not self._features:
            self._usual_steps = max(self._usual_steps, steps)
        self.editor.learn(proposal.moves, steps < 5 * self._usual_steps)
        if _HUGE.search(proposal.text):
            self.editor.learn_cost(proposal.value, costly=False)
        m.add_constants(trace.get("constants", ()))
        if len(proposal.text) > _MAX_BYTES:
            return
        proposal = Proposal(proposal.value, proposal.text, (), trace.get("pairs", ()), steps)
        for feature in (*trace.get("new", ()), *looks):
            if not (holders := self._holders.setdefault(feature, [])):
                self._features.append(feature)
            if len(holders) < _HOLDERS:
                holders.append(proposal)
            elif len(proposal.text) < 100 and steps < self._usual_steps and m.chance(0.2):
                holders[m.below(_HOLDERS)] = proposal
        if len(proposal.text) < 200 and steps < 3 * self._usual_steps:
            self._recent.append(proposal)
            if len(self._recent) > _RECENT:
                del self._recent[m.below(_RECENT)]

    def kept(self) -> list[Proposal]:
        return [*self.starts, *(holders[0] for holders in self._holders.values())]
