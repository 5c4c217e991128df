import hashlib
from itertools import islice

import pytest

from poker_run.checker import check, judge
from poker_run.deal import generate, mulberry32, shuffled
from poker_run.formats import MAX_FILE_SIZE, format_instance, parse_instance

DEAL = format_instance(generate(7))
MOVES = "2\ndiscard 26 16 17 45\nplay 33 8 9 23 50\n"
VERDICT = {
    "valid": True,
    "score": 316,
    "cleared": 0,
    "rounds": 8,
    "finished": False,
    "moves": 2,
    "money": 4,
}
SPELLINGS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16-le": lambda text: ("\ufeff" + text).encode("utf-16-le"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "blank-lines": lambda text: ("\n" + text.replace("\n", "\n \t\n")).encode(),
    "tabs": lambda text: text.replace(" ", " \t").encode(),
    "no-final-newline": lambda text: text.rstrip().encode(),
}


def with_line(number, line):
    lines = DEAL.splitlines()
    lines[number - 1] = line
    return "\n".join(lines)


BAD_DEALS = [
    ("", "the file is empty"),
    (" " * MAX_FILE_SIZE + DEAL, "larger than 1 MiB"),
    (with_line(1, "8 8 4 3 5"), "line 1: numbers in the header: expected 6, found 5"),
    (with_line(1, "21 8 4 3 5 12"), "rounds must be 1 to 20"),
    (with_line(1, "8 11 4 3 5 12"), "hand size must be 1 to 10"),
    (with_line(1, "8 8 0 3 5 12"), "plays must be 1 to 10"),
    (with_line(1, "8 8 4 11 5 12"), "discards must be 0 to 10"),
    (with_line(1, "8 8 4 3 19 12"), "slots must be 0 to 18"),
    (with_line(1, "8 8 4 3 5 19"), "queue length must be 1 to 18"),
    (DEAL.replace("\n", "\r"), "not in CR alone"),
    (DEAL.replace("8 8", "8\u00a08", 1), r'line 1: "8\u00a08" is not a number'),
    (with_line(12, "mirror"), "line 12: modifiers in a shop queue: expected 12, found 1"),
    (DEAL + "more\n", "expected 16, found 17"),
    (with_line(2, "1 2 3 4 5 6 7 1000000000"), 'line 2: "1000000000" is not a number'),
    (with_line(2, "1 2 3 4 5 6 7 \x1b[2J\U0001f0a1"), r'"\u001b[2J\ud83c\udca1" is not'),
    (with_line(3, " ".join(map(str, range(1, 53)))), "line 3: card ids run from 0 to 51"),
    (with_line(4, "1 " * 52), 'line 4: "1" appears twice'),
    (with_line(11, "mirror " * 12), 'line 11: "mirror" appears twice'),
    (with_line(17, ("x" * 31 + " ") * 12), f'line 17: "{"x" * 30}..." is not a modifier'),
]
BAD_MOVES = ["", "\n", "one\nend", "1 end", "01\nend", "-1", "2\nend", "0\nend", "1\rend"]


@pytest.mark.parametrize(
    ("state", "outputs", "order"),
    [
        (0, [1144304738, 1416247, 958946056], "3864597102"),
        (1, [2693262067, 11749833, 2265367787], "7832159406"),
        (4294967295, [3850105811, 813802916, 3073704848], "3094276518"),
    ],
)
def test_random_numbers(state, outputs, order):
    assert list(islice(mulberry32(state), 3)) == outputs
    assert "".join(shuffled("0123456789", mulberry32(state))) == order


def test_deal_1_has_its_known_digest():
    digest = hashlib.sha256(format_instance(generate(1)).encode()).hexdigest()
    assert digest == "96cb640f3ccb070fbfeff5b6ba1777ddef717a721ae4e7e1bb971784b524d006"


@pytest.mark.parametrize("seed", [-1, 2**32])
def test_seeds_out_of_range_are_refused(seed):
    with pytest.raises(ValueError, match="0 to 4294967295"):
        generate(seed)


def test_a_deal_survives_writing_and_reading(easy_deal):
    for deal in (generate(0), easy_deal(1), easy_deal(20)):
        assert parse_instance(format_instance(deal)) == deal


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_files_as_people_save_them(spelling):
    assert check(SPELLINGS[spelling](DEAL), SPELLINGS[spelling](MOVES)) == VERDICT


@pytest.mark.parametrize(("deal", "cause"), BAD_DEALS, ids=[cause for _, cause in BAD_DEALS])
def test_bad_input_is_reported_before_the_moves(deal, cause):
    judgement = judge(deal, "nonsense")
    assert judgement.outcome == 3
    assert cause in judgement.verdict["error"]


@pytest.mark.parametrize("moves", BAD_MOVES)
def test_unparsable_moves(moves):
    judgement = judge(DEAL, moves)
    assert (judgement.outcome, list(judgement.verdict)) == (2, ["valid", "score", "error"])


def test_one_illegal_move_scores_nothing():
    judgement = judge(DEAL, b"3" + MOVES[1:].encode() + b"\xff\n", "balanced")
    assert judgement.outcome == 1
    error = r'"\ufffd" is not a move'
    expected = {"valid": False, "score": 0, "error": error, "move": 3, "rules": "balanced"}
    assert judgement.verdict == expected


def test_an_empty_list_is_valid():
    assert check("\ufeff" + DEAL, "0") == {**VERDICT, "score": 0, "moves": 0}


def test_the_port_judges_every_file_alike(node):
    pairs = [(spell(DEAL), spell(MOVES)) for spell in SPELLINGS.values()]
    pairs += [(deal.encode(), b"0") for deal, _ in BAD_DEALS]
    pairs += [(DEAL.encode(), moves.encode()) for moves in [*BAD_MOVES, "1\nplay\u00a08"]]
    pairs += [(DEAL.encode(), b"1\n\xff\x7f"), (DEAL.encode(), b"\xef\xbb\xbf" * 2 + b"0")]
    script = """input.map((pair) =>
        PokerRun.judge(...pair.map((hex) => Buffer.from(hex, "hex")), {rules: "balanced"}))"""
    expected = [vars(judge(*pair, "balanced")) for pair in pairs]
    assert node(script, [[file.hex() for file in pair] for pair in pairs]) == expected
