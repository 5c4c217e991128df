"""Finds good ways to play one round of an unedited deck.

The search chooses only the cards that will score, play after play. Every other card is junk, and
shedding as much junk as possible never hurts, so the discards and kickers follow by counting.
Sets of cards are bit masks over positions in the draw order.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice, permutations, product
from typing import NamedTuple

from poker_run.cards import ACE, FRESH_DECK, MAX_PLAY, SUITS, classify
from poker_run.deal import Instance
from poker_run.moves import Move
from poker_run.rules import Ruleset
from poker_run.solvers.play_table import Build, Play, PlayTable

# Straights, flushes and two pairs are plentiful, so those spread over more draws are left out.
_MAX_SPAN = 20
_SHORT_PLAY = 3
_BRANCHES = 2
_TRIES = 60
_FINALES = 3

Step = tuple[int, int]
"""The mask of a play's scoring cards, and the most cards to play with them."""
_JUNK_PLAY: Step = (0, MAX_PLAY)


class Plan(NamedTuple):
    """Legal moves from the start of a round. `stops` tells that they end it without `end`."""

    moves: tuple[Move, ...]
    plays: tuple[Play, ...]
    stops: bool


class _Draft(NamedTuple):
    """The first plays of a plan, and the state after them."""

    value: int
    steps: tuple[Step, ...]
    finale: Step  # The last play, where it was chosen first.
    reserved: int
    drawn: int
    discards: int


class RoundPlanner:
    def __init__(self, inst: Instance, rules: Ruleset, index: int) -> None:
        self._inst = inst
        self._rules = rules
        reach = inst.hand_size + MAX_PLAY * (inst.plays + inst.discards - 1)
        self._order = inst.orders[index]
        plays = _candidate_plays(self._order[:reach])
        self._steps = list(plays)
        self._table = PlayTable(rules, list(plays.values()))

    def plans(self, build: Build, width: int, dollar: int = 0) -> list[Plan]:
        """The best plan found for each number of plays and of discards.

        `width` bounds the search, and `dollar` is the worth of $1 in points.
        """
        worth = zip(self._table.points(build), self._table.money(build), self._steps, strict=True)
        narrowest = _SHORT_PLAY if "short_hand" in build.modifiers else MAX_PLAY
        ranked = [(p + dollar * m, *step) for p, m, step in worth if step[1] >= narrowest]
        ranked.sort(reverse=True)
        start = _Draft(0, (), _JUNK_PLAY, 0, self._inst.hand_size, self._inst.discards)
        if "last_call" in build.modifiers:
            found = self._search_from_finales(start, ranked, width)
        else:
            found = self._search([start], ranked, width, self._inst.plays)
        return [self._realise(steps) for steps in found]

    def _search(
        self, beam: list[_Draft], ranked: list[tuple[int, int, int]], width: int, plays: int
    ) -> Iterator[tuple[Step, ...]]:
        for _ in range(plays):
            children = {c.reserved: c for draft in beam for c in self._extend(draft, ranked)}
            by_discards: dict[int, list[_Draft]] = {}
            for child in sorted(children.values(), reverse=True):
                by_discards.setdefault(child.discards, []).append(child)
            beam = [draft for drafts in by_discards.values() for draft in drafts[:width]]
            for best, *_ in by_discards.values():
                yield best.steps + self._ending(best.finale, len(best.steps))

    def _search_from_finales(
        self, start: _Draft, ranked: list[tuple[int, int, int]], width: int
    ) -> Iterator[tuple[Step, ...]]:
        """Under last_call the last play is worth all the others, so it is chosen first."""
        factor = self._rules.modifiers["last_call"].amount
        beam = []
        for value, mask, size in ranked:
            steps = self._ending((mask, size), 0)
            if self._schedule(steps, mask, start.drawn, start.discards):
                beam.append(
                    start._replace(value=value * factor, finale=(mask, size), reserved=mask)
                )
                yield steps
                if len(beam) == _FINALES * width:
                    break
        yield from self._search(beam, ranked, width, self._inst.plays - 1)

    def _ending(self, finale: Step, plays_made: int) -> tuple[Step, ...]:
        if finale is _JUNK_PLAY:
            return ()
        return (_JUNK_PLAY,) * (self._inst.plays - plays_made - 1) + (finale,)

    def _extend(self, draft: _Draft, ranked: list[tuple[int, int, int]]) -> Iterator[_Draft]:
        """The best few next plays within reach of each number of discards."""
        hand_size, discards = self._inst.hand_size, self._inst.discards
        ending = self._ending(draft.finale, len(draft.steps) + 1)
        # The cards drawn before the previous play had to share the hand with it.
        previous = draft.steps[-1][0] if draft.steps else 0
        old = (1 << previous.bit_length()) - 1
        room = hand_size - previous.bit_count() - (draft.finale[0] & old).bit_count()
        blocked = draft.reserved | -1 << draft.drawn + MAX_PLAY * draft.discards
        options = [o for o in ranked if not o[1] & blocked and (o[1] & old).bit_count() <= room]
        for spent in range(draft.discards, -1, -1):
            reach = 1 << draft.drawn + MAX_PLAY * spent
            options = [option for option in options if option[1] < reach]
            found = 0
            for value, mask, size in islice(options, _TRIES):
                steps, reserved = (*draft.steps, (mask, size)), draft.reserved | mask
                after = self._schedule(steps, reserved, hand_size, discards)
                if after and (not ending or self._schedule(ending, draft.finale[0], *after)):
                    yield _Draft(draft.value + value, steps, draft.finale, reserved, *after)
                    found += after[1] >= draft.discards - spent
                    if found == _BRANCHES:
                        break

    def _schedule(
        self, steps: Sequence[Step], reserved: int, drawn: int, discards: int
    ) -> tuple[int, int] | None:
        """The cards drawn and discards left after these plays, or None if they are out of reach."""
        hand_size = self._inst.hand_size
        for mask, size in steps:
            while mask >> drawn:
                if not discards:
                    return None
                discards -= 1
                junk = hand_size - (reserved & (1 << drawn) - 1).bit_count()
                drawn += junk if junk < MAX_PLAY else MAX_PLAY
            reserved ^= mask
            free = hand_size - (reserved & (1 << drawn) - 1).bit_count()
            drawn += free if free < size else size
        return drawn, discards

    def _realise(self, steps: Sequence[Step]) -> Plan:
        """Turn steps into moves by naming the junk that each sheds."""
        hand_size = self._inst.hand_size
        cores = [[c for at, c in enumerate(self._order) if mask >> at & 1] for mask, _ in steps]
        reserved = {card for core in cores for card in core}
        left = list(self._order)  # The hand is its first `hand_size` cards.
        moves: list[Move] = []
        plays: list[Play] = []
        while left and len(plays) < len(steps):
            core, size = cores[len(plays)], steps[len(plays)][1]
            hand = left[:hand_size]
            junk = [card for card in hand if card not in reserved]
            if not all(card in hand for card in core):
                moves.append(Move("discard", tuple(junk[:MAX_PLAY])))
            elif core or junk:
                moves.append(Move("play", _with_kickers(core, junk, size)))
                earlier = tuple(play.code for play in plays)
                last = len(plays) + 1 == self._inst.plays
                plays.append(_classified(moves[-1].ids)._replace(earlier=earlier, last=last))
            else:
                break
            left = [card for card in left if card not in moves[-1].ids]
        return Plan(tuple(moves), tuple(plays), not left or len(plays) == self._inst.plays)


def _classified(cards: Sequence[int]) -> Play:
    code, ranks = classify([FRESH_DECK[card] for card in cards])
    return Play(code, tuple([c for c in cards if FRESH_DECK[c].rank in ranks]), len(cards))


def _with_kickers(core: list[int], junk: list[int], size: int) -> tuple[int, ...]:
    """Fill a play up with junk, if possible without changing the cards that score."""
    plays = [(*core, *kickers) for kickers in combinations(junk, min(len(junk), size - len(core)))]
    return next((play for play in plays if len(_classified(play).scoring) == len(core)), plays[0])


def _candidate_plays(order: Sequence[int]) -> dict[Step, Play]:
    bits = {card: 1 << position for position, card in enumerate(order)}
    plays = {}
    for code, cards in _scoring_sets(order):
        mask = sum(map(bits.__getitem__, cards))
        if code in ("ST", "FL", "TP") and mask >> _MAX_SPAN >= mask & -mask:
            continue
        # A straight flush turns up twice: as a straight, then as a flush.
        is_straight_flush = (mask, MAX_PLAY) in plays
        plays[mask, MAX_PLAY] = Play("SF" if is_straight_flush else code, cards, MAX_PLAY)
        if len(cards) <= _SHORT_PLAY:
            plays[mask, _SHORT_PLAY] = Play(code, cards, _SHORT_PLAY)
    return plays


def _scoring_sets(order: Sequence[int]) -> Iterator[tuple[str, tuple[int, ...]]]:
    by_rank = [[c for c in order if FRESH_DECK[c].rank == rank] for rank in range(2, ACE + 1)]
    for size, code in enumerate(("HC", "PR", "TK", "FK"), start=1):
        yield from ((code, cards) for same in by_rank for cards in combinations(same, size))
    pairs = [list(combinations(same, 2)) for same in by_rank]
    triples = [list(combinations(same, 3)) for same in by_rank]
    for high, low in permutations(range(len(by_rank)), 2):
        yield from (("FH", a + b) for a, b in product(triples[high], pairs[low]))
        if high > low:
            yield from (("TP", a + b) for a, b in product(pairs[high], pairs[low]))
    ladder = [by_rank[-1], *by_rank]
    for low in range(len(ladder) - MAX_PLAY + 1):
        yield from (("ST", cards) for cards in product(*ladder[low : low + MAX_PLAY]))
    for suit in SUITS:
        suited = [card for card in order if FRESH_DECK[card].suit == suit]
        yield from (("FL", cards) for cards in combinations(suited, MAX_PLAY))
