"""Follows any Markdown file as a reader would.

A code block with `title="PATH"` is saved as that file. In a `console` block, each command that
starts with `$ harness` is run, and the lines below it must be among those that it prints.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
_BLOCK = re.compile(r"^( *)```(\w*)([^\n]*)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
_CHANGING = re.compile(r"\b[0-9a-f]{12,64}\b|\d{4}-\d\d-\d\dT[\d:]+Z|Python \d[\d.]+|─+")
_FAILING = re.compile(r"^\s*(wrong|raised|timeout|unstable|leak|NOT|FAILED)\b", re.MULTILINE)


def follow(markdown, folder):
    """Take every step in `folder`, and return the commands that were run."""
    commands = []
    for margin, language, info, body in _BLOCK.findall(markdown.read_text("utf-8")):
        body = re.sub(f"(?m)^{margin}", "", body)
        if title := re.search(r'title="([^"]+)"', info):
            (folder / title[1]).parent.mkdir(parents=True, exist_ok=True)
            (folder / title[1]).write_text(body, "utf-8")
        elif language == "console":
            for step in re.split(r"(?m)^\$ ", body.replace("\\\n", " "))[1:]:
                command, _, shown = step.partition("\n")
                if command.split()[:1] == ["harness"]:
                    _run(command, shown, folder)
                    commands.append(command)
    return commands


def _run(command, shown, folder):
    script = f'harness() {{ "$PYTHON" -m harness "$@"; }}; {command}'
    env = os.environ | {"PYTHON": sys.executable, "PYTHONPATH": str(ROOT)}
    done = subprocess.run(["sh", "-c", script], cwd=folder, env=env, capture_output=True, text=True)
    story = f"$ {command}\n{done.stdout}{done.stderr}"
    fails = bool(_FAILING.search(shown)) or "# exits 1" in command
    if done.returncode != int(fails):
        raise AssertionError(f"exit status {done.returncode}, not {int(fails)}:\n{story}")
    printed = [_settled(line) for line in (done.stdout + done.stderr).splitlines()]
    for line in filter(None, map(_settled, shown.splitlines())):
        pattern = ".*".join(map(re.escape, re.split(r" ?(?:\.\.\.|…) ?", line)))
        if not any(re.fullmatch(pattern, each) for each in printed):
            raise AssertionError(f"the page shows {line!r}, which was not printed:\n{story}")


def _settled(line):
    return " ".join(_CHANGING.sub("~", line).split())
