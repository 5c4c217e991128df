"""Runs solvers under both rulesets and reports where their points and money go."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from poker_run import options, reports
from poker_run.batch import Run, run_batch, summarise
from poker_run.deal import generate
from poker_run.formats import parse_moves
from poker_run.moves import EDIT_VERBS
from poker_run.rules import CLASSIC, HAND_CODES, MODIFIER_NAMES, RULESETS, Ruleset
from poker_run.scoring import Effect, Score
from poker_run.sim import Game

FORMAT = 1
BUNDLED = {
    "baseline": "poker_run.baseline",
    "tuned": "poker_run.solvers.tuned",
    "monte_carlo": "poker_run.solvers.monte_carlo",
    "beam_search": "poker_run.solvers.beam_search",
}
DEFAULT_SOLVERS = (*BUNDLED, "beam_search --no-prior")
_SHOP_VERBS = ("buy", "sell", "level", *EDIT_VERBS, "discards", "handsize", "reroll")

Stats = dict[str, Any]


def solver_command(solver: str) -> list[str]:
    """The words of a command, in which a bundled solver's name may stand for its program."""
    first, *rest = options.command(solver)
    return [sys.executable, "-m", BUNDLED[first], *rest] if first in BUNDLED else [first, *rest]


def tally(runs: Sequence[Run], rules: Ruleset) -> Stats:
    """One solver's figures under one ruleset. An invalid run counts as one that did nothing."""
    games = [_replay(run, rules) for run in runs if run.verdict["valid"]]
    logs = [log for game in games for log in game.history]
    by_type: Counter[str] = Counter()
    by_modifier: Counter[str] = Counter()
    for play in (play for log in logs for play in log.plays):
        by_type[play.type] += play.points
        by_modifier.update({e.modifier: points_owed(play, e) for e in play.effects})
    bought = Counter(name for log in logs for name in log.bought)
    verbs = Counter(move.split()[0] for log in logs for move in log.moves)
    summary = summarise(runs)
    return {
        **summary,
        "wins": sum(game.cleared == game.inst.rounds for game in games),
        "hand_type_share": _divided(by_type, HAND_CODES, summary["total"]),
        "modifier_share": _divided(by_modifier, MODIFIER_NAMES, summary["total"]),
        "purchases_per_run": _divided(bought, MODIFIER_NAMES, len(runs)),
        "shop_moves_per_run": _divided(verbs, _SHOP_VERBS, len(runs)),
        "edits_per_run": sum(verbs[verb] for verb in EDIT_VERBS) / len(runs),
    }


def points_owed(play: Score, effect: Effect) -> int:
    """The points that the play would lose without this one effect."""
    if effect.gain == "factor":
        return play.points - play.points // effect.amount
    whole = {"base": play.base, "mult": play.mult}.get(effect.gain)
    return play.points // whole * effect.amount if whole else 0


def _replay(run: Run, rules: Ruleset) -> Game:
    game = Game(generate(run.seed), rules)
    for move in parse_moves(run.moves):
        game.apply(move)
    return game


def _divided(counts: Counter[str], keys: Iterable[str], whole: int) -> dict[str, float]:
    return {key: counts[key] / (whole or 1) for key in keys}


def render(solvers: Mapping[str, Mapping[str, Stats]]) -> str:
    """Tables with a column for each solver. Each cell holds a figure for each ruleset."""

    def row(label: str, show: Callable[[Any], str], key: str, item: str = "") -> list[str]:
        columns = ([stats[key] for stats in by_rules.values()] for by_rules in solvers.values())
        return [label, *(" / ".join(show(v[item] if item else v) for v in c) for c in columns)]

    share, rate = "{:.0%}".format, "{:.2f}".format
    hands = CLASSIC.hand_types.values()
    sections = {
        "Classic / Balanced": [
            row("Mean score", reports.points, "mean"),
            row("Rounds cleared", rate, "mean_cleared"),
            row("Runs won", str, "wins"),
            row("Invalid runs", str, "invalid"),
            row("Deck edits per run", rate, "edits_per_run"),
        ],
        "Points by hand type": [row(h.name, share, "hand_type_share", h.code) for h in hands],
        "Points owed to": [row(name, share, "modifier_share", name) for name in MODIFIER_NAMES],
        "Bought per run": [row(name, rate, "purchases_per_run", name) for name in MODIFIER_NAMES],
        "Shop moves per run": [row(verb, rate, "shop_moves_per_run", verb) for verb in _SHOP_VERBS],
    }
    align = "<" + ">" * len(solvers)
    tables = (reports.table([[title, *solvers], *rows], align) for title, rows in sections.items())
    return "\n\n".join(tables)


def _measure(args: argparse.Namespace, solver: str, rules: Ruleset) -> Stats:
    name = f"{solver} ({rules.name})"
    print(f"running {options.printable(name)}", file=sys.stderr)
    limits = {"time_limit": args.time_limit, "jobs": args.jobs}
    runs = run_batch(solver_command(solver), args.seeds, rules, **limits)
    for line in reports.first_failure(name, [run.as_json() for run in runs]):
        print(line, file=sys.stderr)
    return tally(runs, rules)


def _run(args: argparse.Namespace) -> int:
    solvers = {
        solver: {name: _measure(args, solver, rules) for name, rules in RULESETS.items()}
        for solver in dict.fromkeys(args.solvers)
    }
    print(json.dumps({"format": FORMAT, "solvers": solvers}) if args.json else render(solvers))
    return 0


def _solver(text: str) -> str:
    options.command(text)
    return text


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python3 -m poker_run.tools.balance_stats", description=__doc__
    )
    parser.add_argument(
        "--solvers",
        type=_solver,
        nargs="+",
        default=DEFAULT_SOLVERS,
        metavar='"CMD"',
        help=f"commands, or any of {', '.join(BUNDLED)} (default: all of these)",
    )
    options.add_run_options(parser, seeds="2001-2100")
    args = parser.parse_args(argv)
    return options.run_guarded(lambda: _run(args))


if __name__ == "__main__":
    sys.exit(main())
