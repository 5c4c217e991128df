"""Plausible wrong chip races. `Race` is right, and each subclass gets one step of it wrong."""

from typing import Any

Player = dict[str, Any]


class Race:
    ranks, suits, deck = "23456789TJQKA", "CDHS", 52
    table_checks: tuple[str, ...] = ("denominations", "duplicate-player", "stack")
    race_checks = ("deck-exhausted", "card-count", "duplicate-card", "fractional-pool")

    def __init__(self, table: dict[str, Any]) -> None:
        self.small: int = table["from"]
        self.large: int = table["to"]
        self.players: list[Player] = [{"cards": [], **player} for player in table["players"]]
        self.rules = set(table.get("rules", {}).values())

    @classmethod
    def solve(cls, table: dict[str, Any]) -> dict[str, Any]:
        race = cls(table)
        for check in race.checks():
            if getattr(race, "bad_" + check.replace("-", "_"))():
                return {"refused": check}
        return race.settle()

    def checks(self) -> tuple[str, ...]:
        return self.table_checks + (() if "round-up" in self.rules else self.race_checks)

    def bad_denominations(self) -> bool:
        return not 0 < self.small < self.large or self.large % self.small > 0

    def bad_duplicate_player(self) -> bool:
        return len({p["name"] for p in self.players}) < len(self.players)

    def bad_stack(self) -> bool:
        return any(p["stack"] <= 0 or p["stack"] % self.small for p in self.players)

    def bad_deck_exhausted(self) -> bool:
        return self.pool() > self.deck * self.small

    def bad_card_count(self) -> bool:
        return any(len(p["cards"]) * self.small != p["stack"] % self.large for p in self.players)

    def bad_duplicate_card(self) -> bool:
        return len({card for p in self.players for card in p["cards"]}) * self.small < self.pool()

    def bad_fractional_pool(self) -> bool:
        return self.pool() % self.large > 0 and not self.rules & {"half-up", "up"}

    def pool(self) -> int:
        return sum(p["stack"] % self.large for p in self.players)

    def funded(self) -> int:
        return self.nearest() if "half-up" in self.rules else self.ceiling()

    def nearest(self) -> int:
        return (2 * self.pool() + self.large) // (2 * self.large)

    def ceiling(self) -> int:
        return -(-self.pool() // self.large)

    def strength(self, card: str) -> Any:
        return self.ranks.index(card[0]), self.suits.index(card[1])

    def best(self, player: Player) -> Any:
        return max(map(self.strength, player["cards"]))

    def winners(self, racers: list[Player], chips: int) -> list[Player]:
        return sorted(racers, key=self.best, reverse=True)[: max(0, chips)]

    def served(self) -> list[Player]:
        return self.protected([]) if "from-pool" in self.rules else []

    def protected(self, winners: list[Player]) -> list[Player]:
        return [p for p in self.players if p["stack"] < self.large and p not in winners]

    def rounded_up(self) -> list[Player]:
        return [p for p in self.players if p["stack"] % self.large]

    def added(self, winners: list[Player], protected: list[Player], funded: int) -> int:
        return len(winners) + len(protected) - funded

    def settle(self) -> dict[str, Any]:
        if "round-up" in self.rules:
            winners = self.rounded_up()
            funded = len(winners)
        else:
            funded, served = self.funded(), self.served()
            racers = [p for p in self.players if p["cards"] and p not in served]
            winners = self.winners(racers, funded - len(served))
        protected = self.protected(winners)
        stacks = {
            p["name"]: (p["stack"] // self.large + (winners + protected).count(p)) * self.large
            for p in self.players
        }
        return {
            "stacks": stacks,
            "awards": [p["name"] for p in winners],
            "protected": [p["name"] for p in protected],
            "before": sum(p["stack"] for p in self.players),
            "after": sum(stacks.values()),
            "protection": self.added(winners, protected, funded) * self.large,
            "rounding": funded * self.large - self.pool(),
        }


class AceLow(Race):
    ranks = "A23456789TJQK"


class TenAboveTheCourts(Race):
    ranks = "23456789JQKTA"  # The order of the characters, with only the courts and ace mended.


class ClubsAboveDiamonds(Race):
    suits = "DCHS"


class SuitsIgnored(Race):
    def strength(self, card: str) -> Any:
        return self.ranks.index(card[0])


class SuitBeforeRank(Race):
    def strength(self, card: str) -> Any:
        return super().strength(card)[::-1]


class OnlyFirstCardCounts(Race):
    def best(self, player: Player) -> Any:
        return self.strength(player["cards"][0])


class KickerBeforeSuit(Race):
    def best(self, player: Player) -> Any:
        ranks = sorted((self.strength(card)[0] for card in player["cards"]), reverse=True)
        return ranks, super().best(player)


class AwardsInSeatOrder(Race):
    def winners(self, racers: list[Player], chips: int) -> list[Player]:
        return sorted(super().winners(racers, chips), key=racers.index)


class NegativeSlice(Race):
    def winners(self, racers: list[Player], chips: int) -> list[Player]:
        return sorted(racers, key=self.best, reverse=True)[:chips]


class HalvesToEven(Race):
    def nearest(self) -> int:
        return round(self.pool() / self.large)


class HalfOfAnOddChipTruncated(Race):
    def nearest(self) -> int:
        return self.pool() // self.large + (self.pool() % self.large >= self.large // 2)


class UpAlwaysAddsOne(Race):
    def ceiling(self) -> int:
        return self.pool() // self.large + ("up" in self.rules)


class ProtectsOneWholeChip(Race):
    def protected(self, winners: list[Player]) -> list[Player]:
        return [p for p in self.players if p["stack"] <= self.large and p not in winners]


class ProtectedByName(Race):
    def protected(self, winners: list[Player]) -> list[Player]:
        return sorted(super().protected(winners), key=lambda p: p["name"])


class FromPoolIgnored(Race):
    def served(self) -> list[Player]:
        return []


class FromPoolCountedAsAdded(Race):
    def added(self, winners: list[Player], protected: list[Player], funded: int) -> int:
        return len(protected)


class RoundsUpEveryone(Race):
    def rounded_up(self) -> list[Player]:
        return self.players


class RoundUpNeedsCards(Race):
    def checks(self) -> tuple[str, ...]:
        return (*super().checks(), "card-count")


class FullDeckRefused(Race):
    deck = 51


class StackBeforeNames(Race):
    table_checks = ("denominations", "stack", "duplicate-player")


class EmptyStackAccepted(Race):
    def bad_stack(self) -> bool:
        return any(p["stack"] < 0 or p["stack"] % self.small for p in self.players)


class CardsCountedInTotal(Race):
    def bad_card_count(self) -> bool:
        return sum(len(p["cards"]) for p in self.players) * self.small != self.pool()


class DuplicatesWithinAHandOnly(Race):
    def bad_duplicate_card(self) -> bool:
        return any(len(set(p["cards"])) < len(p["cards"]) for p in self.players)


class AlwaysFourToOne(Race):
    def bad_fractional_pool(self) -> bool:
        return self.pool() // self.small % 4 > 0 and not self.rules & {"half-up", "up"}


class CardsRequired(Race):
    def __init__(self, table: dict[str, Any]) -> None:
        super().__init__(table)
        self.players = table["players"]


class NamesIgnoreCase(Race):
    def bad_duplicate_player(self) -> bool:
        return len({p["name"].lower() for p in self.players}) < len(self.players)


class TotalIn32Bits(Race):
    def settle(self) -> dict[str, Any]:
        settled = super().settle()
        return settled | {"after": settled["after"] % 2**31}
