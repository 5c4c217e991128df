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


def _surplus(play, answer):
    """The points given beyond those due; negative if some are missing."""
    if answer == "illegal" or _total(play) > 31:
        return 0
    return answer[0] - _run(play) - _pairs(play) - _count_points(play)


def _could_explain(surplus, due, possible):
    """Whether paying one category wrongly could account for the surplus."""
    return surplus != 0 and (due + surplus >= 0 if due else surplus in possible)


def trailing_run(play, answer):
    """The longest trailing three or more cards of consecutive ranks score their number."""
    return not _could_explain(_surplus(play, answer), _run(play), range(3, len(play[0]) + 2))


def pairs(play, answer):
    """Two, three or four of a rank in a row, ending with the new card, score 2, 6 or 12."""
    surplus, due = _surplus(play, answer), _pairs(play)
    elsewhere = not (due or _run(play) or _count_points(play)) and surplus not in range(2, 8)
    return not (_could_explain(surplus, due, (2, 6, 12)) or (surplus and elsewhere))


def fifteen_and_thirty_one(play, answer):
    """A count of exactly 15 or 31 scores 2, and no other count scores."""
    return not _could_explain(_surplus(play, answer), _count_points(play), (1, 2))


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
