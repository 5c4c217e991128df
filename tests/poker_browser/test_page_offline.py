"""Solo, vs Bot and Replay, from file:// with the network off."""

import json
import re

import pytest
from playwright.sync_api import expect

from poker_run.bot import play_run
from poker_run.deal import generate
from poker_run.formats import format_moves
from tests.poker_browser.driving import (
    INDEX,
    OPENING,
    PHONE,
    SAVE,
    button,
    checked_score,
    expect_moves,
    expect_refusal,
    expect_to_fit,
    make_move,
    region,
    saved,
    store,
    stored,
)

pytestmark = pytest.mark.browser


def test_a_whole_solo_game_with_a_reload(open_game, tmp_path):
    page = open_game("#seed=1&rules=balanced")
    moves = play_run(generate(1), "normal", "balanced").moves
    for count, move in enumerate(moves):
        if count == 9:
            page.goto(INDEX)  # No seed or rules in the link: the browser has to remember them.
            expect_moves(page, moves[:count])
            expect(page).to_have_url(f"{INDEX}#mode=solo&seed=1&rules=balanced")
        make_move(page, move)
    assert checked_score(page, "You", 1, "balanced", tmp_path) == 13488
    button(page, "Rematch").click()
    expect_moves(page, [])
    button(page, "New seed").click()
    expect(page.get_by_label("Seed")).not_to_have_value("1")


def test_a_game_against_the_bot_by_touch(open_game, tmp_path):
    page = open_game("#mode=bot&seed=7", **PHONE)
    button(page, "Hard").tap()
    yours, bots = play_run(generate(7), "normal"), play_run(generate(7), "hard")
    assert len(bots.history) > len(yours.history) > 1
    race = region(page, "Race")
    for log in yours.history:
        last_play = max(at for at, move in enumerate(log.moves) if move.startswith("play"))
        for at, move in enumerate(log.moves):
            if at == last_play:
                page.reload()
                expect(race.locator("details")).to_have_count(log.round - 1)
            make_move(page, move, touch=True)
            expect_to_fit(page)
        expect(race).to_contain_text(" ".join(bots.history[log.round - 1].moves))
    expect(race.locator("details")).to_have_count(len(bots.history))
    expect(region(page, "Results")).to_contain_text("Hard Bot wins")
    assert checked_score(page, "You", 7, "classic", tmp_path) == yours.total
    assert checked_score(page, "Hard Bot", 7, "classic", tmp_path) == bots.total


def test_keyboard_preview_and_reasons(open_game):
    page = open_game("?seed=7")
    for keys, reason in [("p", "Pick 1 to 5 cards"), ("e", "0 of the 300"), ("123456", "at most")]:
        page.keyboard.type(keys)
        expect_refusal(page, reason)
    page.keyboard.press("Escape")
    page.keyboard.type("12345d")
    page.keyboard.type("u")
    make_move(page, OPENING[0])
    for card in OPENING[1].split()[1:]:
        page.locator(f'.card[data-key="{card}"]').press("Enter")
    expect(page.locator(".formula")).to_have_text("79 \u00d7 4 = 316")
    page.keyboard.type("pe")
    expect_moves(page, [*OPENING, "end"])
    page.keyboard.type("n?")
    expect(page.get_by_role("dialog")).to_contain_text("How to play")
    expect_moves(page, [*OPENING, "end", "next"])


def test_every_shop_move(open_game):
    page = open_game("#seed=7")
    shopping = [*OPENING, "end"]
    for move in shopping:
        make_move(page, move)
    offer = generate(7).queues[0][0]
    for moves in [
        [f"buy {offer}", f"sell {offer}"],
        ["reroll", "level FH", "promote 0"],
        ["remove 5", "paint 6 H"],
        ["discards"],
        ["handsize"],
    ]:
        for move in moves:
            make_move(page, move)
        expect_moves(page, shopping + moves)
        if moves == ["handsize"]:
            page.locator("button", has_text="Reroll").click(force=True)
            expect_refusal(page, "That costs $2 and you have $1.")
        page.keyboard.type("u" * len(moves))


@pytest.mark.parametrize(
    ("text", "report"),
    [
        ('{"version": 1, "moves": ["pl', "is damaged"),
        ('{"version": 1, "moves": ["play 99"]}', "move 1: card 99 is not in your hand"),
        ('{"version": 2, "moves": []}', "newer version"),
    ],
)
def test_an_unreadable_save_is_reported_and_kept(open_game, text, report):
    page = open_game("#seed=7")
    store(page, SAVE, text)
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text(report)
    make_move(page, OPENING[0])
    assert stored(page, SAVE) == text
    button(page, "Discard it").click()
    page.reload()
    expect_moves(page, OPENING[:1])
    expect(page.get_by_role("alert")).to_have_count(0)


def test_version_1_saves_open_and_damaged_settings_are_kept(open_game):
    page = open_game("")
    settings = {"version": 1, "mode": "solo", "rules": "classic", "level": "easy"}
    settings |= {"soloSeed": 7, "botSeed": 1, "sort": "suit", "sound": False}
    store(page, "poker-run:preferences", json.dumps(settings))
    store(page, SAVE, json.dumps({"version": 1, "moves": OPENING, "savedAt": 1}))
    page.goto(INDEX)
    expect_moves(page, OPENING)
    store(page, "poker-run:preferences", damaged := json.dumps(settings | {"soloSeed": None}))
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("settings is damaged")
    assert stored(page, "poker-run:preferences") == damaged


def test_other_deals_and_tabs_do_not_cost_a_game(open_game):
    page = open_game("#seed=7")
    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    make_move(page, OPENING[0])
    expect_moves(other_tab, OPENING[:1])
    other_tab.close()
    button(page, "Balanced").click()
    expect_moves(page, [])
    button(page, "Classic").click()
    expect_moves(page, OPENING[:1])
    page.get_by_label("Seed").fill("-3")
    page.keyboard.press("Enter")
    expect_refusal(page, "A seed is a whole number")
    expect(page.get_by_label("Seed")).to_have_value("7")


@pytest.mark.parametrize("script", [None, "delete Navigator.prototype.clipboard"])
def test_copying_a_move_list_with_and_without_the_clipboard_api(open_game, script):
    page = open_game("#seed=7", script=script, permissions=["clipboard-write"])
    make_move(page, OPENING[0])
    page.get_by_text("Your moves").click()
    button(page, "Copy").click()
    expect(page.locator(".toast")).to_have_text("Copied.")
    button(page.locator("#top"), "Replay").click()
    page.locator("textarea").press("ControlOrMeta+v")
    expect(page.locator("textarea")).to_have_value(format_moves(OPENING[:1]))


def test_the_newest_hundred_games_are_kept_and_every_finished_one(open_game):
    finished = saved(play_run(generate(99), "easy").moves, "poker-run:game:solo:classic:99")
    page = open_game("#seed=7", saves=finished)
    fill = """() => { for (let n = 100; n < 200; n++) localStorage.setItem(
        `poker-run:game:solo:classic:${n}`, JSON.stringify({version: 1, moves: [], savedAt: n}))
    }"""
    page.evaluate(fill)
    make_move(page, OPENING[0])
    kept = [stored(page, f"poker-run:game:solo:classic:{n}") is not None for n in (99, 100, 101, 7)]
    assert kept == [True, False, True, True]
    button(page.locator("#top"), "Replay").click()
    button(page, "Show more of 101").click()
    expect(region(page, "Saved games").locator("li")).to_have_count(40)


def test_the_game_goes_on_without_storage(open_game):
    refuse = "Object.defineProperty(window, 'localStorage', {get() { throw new Error('off') }})"
    page = open_game("#seed=7", script=refuse)
    make_move(page, OPENING[0])
    expect_moves(page, OPENING[:1])
    expect(page.get_by_role("alert")).to_contain_text("a reload loses the game")


def test_replay_of_saved_pasted_and_loaded_lists(open_game, tmp_path):
    page = open_game("#seed=7")
    make_move(page, OPENING[0])
    button(page, "Replay").click()
    controls, source = region(page, "Replay controls"), region(page, "Move list")
    button(region(page, "Saved games"), "Replay").click()
    expect(controls).to_contain_text(f"After 0 of 1 move. Next: {OPENING[0]}")

    source.locator("textarea").fill(format_moves([*OPENING, "<img/src=x>", "end"]))
    for _ in range(3):
        button(controls, "Step").click(force=True)
    expect(controls).to_contain_text("After 2 of 2 legal moves")
    expect(controls.get_by_role("alert")).to_contain_text('Move 3 is illegal: "<img/src=x>" is not')
    expect(page.locator(".total b")).to_have_text("316")
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".total b")).to_have_text("0")
    source.locator("textarea").fill("5\nend")
    expect(source).to_contain_text("line 1: moves: expected 5, found 1")

    text = format_moves(play_run(generate(1), "easy", "balanced").moves).replace("\n", "\r\n\r\n")
    file = tmp_path / "poker-run-1-balanced-you.txt"
    for content in (text.encode("utf-16"), text.encode("utf-8-sig")):
        source.locator("textarea").fill("")
        file.write_bytes(content)
        source.locator("input").set_input_files(file)
        expect(source).to_contain_text("Valid: 11,340")
    button(controls, "End").click()
    expect(page.locator(".total b")).to_have_text("11,340")
    file.write_bytes(b"\n" * (2**20 + 1))
    source.locator("input").set_input_files(file)
    expect_refusal(page, "larger than 1 MiB")
    button(page, "Game").click()
    expect_moves(page, OPENING[:1])


def test_bad_links_say_so_and_online_explains_itself(open_game):
    page = open_game("#seed=4294967296")
    expect_refusal(page, "A seed is a whole number")
    page.goto(f"{INDEX}#rules=constructor")
    expect_refusal(page, "classic or balanced")
    page.goto(f"{INDEX}#room=../me")
    expect_refusal(page, "A room code has 5")
    expect(page).to_have_url(re.compile("#mode=online$"))
    expect(page.locator("main")).to_contain_text("python3 -m poker_run serve")


def after_moves(open_game, moves, **options):
    saves = saved(moves, "poker-run:game:bot:classic:1:normal")
    return open_game("#mode=bot&seed=1", saves=saves, **options)


def test_a_double_click_makes_one_move(open_game):
    moves = play_run(generate(1), "normal", "classic").moves
    bought = [count for count, move in enumerate(moves, 1) if move.startswith("buy")]
    page = after_moves(open_game, moves[: bought[1]])
    page.locator(".owned button").first.dblclick()
    expect_moves(page, [*moves[: bought[1]], moves[bought[0] - 1].replace("buy", "sell")])


@pytest.mark.parametrize("size", [(375, 667), (360, 740), (844, 390), (1366, 650), (1440, 800)])
def test_the_hand_and_its_buttons_are_on_the_first_screen(open_game, size):
    moves = play_run(generate(1), "normal", "classic").moves
    fourth_round = [count for count, move in enumerate(moves, 1) if move == "next"][2]
    viewport = {"width": size[0], "height": size[1]}
    page = after_moves(open_game, moves[:fourth_round], viewport=viewport)
    expect(button(page, "Play")).to_be_in_viewport(ratio=1)
    expect_to_fit(page)


def test_digits_pick_cards_after_a_seed_is_entered(open_game):
    page = open_game("#seed=7")
    page.get_by_label("Seed").fill("8")
    for key in ("Enter", "1"):
        page.keyboard.press(key)
    expect(page.locator(".hand [aria-pressed=true]")).to_have_count(1)
    expect(page.get_by_label("Seed")).to_have_value("8")
