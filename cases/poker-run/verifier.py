"""A second opinion on recorded runs, from a model that shares no code with the engine."""

from collections.abc import Callable, Iterator
from typing import Any

import model

Json = dict[str, Any]

# The rules' worked examples: the points of each one's last play, under Classic and Balanced.
_EXAMPLES = {
    "pair": (60, 60),
    "wheel": (452, 492),
    "full-house": (3024, 1302),
    "final-play": (2484, 4131),
    "edited-flush": (904, 1062),
    "four-of-a-suit": (2376, 2376),
}


def verify(observations: list[Json], reference: Callable[[Json], Json]) -> Iterator[str]:
    for seen in observations:
        for fault in _differences(seen["actual"], model.solve(seen["input"])):
            yield f"{seen['check']}: {fault}"
    inputs = {seen["check"]: seen["input"] for seen in observations}
    for name, figures in _EXAMPLES.items():
        for rules, points in zip(("classic", "balanced"), figures, strict=True):
            if (check := f"example-{name}-{rules}") not in inputs:
                yield f"{check}: this worked example is not recorded"
            elif (scored := reference(inputs[check])["steps"][-1]["play"][-1]) != points:
                yield f"{check}: the reference scores {scored}, but the rules say {points}"


def _differences(actual: Any, due: Json) -> Iterator[str]:
    found = actual if isinstance(actual, dict) else {}
    steps = zip(found.get("steps", ()), due["steps"], strict=False)
    for number, (step, due_step) in enumerate(steps, start=1):
        if step != due_step:
            yield f"move {number} gives {step}, but should give {due_step}"
            return
    for key in due | found:
        if found.get(key) != due.get(key):
            yield f"{key} is {found.get(key)}, but should be {due.get(key)}"
