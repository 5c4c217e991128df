"""Using the page as a player does."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import Locator, expect

from poker_run.deal import generate
from poker_run.formats import format_instance
from poker_run.moves import parse_move
from poker_run.rules import CLASSIC
from tests.poker_server.support import PASSWORD

ROOT = Path(__file__).parents[2]
INDEX = (ROOT / "poker_run" / "web" / "index.html").as_uri()
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
DOUBLE_TAP_MS = 500
SAVE = "poker-run:game:solo:classic:7"
OPENING = ["discard 26 16 17 45", "play 33 8 9 23 50"]
SUITS = {"S": "spades", "H": "hearts", "D": "diamonds", "C": "clubs"}
LABELS = {
    "play": "Play",
    "discard": "Discard",
    "end": "End round",
    "next": "Done shopping",
    "reroll": "Reroll",
    "discards": "+1 discard",
    "handsize": "+1 hand size",
    "buy": "Buy",
    "sell": "Sell",
    "remove": "Remove",
    "promote": "Promote",
}


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def toast(page, text):
    return page.locator(".toast", has_text=text)


def sign_in(page, name, action="Sign in"):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    button(page, action).click()
    return page


def stop_the_clock(page):
    page.clock.install(time=0)
    # Pausing jumps ahead. Past 25 s, a page that was just pinged would take its line for dead.
    page.clock.pause_at(20)


def make_move(page, move, touch=False):
    verb, ids, word = parse_move(move)
    press = Locator.tap if touch else Locator.click
    scope = page.locator(".felt, .shop, .owned")
    for card in ids:
        # A hand is never covered or moving, and waiting to make sure doubles a game's time.
        press(scope.locator(f'button[data-key="{card}"]'), force=verb in ("play", "discard"))
    if verb in ("buy", "sell"):
        scope = page.locator(f'{".offers" if verb == "buy" else ".owned"} [data-key="{word}"]')
    if verb == "level":
        scope = scope.locator(f'button:has(b:text-is("{CLASSIC.hand_types[word].name}"))')
    elif verb == "paint":
        scope = button(scope, f"Paint {SUITS[word]}")
    else:
        scope = scope.locator("button", has_text=re.compile("^" + re.escape(LABELS[verb])))
    press(scope)
    if touch and verb not in ("play", "discard"):
        # Or on a fast machine the next tap, if it lands on the same spot, makes a double tap.
        page.wait_for_timeout(DOUBLE_TAP_MS)


def expect_moves(page, moves):
    listing = page.locator('[data-key="Your moves"] pre, [aria-label="Result: You"] pre')
    expect(listing).to_have_text(" ".join([str(len(moves)), *moves]))


def expect_refusal(page, reason):
    expect(page.locator('.toast[data-key="refusal"]')).to_contain_text(reason)


def expect_to_fit(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def store(page, key, text):
    page.evaluate("([key, text]) => localStorage.setItem(key, text)", [key, text])


def stored(page, key):
    return page.evaluate("key => localStorage.getItem(key)", key)


def saved(moves, key=SAVE):
    """The storage of a browser that has this saved game."""
    return {key: json.dumps({"version": 1, "moves": moves, "savedAt": 1})}


def checked_score(page, name, seed, rules, folder):
    """Download a player's files, and have the command that the page gives confirm the score."""
    result, checking = region(page, f"Result: {name}"), region(page, "Check it yourself")
    for source in (button(result, "Download"), button(checking, "Input file")):
        with page.expect_download() as download:
            source.click()
        download.value.save_as(folder / download.value.suggested_filename)
    assert download.value.path().read_text() == format_instance(generate(seed))
    python, *arguments = checking.locator(f'[data-key="{name}"] code').inner_text().split()
    assert (python, arguments[-1]) == ("python3", rules)
    command, env = [sys.executable, *arguments], os.environ | {"PYTHONPATH": str(ROOT)}
    output = subprocess.run(command, cwd=folder, env=env, capture_output=True, check=True)
    verdict = json.loads(output.stdout)
    assert verdict["finished"]
    expect(result.locator(".score")).to_have_text(f"{verdict['score']:,}")
    expect(result).to_contain_text(f"Checker: valid, {verdict['score']:,}")
    return verdict["score"]
