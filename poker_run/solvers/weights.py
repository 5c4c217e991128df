"""The numbers by which the solvers value a position, and the files that hold them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from random import Random

from poker_run.rules import MODIFIER_NAMES, Ruleset

FORMAT = 1
_MAX_FILE_SIZE = 1 << 16
_PRIOR_STEP = 0.012
# For each weight, a change that makes a noticeable but not a drastic difference.
_STEPS = {
    "money": 0.005,
    "money_per_shop": 0.002,
    "last_money": 0.003,
    "growth": 0.03,
    "base_per_shop": 4.0,
    "mult_per_shop": 0.6,
}
_MAX_STEPS = 100
DIMENSIONS = len(_STEPS) + len(MODIFIER_NAMES)


class WeightsError(ValueError):
    """A weights file cannot be used. The message names the file and the cause."""


@dataclass(frozen=True)
class Weights:
    """All but the base and mult are natural logarithms of a factor on the points to come.

    The defaults are the untuned guesses from which tuning starts.
    """

    money: float = 0.025  # Per dollar held,
    money_per_shop: float = 0.003  # and this more for each shop ahead,
    last_money: float = 0.01  # but this instead in the last shop.
    growth: float = 0.05  # Per shop ahead.
    base_per_shop: float = 15.0  # The base and mult that each shop ahead is expected to add.
    mult_per_shop: float = 2.5
    # The shop prior: per shop ahead, a modifier's worth beyond the points it gives today.
    prior: Mapping[str, float] = field(default_factory=lambda: dict.fromkeys(MODIFIER_NAMES, 0.0))

    def without_prior(self) -> "Weights":
        return replace(self, prior=Weights().prior)

    def moved(self, steps: Sequence[float]) -> "Weights":
        """These weights, moved along each of the DIMENSIONS by so many typical steps."""
        moves = dict(zip((*_STEPS, *MODIFIER_NAMES), steps, strict=True))
        scalars = {
            name: round(max(0.0, getattr(self, name) + moves[name] * step), 5)
            for name, step in _STEPS.items()
        }
        prior = {name: round(v + moves[name] * _PRIOR_STEP, 5) for name, v in self.prior.items()}
        return Weights(**scalars, prior=prior)


def random_steps(rng: Random, size: float) -> list[float]:
    """A random direction for `Weights.moved`."""
    # Of Random's methods, only random() is promised to repeat across Python versions.
    return [size * (2 * rng.random() - 1) for _ in range(DIMENSIONS)]


def bundled_path(rules: Ruleset) -> Path:
    suffix = "" if rules.name == "classic" else f"_{rules.name}"
    return Path(__file__).with_name(f"tuned_weights{suffix}.json")


def format_weights(weights: Weights, rules: Ruleset, tuning: Mapping[str, object]) -> str:
    """The text of a weights file. `tuning` records how they were made."""
    document = {"format": FORMAT, "rules": rules.name, "tuning": tuning, "weights": asdict(weights)}
    return json.dumps(document, indent=2) + "\n"


def load_weights(rules: Ruleset, path: Path | None = None) -> Weights:
    """Read a weights file, by default the bundled one for these rules."""
    path = path or bundled_path(rules)
    try:
        with path.open("rb") as file:
            return _parse(file.read(_MAX_FILE_SIZE + 1), rules)
    except OSError as error:
        raise WeightsError(f"{path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise WeightsError(f"{path}: {error}") from None


def _parse(data: bytes, rules: Ruleset) -> Weights:
    if len(data) > _MAX_FILE_SIZE:
        raise ValueError("the file is larger than 64 KiB")
    document = json.loads(data)
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'expected a JSON object with "format": {FORMAT}')
    if document.get("rules") != rules.name:
        raise ValueError(f'"rules" must be "{rules.name}", the rules being played')
    scalars = _numbers(document.get("weights"), "weights", _STEPS)
    steps = dict.fromkeys(MODIFIER_NAMES, _PRIOR_STEP)
    return Weights(**scalars, prior=_numbers(document["weights"].get("prior"), "prior", steps))


def _numbers(table: object, where: str, steps: Mapping[str, float]) -> dict[str, float]:
    if not isinstance(table, dict):
        raise ValueError(f'"{where}" must be an object')
    for name, step in steps.items():
        number, limit = table.get(name), _MAX_STEPS * step
        if type(number) not in (int, float) or not abs(table[name]) <= limit:
            raise ValueError(f'"{name}" in "{where}" must be a number from {-limit:g} to {limit:g}')
    return {name: float(table[name]) for name in steps}
