"""Writing a new engine's folder."""

import ast
import inspect
import os
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from harness.api import DEFAULTS
from harness.execution.files import write_atomically
from harness.loading.dependencies import dependencies
from harness.loading.engines import MANIFEST, load_engine
from harness.loading.fixtures import fixture_entry, fixtures_document
from harness.loading.jsonfile import dump_json
from harness.loading.locations import SCHEMAS
from harness.loading.programs import ProgramLoader
from harness.loading.schemas import FORMAT
from harness.loading.text import read_bytes
from harness.presenting.publishing import require_folder
from harness.starter.inference import infer_schema
from harness.starter.inputs import MAX_INPUTS, Input, file_inputs, typed_input
from harness.starter.recording import Recording, record
from harness.values.errors import InputError
from harness.values.model import Engine, Program
from harness.values.options import Options

_FIXTURES, _INPUT_SCHEMA, _EDITOR_SCHEMAS = "fixtures.json", "input.schema.json", ".schemas"
_EXAMPLE = b'''"""An example to replace with a function of your own."""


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
    options: Options = DEFAULTS,
) -> Engine:
    """Write an engine whose fixtures hold the answers of `reference`, given as `FILE:function`.

    Each of `inputs` is JSON, or Python literals, with commas between arguments.
    """
    require_folder(folder := Path(folder))
    if folder.exists() and any(name[0] != "." for name in os.listdir(folder)):
        raise InputError(f"{folder}: is not empty; name a new folder")
    given = _given(inputs, inputs_file, reference)
    files, spec = _copied(reference) if reference else _example()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        _write(scratch, files)
        try:
            program = ProgramLoader().load(str(scratch / spec), reference)
            recording = record(program, given, scratch, options)
            documents = _documents(folder.resolve().name, spec.partition(":")[0], recording)
            _write(scratch, documents)
            load_engine(scratch)
        except InputError as error:
            raise InputError(str(error).replace(f"{scratch}{os.sep}", "")) from None
    _write(folder, files | documents)
    return load_engine(folder)


def _given(inputs: Iterable[str], file: str | Path | None, reference: str | None) -> list[Input]:
    typed = (typed_input(text, f"input {number}") for number, text in enumerate(inputs, 1))
    given = list(islice(chain(typed, file_inputs(Path(file)) if file else ()), MAX_INPUTS + 1))
    if len(given) > MAX_INPUTS:
        raise InputError(f"{file or '--input'}: more than the limit of {MAX_INPUTS:,} inputs")
    if reference and not given:
        raise InputError("--reference needs some inputs: give --input VALUE or --inputs FILE")
    if given and not reference:
        raise InputError("inputs need --reference FILE:function, to record their answers")
    return given or [typed_input(text, "the example") for text in _EXAMPLE_INPUTS]


def _example() -> tuple[dict[str, bytes], str]:
    return {"reference.py": _EXAMPLE}, "reference.py:solve"


def _copied(reference: str) -> tuple[dict[str, bytes], str]:
    """The reference and the files that it needs, and its `FILE:function` among them."""
    program = ProgramLoader().load(reference)
    root = program.root or Path()
    needed = [file for file in dependencies(program) if file.is_relative_to(root)]
    files = {file.relative_to(root).as_posix(): read_bytes(file) for file in needed}
    main = next(iter(files))
    if not main.endswith(".py"):
        raise InputError(f"{reference}: expected FILE.py:function")
    if clash := next(
        (name for name in (MANIFEST, _FIXTURES, _INPUT_SCHEMA) if name in files), None
    ):
        raise InputError(f"{reference}: needs a file called {clash}, as the engine does; rename it")
    return files | {main: program.source}, f"{main}:{program.function or _only_function(program)}"


def _only_function(program: Program) -> str:
    try:
        body = ast.parse(program.source).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return "solve"  # Loading it will report why.
    names = [n.name for n in body if isinstance(n, ast.FunctionDef) and n.name[0] != "_"]
    return names[0] if len(names) == 1 else "solve"


def _documents(name: str, reference: str, recording: Recording) -> dict[str, bytes]:
    calling, outcomes = recording.calling, recording.outcomes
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
        "format": FORMAT,
        "name": name,
        "contract": inspect.cleandoc(recording.docstring) or f"Answer as {reference} does.",
        "calling": {key: value for key, value in vars(calling).items() if value},
        "compare": _ROUNDING if inexact else None,
        "raises": sorted(set(filter(None, errors))),
        "input_schema": _INPUT_SCHEMA,
        "reference": reference,
        "fixtures": [_FIXTURES],
    }
    schema = infer_schema(recording.inputs, arguments=calling.arguments, tagged=calling.tagged)
    files = {_INPUT_SCHEMA: dump_json(schema)}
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


def _write(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, content)
