"""Drawing inputs with Hypothesis, repeatably."""

import warnings
from typing import Any

import hypothesis
from hypothesis.errors import Unsatisfiable
from hypothesis.strategies import SearchStrategy


def from_schema(schema: Any) -> SearchStrategy[Any]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import hypothesis_jsonschema

        return hypothesis_jsonschema.from_schema(schema)


def draw(strategy: SearchStrategy[Any], seed: int, count: int) -> list[Any]:
    drawn: list[Any] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=count,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(strategy)
    def collect(value: Any) -> None:
        drawn.append(value)

    try:
        collect()
    except Unsatisfiable:
        return []
    return drawn
