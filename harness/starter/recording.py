"""Running a user's function, confined, to learn how it is called and what it answers."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from harness.execution import protocol
from harness.execution.jobs import program_job
from harness.execution.protocol import Outcome
from harness.execution.sandbox import Sandbox
from harness.execution.worker import Worker
from harness.starter.inputs import Input
from harness.values.errors import InputError
from harness.values.model import Calling, Engine, Program
from harness.values.options import Options
from harness.values.tagged import Encoder, Unencodable, decode

# Appended to a copy of the source, so that it sees the function as a caller would.
_PROBE = """

def _harness_probe(_):
    import inspect
    try:
        parameters = inspect.signature({function}).parameters.values()
    except ValueError:
        return [1, None, ""]
    ordered = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    endless = [p for p in parameters if p.kind == p.VAR_POSITIONAL]
    required = [p for p in ordered if p.default is p.empty]
    return [required.__len__(), None if endless else ordered.__len__(), {function}.__doc__ or ""]
"""


@dataclass(frozen=True)
class Recording:
    calling: Calling
    docstring: str
    inputs: list[Any]
    outcomes: list[Outcome]


def record(program: Program, given: list[Input], folder: Path, options: Options) -> Recording:
    """`program` lies in `folder`, where the engine will be, and names its function."""
    function = str(program.function)
    engine = Engine("new", folder, {}, Calling(function, tagged=True))
    with Sandbox(options, [engine]) as sandbox:

        def run(what: Program, calling: Calling, inputs: list[Any]) -> list[Outcome]:
            limits, outcomes = options.limits(engine.limits), []
            job = program_job(sandbox, what, replace(engine, calling=calling), limits, trusted=True)
            with Worker(sandbox, job) as worker:
                for outcome in worker.calls([protocol.call(value) for value in inputs]):
                    outcomes.append(outcome)
                    if outcome.failure not in (None, "raised"):
                        break
            if failure := worker.load_failure:
                raise InputError(f"{program.name}: {failure.cause}\n{failure.traceback}".strip())
            return outcomes

        probe = program.source + _PROBE.format(function=function).encode()
        [facts] = run(replace(program, source=probe, function="_harness_probe"), Calling(), [0])
        if facts.failure:
            run(program, engine.calling, [None])  # If the function is missing, this says so best.
            raise InputError(f"{program.name}: its parameters cannot be read: {facts.cause}")
        fewest, most, docstring = facts.answer
        calls = [_arguments(each, function, fewest, most) for each in given]
        calling = replace(engine.calling, arguments=any(len(call) != 1 for call in calls))
        encode = Encoder(tagged=True).encode
        inputs = [encode(call if calling.arguments else call[0]) for call in calls]
        outcomes = run(program, calling, inputs)
        if outcomes[-1].failure == "invalid-output":  # It may be a generator or a range.
            calling = replace(calling, iterables=True)
            outcomes = run(program, calling, inputs)
    if (last := outcomes[-1]).failure not in (None, "raised"):
        raise InputError(f"{given[len(outcomes) - 1].place}: {program.name}: {last.cause}")
    return _plain_if_possible(Recording(calling, str(docstring), inputs, outcomes))


def _arguments(given: Input, function: str, fewest: int, most: int | None) -> list[Any]:
    values = given.values
    if fewest > 1 and len(values) == 1 and isinstance(values[0], list | tuple):
        values = list(values[0])
    if len(values) < fewest or (most is not None and len(values) > most):
        takes = f"at least {fewest}" if most is None else f"{fewest} to {most}"
        takes = str(fewest) if fewest == most else takes
        raise InputError(f"{given.place}: {function} takes {takes} argument(s), not {len(values)}")
    return values


def _plain_if_possible(recording: Recording) -> Recording:
    values = [*recording.inputs, *(outcome.answer for outcome in recording.outcomes)]
    try:
        if all(Encoder(tagged=False).encode(decode(value)) == value for value in values):
            return replace(recording, calling=replace(recording.calling, tagged=False))
    except Unencodable:
        pass
    return recording
