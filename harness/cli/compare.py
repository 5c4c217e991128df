"""`harness compare`."""

import os
from pathlib import Path
from typing import Any

import click

from harness.cli import common
from harness.presenting.progress import ProgressDisplay
from harness.values.errors import InputError
from harness.values.options import Options


@click.command("compare")
@click.argument("words", nargs=-1, metavar="OLD [NEW] [MODULE:NAME ...]")
@click.option("--old-python", metavar="ENV", help="The old version's environment, if another.")
@common.project_options
@click.option("--no-tests", is_flag=True, help="Run no tests; doctests and hints remain.")
@click.option("--call", "calls", multiple=True, metavar="CALL", help="An input of your own.")
@click.option("--accept", type=click.Path(dir_okay=False), help="A file of intended changes.")
@click.option("--update", is_flag=True, help="Write all of this run's changes to that file.")
@click.option("--save", metavar="DIR", help="Write an engine with each change as a case.")
@click.option("--write-tests", metavar="FILE", help="Keep the old behaviour as pytest tests.")
@click.option("--blame", is_flag=True, help="Find the commit that brought each change.")
@common.change_reports
@common.search_options
@common.run_options
def command(
    words: tuple[str, ...],
    tests: tuple[str, ...],
    no_tests: bool,
    junit: Path | None,
    html: Path | None,
    markdown: Path | None,
    as_json: bool,
    options: Options,
    **how: Any,
) -> None:
    """Show what a change really changed.

    OLD and NEW are git revisions or folders; NEW is the working tree unless it is given. The
    project's tests run on both, and then calls of the public names that reach the changed lines.

    \b
    Examples:
      harness compare main
      harness compare v1.2 v1.3 shop.money:split --call 'split(10, parts=3)'
      harness compare --old-python env-1.2 --python env-1.3 shop
    """
    from harness.jobs.compare.job import compare
    from harness.presenting import changes

    if tests and no_tests:
        raise InputError("give --tests or --no-tests, not both")
    places, targets = _split(words, installed=bool(how["old_python"]))
    old, new, *_ = *places, None, None
    with ProgressDisplay() as progress:
        chosen = () if no_tests else tests or None
        found = compare(old, new, targets, tests=chosen, options=options, progress=progress, **how)
    paths = {"junit": junit, "html": html, "markdown": markdown}
    common.report(changes, changes.print_changes, found, as_json, paths)
    common.finish(found.passed)


def _split(words: tuple[str, ...], *, installed: bool) -> tuple[list[str], list[str]]:
    """The revisions or folders, and the names."""
    from harness.repos import git

    def is_revision(word: str) -> bool:
        project = git.project_around(Path.cwd())
        return bool(project and git.commit_of(project, word))

    def is_place(word: str) -> bool:
        if not os.path.isdir(word):
            return is_revision(word) if installed else ":" not in word or word.startswith(":/")
        # After a revision, a bare name is the package and not a second version.
        return os.path.isdir(words[0]) or not word.isidentifier() or is_revision(word)

    count = next((i for i, word in enumerate(words[:2]) if not is_place(word)), len(words[:2]))
    return list(words[:count]), list(words[count:])
