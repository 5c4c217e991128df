"""What all steps of one comparison share: the versions, the changed code, and what is known."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import TypeVar

from harness.jobs.compare.differences import Difference, Weigh
from harness.jobs.compare.testing import Testing
from harness.jobs.compare.versions import Version
from harness.jobs.compare.workspaces import Workspace
from harness.observer.plan import Plan
from harness.repos import trees
from harness.repos.edits import ChangedCode
from harness.repos.statements import NEW, OLD, Statement

Value = TypeVar("Value")


@dataclass(kw_only=True)
class Comparison(Testing):
    versions: tuple[Version, Version]
    bystanders: Sequence[Version] = ()  # Whatever differs is run on these too, for `weigh`.
    weigh: Weigh = lambda found, _: found
    favoured: Collection[str] = ()  # The tests that the change was written for.
    reached: set[Statement] = field(default_factory=set)
    checked: set[Statement] = field(default_factory=set)
    opaque: set[Statement] = field(default_factory=set)  # Only a finding checks these.
    has_compared: bool = False  # Some run gave whole outcomes in both versions.
    failures: set[str] = field(default_factory=set)  # What went wrong alike in both versions.
    _workspaces: dict[tuple[int, int], Workspace] = field(default_factory=dict)

    @cached_property
    def differing(self) -> dict[str, str]:
        return differing_files(*self.versions)

    @cached_property
    def code(self) -> ChangedCode:
        return changed_code(*self.versions)

    @property
    def seeks_causes(self) -> bool:
        """Taking edits back costs runs, and a review shows no causes."""
        return not self.bystanders

    @property
    def environments_differ(self) -> bool:
        return self.versions[OLD].python != self.versions[NEW].python

    @property
    def is_unprobed(self) -> bool:
        """Whether the versions may differ where no probe can stand, so that all must be watched."""
        return self.environments_differ or bool(self.build and self.code.data)

    @cached_property
    def roots(self) -> list[str]:
        """The new version's, and the folder of each changed package that no import could name."""
        files = self.versions[NEW].files.keys() | self.versions[OLD].files.keys()
        found = list(self.versions[NEW].roots)
        for name in filter(self.code.differing.__contains__, self.code.parsed):
            packages = [p for p in PurePosixPath(name).parents if f"{p}/__init__.py" in files]
            if packages and not all(map(str.isidentifier, packages[-1].parent.parts)):
                found.append(str(packages[-1].parent))
        return list(dict.fromkeys(found))

    def workspace(self, code: int, tests: int = OLD) -> Workspace:
        if (code, tests) not in self._workspaces:
            made = self.new_workspace(self.versions[code], self.versions[tests], code)
            self._workspaces[code, tests] = made
        return self._workspaces[code, tests]

    def workspaces_beside(self) -> list[Workspace]:
        """The bystanders', with the old version's tests."""
        for number, version in enumerate(self.bystanders, 2):
            if (number, OLD) not in self._workspaces:
                self._workspaces[number, OLD] = self.new_workspace(version, self.versions[OLD])
        return [self._workspaces[2 + number, OLD] for number in range(len(self.bystanders))]

    def new_workspace(self, code: Version, tests: Version, side: int | None = None) -> Workspace:
        """With the probes of one side, or none."""
        probes = [] if side is None else sorted(self.code.stands_for[side])
        plan = Plan(
            roots=self.roots,
            changed=sorted({probe.rsplit(":", 2)[0] for probe in probes} | {*self.code.differing}),
            probes=probes,
            shared=self.code.globals_named(),
            always=self.is_unprobed,
        )
        made = self.copy(code, tests, plan)
        for earlier in list(self._workspaces.values())[:1]:
            if earlier.code.trusted:  # Or it could plant code in the other.
                trees.borrow_bytecode(earlier.tree, made.tree, code.files)
        return made

    def both(self, work: Callable[[int], Value]) -> tuple[Value, Value]:
        """For the old side and the new."""
        old, new = self.at_once(work, (OLD, NEW))
        return old, new

    def old_lacks_a_name(self, differences: Iterable[Difference]) -> bool:
        """Then the old version fails whatever else is edited."""
        return any(self.code.is_about_new_name(found.complaint) for found in differences)

    def lacking(self) -> list[str]:
        """Why runs may have failed alike in both versions."""
        words = set(re.findall(r"[\w.-]*\w", text := " ".join(self.failures)))
        words |= {f"{name}.py" for name in re.findall(r"No module named '(?:\w+\.)*(\w+)", text)}
        named = [n for n in self.versions[NEW].left_out if PurePosixPath(n).name in words]
        notes = [
            f"{name} is needed but not tracked by git; add it, or give --allow-read {name}"
            for name in named
        ]
        for module in sorted(set(re.findall(r"No module named '(\w+)'", text)))[:3]:
            notes.append(f"{module} is not installed; --python names the project's environment")
        refused = {path for w in self._workspaces.values() for path in w.subject.account.refused}
        for path in sorted(path for path in refused if path in text)[:3]:
            notes.append(f"the project was refused {path}; --allow-read {path} opens it")
        return notes


def differing_files(old: Version, new: Version) -> dict[str, str]:
    """Each with a text that stands for both of its contents."""
    names = (n for n in old.files.keys() | new.files.keys() if old.files.get(n) != new.files.get(n))
    return {name: f"{old.files.get(name)}, {new.files.get(name)}" for name in sorted(names)}


def changed_code(old: Version, new: Version) -> ChangedCode:
    own = (old.files.keys() | new.files.keys()) - old.test_files - new.test_files
    differing = {name: text for name, text in differing_files(old, new).items() if name in own}
    return ChangedCode((old.tree, new.tree), own, differing)
