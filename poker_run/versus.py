"""Compares solvers on the same seeds: a ranking, head-to-head wins and a test against noise."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

from poker_run.batch import Run, summarise

FORMAT = 1
SIGNIFICANCE = 0.05
_MAX_EXACT = 16


def compare(runs: Mapping[str, Sequence[Run]]) -> dict[str, Any]:
    """The report on two or more named solvers' runs, as JSON values."""
    summaries = {name: summarise(own) for name, own in runs.items()}
    totals = {name: summary["total"] for name, summary in summaries.items()}
    names = sorted(runs, key=totals.__getitem__, reverse=True)
    pairs = list(combinations(names, 2))
    return {
        "format": FORMAT,
        "ranking": [
            {
                "place": 1 + sum(total > totals[name] for total in totals.values()),
                "name": name,
                "summary": summaries[name],
                "results": [run.as_json() for run in runs[name]],
            }
            for name in names
        ],
        "pairs": [
            {"first": first, "second": second, **_duel(runs[first], runs[second], len(pairs))}
            for first, second in pairs
        ],
    }


def p_value(differences: Sequence[int]) -> float:
    """The chance of a total gap this large if each seed's winner were a coin toss.

    This paired sign-flip test assumes nothing about how scores are spread. It is exact up to 16
    unequal seeds, and uses the normal approximation beyond.
    """
    gaps = [difference for difference in differences if difference]
    observed = abs(sum(gaps))
    if len(gaps) > _MAX_EXACT:
        return math.erfc(observed / math.sqrt(2 * sum(gap * gap for gap in gaps)))
    totals = [0]
    for gap in gaps:
        totals = [total + signed for total in totals for signed in (gap, -gap)]
    return sum(abs(total) >= observed for total in totals) / len(totals)


def _duel(first: Sequence[Run], second: Sequence[Run], comparisons: int) -> dict[str, Any]:
    differences = [a.score - b.score for a, b in zip(first, second, strict=True)]
    # Bonferroni: with many pairs, one of them would look real by luck.
    chance = min(1.0, p_value(differences) * comparisons)
    return {
        "wins": sum(difference > 0 for difference in differences),
        "losses": sum(difference < 0 for difference in differences),
        "ties": differences.count(0),
        "mean_difference": sum(differences) / len(differences),
        "p_value": chance,
        "significant": chance < SIGNIFICANCE,
    }
