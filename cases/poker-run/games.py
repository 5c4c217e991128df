"""Deep random runs. Blind moves are nearly all illegal, so these look at the game as it goes."""

from collections.abc import Iterator
from random import Random
from typing import Any

from poker_run.bot import choose_move
from poker_run.cards import DECK_SIZE, FRESH_DECK, MAX_PLAY, SUITS, Card
from poker_run.deal import MAX_SEED
from poker_run.rules import HAND_CODES, MODIFIER_NAMES, RULESETS
from poker_run.sim import Game
from poker_run.tools.transcript import instance

_MOST_MOVES = 160
_BARE_VERBS = ("end", "discards", "handsize", "reroll", "next")
# These do something only when they are kept for a while, so they are sought more often.
_SLOW_MODIFIERS = ("momentum", "collector", "savings", "thin_deck")
_RANK_PATTERNS = ("00000", "00011", "00001", "01234", "01234", "00012", "00112", "02357")


def random_run(random: Random) -> dict[str, Any]:
    goal, wanted = _goal(random), random.choice(MODIFIER_NAMES + 4 * _SLOW_MODIFIERS)
    standard = random.random() < 0.04
    deal = random.randint(0, MAX_SEED) if standard else _deal(random, list(goal), wanted)
    rules = random.choice(list(RULESETS))
    game = Game(instance(deal), rules)
    player = _Player(game, goal, wanted, random)
    length = random.choice([30, 80, _MOST_MOVES, _MOST_MOVES])
    moves: list[str] = []
    while len(moves) < length and not game.finished:
        if random.random() < 0.12:
            move = player.any_move()
        else:
            move = choose_move(game, "normal") if standard else player.likely_move()
        moves.append(move)
        if game.why_illegal(move) is None:
            game.apply(move)
    return {"rules": rules, "deal": deal, "moves": [*moves, player.any_move()]}


def _goal(random: Random) -> dict[int, Card]:
    """Five cards, and the faces that edits should give them. Rare hands come about no other way."""
    low, suit = random.randrange(13), random.choice([*SUITS, *[None] * 4])
    goal: dict[int, Card] = {}
    for offset in map(int, random.choice(_RANK_PATTERNS)):
        rank = (low + offset) % 13 + 2  # Runs wrap round the ace, which only A2345 may.
        free = [card for card in range(DECK_SIZE) if card not in goal]
        random.shuffle(free)
        card = min(free, key=lambda card: (rank - FRESH_DECK[card].rank) % 13)
        goal[card] = Card(rank, suit or FRESH_DECK[card].suit)
    return goal


def _deal(random: Random, favourites: list[int], wanted: str) -> dict[str, Any]:
    def one_round() -> dict[str, Any]:
        cards = random.sample(range(DECK_SIZE), random.choice([8, 20, DECK_SIZE]))
        offers = random.sample(MODIFIER_NAMES, random.choice([3, 6, 18]))
        offers.insert(random.choice([0, 0, 0, 1, 2, 5]), wanted)
        front = favourites if random.random() < 0.7 else []
        return {
            "target": random.choice([0] * 14 + [16, 30, 60, 100, 300, 1000]),
            "top": list(dict.fromkeys(front + cards)),
            "shop": list(dict.fromkeys(offers)),
        }

    return {
        "hand_size": random.choice([1, 4, 5, 7, 8, 8, 8, 9, 10]),
        "plays": random.choice([1, 2, 4, 4, 6, 10, 10]),
        "discards": random.choice([0, 1, 3, 3, 10]),
        "slots": random.choice([0, 1, 2, 5, 5, 18, 18]),
        "queue_length": random.choice([1, 3, 4, 6, 12, 12, 18]),
        "rounds": [one_round() for _ in range(random.choice([1, 2, 3, 5, 8, 8, 12, 20]))],
    }


class _Player:
    def __init__(self, game: Game, goal: dict[int, Card], wanted: str, random: Random) -> None:
        self._game, self._goal, self._wanted, self._random = game, goal, wanted, random
        # Limits such as the smallest deck are met only by a player who does one thing a lot.
        self._habit = random.choice(["edit", "edit", "edit", "buy", "buy", "remove", "save"])
        if wanted == "savings":
            self._habit = "save"

    def likely_move(self) -> str:
        return self._in_round() if self._game.phase == "round" else self._in_shop()

    def _in_round(self) -> str:
        game, random = self._game, self._random
        if self._goal.keys() <= set(game.hand) and random.random() < 0.7:
            return _move("play", random.sample(list(self._goal), MAX_PLAY))
        haste = 0.8 if self._habit in ("remove", "save") and game.round < 6 else 0.25
        if game.round_points >= game.target and random.random() < haste:
            return "end"
        count = min(len(game.hand), random.choice([1, 2, 3, 4, 5, 5, 5]))
        cards = random.sample(game.hand, len(game.hand))
        if random.random() < 0.5:
            ranks = [game.deck[card].rank for card in cards]
            cards.sort(key=lambda card: -ranks.count(game.deck[card].rank))
        return _move(random.choice(["play", "play", "discard"]), cards[:count])

    def _in_shop(self) -> str:
        game, random = self._game, self._random
        if self._wanted in game.window():
            if game.why_illegal(f"buy {self._wanted}") is None:
                return f"buy {self._wanted}"
            if self._wanted in game.modifiers and random.random() < 0.08:
                return f"sell {self._wanted}"  # To buy it back, with its counter cleared.
        if self._habit == "remove" and game.money > 2 and random.random() < 0.9:
            return f"remove {random.choice(list(game.deck))}"
        if self._habit == "edit" and game.money > 2 and (edit := next(self._edits(), None)):
            return edit
        if random.random() < (0.7 if self._habit == "save" or game.money < 3 else 0.15):
            return "next"
        offers = [name for name in game.window() if name]
        if offers and random.random() < (0.6 if self._habit == "buy" else 0.3):
            return f"buy {random.choice(offers)}"
        return self._shop_move()

    def _edits(self) -> Iterator[str]:
        for card, wanted in self._goal.items():
            face = self._game.deck.get(card, wanted)
            if face.rank < wanted.rank:
                yield f"promote {card}"
            if face.suit != wanted.suit:
                yield f"paint {card} {wanted.suit}"

    def _shop_move(self) -> str:
        game, random = self._game, self._random
        card = random.choice([*game.hand, *self._goal, *game.deck])
        known = [*game.modifiers, *game.history[-1].sold]
        return random.choice(
            [
                f"buy {random.choice(known or MODIFIER_NAMES)}",
                f"sell {random.choice(known or MODIFIER_NAMES)}",
                f"level {random.choice(HAND_CODES)}",
                f"remove {card}",
                f"paint {card} {random.choice(SUITS)}",
                f"promote {card}",
                *("discards", "handsize", "reroll", "reroll"),
            ]
        )

    def any_move(self) -> str:
        """A move with no regard for the phase, the cards held or the grammar."""
        game, random = self._game, self._random
        card = random.randrange(DECK_SIZE + 1)
        held = random.choice(game.hand or [card])
        return random.choice(
            [
                self._shop_move(),
                random.choice(_BARE_VERBS),
                f"{random.choice(['play', 'discard', 'remove', 'promote'])} {card}",
                f"{random.choice(['buy', 'sell'])} {random.choice(MODIFIER_NAMES)}",
                _move(random.choice(["play", "discard"]), game.hand[: random.choice([0, 6])]),
                random.choice([f"play {held} {held}", f"play 0{held}", f"play\t{held} \r"]),
                random.choice(["", "NEXT", "next 1", "level fh", f"paint {card} X", "buy valueOf"]),
            ]
        )


def _move(verb: str, cards: list[int]) -> str:
    return " ".join([verb, *map(str, cards)])
