"""Drawing inputs with Hypothesis, repeatably."""

import json
import re
import warnings
from typing import Any

import hypothesis
from hypothesis.errors import Unsatisfiable
from hypothesis.strategies import SearchStrategy


def from_schema(schema: Any) -> SearchStrategy[Any]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import hypothesis_jsonschema

        # Naming a codec would take seconds, so lone surrogates are filtered out instead.
        strategy = hypothesis_jsonschema.from_schema(_as_draft_7(schema), codec=None)
    return strategy.filter(_is_unicode)


def _is_unicode(value: Any) -> bool:
    return not re.search("[\ud800-\udfff]", json.dumps(value, ensure_ascii=False))


def _as_draft_7(schema: Any) -> Any:
    """hypothesis-jsonschema would ignore `prefixItems`, and draw anything in those places."""
    if isinstance(schema, list):
        return list(map(_as_draft_7, schema))
    if not isinstance(schema, dict):
        return schema
    older = {
        key: value if key in ("const", "enum") else _as_draft_7(value)
        for key, value in schema.items()
    }
    if isinstance(older.get("prefixItems"), list):
        older["additionalItems"] = older.get("items", True)
        older["items"] = older.pop("prefixItems")
    return older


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
