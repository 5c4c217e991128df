"""The jobs that run programs: check, reproduce and run."""

import json
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from harness.execution import protocol
from harness.execution.sandbox import Sandbox
from harness.judging.cache import Cache
from harness.judging.checker import Checker
from harness.judging.observing import Observer
from harness.judging.parallel import Progress, in_order, no_progress
from harness.judging.report import Report
from harness.judging.stability import other_conditions
from harness.loading import submissions
from harness.loading.engines import RESULTS
from harness.loading.fixtures import FixtureReader
from harness.loading.jsonfile import parse_json
from harness.loading.programs import expand_candidates
from harness.loading.schemas import read_document
from harness.loading.submissions import Submission
from harness.loading.targets import all_targets, find_target, find_targets
from harness.values.errors import HarnessError, InputError
from harness.values.model import Target
from harness.values.options import Options
from harness.values.results import Result

TargetLike = str | Path | Target
DEFAULTS = Options()
_FEW = 100


def load(target: TargetLike) -> Target:
    """An engine or a case, by name or by path."""
    return target if isinstance(target, Target) else find_target(target)


def list_targets(folders: Iterable[str | Path] = ()) -> list[Target]:
    """The engines in the given folders or, with none, those that have a name here."""
    return all_targets(folders)


def check(
    target: TargetLike,
    candidates: str | Path | Iterable[str | Path] = (),
    *,
    commands: Iterable[str] = (),
    samples: str | Path | None = None,
    pass_at: Sequence[int] = (),
    options: Options = DEFAULTS,
    progress: Progress | None = None,
    record: str | Path | None = None,
) -> Report:
    """Judge candidate files and commands against a target, or samples against a folder of them."""
    files = expand_candidates([candidates] if isinstance(candidates, str | Path) else candidates)
    commands = [commands] if isinstance(commands, str) else list(commands)
    if bool(samples) == bool(files or commands):
        raise InputError("give candidate files or --command, or else --samples")
    total = submissions.count_samples(Path(samples)) if samples else len(files + commands)
    with ExitStack() as stack:
        sandbox = stack.enter_context(Sandbox(options, ()))
        _warm_servers(sandbox, total)  # They start up while the engines are being validated.
        several = samples and not isinstance(target, Target)
        targets = find_targets(str(target)) if several else [load(target)]
        for each in targets if not samples or options.exhaustive is not None else ():
            require_checkable(each, options)
        report = Report("check", {each.name: each.digest for each in targets})
        if samples:
            given = submissions.from_samples(Path(samples), targets, report.problems)
        else:
            given = submissions.from_files(targets[0], files, commands)
        if record:
            from harness.judging.records import Recorder

            recorder = Recorder(Path(record), report, targets, options, samples=bool(samples))
            given = stack.enter_context(recorder).keeping(given)
        check_into(report, sandbox, targets, given, total, progress, samples=bool(samples))
        if samples and not len(report.results) and not report.problems:
            raise InputError(f"{samples}: holds no sample, so there is nothing to check")
        if samples:
            report.estimate_pass_at(pass_at)
    return report


def require_checkable(target: Target, options: Options) -> None:
    if all(fixture.skip for fixture in target.fixtures):
        raise InputError(f"{target.name}: has no fixture to run, so there is nothing to check")
    engine = target.engine
    if options.exhaustive is not None and not (
        engine.reference and "enumeration" in engine.manifest
    ):
        raise InputError(f"--exhaustive: {engine.name} needs a reference and an enumeration")


def check_into(
    report: Report,
    sandbox: Sandbox,
    targets: Sequence[Target],
    given: Iterable[Submission],
    total: int | None,
    progress: Progress | None,
    *,
    samples: bool,
) -> None:
    options, progress = sandbox.options, progress or no_progress
    sandbox.protect(target.engine for target in targets)
    report.describe_environment(sandbox)
    with closing(Cache(sandbox, enabled=options.cache)) as cache:
        # With several candidates, their count says more than the steps of any one.
        detail = progress if total == 1 or options.exhaustive is not None else no_progress
        checkers = {t.name: Checker(sandbox, t, cache, detail, samples=samples) for t in targets}
        with closing(_results(sandbox, checkers, given, total, samples, report.notes)) as results:
            progress("checking", 0, total)
            for result in results:
                report.add(result)
                progress("checking", len(report.results), total)
        report.notes += cache.notes
    if not options.quick and not samples:
        report.notes += _limits_of_search(targets[0])


def _warm_servers(sandbox: Sandbox, total: int | None) -> None:
    many = total is None or total > _FEW
    sandbox.launcher.warm(sandbox.flavour(sandbox.first), sandbox.options.lanes + 1 if many else 1)
    for conditions in () if sandbox.options.quick else other_conditions(sandbox).values():
        sandbox.launcher.warm(sandbox.flavour(conditions))


def _results(
    sandbox: Sandbox,
    checkers: dict[str, Checker],
    given: Iterable[Submission],
    total: int | None,
    samples: bool,
    notes: list[str],
) -> Generator[Result, None, None]:
    options = sandbox.options
    if options.scheduler and options.exhaustive is None:
        from harness.judging.cluster import check_on_cluster

        return check_on_cluster(options, checkers, given, notes, samples=samples)
    # An exhaustive run spreads each candidate over the cores instead.
    lanes = 1 if total == 1 or options.exhaustive is not None else options.lanes

    def check_one(submission: Submission) -> Result:
        return checkers[submission[0].name].check(submission[1])

    return in_order(check_one, given, lanes, sandbox.launcher.interrupt)


def _limits_of_search(target: Target) -> Iterator[str]:
    from harness.judging.search import why_not_searchable

    engine = target.engine
    if why := why_not_searchable(engine):
        yield f"{engine.name} could not be searched for inputs beyond its fixtures, because {why}"
    elif engine.reference is None:
        yield f"{engine.name} has no reference, so the search could check only its invariants"


def reproduce(
    targets: TargetLike | Iterable[TargetLike] = (),
    *,
    options: Options = DEFAULTS,
    progress: Progress | None = None,
    record: str | Path | None = None,
) -> Report:
    """Run every implementation of the given cases, engines or folders; with none, of all."""
    from harness.judging.reproducing import Reproduction, reproduce_one, reproductions

    specs = [targets] if isinstance(targets, str | Path | Target) else list(targets)
    found = [t for s in specs for t in ([s] if isinstance(s, Target) else find_targets(s))]
    found = found or all_targets(())
    tasks = [task for target in found for task in reproductions(target)]
    if not tasks:
        raise InputError(
            f"{found[0].name}: has no implementation, so there is nothing to reproduce"
        )
    files = {target.engine.folder: target.engine.folder / RESULTS for target in found}
    recorded = {at: read_document(file, "results") for at, file in files.items() if file.exists()}
    digests = {
        t.name: t.case.digest if t.case else Target(t.engine, None, t.engine.fixtures).digest
        for t in tasks
    }
    report = Report("reproduce", digests)
    with ExitStack() as stack:
        if record:
            from harness.judging.records import Recorder

            stack.enter_context(Recorder(Path(record), report, found, options))
        sandbox = stack.enter_context(Sandbox(options, [target.engine for target in found]))
        report.describe_environment(sandbox)

        def reproduce_task(task: Reproduction) -> Result:
            return reproduce_one(sandbox, task, recorded.get(task.engine.folder))

        results = in_order(reproduce_task, tasks, options.lanes, sandbox.launcher.interrupt)
        for result in stack.enter_context(closing(results)):
            report.add(result)
            (progress or no_progress)("reproducing", len(report.results), len(tasks))
    return report


def run(target: TargetLike, value: Any, *, options: Options = DEFAULTS, name: str = "input") -> Any:
    """The reference's answer to one input. `name` says in messages where the input came from."""
    from harness.judging.oracle import Oracle

    engine = load(target).engine
    if engine.reference is None:
        raise InputError(f"{engine.name}: has no reference to run")
    try:
        value = parse_json(json.dumps(value), name)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{name}: is not JSON data: {error}") from None
    FixtureReader(engine).require("input", value, name)
    with Sandbox(options, [engine]) as sandbox:
        observer = Observer(sandbox, engine, ())
        with closing(Oracle(observer)) as oracle:
            if not oracle.covered([value]):
                why = oracle.hooks.ask("describe_covers")
                raise InputError(f"{name}: outside the contract of {engine.name}. {why}".strip())
        with observer.worker(engine.reference, trusted=True) as worker:
            outcome = worker.call(protocol.call(value))
    if outcome.failure == "raised":
        raise InputError(f"{name}: the reference of {engine.name} raised {outcome.cause}")
    if outcome.failure:
        raise HarnessError(f"the reference of {engine.name} gave no answer: {outcome.cause}")
    return outcome.answer
