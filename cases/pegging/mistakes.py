"""Known wrong scorers. Each is a right scorer with one step replaced."""

from functools import partial
from itertools import takewhile

ORDER = "A23456789TJQK"


def _value(rank):
    return min(rank, 10)


def _is_run(ranks):
    return sorted(ranks) == list(range(min(ranks), min(ranks) + len(ranks)))


def _run(ranks, lengths=range(3, 14), test=_is_run):
    return max((n for n in lengths if n <= len(ranks) and test(ranks[-n:])), default=0)


def _pairs(ranks, points=(0, 2, 6, 12)):
    return points[min(3, len(list(takewhile(ranks[-1].__eq__, ranks[-2::-1]))))]


def _totals(count):
    return 2 * (count in (15, 31))


def _score(play, value=_value, limit=31, totals=_totals, pairs=_pairs, run=_run, combine=sum):
    ranks = [ORDER.index(card[0]) + 1 for card in (*play[0], play[1])]
    count = sum(map(value, ranks))
    return (
        "illegal" if count > limit else [combine((totals(count), pairs(ranks), run(ranks))), count]
    )


def _scorer(**steps):
    return partial(_score, **steps)


def _plus(bonus):
    def scorer(play):
        answer = _score(play)
        return answer if answer == "illegal" else [answer[0] + bonus(*play, *answer), answer[1]]

    return scorer


def _wraps(ranks):
    return any(_is_run([(rank + shift) % 13 for rank in ranks]) for shift in range(13))


def _grown(ranks):
    lengths = takewhile(lambda n: _is_run(ranks[-n:]), range(3, len(ranks) + 1))
    return max(lengths, default=0)


def _one_suit(cards, length):
    return len(cards) >= length and len({card[1] for card in cards[-length:]}) == 1


no_fifteen = _scorer(totals=lambda count: 2 * (count == 31))
fifteen_pays_one = _scorer(totals=lambda count: {15: 1, 31: 2}.get(count, 0))
thirty_one_pays_one = _scorer(totals=lambda count: {15: 2, 31: 1}.get(count, 0))
multiples_of_fifteen = _scorer(totals=lambda count: 2 * (count % 15 == 0 or count == 31))
no_limit = _scorer(limit=1000)
limit_of_thirty_two = _scorer(limit=32)
thirty_one_is_illegal = _scorer(limit=30)
court_cards_count_their_rank = _scorer(value=lambda rank: rank)
three_of_a_kind_pays_two = _scorer(pairs=partial(_pairs, points=(0, 2, 2, 2)))
four_of_a_kind_pays_six = _scorer(pairs=partial(_pairs, points=(0, 2, 6, 6)))
four_of_a_kind_pays_eight = _scorer(pairs=partial(_pairs, points=(0, 2, 6, 8)))
pairs_by_value = _scorer(pairs=lambda ranks: _pairs([_value(rank) for rank in ranks]))
pairs_anywhere = _scorer(pairs=lambda ranks: (0, 2, 6, 12)[ranks[:-1].count(ranks[-1])])
pair_counts_earlier_matches = _scorer(
    pairs=lambda ranks: _pairs(ranks) and (0, 2, 6, 12)[ranks[:-1].count(ranks[-1])]
)
runs_by_value = _scorer(run=lambda ranks: _run([_value(rank) for rank in ranks]))
runs_wrap_around = _scorer(run=partial(_run, test=_wraps))
ace_may_be_high = _scorer(run=lambda r: max(_run(r), _run([14 if n == 1 else n for n in r])))
no_runs_of_three = _scorer(run=partial(_run, lengths=range(4, 14)))
runs_of_two = _scorer(run=partial(_run, lengths=range(2, 14)))
runs_stop_at_four = _scorer(run=partial(_run, lengths=range(3, 5)))
runs_stop_at_five = _scorer(run=partial(_run, lengths=range(3, 6)))
runs_stop_at_six = _scorer(run=partial(_run, lengths=range(3, 7)))
gives_up_after_three = _scorer(run=lambda ranks: _run(ranks[-3:]) and _run(ranks))
gives_up_at_the_first_gap = _scorer(run=_grown)
runs_must_be_in_order = _scorer(
    run=partial(_run, test=lambda r: _is_run(r) and sorted(r) in (r, r[::-1]))
)
run_must_be_the_whole_pile = _scorer(run=lambda r: len(r) * (len(r) > 2 and _is_run(r)))
any_repeat_cancels_the_run = _scorer(run=lambda r: _run(r) * (len(set(r)) == len(r)))
repeats_are_ignored = _scorer(run=lambda r: _run(list(dict.fromkeys(r[::-1]))[::-1]))
double_runs = _scorer(
    run=lambda r: _run(r) * (1 + (len(r) > _run(r) > 0 and r[-_run(r) - 1] in r[-_run(r) :]))
)
every_run_pays = _scorer(run=lambda r: sum(_run(r, [n]) for n in range(3, 14)))
run_anywhere = _scorer(run=lambda r: max(_run(r[:end]) for end in range(1, len(r) + 1)))
run_by_its_sum = _scorer(
    run=partial(
        _run,
        test=lambda r: max(r) - min(r) == len(r) - 1 and 2 * sum(r) == len(r) * (min(r) + max(r)),
    )
)
only_the_best_category = _scorer(combine=max)
run_replaces_the_count = _scorer(combine=lambda parts: parts[2] or sum(parts))
at_most_twelve = _scorer(combine=lambda parts: min(12, sum(parts)))
flush_of_four = _plus(lambda pile, card, points, count: 4 * _one_suit([*pile, card], 4))
flush_of_five = _plus(lambda pile, card, points, count: 5 * _one_suit([*pile, card], 5))
opening_jack = _plus(lambda pile, card, points, count: 2 * (not pile and card[0] == "J"))
eighth_card_pays_one = _plus(lambda pile, card, points, count: int(len(pile) == 7))
long_piles_score_nothing = _plus(lambda pile, card, points, count: -points * (len(pile) > 7))
