import json
import os
import shlex
import signal
import subprocess
import sys
import time
import types

import pytest

from poker_run import options, versus
from poker_run.batch import Run
from poker_run.bot import play_run
from poker_run.checker import check
from poker_run.cli import main
from poker_run.deal import generate
from poker_run.formats import format_instance, format_moves
from poker_run.rules import CLASSIC
from poker_run.scoring import Effect
from poker_run.sim import Game
from poker_run.tools import balance_stats

EASY = shlex.join([sys.executable, "-m", "poker_run.bot", "easy"])
BASELINE = shlex.join([sys.executable, "-m", "poker_run.baseline"])


def script(source):
    return shlex.join([sys.executable, "-c", source])


IDLE = script("print(0)")


@pytest.fixture
def deal_file(tmp_path):
    (path := tmp_path / "in.txt").write_text(format_instance(generate(7)))
    return path


def test_gen_prints_one_deal_or_writes_many(run_main, tmp_path):
    assert run_main(main, "gen", "--seed", 0) == (0, format_instance(generate(0)), "")
    assert run_main(main, "gen", "--seeds", "1-2,9,2", "--out-dir", tmp_path / "a" / "b")[0] == 0
    written = {path.name: path.read_text() for path in (tmp_path / "a" / "b").iterdir()}
    assert written == {f"{seed}.in.txt": format_instance(generate(seed)) for seed in (1, 2, 9)}


def test_the_commands_need_only_the_standard_library():
    argv = [sys.executable, "-S", "-m", "poker_run", "batch", "--seeds", "1", "--solver", EASY]
    assert "17,985" in subprocess.run(argv, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    ("argv", "cause"),
    [
        (["gen", "--seeds", "1-2"], "add --out-dir"),
        (["gen", "--seed", "4294967296"], "0 to 4294967295"),
        (["gen", "--seeds", "5-1"], "backwards"),
        (["gen", "--seeds", "1-"], "whole number"),
        (["gen", "--seeds", "0-4294967295"], "at most 10,000"),
        (["gen", "--seed", "1", "--out-dir", __file__], "test_poker_commands.py: "),
        (["batch", "--solver", " "], "empty"),
        (["batch", "--solver", "a 'b"], "cannot split"),
        (["batch", "--solver", "a", "--jobs", "257"], "1 to 256"),
        (["batch", "--solver", "a", "--time-limit", "nan"], "time limit"),
        (["batch", "--solver", "a", "--time-limit", "3601"], "time limit"),
        (["batch", "--solver", "a", "--time-limit", "2s"], "time limit"),
        (["versus", "--solvers", "a"], "2 to 16"),
        (["versus", "--solvers", *"a" * 17], "2 to 16"),
        (["versus", "--solvers", "a", "b", "--names", "x", "x"], "2 different names"),
        (["serve", "--host", "127.0.0.1", "--port", "65536"], "0 to 65535"),
    ],
)
def test_bad_usage_is_explained(run_main, argv, cause):
    code, output, error = run_main(main, *argv)
    assert (code, output) == (2, "")
    assert cause in error


@pytest.mark.parametrize(
    ("moves", "code", "words"),
    [
        ("2\ndiscard 26 16 17 45\nplay 33 8 9 23 50", 0, "valid: score 316, 0 of 8 rounds"),
        ("1\nnext", 1, "invalid: move 1: next is a shop move"),
        ("2\nnext", 2, "invalid: -: line 1: moves: expected 2, found 1"),
    ],
)
def test_check_in_json_and_in_words(run_main, monkeypatch, deal_file, moves, code, words):
    monkeypatch.setenv("POKER_RULES", "balanced")
    exit_code, output, _ = run_main(main, "check", deal_file, "-", stdin=moves)
    verdict = json.loads(output)
    assert (exit_code, verdict["valid"], "rules" in verdict) == (code, code == 0, False)
    assert run_main(main, "check", deal_file, "-", "--no-json", stdin=moves)[1].startswith(words)


def test_check_names_the_file_that_it_cannot_use(run_main, deal_file, tmp_path):
    missing = tmp_path / "missing.txt"
    (huge := tmp_path / "huge.txt").write_text("0" + "\n" * 2**20)
    for files, code, culprit in [
        ((missing, huge), 3, missing),
        ((deal_file, missing), 2, missing),
        ((deal_file, huge), 2, huge),
    ]:
        exit_code, output, _ = run_main(main, "check", *files, "--rules", "balanced")
        verdict = json.loads(output)
        assert (exit_code, verdict["rules"]) == (code, "balanced")
        assert verdict["error"].startswith(f"{culprit}: ")


def test_batch_passes_the_rules_and_keeps_the_files(run_main, tmp_path):
    run = ["--seeds", "1-2", "--rules", "balanced", "--jobs", 2, "--time-limit", 60]
    _, output, _ = run_main(main, "batch", "--solver", EASY, *run, "--out-dir", tmp_path, "--json")
    report, games = json.loads(output), [play_run(generate(s), "easy", "balanced") for s in (1, 2)]
    total = sum(game.total for game in games)
    assert report["summary"] == {
        "seeds": 2,
        "total": total,
        "mean": total / 2,
        "invalid": 0,
        "mean_cleared": sum(game.cleared for game in games) / 2,
        "max_time": max(result["time"] for result in report["results"]),
    }
    assert [(r["seed"], r["score"]) for r in report["results"]] == [(1, 11340), (2, total - 11340)]
    assert (tmp_path / "2.out.txt").read_text() == format_moves(games[1].moves)


@pytest.mark.parametrize(
    ("solver", "limit", "reason"),
    [
        (script("import time; print(0, flush=True); time.sleep(60)"), 0.3, "timeout"),
        (script("while True: print('x' * 9999)"), 60, "flood"),
        (script("print(0); raise SystemExit('\\x1b[2Jboom')"), 60, r"(\x1b[2Jboom)"),
        (script("print('1\\nfold')"), 60, 'move 1: "fold" is not a move'),
        ("no-such-solver-anywhere", 60, "not-started"),
    ],
    ids=["hang", "flood", "crash", "illegal", "missing"],
)
def test_a_misbehaving_solver_scores_nothing_with_the_reason(run_main, solver, limit, reason):
    code, output, _ = run_main(
        main, "batch", "--seeds", 1, "--solver", solver, "--time-limit", limit
    )
    assert code == 0
    assert reason in output
    assert "Mean 0," in output
    assert "1 of 1 invalid" in output


def test_versus_ranks_and_compares(run_main, tmp_path):
    run = ["--seeds", "1", "--time-limit", 60, "--out-dir", tmp_path, "--json"]
    _, output, _ = run_main(main, "versus", "--solvers", IDLE, BASELINE, IDLE, *run)
    report = json.loads(output)
    ranking = [(entry["place"], entry["name"]) for entry in report["ranking"]]
    assert ranking == [(1, BASELINE), (2, f"{IDLE} #1"), (2, f"{IDLE} #3")]
    records = [(pair["wins"], pair["losses"], pair["ties"]) for pair in report["pairs"]]
    assert records == [(1, 0, 0), (1, 0, 0), (0, 0, 1)]
    assert (tmp_path / "3" / "1.out.txt").read_text() == "0\n"


def test_versus_shows_names_as_text_and_explains_failures(run_main):
    run = ["--solvers", IDLE, "no-such-solver-anywhere", "--seeds", "4", "--time-limit", 60]
    _, output, _ = run_main(main, "versus", *run, "--names", "a\x1b[31m", "b")
    assert r"a\x1b[31m vs b" in output
    assert "could be noise" in output
    assert "b, seed 4: invalid: not-started" in output


@pytest.mark.parametrize(
    ("differences", "chance"),
    [
        ([], 1),
        ([5, 0, 0], 1),
        ([1, 2, 3, 4, 5, 6], 2 / 64),
        ([-1, 2, 4], 4 / 8),
        ([1] * 60 + [-1] * 40, 0.0455),
    ],
)
def test_the_chance_of_a_gap(differences, chance):
    assert versus.p_value(differences) == pytest.approx(chance, abs=1e-4)


def test_significance_allows_for_the_number_of_pairs():
    runs = {
        name: [Run(seed, 0, {"valid": True, "score": score}, b"") for seed in range(6)]
        for name, score in [("a", 3), ("b", 2), ("c", 1)]
    }
    assert not versus.compare(runs)["pairs"][0]["significant"]
    del runs["c"]
    assert versus.compare(runs)["pairs"][0]["significant"]


def test_serve_calls_the_server_or_says_what_to_install(run_main, monkeypatch):
    calls = []
    server = types.SimpleNamespace(serve=lambda *args: calls.append(args) or 0)
    monkeypatch.setitem(sys.modules, "poker_run.server", server)
    assert run_main(main, "serve", "--host", "127.0.0.1")[0] == 0
    assert [tuple(map(str, call)) for call in calls] == [("127.0.0.1", "8000", "poker-run.db")]
    monkeypatch.setitem(sys.modules, "poker_run.server", None)
    code, _, error = run_main(main, "serve", "--host", "127.0.0.1")
    assert (code, ".[server]" in error) == (2, True)


def test_an_interrupt_ends_a_command_quietly():
    def interrupted():
        raise KeyboardInterrupt

    assert options.run_guarded(interrupted) == 130


def test_balance_figures_of_a_known_run():
    game = Game(generate(7))
    for move in ("discard 26 16 17 45", "play 33 8 9 23 50", "end", "promote 0", "paint 0 H"):
        game.apply(move)
    valid = Run(7, 0, {"valid": True, "score": 316}, format_moves(game.moves).encode())
    stats = balance_stats.tally([valid, Run(8, 0, {"valid": False, "score": 0}, b"")], CLASSIC)
    assert (stats["mean"], stats["wins"], stats["edits_per_run"]) == (158, 0, 1)
    assert stats["hand_type_share"][game.history[0].plays[0].type] == 1


def test_the_points_owed_to_a_modifier_are_those_lost_without_it(shop):
    def play(owned):
        game = shop(owned=owned)
        game.apply("next")
        return game.apply("play 0")

    owned = {"low_road", "coal_seam", "short_hand"}
    whole = play(owned)
    assert len(whole.effects) == 3
    for effect in whole.effects:
        lost = whole.points - play(owned - {effect.modifier}).points
        assert balance_stats.points_owed(whole, effect) == lost
    assert balance_stats.points_owed(whole, Effect("ace_dividend", "money", 2)) == 0


def test_balance_stats_runs_both_rulesets(run_main):
    run = ["--solvers", "baseline", "no-such-solver-anywhere", "--seeds", "1", "--time-limit", 60]
    code, output, progress = run_main(balance_stats.main, *run)
    assert (code, "29,393 / 13,488" in output) == (0, True)
    assert "(balanced), seed 1: invalid: not-started" in progress


def test_one_interruption_ends_a_batch_and_its_solver(tmp_path):
    solver = script(f"import os, time; os.mkdir(f'{tmp_path}/{{os.getpid()}}'); time.sleep(99)")
    argv = ["batch", "--seeds", "1-3", "--jobs", "1", "--time-limit", "99", "--solver", solver]
    with subprocess.Popen([sys.executable, "-m", "poker_run", *argv]) as process:
        while process.poll() is None and not any(tmp_path.iterdir()):
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    (started,) = tmp_path.iterdir()
    with pytest.raises(ProcessLookupError):
        os.kill(int(started.name), 0)


def test_a_solver_that_is_not_executable_is_called_so(run_main, tmp_path):
    (solver := tmp_path / "solver.py").write_text("print(0)")
    assert "not executable" in "".join(
        run_main(main, "batch", "--seeds", 1, "--solver", solver)[1:]
    )


def test_the_checker_takes_a_games_own_moves():
    game = play_run(generate(1), "easy", "classic")
    assert check(game.inst, game.moves)["score"] == game.total > 0
