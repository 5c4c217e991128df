"""The edits between two trees, and the probes whose being hit shows an edit at work."""

import ast
import difflib
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from harness.loading.statements import ASSIGNMENTS, DEFINITIONS, IMPORTS, UNPARSABLE, parse
from harness.repos import trees
from harness.repos.statements import FUNCTIONS, NEW, OLD, Statement, statements_of

_MAX_NEIGHBOURS = 25  # Unchanged files that are parsed, since they name something changed.
_MAX_DIFF_LINES = 40
_SIDES = OLD, NEW
# Probes, each after its distance from an edit and its side.
Route = frozenset[tuple[int, int, str]]
_MISSING = re.compile(r"(?:name|named|no attribute|keyword argument) \\?'(?:\w+\.)*(\w+)")


@dataclass(frozen=True, eq=False)
class Edit:
    """Statements that stand in the place of others. Either side may be empty."""

    old: tuple[Statement, ...]
    new: tuple[Statement, ...]
    line: int = 0  # Where the old ones would stand in the new file.

    @property
    def statements(self) -> tuple[Statement, ...]:
        return *self.old, *self.new

    @cached_property
    def diff(self) -> str:
        first = (self.new or self.old)[0]
        if not first.lines:
            return f"@@ {first.file}\n{first.text}".strip()
        signed = dict.fromkeys((s.side, s.lines, s.text) for s in self.statements)
        lines = [f"{'-+'[side]}{line}" for side, _, text in signed for line in text.split("\n")]
        return "\n".join([f"@@ {first.place}", *lines])


class ChangedCode:
    """`files` are the project's in either tree, without its tests.

    `differing` has those that differ, each with a text that stands for both of its contents.
    """

    def __init__(
        self, folders: tuple[Path, Path], files: Collection[str], differing: Mapping[str, str]
    ) -> None:
        self._folders, self._files = folders, files
        self.differing = dict(sorted(differing.items()))
        self.parsed: dict[str, tuple[list[Statement], list[Statement]]] = {}
        self.inert = {name for name in differing if trees.is_inert(name, *folders)}
        for name in self.differing:
            if name not in self.inert and not trees.is_dependency_list(name):
                self._parse(name)
        self._moved = _moved(self.parsed)
        self.edits = list(_code_edits(self.parsed.values(), self._moved))
        self.data = {n: self._data_edit(n) for n in self.differing if n not in self.parsed}
        self._edit_of = {s: e for e in (*self.edits, *self.data.values()) for s in e.statements}
        self.statements = [s for edit in self.edits for s in edit.statements]
        self._parse_neighbours()
        self._users: list[defaultdict[str, list[Statement]]] = [defaultdict(list) for _ in folders]
        for statement in (s for sides in self.parsed.values() for side in sides for s in side):
            for name in statement.mentions:
                self._users[statement.side][name].append(statement)
        self._one_sided = {s for s in self.statements if not self._is_bound(s, 1 - s.side)}
        self.stands_for: tuple[dict[str, set[Statement]], ...] = defaultdict(set), defaultdict(set)
        self.required = [s for s in self._without_unused() if self._place_probes(s)]
        for statement in self.around:  # They check nothing, but show how conditions came out.
            self.stands_for[statement.side].setdefault(statement.probe, set())
        for name, edit in self.data.items():
            self.required += () if name in self.inert else edit.new
            for side in self.stands_for:
                side[name] |= set(edit.new)

    def _parse(self, name: str) -> None:
        paths = [folder / name for folder in self._folders]
        if name.endswith(".py") and not any(path.is_symlink() for path in paths):
            with suppress(*UNPARSABLE, LookupError):  # It is then a file like any other.
                sources = (path.read_bytes() if path.is_file() else b"" for path in paths)
                old, new = (statements_of(s, name, side) for side, s in enumerate(sources))
                self.parsed[name] = old, new

    def _data_edit(self, name: str) -> Edit:
        texts = []
        for path in (folder / name for folder in self._folders):
            readable = path.is_file() and not path.is_symlink() and path.stat().st_size < 1 << 20
            texts.append(path.read_text("utf-8", "replace") if readable else "")
        lines = list(difflib.unified_diff(texts[OLD].splitlines(), texts[NEW].splitlines(), n=0))[
            2:
        ]
        shown = [line for line in lines if line[0] != "@" and "\0" not in "".join(texts)[:1000]]
        text = "\n".join([*shown[:_MAX_DIFF_LINES], *(["…"] if shown[_MAX_DIFF_LINES:] else [])])
        return Edit((), (Statement(NEW, name, text=text, essence=self.differing[name]),))

    def _parse_neighbours(self) -> None:
        """By words, so it errs towards too many. Running them tells which really get there."""
        words = {s.top for s in self.statements if not isinstance(s.node, IMPORTS)}
        words |= {os.path.basename(name) for name in self.data.keys() - self.inert}
        others = [n for n in self._files if n.endswith(".py") and n not in self.parsed]
        near = [*self.parsed, *self.data.keys() - self.inert]
        others.sort(key=lambda n: (-max(len(os.path.commonpath([n, m])) for m in near or [""]), n))
        pattern = re.compile(rb"\b(?:%b)\b" % "|".join(map(re.escape, words - {""})).encode())
        self.naming: list[str] = []
        for name in others if words - {""} else ():
            with suppress(OSError):
                if pattern.search((self._folders[NEW] / name).read_bytes()):
                    self._parse(name)
                    self.naming.append(name)
            if len(self.naming) == _MAX_NEIGHBOURS:
                break

    @cached_property
    def _bound(self) -> set[tuple[int, str, str]]:
        every = (s for sides in self.parsed.values() for side in sides for s in side)
        return {(s.side, s.file, name) for s in every for name in ({s.top} if s.scope else s.binds)}

    def _is_bound(self, statement: Statement, side: int) -> bool:
        """Whether that side's module has the name which the statement is part of."""
        names = {statement.top} if statement.scope else statement.binds
        bound = any((side, statement.file, name) in self._bound for name in names)
        return bound or not names or (statement.top in self._moved and bool(statement.scope))

    def _without_unused(self) -> list[Statement]:
        """A definition that one version lacks needs no check, unless old code reaches it."""
        hooked = {
            (s.side, s.top) for s in self._one_sided if not s.only_binds and not s.in_function
        }
        hooked |= {(s.side, s.top) for s in self._one_sided if s.decorators}
        unused = {s for s in self._one_sided if (s.side, s.top) not in hooked}
        while True:
            tops = {(s.side, s.top) for s in unused}
            used = {(side, top) for side, top in tops if set(self._users[side][top]) - unused}
            if not used:
                return [s for s in self.statements if s not in unused]
            unused = {s for s in unused if (s.side, s.top) not in used}

    def _place_probes(self, statement: Statement) -> bool:
        """Says whether it needs checking. One that runs on import is at work where it is named."""
        shown = [statement] if statement.in_function else self._using(statement)
        for each in shown:
            self.stands_for[statement.side][each.probe].add(statement)
            files = {each.file, *self._moved.get(each.top, ())}
            for head in filter(
                None, (self._heads.get((n, f, each.scope)) for n in _SIDES for f in files)
            ):
                # Entering the function starts the observing, in both versions.
                self.stands_for[head.side].setdefault(head.probe, set())
        special = statement.top.startswith("__") and not statement.scope
        inert = statement.only_binds and not shown and not statement.scope
        return not (special or (inert and not self._is_rebound(statement)))

    @cached_property
    def _heads(self) -> dict[tuple[int, str, str], Statement]:
        every = [s for sides in self.parsed.values() for side in sides for s in side]
        return {(s.side, s.file, s.scope): s for s in reversed(every) if s.in_function}

    def _is_rebound(self, statement: Statement) -> bool:
        """An import that is only there for other modules' sake still counts, as a constant does."""
        exported = isinstance(statement.node, ASSIGNMENTS) or statement.file.endswith("__init__.py")
        return exported and statement not in self._one_sided

    def _using(self, statement: Statement) -> list[Statement]:
        own = self.parsed[statement.file][statement.side]
        found, names = [], list(statement.binds or statement.mentions)
        if statement.scope:  # A class's bases and attributes bear on all of its objects.
            names.append(statement.top)
            found += [s for s in own if s.top == statement.top and isinstance(s.node, FUNCTIONS)]
        if isinstance(statement.node, ast.If):
            found += [s for s in own if s.top in names and isinstance(s.node, FUNCTIONS)]
        if isinstance(statement.node, IMPORTS) and statement.top in self._moved:
            heads = (s for s in self._heads.values() if s.side == statement.side)
            found += [s for s in heads if s.top == statement.top]
        for name in names:
            for user in self._users[statement.side][name]:
                if user.file != statement.file and not self._may_import(user, statement):
                    continue
                if user.in_function:
                    found.append(user)
                elif user.file == statement.file:
                    names += sorted(user.binds - set(names))
        return found

    def _may_import(self, user: Statement, bound: Statement) -> bool:
        """Whether a name in another file may be this one: it is of its package, or imports it."""
        module = PurePosixPath(bound.file.removesuffix("/__init__.py"))
        imports = (s for s in self.parsed[user.file][user.side] if isinstance(s.node, IMPORTS))
        related = "/" in user.file and user.file.startswith(f"{module.parts[0]}/")
        is_imported = related or any(module.stem in each.text for each in imports)
        return is_imported and not isinstance(bound.node, IMPORTS)

    @cached_property
    def bears_on_all(self) -> bool:
        """Whether something that runs or is read only once differs. Any test may show it."""
        once = (s for s in self.required if not s.in_function or self.is_opaque(s))
        added = any(self.is_new_method(s) for s in self.required)
        settings = trees.PYTEST_SETTINGS & self.data.keys()
        return (
            self._has_other_docstrings()
            or added
            or bool(settings)
            or any(not (s in self._one_sided and s.only_binds) for s in once)
        )

    def _has_other_docstrings(self) -> bool:
        """Or only other annotations. They have no probe, but a doctest or `--help` reads them."""
        edited = {statement.file for statement in self.statements}
        for file in self.parsed.keys() & self.differing.keys():
            old, new = (
                {ast.get_docstring(s.node) for s in side if isinstance(s.node, DEFINITIONS)}
                for side in self.parsed[file]
            )
            if old - new - {None} or file not in edited:
                return True
        return False

    def is_new_method(self, statement: Statement) -> bool:
        """Or one that is gone. It may hide an inherited one, which no probe would show."""
        edit = self._edit_of[statement]
        is_head = isinstance(statement.node, FUNCTIONS) and "." in statement.scope
        return is_head and not (edit.old and edit.new) and statement not in self._one_sided

    def is_opaque(self, statement: Statement) -> bool:
        """Data, or a decorator that came or went. That it ran says nothing of what it guards."""
        edit = self._edit_of[statement]
        old, new = ([each for s in side for each in s.decorators] for side in (edit.old, edit.new))
        return not statement.lines or bool(edit.old and edit.new and old != new)

    @cached_property
    def unprobed(self) -> set[Statement]:
        """The suspects where no probe was hit: files such as an extension's source."""
        return {statement for statement in self.required if not statement.lines}

    def is_about_new_name(self, message: str, side: int = NEW) -> bool:
        """Whether Python's error names something that only this version defines there."""
        found = _MISSING.search(message)
        return bool(found and found[1] in self._own_names[side] and "'NoneType'" not in message)

    @cached_property
    def _own_names(self) -> list[set[str]]:
        found = [set(self._moved) for _ in _SIDES]
        for side, names in enumerate(found):
            paths = (PurePosixPath(f) for f, sides in self.parsed.items() if not sides[1 - side])
            names.update(name for path in paths for name in (path.stem, path.parent.name))
            for edit in self.edits:
                defined = [{n for s in each for n in s.defines} for each in (edit.old, edit.new)]
                names |= defined[side] - defined[1 - side]
        return found

    @cached_property
    def around(self) -> dict[Statement, int]:
        """All statements of the changed functions, each with the lines between it and an edit."""
        edited: defaultdict[object, list[Statement]] = defaultdict(list)
        for s in (each for each in self.required if each.in_function):
            edited[s.file, s.scope].append(s)

        def distance(statement: Statement) -> int:
            both = edited[statement.file, statement.scope]
            own = [s for s in both if s.side == statement.side] or both
            return min(abs(statement.lines.start - s.lines.start) for s in own)

        return {
            s: distance(s)
            for sides in self.parsed.values()
            for s in (*sides[OLD], *sides[NEW])
            if (s.file, s.scope) in edited
        }

    def hit(self, side: int, probes: Iterable[str]) -> set[Statement]:
        return {s for probe in probes for s in self.stands_for[side].get(probe, ())}

    def route(self, probes: Iterable[tuple[int, str]]) -> Route:
        """Those that lie in `around`. Each comes with its side."""
        return frozenset(
            (self._lines_away[each], *each) for each in probes if each in self._lines_away
        )

    @cached_property
    def _lines_away(self) -> dict[tuple[int, str], int]:
        return {(s.side, s.probe): distance for s, distance in self.around.items()}

    def edits_of(self, statements: Iterable[Statement]) -> frozenset[Edit]:
        return frozenset(self._edit_of[statement] for statement in statements)

    @cached_property
    def distances(self) -> dict[str, int]:
        """For each top-level name that may lead to a change, the number of names between."""
        found = {s.top: 0 for s in self.statements if not isinstance(s.node, IMPORTS)}
        pending = [(s, 0) for s in self.statements]
        for statement, distance in pending:
            head = self._heads.get((statement.side, statement.file, statement.scope))
            for name in head.mentions if head and head.decorators else ():
                found.setdefault(name, distance + 1)  # It may keep the function in a register.
            # A method's name may be any class's, so it is the weaker link.
            for weaker, name in enumerate([statement.top, statement.scope.rpartition(".")[2]]):
                for user in self._users[statement.side][name] if name[:2] != "__" else ():
                    if user.top not in found:
                        found[user.top] = distance + 1 + weaker
                        pending.append((user, found[user.top]))
        if self.bears_on_all:
            rest = (s.top for sides in self.parsed.values() for s in sides[NEW] if s.scope)
            found = dict.fromkeys(rest, len(found)) | found
        return found

    def reached_from(self, tops: Iterable[str]) -> set[str]:
        """The top-level names that these may lead to."""
        every = [s for sides in self.parsed.values() for side in sides for s in side]
        found, size = set(tops), 0
        while size < len(found):
            size = len(found)
            named = {name for s in every if s.top in found for name in s.mentions}
            found |= {s.top for s in every if named & {s.top, s.scope.rpartition(".")[2]}}
        return found

    def globals_named(self) -> dict[str, list[str]]:
        """By file, the public variables that changed functions name, and so may change."""
        found = {}
        for file, (old, new) in self.parsed.items():
            scopes = {s.scope for s in self.statements if s.file == file and s.in_function}
            named = {name for s in (*old, *new) if s.scope in scopes for name in s.mentions}
            before, after = (
                {
                    n
                    for s in side
                    if not s.scope and isinstance(s.node, ASSIGNMENTS)
                    for n in s.binds
                }
                for side in (old, new)
            )
            if names := sorted(name for name in named & before & after if name[0] != "_"):
                found[file] = names
        return found

    def undone(self, edits: Collection[Edit]) -> dict[str, str]:
        """The new source without some edits of one file. Empty if they cannot be taken back."""
        files = {s.file for edit in edits for s in edit.statements}
        if len(files) > 1 or not all(edit.line for edit in edits):
            return {}
        with suppress(OSError, *UNPARSABLE):
            lines = (self._folders[NEW] / (file := min(files))).read_text("utf-8").split("\n")
            for edit in sorted(edits, key=lambda each: -each.line):
                end = edit.new[-1].lines.stop if edit.new else edit.line
                lines[edit.line - 1 : end - 1] = {s.lines: s.text for s in edit.old}.values()
            parse(source := "\n".join(lines))
            return {file: source}
        return {}


def _moved(parsed: Mapping[str, tuple[list[Statement], list[Statement]]]) -> dict[str, list[str]]:
    """The functions and classes that left one file for another, each with the two files."""
    homes: defaultdict[str, tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))
    for statement in (s for sides in parsed.values() for side in sides for s in side if s.scope):
        homes[statement.top][statement.side].add(statement.file)
    return {
        top: [*old - new, *new - old]
        for top, (old, new) in homes.items()
        if len(old - new) == len(new - old) == 1
    }


def _code_edits(
    files: Iterable[tuple[list[Statement], list[Statement]]], moved: Mapping[str, list[str]]
) -> Iterator[Edit]:
    """Scope by scope, so that moving a definition is no edit."""
    scopes: defaultdict[tuple[str, str], tuple[list[Statement], list[Statement]]]
    scopes = defaultdict(lambda: ([], []))
    for statement in (s for sides in files for side in sides for s in side):
        imports = isinstance(statement.node, IMPORTS) and not statement.scope
        part = f"import {statement.top}" if imports else statement.scope
        has_moved = statement.scope and statement.file in moved.get(statement.top, ())
        scopes["" if has_moved else statement.file, part][statement.side].append(statement)
    for old, new in scopes.values():
        before, after = ([s.essence for s in side] for side in (old, new))
        for how, a, b, c, d in difflib.SequenceMatcher(None, before, after, False).get_opcodes():
            if how == "replace" and b - a == d - c:
                pairs = zip(old[a:b], new[c:d], strict=True)
                yield from (Edit((o,), (n,), n.lines.start) for o, n in pairs)
            elif how != "equal":
                line = new[c].lines.start if new[c:] else new[-1].lines.stop if new else 0
                yield Edit(tuple(old[a:b]), tuple(new[c:d]), line)
