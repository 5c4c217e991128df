"""Poker Run written again from its rules, for the verifier. It imports nothing of poker_run."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]

# Base, mult, and what a level adds to each.
HANDS = {
    "F5": (150, 12, 50, 3), "HF": (120, 11, 40, 3), "FV": (100, 10, 35, 3), "SF": (80, 8, 40, 3),
    "FK": (60, 6, 30, 3), "FH": (45, 4, 25, 2), "FL": (35, 4, 25, 2), "ST": (30, 4, 30, 2),
    "TK": (25, 3, 20, 2), "TP": (20, 2, 20, 1), "PR": (10, 2, 15, 1), "HC": (5, 1, 10, 1),
}  # fmt: skip
BALANCED_HANDS = {"FH": (35, 4, 20, 2), "FL": (40, 5, 30, 2), "TK": (30, 3, 25, 2)}
PRICES = {
    "rose_tint": 5, "coal_seam": 5, "low_road": 4, "high_court": 5, "ace_dividend": 4,
    "twin_engine": 6, "short_hand": 7, "full_spread": 5, "last_call": 7, "momentum": 6,
    "collector": 6, "thin_deck": 6, "mirror": 6, "tricolor": 6, "savings": 5, "spare_hands": 4,
    "odd_job": 5, "even_split": 5,
}  # fmt: skip
BALANCED_PRICES = {
    "ace_dividend": 3, "momentum": 5, "collector": 5, "tricolor": 7, "savings": 4, "spare_hands": 3,
}  # fmt: skip
RANKS = "23456789TJQKA"
FRESH = {str(i): RANKS[i % 13] + "SHDC"[i // 13] for i in range(52)}


def solve(run: Json) -> Json:
    state = Run(run["deal"] if isinstance(run["deal"], dict) else seeded(run["deal"]), run["rules"])
    return {
        "steps": [state.step(re.findall(r"[^ \t\r]+", move)) for move in run["moves"]],
        "phase": state.phase,
        "round": len(state.points),
        "total": sum(state.points),
        "cleared": state.cleared,
        "money": state.money,
        "hand": [int(card) for card in state.cards[: state.hand_size]],
        "pile": [int(card) for card in state.cards[state.hand_size :]],
        "removed": [int(card) for card in FRESH if card not in state.deck],
        "edited": {card: face for card, face in state.deck.items() if face != FRESH[card]},
        "modifiers": list(state.owned),
        "levels": {code: raises + 1 for code, raises in state.raises.items()},
    }


def seeded(seed: int) -> Json:
    def numbers(state: int) -> Iterator[int]:
        while True:
            state = (state + 0x6D2B79F5) % 2**32
            a = (state ^ (state >> 15)) * (state | 1) % 2**32
            b = a ^ (a + (a ^ (a >> 7)) * (a | 61)) % 2**32
            yield b ^ (b >> 14)

    def shuffle(items: list[Any]) -> list[Any]:
        for i in reversed(range(1, len(items))):
            j = next(stream) * (i + 1) // 2**32
            items[i], items[j] = items[j], items[i]
        return items

    stream = numbers(seed)
    tops = [shuffle(list(range(52))) for _ in range(8)]
    rounds = [
        {"target": 300 * 2**i, "top": top, "shop": shuffle(list(PRICES))}
        for i, top in enumerate(tops)
    ]
    sizes = {"hand_size": 8, "plays": 4, "discards": 3, "slots": 5, "queue_length": 12}
    return sizes | {"rounds": rounds}


def classify(faces: list[str]) -> tuple[str, list[str]]:
    """The hand type and the faces that score."""
    counts = Counter(face[0] for face in faces)
    shape = "".join(sorted(map(str, counts.values()), reverse=True))
    ranks = "".join(sorted(counts, key=RANKS.index))
    flush = len(faces) == 5 and len({face[1] for face in faces}) == 1
    if shape == "11111" and (ranks in RANKS or ranks == "2345A"):
        return "SF" if flush else "ST", faces
    if shape in ("5", "32"):
        return {"5": ("FV", "F5"), "32": ("FH", "HF")}[shape][flush], faces
    if flush and shape != "41":
        return "FL", faces
    if code := {"4": "FK", "3": "TK", "22": "TP", "2": "PR"}.get(shape.rstrip("1")):
        return code, [face for face in faces if counts[face[0]] > 1]
    return "HC", [face for face in faces if face[0] == ranks[-1]]


class Run:
    def __init__(self, deal: Json, rules: str) -> None:
        self.deal, self.balanced = deal, rules == "balanced"
        self.hands = HANDS | BALANCED_HANDS if self.balanced else HANDS
        self.prices = PRICES | BALANCED_PRICES if self.balanced else PRICES
        self.money, self.cleared, self.extra_discards = 4, 0, 0
        self.hand_size: int = deal["hand_size"]
        self.deck = dict(FRESH)
        self.owned: dict[str, list[str]] = {}  # The hand types played since each was bought.
        self.raises: Counter[str] = Counter()
        self.points: list[int] = []
        self.begin()

    def either(self, classic: int, balanced: int) -> int:
        return balanced if self.balanced else classic

    def begin(self) -> None:
        self.round = self.deal["rounds"][len(self.points)]
        self.points.append(0)
        self.last = len(self.points) == len(self.deal["rounds"])
        self.phase, self.rerolls = "round", 0
        self.plays, self.discards = self.deal["plays"], self.deal["discards"] + self.extra_discards
        order = dict.fromkeys([*map(str, self.round["top"]), *FRESH])
        self.cards = [card for card in order if card in self.deck]  # The hand, then the pile.
        queue = list(dict.fromkeys([*self.round["shop"], *PRICES]))
        self.queue: list[str | None] = queue[: self.deal["queue_length"]]

    def window(self) -> list[str | None]:
        return self.queue[3 * self.rerolls :][:3]

    def step(self, words: list[str]) -> Json | None:
        step: Json = {}
        if self.phase == "round" and self.allowed_in_round(words):
            step = self.act(*words)
        elif self.phase != "shop" or not self.shop(words):
            return None
        if self.phase == "round":
            step["hand"] = [int(card) for card in self.cards[: self.hand_size]]
        if self.phase == "shop":
            step["window"] = self.window()
        return {"money": self.money} | step

    def allowed_in_round(self, words: list[str]) -> bool:
        if words == ["end"]:
            return self.points[-1] >= self.round["target"] and not (self.balanced and self.last)
        held = set(words[1:]) & set(self.cards[: self.hand_size])
        if not 1 <= len(held) == len(words) - 1 <= 5:
            return False
        return words[0] == "play" or (words[0] == "discard" and self.discards > 0)

    def act(self, verb: str, *cards: str) -> Json:
        step = {"play": self.play([self.deck[card] for card in cards])} if verb == "play" else {}
        self.discards -= verb == "discard"
        self.cards = [card for card in self.cards if card not in cards]
        if verb == "end" or not self.plays or not self.cards:
            self.cards, self.phase = [], "over"
            if self.points[-1] >= self.round["target"]:
                step_size, cap = (self.either(5, 3), 10) if "savings" in self.owned else (5, 5)
                self.money += 4 + self.plays + min(cap, self.money // step_size)
                self.money += self.either(2, 3) * self.discards * ("spare_hands" in self.owned)
                self.cleared += 1
                self.phase = "over" if self.last else "shop"
        return step

    def play(self, faces: list[str]) -> list[Any]:
        code, scoring = classify(faces)

        def each(letters: str) -> int:
            return sum(rank in letters or suit in letters for rank, suit in map(tuple, scoring))

        def gained(**amounts: int) -> int:
            return sum(amount for name, amount in amounts.items() if name in self.owned)

        chips = sum(11 if f[0] == "A" else min(10, RANKS.index(f[0]) + 2) for f in scoring)
        streak = 0
        for earlier in self.owned.get("momentum", ()):
            streak = streak + 1 if earlier == code else 0
        for seen in self.owned.values():
            seen.append(code)
        straights = sum(seen in ("ST", "SF") for seen in self.owned.get("collector", ()))
        base, mult, more_base, more_mult = self.hands[code]
        base += self.raises[code] * more_base + chips
        base += gained(
            low_road=12 * each("23456"),
            full_spread=40 * (len(faces) == 5),
            collector=self.either(10, 20) * straights,
            mirror=chips,
            even_split=15 * each("2468T"),
        )
        mult += self.raises[code] * more_mult + gained(
            rose_tint=3 * each("HD"),
            coal_seam=3 * each("SC"),
            high_court=3 * each("JQK"),
            twin_engine=4 * sum(each(rank) > 1 for rank in RANKS),
            momentum=self.either(2, 3) * streak,
            thin_deck=self.either(1, 2) * (52 - len(self.deck)),
            odd_job=2 * each("A3579"),
        )
        suits = len({face[1] for face in scoring})
        factor = gained(short_hand=self.either(2, 3) * (len(faces) <= 3)) or 1
        factor *= gained(last_call=3 * (self.plays == 1)) or 1
        factor *= gained(tricolor=2 * (3 <= suits <= self.either(4, 3))) or 1
        self.money += gained(ace_dividend=self.either(2, 3) * each("A"))
        self.points[-1] += base * mult * factor
        self.plays -= 1
        return [code, base, mult, factor, base * mult * factor]

    def pay(self, price: int) -> bool:
        if price > self.money:
            return False
        self.money -= price
        return True

    def shop(self, words: list[str]) -> bool:
        """Make a shop move if it is legal. Each guard pays last, once all else is in order."""
        deck, edit = self.deck, self.either(3, 2)
        room = len(self.owned) < self.deal["slots"]
        more_offers = 3 * (self.rerolls + 1) < len(self.queue)
        hand_price = 10 * (self.hand_size - self.deal["hand_size"] + 1)
        match words:
            case ["buy", name] if name in self.window() and name not in self.owned:
                if not (room and self.pay(self.prices[name])):
                    return False
                self.owned[name], self.queue[self.queue.index(name)] = [], None
            case ["sell", name] if name in self.owned:
                del self.owned[name]
                self.money += self.prices[name] // 2
            case ["level", code] if code in HANDS and self.pay(4 + 2 * self.raises[code]):
                self.raises[code] += 1
            case ["remove", card] if card in deck and len(deck) > 20 and self.pay(edit):
                del deck[card]
            case ["paint", card, "S" | "H" | "D" | "C" as suit] if card in deck and self.pay(edit):
                deck[card] = deck[card][0] + suit
            case ["promote", card] if card in deck and deck[card][0] != "A" and self.pay(edit):
                deck[card] = RANKS[RANKS.index(deck[card][0]) + 1] + deck[card][1]
            case ["discards"] if self.pay(8 * (self.extra_discards + 1)):
                self.extra_discards += 1
            case ["handsize"] if self.hand_size < 10 and self.pay(hand_price):
                self.hand_size += 1
            case ["reroll"] if more_offers and self.pay(2 + self.rerolls):
                self.rerolls += 1
            case ["next"]:
                self.begin()
            case _:
                return False
        return True
