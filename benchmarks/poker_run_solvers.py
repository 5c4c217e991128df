"""Holds Poker Run's classifier, bots and solvers to their known figures and time limit.

    python3 benchmarks/poker_run_solvers.py [hands | bots | solvers]

Run it from the root of a checkout, with Node on the path. The solvers run one at a time as real
programs on seeds 2001 to 2100, about ten minutes in all, and the same runs give the balance
tables. Exits 1 on a miss.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter
from itertools import combinations
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from poker_run import reports
from poker_run.batch import Run, run_batch
from poker_run.bot import play_run
from poker_run.cards import FRESH_DECK, classify
from poker_run.deal import generate
from poker_run.rules import RULESETS, Ruleset
from poker_run.tools.balance_stats import render, solver_command, tally
from poker_run.tools.tune import HELD_OUT

WEB = Path(reports.__file__).with_name("web")
NODE_BOTS = """
const [level, seeds, rules] = JSON.parse(process.argv[1]);
const { generate } = require("./engine.js");
const { playRun } = require("./bot.js");
console.log(JSON.stringify(seeds.map((seed) => playRun(generate(seed), level, rules).moves)));
"""
HAND_COUNTS = {
    "SF": 40,
    "FK": 624,
    "FH": 3744,
    "FL": 5108,
    "ST": 10_200,
    "TK": 54_912,
    "TP": 123_552,
    "PR": 1_098_240,
    "HC": 1_302_540,
}
# Each pair is Classic, Balanced.
BOT_MEANS = {
    ("easy", range(1, 21)): (2346, 2351),
    ("normal", range(1, 21)): (9069, 10702),
    ("hard", range(1, 21)): (19496, 24145),
    ("easy", range(21, 121)): (2738, 3044),
    ("normal", range(21, 121)): (8435, 10426),
    ("hard", range(21, 121)): (21474, 21704),
    ("normal", HELD_OUT): (7799, 9396),
}
SOLVER_TARGETS = {
    "baseline": (7799, 9396),
    "tuned": (86_244, 69_519),
    "monte_carlo": (94_065, 80_690),
    "beam_search": (125_000, 105_000),
    "beam_search --no-prior": (90_555, 81_460),
}


def measure_hands() -> bool:
    counts = Counter(classify(hand)[0] for hand in combinations(FRESH_DECK, 5))
    rows = [(code, f"{counts[code]:,}", f"{known:,}") for code, known in HAND_COUNTS.items()]
    print(reports.table([("Type", "Counted", "Known"), *rows], "<>>"), end="\n\n")
    return counts == HAND_COUNTS


def javascript_moves(level: str, seeds: range, rules: str) -> list[list[str]]:
    argv = ["node", "-e", NODE_BOTS, json.dumps([level, list(seeds), rules])]
    return json.loads(subprocess.run(argv, cwd=WEB, capture_output=True, check=True).stdout)


def measure_bots() -> bool:
    rows = [("Bot", "Seeds", "Rules", "Mean", "Published", "Same in JavaScript", "")]
    for (level, seeds), means in BOT_MEANS.items():
        for rules, published in zip(RULESETS, means, strict=True):
            games = [play_run(generate(seed), level, rules) for seed in seeds]
            ported = javascript_moves(level, seeds, rules)
            same = sum(game.moves == moves for game, moves in zip(games, ported, strict=True))
            mean = reports.points(sum(game.total for game in games) / len(games))
            met = mean == reports.points(published) and same == len(games)
            figures = mean, reports.points(published), f"{same} of {len(games)}"
            rows.append(
                (level, f"{seeds[0]}-{seeds[-1]}", rules, *figures, "ok" if met else "MISS")
            )
    print(reports.table(rows, "<<<>>><"), end="\n\n")
    return all(row[-1] != "MISS" for row in rows)


def timed_run(solver: str, seed: int, rules: Ruleset) -> tuple[Run, float]:
    """A run and the CPU seconds of its processes, which Windows reports as 0."""
    before = os.times()
    (run,) = run_batch(solver_command(solver), [seed], rules)
    after = os.times()
    user = after.children_user - before.children_user
    return run, user + after.children_system - before.children_system


def measure_solvers() -> bool:
    rows = [("Solver", "Rules", "Mean", "Target", "Mean CPU", "Worst CPU", "Worst wall", "")]
    balance = {solver: {} for solver in SOLVER_TARGETS}
    for solver, targets in SOLVER_TARGETS.items():
        for rules, target in zip(RULESETS.values(), targets, strict=True):
            print(f"running {solver} ({rules.name})", file=sys.stderr)
            runs, cpu = zip(*(timed_run(solver, seed, rules) for seed in HELD_OUT), strict=True)
            stats = balance[solver][rules.name] = tally(runs, rules)
            met = stats["mean"] + 0.5 >= target and not stats["invalid"]
            means = reports.points(stats["mean"]), reports.points(target)
            times = (f"{s:.2f} s" for s in (sum(cpu) / len(cpu), max(cpu), stats["max_time"]))
            rows.append((solver, rules.name, *means, *times, "ok" if met else "MISS"))
    print(reports.table(rows, "<<>>>>><"), render(balance), sep="\n\n")
    return all(row[-1] != "MISS" for row in rows)


def main() -> int:
    parts = {"hands": measure_hands, "bots": measure_bots, "solvers": measure_solvers}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", nargs="?", choices=parts, help="default: all")
    chosen = parser.parse_args().part
    met = [measure() for name, measure in parts.items() if chosen in (None, name)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
