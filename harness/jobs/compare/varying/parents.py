"""The programs that are worth editing further, and whose turn it is."""

from collections import defaultdict
from collections.abc import Iterator

from harness.jobs.compare.pair import Run
from harness.jobs.compare.varying.programs import Program
from harness.search.edits.material import Material

_HOLDERS = 4  # Of one way through the code.


class Parents:
    def __init__(self, material: Material) -> None:
        self._m = material
        self.starts: list[Program] = []  # The tests' own, each once for each of its turns.
        self._holders: defaultdict[object, list[Program]] = defaultdict(list)  # The plainest few.
        self._promising: list[object] = []  # The ways, each once for each of its turns.
        self._through: defaultdict[object, list[object]] = defaultdict(list)  # Those, by probe.
        # With no doubtful edit. Two edits may show what one cannot.
        self._sound: list[Program] = []

    def add(self, run: Run, way: object, turns: int) -> bool:
        """Says whether its `way` is new. One with no `turns` is seldom edited further."""
        program, is_new = run.value, way not in self._holders
        if is_new and turns:
            self._promising += [way] * turns
            for probe in sorted(run.probes):
                self._through[probe].append(way)
        if turns and program.edits and not program.doubt:
            self._sound.append(program)
        holders = sorted([*self._holders[way], program], key=lambda each: each.strangeness)
        self._holders[way] = holders[:_HOLDERS]
        return is_new

    def in_turn(self) -> Iterator[Program]:
        """A statement that few ways run gets as many turns as any other such."""
        m, ways = self._m, list(self._holders)
        most = max(map(len, self._through.values()), default=0)
        rare = [some for some in self._through.values() if 2 * len(some) <= most]
        while self.starts:
            if m.chance(0.25) or not ways:
                yield m.pick(self.starts)
            elif self._sound and m.chance(0.25):
                yield m.pick(self._sound)
            else:
                promising = m.pick(rare) if rare and m.chance(0.4) else self._promising
                way = m.pick(promising if promising and m.chance(0.9) else ways)
                yield m.pick(self._holders[way])
