"""Plays that score. Uniformly drawn cards hardly ever make a long run or four of a kind."""

from hypothesis import strategies as st

RANKS = "A23456789TJQK"


def _count(ranks):
    return sum(min(rank + 1, 10) for rank in ranks)


def _ending(random):
    """The last cards: a run, a run with a flaw, several of a rank, or any few."""
    kind = random.choice(("run", "run", "flawed run", "alike", "any"))
    if kind == "alike":
        return [random.choice((random.randrange(7), random.randrange(13)))] * random.randint(2, 4)
    if kind == "any":
        return random.choices(range(random.choice((4, 13))), k=random.randint(1, 3))
    length = random.randint(3, 7)
    lowest = random.randrange({3: 12, 4: 6, 5: 4, 6: 2, 7: 1}[length])
    ranks = [rank % 13 for rank in range(lowest, lowest + length)]
    random.shuffle(ranks)
    if kind == "flawed run":
        place = random.randrange(length)
        ranks[place : place + random.randint(0, 1)] = [random.choice(ranks)]
    return ranks


def _play(random):
    ranks = _ending(random)
    # Earlier cards bring the count to, or next to, a value that matters.
    goal = random.choice((0, 15, 31, 31, 30, 32, random.randint(1, 31)))
    highest = random.choice((3, 6, 13))
    while choices := [
        rank for rank in range(13) if ranks.count(rank) < 4 and _count([rank, *ranks]) <= goal
    ]:
        ranks.insert(0, random.choice([rank for rank in choices if rank < highest] or choices[:1]))
    suits = random.choice(("SHDC", "SHDC", "SHDC", *"SHDC"))
    cards = [RANKS[rank] + random.choice(suits) for rank in ranks]
    return [cards[:-1], cards[-1]]


plays = st.randoms(use_true_random=True).map(_play)
