"""Writing a new engine's folder."""

import ast
import inspect
import os
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from harness.checking.libraries import installed_files
from harness.execution.access import with_like_data
from harness.execution.sandbox import Sandbox
from harness.execution.writing import require_folder, write_together
from harness.jobs.init.inference import infer_schema
from harness.jobs.init.inputs import MAX_INPUTS, Input, file_inputs, typed_call, typed_input
from harness.jobs.init.recording import Recording, record
from harness.judging import verdicts
from harness.judging.observing import Observer
from harness.loading import origins
from harness.loading.checksum_lists import hash_file
from harness.loading.engines import load_engine
from harness.loading.fixtures import fixture_entry, fixtures_document
from harness.loading.jsonfile import dump_json
from harness.loading.locations import SCHEMAS
from harness.loading.programs import ProgramLoader, from_source
from harness.loading.schemas import as_guess
from harness.loading.statements import UNPARSABLE, parse
from harness.loading.text import read_bytes
from harness.values.errors import InputError
from harness.values.formats import MANIFEST, VERSIONS
from harness.values.model import Engine, Program
from harness.values.options import DEFAULTS, Options

_FIXTURES, _INPUT_SCHEMA, _EDITOR_SCHEMAS = "fixtures.json", "input.schema.json", ".schemas"
_EXAMPLE = '''"""An example to replace with a function of your own."""


def solve(numbers):
    """Return the largest gap between neighbours in sorted order, or 0 if there is none."""
    ordered = sorted(numbers)
    return max((b - a for a, b in zip(ordered, ordered[1:])), default=0)
'''
_EXAMPLE_INPUTS = ("[]", "[7]", "[3, 9, 4]", "[5, -2, 5, 1]")
_ROUNDING = {"relative_tolerance": 1e-9, "absolute_tolerance": 1e-12, "exact_integers": True}


def init(
    folder: str | Path,
    *,
    reference: str | None = None,
    inputs: Iterable[str] = (),
    inputs_file: str | Path | None = None,
    calls: Iterable[str] = (),
    options: Options = DEFAULTS,
) -> Engine:
    """Write an engine whose fixtures hold the answers of `reference`, a `FILE:function`.

    It may also be a `MODULE:function`. Each of `inputs` is JSON, or Python literals, with commas
    between arguments. Each of `calls` is Python, such as `f(timedelta(days=1), x=2)`.
    """
    require_folder(folder := Path(folder))
    if folder.exists() and any(name[0] != "." for name in os.listdir(folder)):
        raise InputError(f"{folder}: is not empty; name a new folder")
    given = _given(inputs, inputs_file, calls, reference)
    program = ProgramLoader().find(reference) if reference else from_source("the example", _EXAMPLE)
    program = replace(program, function=program.function or _only_function(program))
    if program.path and program.path.suffix != ".py":
        raise InputError(f"{reference}: expected FILE.py:function")
    options = replace(options, python=options.reference_python or options.python)
    with Sandbox(options, (), trusted=True) as sandbox:
        recording = record(sandbox, program, given)
        files = _copied(sandbox, recording)
        main = next(iter(files))
        files |= _documents(folder.resolve().name, main, recording) | _origin(sandbox, recording)
    with tempfile.TemporaryDirectory() as name:
        write_together(scratch := Path(name).resolve(), files.items())
        try:
            _require_same_answers(load_engine(scratch), options)
        except InputError as error:
            raise InputError(str(error).replace(f"{scratch}{os.sep}", "")) from None
    write_together(folder, files.items())
    return load_engine(folder)


def _given(
    inputs: Iterable[str], file: str | Path | None, calls: Iterable[str], reference: str | None
) -> list[Input]:
    typed = chain(
        (typed_input(text, f"input {number}") for number, text in enumerate(inputs, 1)),
        file_inputs(Path(file)) if file else (),
        (typed_call(text, f"--call {text[:200]}") for text in calls),
    )
    given = list(islice(typed, MAX_INPUTS + 1))
    if len(given) > MAX_INPUTS:
        raise InputError(f"{file or '--input'}: more than the limit of {MAX_INPUTS:,} inputs")
    if given and not reference:
        raise InputError("inputs need --reference FILE:function, to record their answers")
    return given if reference else [typed_input(text, "the example") for text in _EXAMPLE_INPUTS]


def _copied(sandbox: Sandbox, recording: Recording) -> dict[str, bytes]:
    """The reference's file, and then those beside it that it imports or read."""
    program, account = recording.subject.program, recording.subject.account
    if not (program.path and (root := program.root)):
        return {"reference.py": program.source}
    needed = with_like_data(sandbox.access.carried(program, account.read), root)
    main = program.path.relative_to(root)
    if root.name in ("site-packages", "dist-packages"):  # Its neighbours stay where they are.
        root_of_own = root / main.parts[0]
        needed = {file for file in needed if file.is_relative_to(root_of_own)}
    inside = sorted(file for file in needed if root in file.parents and file != program.path)
    files = {file.relative_to(root).as_posix(): read_bytes(file) for file in inside}
    for clash in files.keys() & {MANIFEST, _FIXTURES, _INPUT_SCHEMA}:
        raise InputError(
            f"{program.name}: needs a file called {clash}, as the engine does; rename it"
        )
    return {main.as_posix(): program.source} | files


def _origin(sandbox: Sandbox, recording: Recording) -> dict[str, bytes]:
    installed = installed_files(sandbox, recording.subject)
    if not (installed or sandbox.paths or sandbox.options.python):
        return {}
    hashes = {name: hash_file(Path(file)) for name, file in sorted(installed.items())}
    return {origins.ORIGIN: origins.of_reference(sandbox.python, sandbox.paths, hashes)}


def _require_same_answers(engine: Engine, options: Options) -> None:
    """The copy is what will be run, and something that the original used may be lacking."""
    with Sandbox(options, (), trusted=True) as sandbox:
        observer = Observer(sandbox, engine, engine.fixtures)
        for program in filter(None, [engine.reference]):
            verdict, cause = verdicts.overall(
                observer.observe(observer.worker(observer.own(program)))
            )
            if verdict != "pass":
                raise InputError(f"{program.name}: its copy in the engine differs: {cause}")


def _only_function(program: Program) -> str:
    try:
        body = parse(program.source)
    except UNPARSABLE:
        return "solve"  # Loading it will report why.
    names = [
        n.name
        for n in body
        if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef) and n.name[0] != "_"
    ]
    return names[0] if len(names) == 1 else "solve"


def _documents(name: str, reference: str, recording: Recording) -> dict[str, bytes]:
    calling, outcomes = recording.calling, recording.outcomes
    if refused := recording.subject.account.refusals(reference):
        raise InputError("\n".join(refused))  # Its answers might be those of a fallback.
    if all(outcome.failure for outcome in outcomes):
        raise InputError(f"{reference}: raised on every input, first {outcomes[0].cause}")
    errors = [outcome.errors[0] if outcome.failure else None for outcome in outcomes]
    entries = (
        fixture_entry(str(number), value, outcome.answer, error)
        for number, (value, outcome, error) in enumerate(
            zip(recording.inputs, outcomes, errors, strict=True), 1
        )
    )
    inexact = any(isinstance(leaf, float) for each in outcomes for leaf in _leaves(each.answer))
    manifest = {
        "format": VERSIONS["engine"],
        "name": name,
        "contract": inspect.cleandoc(recording.docstring) or f"Answer as {reference} does.",
        "calling": {key: value for key, value in calling.to_json().items() if value},
        "compare": _ROUNDING if inexact else None,
        "raises": sorted(set(filter(None, errors))),
        "input_schema": _INPUT_SCHEMA,
        "reference": reference,
        "fixtures": [_FIXTURES],
    }
    schema = infer_schema(
        recording.inputs, arguments=calling.arguments, tagged=bool(calling.tagged)
    )
    files = {_INPUT_SCHEMA: dump_json(as_guess(schema))}
    for file, kind, document in (
        (_FIXTURES, "fixtures", fixtures_document(entries)),
        (MANIFEST, "engine", {key: value for key, value in manifest.items() if value}),
    ):
        copy = f"{_EDITOR_SCHEMAS}/{kind}.schema.json"
        files[copy] = read_bytes(SCHEMAS / f"{kind}.schema.json")
        files[file] = dump_json({"$schema": f"./{copy}", **document})
    return files


def _leaves(data: Any) -> Iterator[Any]:
    if isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _leaves(item)
    else:
        yield data
