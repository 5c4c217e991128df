"""Runs for the search."""

from typing import Any

from games import random_run
from hypothesis import strategies as st


def runs() -> st.SearchStrategy[dict[str, Any]]:
    # One seed for a whole run: drawing each choice would overflow Hypothesis's buffer.
    return st.randoms(use_true_random=True).map(random_run)
