import io
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import poker_run
from poker_run.cards import SUITS
from poker_run.deal import Instance, generate, mulberry32, shuffled
from poker_run.rules import HAND_CODES, MODIFIER_NAMES
from poker_run.sim import Game

PACKAGE = Path(poker_run.__file__).parent


@pytest.fixture(autouse=True)
def _solver_environment(monkeypatch):
    monkeypatch.delenv("POKER_RULES", raising=False)
    monkeypatch.setenv("PYTHONPATH", str(PACKAGE.parent))


@pytest.fixture(scope="session")
def node():
    """Evaluates a JavaScript expression with PokerRun, PokerBot and `input` in scope."""
    if not shutil.which("node"):
        pytest.skip("Node is not installed")

    def evaluate(expression, value=None):
        script = f"""
            const PokerRun = require("./engine.js"), PokerBot = require("./bot.js");
            const input = JSON.parse(require("fs").readFileSync(0, "utf8"));
            console.log(JSON.stringify({expression}));"""
        done = subprocess.run(
            ["node", "-e", script],
            cwd=PACKAGE / "web",
            input=json.dumps(value),
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return evaluate


@pytest.fixture
def run_main(monkeypatch, capsys):
    """Calls a program's main(), and returns its exit code, standard output and standard error."""

    def run(main, *argv, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        try:
            code = main([str(word) for word in argv])
        except SystemExit as stop:
            code = stop.code
        return code, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def easy_deal():
    """Makes deals with no targets, ordered piles and every modifier on offer, in table order."""

    def make(rounds=3, **changes):
        deal = replace(
            generate(1),
            queue_length=18,
            targets=(0,) * rounds,
            orders=(tuple(range(52)),) * rounds,
            queues=(MODIFIER_NAMES,) * (rounds - 1),
        )
        return replace(deal, **changes)

    return make


@pytest.fixture
def shop(easy_deal):
    """Makes a game in its first shop, with the given money and modifiers."""

    def make(rules="classic", money=1000, owned=(), **changes):
        game = Game(easy_deal(**changes), rules)
        game.apply("end")
        game.money = money
        game.modifiers += owned
        return game

    return make


@pytest.fixture(scope="session")
def odd_deal():
    """Makes a deal of random sizes, with targets low enough to reach the shops."""

    def make(rng, max_rounds=6):
        rounds, length = rng.randint(1, max_rounds), rng.randint(1, 18)
        stream = mulberry32(rng.getrandbits(32))
        return Instance(
            hand_size=rng.choice([1, 2, 4, 5, 8, 10]),
            plays=rng.choice([1, 2, 4, 10]),
            discards=rng.choice([0, 1, 3, 10]),
            slots=rng.choice([0, 1, 5, 18]),
            queue_length=length,
            targets=tuple(rng.choice([0, 0, 0, 5, 40, 300]) for _ in range(rounds)),
            orders=tuple(shuffled(range(52), stream) for _ in range(rounds)),
            queues=tuple(shuffled(MODIFIER_NAMES, stream)[:length] for _ in range(rounds - 1)),
        )

    return make


@pytest.fixture(scope="session")
def random_move():
    """Picks a move that is often, but not always, legal."""

    def pick(rng, game):
        if rng.random() < 0.05:
            return rng.choice(["", "play", "play 07", "buy __proto__", "next 1", "end", "reroll"])
        if game.phase == "round":
            cards = rng.sample(game.hand, rng.randint(1, min(6, len(game.hand))))
            cards += [rng.randrange(53)] * (rng.random() < 0.05)
            ids = " ".join(map(str, cards))
            return rng.choice([f"play {ids}", f"play {ids}", f"discard {ids}", "end"])
        offers = [f"buy {name}" for name in game.window() if name]
        sales = [f"sell {name}" for name in game.modifiers[:1]]
        card, name = rng.randrange(52), rng.choice(MODIFIER_NAMES)
        edits = [f"remove {card}", f"promote {card}", f"paint {card} {rng.choice(SUITS)}"]
        others = [f"level {rng.choice(HAND_CODES)}", "discards", "handsize", f"sell {name}"]
        return rng.choice([*offers * 4, *sales, *edits, *others, "reroll", "next", "next"])

    return pick
