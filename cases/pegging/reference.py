"""The points for one card played in cribbage."""

RANKS = {name: rank for rank, name in enumerate("A23456789TJQK", 1)}
PAIR_POINTS = (0, 2, 6, 12)


def solve(play):
    pile, card = play
    newest_first = [RANKS[played[0]] for played in (card, *reversed(pile))]
    count = sum(min(rank, 10) for rank in newest_first)
    if count > 31:
        return "illegal"
    points = 2 if count in (15, 31) else 0
    return [points + pair_points(newest_first) + run_points(newest_first), count]


def pair_points(newest_first):
    matches = 0
    for rank in newest_first[1:]:
        if rank != newest_first[0]:
            break
        matches += 1
    return PAIR_POINTS[matches]


def run_points(newest_first):
    """A window that is no run may still grow into one, but never once a rank repeats."""
    window, longest = set(), 0
    for rank in newest_first:
        if rank in window:
            break
        window.add(rank)
        if len(window) >= 3 and max(window) - min(window) == len(window) - 1:
            longest = len(window)
    return longest
