"""What is published of one case: its part of the engine's folder, with or without the repair."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from harness.loading.dependencies import dependencies
from harness.loading.engines import MANIFEST, case_digest
from harness.loading.jsonfile import dump_json, read_json
from harness.loading.locations import PACKAGE_PARENT, companions
from harness.loading.programs import ProgramLoader
from harness.loading.text import read_bytes
from harness.values.model import Case, Engine, Implementation, Program, Target

_HOOKS = ("reference", "covers", "invariants", "strategy")
_OF_THE_WHOLE_ENGINE = ("$schema", "wrong", "verifier")


@dataclass(frozen=True)
class Extract:
    """`target` has only the implementations that may be shown, and a digest of its own."""

    target: Target
    withheld: bool
    engine_files: dict[str, bytes]  # An engine folder that holds this case alone.
    needs: dict[str, list[Path]]  # By role, for the programs that can run on published files.
    notes: tuple[str, ...]

    @property
    def implementations(self) -> tuple[Implementation, ...]:
        return self.target.case.implementations if self.target.case else ()


class Extractor:
    def __init__(self, engine: Engine, *, withhold_repair: bool) -> None:
        self._engine, self._withhold = engine, withhold_repair
        self._needed: dict[Path | None, list[Path]] = {}

    def extract(self, target: Target) -> Extract:
        case, notes, needs, shown = target.case, [], {}, []
        paths = [*self._hook_files, *([] if case else self._fixture_files())]
        for each in case.implementations if case else ():
            if self._withhold and each.role == "repair":
                continue
            role, files = each.role.replace("-", " "), self._files_of(each.program)
            hidden = [file for file in files if self._is_secret(file)]
            if files[0] in hidden:
                notes.append(f"The {role} is left out: its file gives a repair away.")
                continue
            if hidden:
                notes.append(f"The {role} cannot run alone: it needs code that is withheld.")
            else:
                needs[each.role] = files
            shown.append(each)
            paths += [file for file in files if file not in hidden]
        contents = self._read(paths) | {MANIFEST: dump_json(self._manifest(case))}
        if case:
            contents[self._name(case.path)] = dump_json(_case_document(case, shown))
            sealed = case_digest(self._engine, case.about, case.fixtures, shown)
            target = replace(
                target, case=replace(case, implementations=tuple(shown), digest=sealed)
            )
        return Extract(target, self._withhold, contents, needs, tuple(notes))

    def _manifest(self, case: Case | None) -> dict[str, Any]:
        engine = self._engine
        dropped = [*_OF_THE_WHOLE_ENGINE, *(["fixtures"] if case else [])]
        if self._withhold:  # Any code of the engine's may restate the right answer.
            dropped += [*_HOOKS, "enumeration"]
        schemas = {"input_schema": engine.input_schema, "output_schema": engine.output_schema}
        return {k: schemas.get(k, v) for k, v in engine.manifest.items() if k not in dropped}

    @cached_property
    def _hook_files(self) -> list[Path]:
        if self._withhold:
            return []
        manifest, loader = self._engine.manifest, ProgramLoader()
        specs = [manifest.get(key) for key in _HOOKS]
        specs += [manifest.get("enumeration", {}).get(key) for key in ("inputs", "parts")]
        programs = (loader.load(str(self._engine.folder / spec)) for spec in specs if spec)
        return [file for program in programs for file in self._files_of(program)]

    def _fixture_files(self) -> list[Path]:
        return [self._engine.folder / name for name in self._engine.manifest.get("fixtures", ())]

    @cached_property
    def _secrets(self) -> set[bytes]:
        """Contents, so that a copy under another name is withheld too."""
        repairs = [
            each.program
            for case in self._engine.cases
            for each in case.implementations
            if each.role == "repair"
        ]
        programs = filter(None, [self._engine.reference, *repairs])
        files = {file for program in programs for file in self._files_of(program)}
        return set(map(_squeezed, files)) - {b""}

    def _is_secret(self, file: Path) -> bool:
        return self._withhold and _squeezed(file) in self._secrets

    def _files_of(self, program: Program) -> list[Path]:
        """Engines come from strangers, so a link or a name that leaves the folder is dropped."""
        if program.path not in self._needed:
            homes = [self._engine.folder, *companions()]
            self._needed[program.path] = [
                file
                for file in dependencies(program, [self._engine.folder, PACKAGE_PARENT])
                if any(map(file.resolve().is_relative_to, homes))
            ]
        return self._needed[program.path]

    def _read(self, paths: Iterable[Path]) -> dict[str, bytes]:
        inside = (path for path in paths if path.is_relative_to(self._engine.folder))
        return {self._name(path): read_bytes(path) for path in inside}

    def _name(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._engine.folder)).as_posix()


def extracts(targets: Iterable[Target], *, withhold_repair: bool) -> Iterator[Extract]:
    """One for each target, which is a case or an engine that has none."""
    extractors: dict[Path, Extractor] = {}
    for target in targets:
        engine = target.engine
        if engine.folder not in extractors:
            extractors[engine.folder] = Extractor(engine, withhold_repair=withhold_repair)
        yield extractors[engine.folder].extract(target)


def _squeezed(file: Path) -> bytes:
    return b"".join(read_bytes(file).split())


def _case_document(case: Case, shown: list[Implementation]) -> dict[str, Any]:
    document = {key: value for key, value in read_json(case.path).items() if key != "$schema"}
    entries = document.pop("implementations", {})
    return document | {"implementations": {each.role: entries[each.role] for each in shown}}
