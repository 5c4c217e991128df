"""Using the page as a player does."""

import json
import re
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import Locator, expect

from poker_run.deal import generate
from poker_run.formats import format_instance
from poker_run.moves import parse_move
from poker_run.rules import CLASSIC

ROOT = Path(__file__).parents[2]
INDEX = (ROOT / "poker_run" / "web" / "index.html").as_uri()
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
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


def checked_score(page, name, seed, rules, folder):
    """Download a player's move list, and have the command-line checker confirm the score shown."""
    result = region(page, f"Result: {name}")
    with page.expect_download() as download:
        button(result, "Download").click()
    deal = folder / "in.txt"
    deal.write_text(format_instance(generate(seed)))
    command = [sys.executable, "-m", "poker_run", "check", deal, download.value.path()]
    output = subprocess.run([*command, "--rules", rules], cwd=ROOT, capture_output=True, check=True)
    verdict = json.loads(output.stdout)
    assert verdict["finished"]
    expect(result.locator(".score")).to_have_text(f"{verdict['score']:,}")
    expect(result).to_contain_text(f"Checker: valid, {verdict['score']:,}")
    return verdict["score"]
