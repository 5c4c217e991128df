"""`harness check` and `harness reproduce`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from harness.checking.saving import existing_fixtures, save_counterexamples
from harness.cli import common
from harness.jobs.check import check
from harness.presenting.progress import ProgressDisplay
from harness.values.options import Options
from harness.values.report import Report

_reports = common.with_options(
    common.output_option("--record", "Write a self-contained record, for replay and diff."),
    common.output_option("--junit", "Write a JUnit XML report."),
    common.output_option("--html", "Write a self-contained HTML report."),
    click.option("--verbose", "-v", is_flag=True, help="Show every observation of every program."),
)


@click.command("check")
@click.argument("target", shell_complete=common.complete_target)
@click.argument("candidates", nargs=-1, type=click.Path(readable=False))
@click.option("--command", "commands", multiple=True, help="A candidate in any language.")
@click.option("--samples", type=click.Path(), help="JSON Lines of task_id and completion.")
@click.option("--pass-at", "-k", type=click.IntRange(1), multiple=True, help="[1, 10 and 100]")
@click.option("--search", "search_samples", is_flag=True, help="Search the passing samples too.")
@click.option("--unfence", is_flag=True, help="Take samples' code out of Markdown fences.")
@click.option("--quick", is_flag=True, help="One pass over the fixtures only.")
@click.option("--first-failure", is_flag=True, help="Skip a program's fixtures after one fails.")
@click.option("--exhaustive", type=int, metavar="N", help="Also every input up to size N.")
@click.option("--max-timeouts", type=int, default=3, help="Skip the rest after so many [3].")
@common.search_options
@click.option("--strict-search", is_flag=True, help="Count every difference on a corpus's task.")
@click.option("--fail-weak", is_flag=True, help="Fail a pass that left much untried.")
@common.output_option(
    "--save-fixture", "Add each counterexample to this fixture file.", existing_fixtures
)
@click.option("--scheduler", metavar="ADDRESS", help="Spread the work over a Dask cluster.")
@common.problem_options
@common.field_options
@_reports
@common.run_options
def command(
    target: str,
    candidates: tuple[str, ...],
    commands: tuple[str, ...],
    samples: str | None,
    pass_at: tuple[int, ...],
    save_fixture: Path | None,
    record: Path | None,
    options: Options,
    **outputs: Any,
) -> None:
    """Verify fixes: fixtures, then stability, then a search.

    TARGET is an engine, a case id, or anything that `harness import` reads. A candidate is FILE,
    FILE:function, MODULE:function or a folder.

    \b
    Examples:
      harness check FA-83566 fix.py
      harness check pegging fixes/ --quick --junit report.xml
      harness check pegging --command "node fix.js"
      harness check data/ solution.cpp --reference brute.py --generator gen.py
      harness check imported/ --samples samples.jsonl
    """
    if samples and not (record or any(outputs[n] for n in ("junit", "html", "as_json", "verbose"))):
        options = replace(options, first_failure=True)  # Only the verdicts will be shown.
    problem = ("reference", "generator", "input_validator", "validator_flags")
    with ProgressDisplay() as progress:
        report = check(
            target,
            candidates,
            commands=commands,
            samples=samples,
            pass_at=pass_at,
            options=options,
            progress=progress,
            record=record,
            **{name: outputs.pop(name) for name in (*problem, *common.FIELD_OPTIONS)},
        )
    if save_fixture:
        report.notes.append(save_counterexamples(report.results, save_fixture))
    _present(report, **outputs)


@click.command("reproduce")
@click.argument("targets", nargs=-1, shell_complete=common.complete_target)
@_reports
@common.run_options
def reproduce(
    targets: tuple[str, ...], record: Path | None, options: Options, **outputs: Any
) -> None:
    """Show that every implementation behaves as recorded.

    TARGETS are case ids, engines or folders; with none, all the bundled ones.

    \b
    Examples:
      harness reproduce FA-83566
      harness reproduce imported/ --html report.html
    """
    from harness.jobs import reproduce as job

    with ProgressDisplay() as progress:
        report = job.reproduce(targets, options=options, progress=progress, record=record)
    _present(report, **outputs)


def _present(
    report: Report, junit: Path | None, html: Path | None, as_json: bool, verbose: bool
) -> None:
    try:
        if as_json:
            sys.stdout.buffer.writelines(report.json_chunks())
        else:
            from harness.presenting.terminal import print_report

            print_report(report, verbose=verbose)
    finally:  # The output's reader may have gone, as `head` does.
        if junit:
            from harness.presenting.junit import write_junit

            write_junit(report, junit)
        if html:
            from harness.presenting.html_report import write_html

            write_html(report, html)
    if report.counts["harness-error"]:
        sys.exit(3)
    sys.exit(2 if report.problems else int(not report.passed))
