"""`harness review`."""

import sys
from pathlib import Path
from typing import Any

import click

from harness.cli import common
from harness.presenting.progress import ProgressDisplay


@click.command("review")
@click.argument("base")
@click.argument("patches", nargs=-1)
@click.option("--fixes", multiple=True, metavar="TEST_ID", help="Fails on BASE, and must pass.")
@click.option("--test-patch", metavar="FILE", help="A diff that adds or edits the tests.")
@click.option("--reference", metavar="PATCH", help="A fix that is known to be good.")
@click.option("--samples", metavar="FILE", help="SWE-bench's predictions; BASE is then its rows.")
@click.option("--repo", metavar="CLONE", help="The repository [the working folder's].")
@click.option("--environments", metavar="FILE", help="Each row's clone and environment.")
@click.option("--quick", is_flag=True, help="Run the tests only.")
@click.option("--pass-at", "-k", type=click.IntRange(1), multiple=True, help="[1, 10 and 100]")
@common.project_options
@click.option("--scheduler", metavar="ADDRESS", help="Spread the work over a Dask cluster.")
@common.output_option("--record", "Write a record, for replay and diff.")
@common.change_reports
@common.search_options
@common.run_options
def command(
    junit: Path | None, html: Path | None, markdown: Path | None, as_json: bool, **how: Any
) -> None:
    """Say which of some patches to merge.

    BASE is a git revision or a folder. A patch is a diff, a folder of them, or a revision. Each is
    judged by the base's tests, then compared with the base and with the reference or the others.

    \b
    Examples:
      harness review main fixes/*.diff --fixes tests/test_dur.py::test_issue
      harness review main agent-1 agent-2 --reference upstream-fix
      harness review rows.jsonl --samples predictions.jsonl --repo ../sympy --python ../env
    """
    from harness.jobs.review.job import review
    from harness.presenting import reviews

    with ProgressDisplay() as progress:
        found = review(progress=progress, **how)
    paths = {"junit": junit, "html": html, "markdown": markdown}
    common.report(reviews, reviews.print_review, found, as_json, paths)
    sys.exit(2 if found.problems else int(not found.passed))
