"""Which plays the contract covers, and all of them by number of cards."""

from collections import Counter
from itertools import product

RANKS = "A23456789TJQK"
SUITS = "SHDC"
VALUES = [min(rank + 1, 10) for rank in range(13)]
# The nth card of a rank gets the nth of these, so that no card repeats and suits are mixed.
CARDS = [[name + SUITS[(rank + n) % 4] for n in range(4)] for rank, name in enumerate(RANKS)]


def covers(play):
    """The pile counts at most 31, and no rank appears more than four times."""
    pile, card = play
    most_of_a_rank = max(Counter(played[0] for played in (*pile, card)).values())
    return most_of_a_rank <= 4 and sum(VALUES[RANKS.index(played[0])] for played in pile) <= 31


def parts(size):
    """Shards by the first ranks of the pile, each a few seconds' work at most."""
    if not 1 <= size <= 14:
        return []
    fixed = 0 if size <= 4 else 1 if size <= 6 else min(size - 5, 4)
    starts = product(range(13), repeat=fixed)
    return [list(start) for start in starts if sum(VALUES[rank] for rank in start) <= 31]


def plays(size, first_ranks):
    """Every play of `size` cards, the new one included, whose pile starts with these ranks."""
    used = [0] * 13

    def piles(pile, count):
        if len(pile) == size - 1:
            yield pile
            return
        for rank in first_ranks[len(pile) : len(pile) + 1] or range(13):
            if used[rank] < 4 and count + VALUES[rank] <= 31:
                card = CARDS[rank][used[rank]]
                used[rank] += 1
                yield from piles([*pile, card], count + VALUES[rank])
                used[rank] -= 1

    for pile in piles([], 0):
        yield from [[pile, cards[n]] for cards, n in zip(CARDS, used, strict=True) if n < 4]
