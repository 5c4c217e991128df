"""The chip-race walkthrough: the published page, and pages for a user's own table."""

import html
import json
import re
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

FOLDER = Path(__file__).parents[2] / "cases" / "chip-race"
SCRIPT, PAGE = FOLDER / "walkthrough.py", FOLDER / "walkthrough.html"
FIXTURES = {
    fixture["id"]: fixture
    for name in ("inputs.json", "rules.json")
    for fixture in json.loads((FOLDER / name).read_bytes())["fixtures"]
}
BASE = FIXTURES["base"]["input"]
walkthrough = SimpleNamespace(**runpy.run_path(str(SCRIPT)))
solve = runpy.run_path(str(FOLDER / "reference.py"))["solve"]


def words(page):
    body = re.search(r"<main>(.*)</main>", page.decode(), re.DOTALL)[1]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def test_the_recorded_page_is_what_a_bare_interpreter_builds():
    program = (
        "import json, runpy, sys; pages = runpy.run_path(sys.argv[1])['pages'];"
        "sys.stdout.buffer.write(pages(json.load(sys.stdin))['walkthrough.html'])"
    )
    results = (FOLDER / "results.json").read_bytes()
    command = [sys.executable, "-I", "-S", "-OO", "-c", program, SCRIPT]
    built = subprocess.run(command, input=results, capture_output=True, check=True)
    assert built.stdout == PAGE.read_bytes()


def test_the_page_shows_the_recorded_figures():
    results = json.loads((FOLDER / "results.json").read_bytes())
    assert "B 75 → 100" in words(walkthrough.pages(results)["walkthrough.html"])
    results["reference"]["observations"][0]["actual"]["stacks"]["B"] = 900
    assert "B 75 → 900" in words(walkthrough.pages(results)["walkthrough.html"])


@pytest.mark.parametrize(
    ("fixture", "phrases"),
    [
        ("base", ["8 odd chips", "2 chips of 100", "Protection 100 Rounding 0 After 1,400"]),
        ("pool-half-up", ["halves up, which takes away 25", "Rounding \u221225"]),
        ("pool-up", ["rounds it up, which adds 75", "wins chip 2 of 2"]),
        ("protection-from-pool", ["served first, does not race", "The pool pays for that"]),
        ("from-pool-runs-out", ["each of 2 players", "That adds 100"]),
        ("round-up", ["No cards are dealt", "which adds 150", "A 125 → 200"]),
        ("no-odd-chips", ["no odd chips, so no cards", "nobody needs protection"]),
    ],
)
def test_each_rule_option_is_explained(fixture, phrases):
    page = walkthrough.page_for(FIXTURES[fixture]["input"], FIXTURES[fixture]["expected"])
    assert page.count(b'class="stage"') == 4
    assert [phrase for phrase in phrases if phrase not in words(page)] == []


@pytest.mark.parametrize("fixture", [name for name in FIXTURES if name.startswith("refuses-")])
def test_each_refusal_is_explained(fixture):
    text = words(walkthrough.page_for(FIXTURES[fixture]["input"], FIXTURES[fixture]["expected"]))
    assert "cannot be raced" in text
    assert f"Refusal: {fixture.removeprefix('refuses-')}" in text


def test_a_huge_stack_is_counted_rather_than_drawn():
    table = {"from": 1000, "to": 25000, "players": [{"name": "A", "stack": 10**12}]}
    page = walkthrough.page_for(table, solve(table))
    assert "25K \u00d7 40,000,000" in words(page)
    assert len(page) < 20_000


@pytest.fixture
def files(tmp_path):
    table = tmp_path / "table.json"
    table.write_text(json.dumps(BASE), encoding="utf-16")
    return table, tmp_path / "page.html"


def test_the_script_writes_a_users_page_from_any_folder(files):
    table, page = files
    subprocess.run([sys.executable, SCRIPT, table.name, page.name], cwd=page.parent, check=True)
    assert "C 550 → 600" in words(page.read_bytes())


def test_the_script_replaces_a_page_only_when_told_and_never_the_table(files, capsys):
    table, page = files
    page.write_text("mine")
    assert walkthrough.main([str(table), str(page)]) == 2
    assert "--force" in capsys.readouterr().err
    assert page.read_text() == "mine"
    assert walkthrough.main([str(table), str(table), "--force"]) == 2
    assert walkthrough.main([str(table), str(page), "--force"]) == 0
    assert "Step 4" in words(page.read_bytes())


@pytest.mark.parametrize(
    ("content", "target", "cause"),
    [
        ("{", "page.html", "table.json: line 1"),
        (json.dumps(BASE | {"rules": {"pool": "down"}}), "page.html", "table.json: $.rules.pool"),
        (json.dumps(BASE | {"players": BASE["players"] * 334}), "page.html", "$.players"),
        (json.dumps(BASE), "absent\x1b[2J/page.html", "No such file or directory"),
    ],
    ids=["not JSON", "unknown rule", "too many players", "no such folder"],
)
def test_the_script_names_the_cause_of_a_fault(files, capsys, content, target, cause):
    table, page = files
    table.write_text(content)
    assert walkthrough.main([str(table), str(table.parent / target)]) == 2
    message = capsys.readouterr().err
    assert cause in message
    assert "\x1b" not in message
    assert not page.exists()


@pytest.fixture
def visit(browser):
    """Opens a file, and afterwards requires a clean console and no other request."""
    contexts, faults = [], []

    def open_page(path=PAGE, **settings):
        contexts.append(browser.new_context(**settings))
        page = contexts[-1].new_page()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url == path.as_uri() or faults.append(sent.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def shown(page):
    stages = page.locator(".stage").all()
    return [number for number, stage in enumerate(stages, start=1) if stage.is_visible()]


@pytest.mark.browser
def test_the_buttons_work_by_mouse_and_store_nothing(visit):
    page = visit()
    assert shown(page) == [1]
    for button, stages in [
        ("Previous", [1]),
        *(("Next", [stage]) for stage in (2, 3, 4, 4)),
        ("Previous", [3]),
        ("Show all steps", [1, 2, 3, 4]),
        ("Show all steps", [3]),
        ("Show all steps", [1, 2, 3, 4]),
        ("Reset", [1]),
    ]:
        page.get_by_role("button", name=button).click(force=True)
        assert shown(page) == stages, button
    stored = "() => [localStorage.length, sessionStorage.length, document.cookie, location.hash]"
    assert page.evaluate(stored) == [0, 0, "", ""]


@pytest.mark.browser
def test_the_buttons_work_by_keyboard_and_keep_the_focus(visit):
    page = visit()
    for keys, stages in [
        ("Tab Tab Enter", [2]),
        ("Space Enter Enter", [4]),
        ("Shift+Tab Enter", [3]),
        ("Tab Tab Enter", [1]),
        ("Tab Space", [1, 2, 3, 4]),
        ("ArrowRight ArrowRight ArrowLeft Shift+ArrowRight", [2]),
    ]:
        for key in keys.split():
            page.keyboard.press(key)
        assert shown(page) == stages, keys
    assert page.get_by_role("status").text_content() == "Step 2 of 4: Pool"


@pytest.mark.browser
def test_all_stages_show_without_javascript_and_in_print(visit):
    plain, printed = visit(java_script_enabled=False), visit()
    printed.emulate_media(media="print")
    for page in (plain, printed):
        assert shown(page) == [1, 2, 3, 4]
        assert not page.locator("nav").is_visible()
        assert page.get_by_role("img", name="king of hearts, best card").is_visible()


@pytest.mark.browser
@pytest.mark.parametrize("stack", [75, 76], ids=["raced", "refused"])
def test_names_stay_text_and_fit_a_phone(visit, tmp_path, stack):
    table = json.loads(json.dumps(BASE))
    markup = '</bdi><img src=x onerror="alert(1)"></script>$title&amp;'
    table["players"][0]["name"] = "W" * 100
    table["players"][1] |= {"name": markup + "\x1b\u202e\ud800", "stack": stack}
    (file := tmp_path / "page.html").write_bytes(walkthrough.page_for(table, solve(table)))
    page = visit(file, viewport={"width": 320, "height": 640})
    if stack == 75:
        page.get_by_role("button", name="Show all steps").click()
    assert markup + r"\x1b\u202e\ud800" in page.locator("bdi").all_text_contents()
    assert page.locator("img").count() == 0
    assert page.evaluate("() => document.documentElement.scrollWidth") == 320
