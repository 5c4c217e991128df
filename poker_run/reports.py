"""Results as text for a terminal."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from poker_run.options import printable


def points(mean: float) -> str:
    """Whole points, with halves rounded up as in the published tables."""
    return f"{math.floor(mean + 0.5):,}"


def table(rows: Sequence[Sequence[str]], align: str) -> str:
    """Rows in columns. `align` holds "<" or ">" for each column."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    formats = [f"{side}{width}" for side, width in zip(align, widths, strict=True)]
    return "\n".join("  ".join(map(format, row, formats)).rstrip() for row in cells)


def describe(verdict: Mapping[str, Any]) -> str:
    if not verdict["valid"]:
        move = f"move {verdict['move']}: " if "move" in verdict else ""
        return printable(f"invalid: {move}{verdict['error']}")
    unfinished = "" if verdict["finished"] else ", run unfinished"
    return f"{verdict['cleared']} of {verdict['rounds']} rounds cleared{unfinished}"


def batch_report(report: Mapping[str, Any]) -> str:
    rows = [("Seed", "Score", "Time", "Result")]
    for result in report["results"]:
        seed, score, seconds = result["seed"], result["score"], result["time"]
        rows.append((str(seed), points(score), f"{seconds:.2f} s", describe(result)))
    summary = report["summary"]
    return (
        f"{table(rows, '>>><')}\n\n"
        f"Mean {points(summary['mean'])}, total {points(summary['total'])}, "
        f"{summary['mean_cleared']:.2f} rounds cleared on average, "
        f"{summary['invalid']} of {summary['seeds']} invalid, slowest {summary['max_time']:.2f} s"
    )


def versus_report(report: Mapping[str, Any]) -> str:
    ranking = [("Place", "Solver", "Mean", "Cleared", "Invalid", "Slowest")]
    failures = []
    for entry in report["ranking"]:
        name, summary = entry["name"], entry["summary"]
        means = points(summary["mean"]), f"{summary['mean_cleared']:.2f}"
        troubles = str(summary["invalid"]), f"{summary['max_time']:.2f} s"
        ranking.append((str(entry["place"]), name, *means, *troubles))
        failures += first_failure(name, entry["results"])
    pairs = [("Head to head", "Won", "Lost", "Tied", "Mean gap", "p", "")]
    for pair in report["pairs"]:
        record = str(pair["wins"]), str(pair["losses"]), str(pair["ties"])
        chance = f"{pair['p_value']:.3f}" if pair["p_value"] >= 0.001 else "<0.001"
        meaning = "more than noise" if pair["significant"] else "could be noise"
        names = f"{pair['first']} vs {pair['second']}"
        pairs.append((names, *record, points(pair["mean_difference"]), chance, meaning))
    return "\n\n".join([table(ranking, "><>>>>"), table(pairs, "<>>>>><"), *failures])


def first_failure(name: str, results: Sequence[Mapping[str, Any]]) -> list[str]:
    """A line on a solver's first invalid run, if it has one."""
    invalid = [result for result in results if not result["valid"]]
    return [f"{printable(name)}, seed {r['seed']}: {describe(r)}" for r in invalid[:1]]
