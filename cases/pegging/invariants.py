"""What holds of every right answer. This shares no code with the reference."""

from itertools import takewhile

_ORDER = "A23456789TJQK"


def _ranks(play):
    return [_ORDER.index(card[0]) + 1 for card in (*play[0], play[1])]


def _total(play):
    return sum(min(rank, 10) for rank in _ranks(play))


def _run(play):
    ranks = _ranks(play)
    tails = (sorted(ranks[-length:]) for length in range(len(ranks), 2, -1))
    return next((len(t) for t in tails if t == list(range(t[0], t[0] + len(t)))), 0)


def _pairs(play):
    ranks = _ranks(play)
    alike = len(list(takewhile(ranks[-1].__eq__, reversed(ranks))))
    return alike * (alike - 1)


def _count_points(play):
    return 2 * (_total(play) in (15, 31))


def _suspects(play, answer):
    """The categories whose misjudging could explain wrong points; all three if none could alone."""
    if answer == "illegal" or _total(play) > 31:
        return set()
    due = {"run": _run(play), "pairs": _pairs(play), "count": _count_points(play)}
    surplus = answer[0] - sum(due.values())
    if surplus == 0:
        return set()
    undue = {"run": range(3, len(play[0]) + 2), "pairs": (2, 6, 12), "count": (1, 2)}
    able = {
        n for n, points in due.items() if (points + surplus >= 0 if points else surplus in undue[n])
    }
    return able or set(due)


def trailing_run(play, answer):
    """The longest trailing three or more cards of consecutive ranks score their number."""
    return "run" not in _suspects(play, answer)


def pairs(play, answer):
    """Two, three or four of a rank in a row, ending with the new card, score 2, 6 or 12."""
    return "pairs" not in _suspects(play, answer)


def fifteen_and_thirty_one(play, answer):
    """A count of exactly 15 or 31 scores 2, and no other count scores."""
    return "count" not in _suspects(play, answer)


def the_count(play, answer):
    """The count is the sum of the cards, with aces as 1 and tens and court cards as 10."""
    return answer == "illegal" or answer[1] == _total(play)


def illegal_exactly_above_31(play, answer):
    """A play is illegal if, and only if, it takes the count above 31."""
    return (answer == "illegal") == (_total(play) > 31)


def suits_never_matter(play, answer):
    """The same ranks, all in one suit, get the same answer."""
    pile, card = play
    return answer == (yield [[played[0] + "H" for played in pile], card[0] + "H"])


def order_within_a_run(play, answer):
    """Reordering the earlier cards of a run does not change what it scores."""
    pile, card = play
    start = len(pile) + 1 - _run(play)
    return not _run(play) or answer == (yield [pile[:start] + pile[start:][::-1], card])
