"""Makes the PyPI package pycribbage a candidate. Its game loop pays the second point for 31."""

from pycribbage.deck_tools import Card, Hand
from pycribbage.scorer import ScoreThePlay


def solve(play):
    table = Hand()
    for rank, suit in (*play[0], play[1]):
        table.add_card(Card("CDHS".index(suit), "A23456789TJQK".index(rank) + 1))
    scored = ScoreThePlay(table)
    if scored.over_31:
        return "illegal"
    count = sum(min(card.rank, 10) for card in table.cards)
    return [scored.score + (count == 31), count]
