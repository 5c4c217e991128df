"""The modules to import, and the names in them to compare."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from harness.jobs.compare.comparison import Comparison
from harness.repos import trees
from harness.values.errors import InputError

Names = Mapping[str, Any]  # By `module:name`; see `child.survey`.
MAX_TARGETS = 60  # Beside those whose own code has changed.


def owner(target: str) -> str:
    """A method's class, and any other name itself."""
    module, _, name = target.partition(":")
    return f"{module}:{name.partition('.')[0]}"


def modules_of(comparison: Comparison, roots: Sequence[str]) -> dict[str, str]:
    """By file, the names of the project's modules. The deepest root outside a package counts."""
    old, new = comparison.versions
    files = (old.files.keys() | new.files.keys()) - old.test_files - new.test_files
    tops = {PurePosixPath(root) for root in roots if f"{root}/__init__.py" not in files}
    found = {}
    for path in (PurePosixPath(file) for file in sorted(files) if file.endswith(".py")):
        if root := next((parent for parent in path.parents if parent in tops), None):
            parts = path.relative_to(root).with_suffix("").parts
            if all(map(str.isidentifier, parts)) and parts[-1] != "__main__":
                found[str(path)] = ".".join(parts).removesuffix(".__init__")
    return found


def to_load(
    comparison: Comparison, modules: Mapping[str, str], asked: Iterable[str], called: Iterable[str]
) -> list[str]:
    """Loose scripts may do anything on import, so only those that may matter are loaded."""
    code, every = comparison.code, set(modules.values())
    named = {target.partition(":")[0] for target in asked}
    for name in sorted(named):
        if not any(f"{module}.".startswith(f"{name}.") for module in every):
            raise InputError(f"{name}: neither version has such a module")
    files = (f for f in code.differing if f not in code.inert and not trees.is_dependency_list(f))
    modules = {f: module for f, module in modules.items() if not _is_new_script(comparison, f)}
    changed = {modules[file] for file in files if file in modules}
    packages = {module.partition(".")[0] for module in changed}
    near = {modules[file] for file in code.naming if file in modules}
    near = {m for m in near if m.partition(".")[0] in packages or code.unprobed}
    if comparison.is_unprobed:
        within = tuple(f"{name}." for name in named)
        public = (m for m in modules.values() if "._" not in f".{m}" and m != "setup")
        near |= {module for module in public if not named or f"{module}.".startswith(within)}
    return sorted(changed | near | (every & {*named, *called}))


def one_sided(
    comparison: Comparison, modules: Mapping[str, str], names: Iterable[str]
) -> list[str]:
    """Those of these modules that only one version has."""
    old, new = ({modules[f] for f in each.files.keys() & modules} for each in comparison.versions)
    return sorted((old ^ new).intersection(names))


def _is_new_script(comparison: Comparison, file: str) -> bool:
    """It may do anything on import, and offers no name to compare."""
    old, new = comparison.versions
    folder = PurePosixPath(file).parent
    is_loose = str(folder) not in comparison.roots and f"{folder}/__init__.py" not in new.files
    return is_loose and file not in old.files


def nearest(
    comparison: Comparison, old: Names, new: Names, modules: Collection[str], farthest: int | None
) -> list[str]:
    """The public names that may reach a change, the nearest first; within `modules`, if any."""
    found: dict[str, tuple[int, str]] = {}
    for target, entry in old.items():
        distance = comparison.code.distances.get(entry.get("own_name"), farthest)
        inside = any(f"{target.partition(':')[0]}.".startswith(f"{m}.") for m in modules)
        usable = entry["public"] and not entry["error"] and target in new
        if usable and distance is not None and (inside or not modules):
            found.setdefault(entry["same_as"], (distance, target))
    most = MAX_TARGETS + sum(distance == 0 for distance, _ in found.values())
    if len(found) > most:
        comparison.notes.append(
            f"of {len(found)} public names that may reach the change, the {most} nearest were tried"
        )
    return [target for _, target in sorted(found.values())[:most]]
