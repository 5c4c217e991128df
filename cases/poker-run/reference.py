"""The Python engine is the reference."""

from typing import Any

from poker_run.tools.transcript import transcript


def solve(run: dict[str, Any]) -> dict[str, Any]:
    return transcript(run)
